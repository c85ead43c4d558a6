// The rows of the study form, each with a feature or a factor and its values.
import { h } from "../dom.js";
import { featureName } from "../words.js";
import { gives, wrongAt } from "./mistakes.js";

const SHOWN_VALUES = 12;

/** What the server made of the typed values. */
export function echo(title, names, glue) {
  const shown = names.length > SHOWN_VALUES ? [...names.slice(0, SHOWN_VALUES), "…"] : names;
  return `${title}: ${shown.join(glue)}`;
}

/**
 * `given` are pairs of a name and its values, and `offered` is the catalogue. `makeRow(name, values, remover)`
 * gives an `element`, `name()`, `values()`, `pointTo(pointer, name)` and `show(spec)`. A new row gets no values.
 */
export function playerRows(noun, given, offered, makeRow, changed) {
  const rows = [];
  const list = gives(h("div.stack"), `/${noun}s`, `The ${noun}s`);
  function add(name, values) {
    const remove = () => {
      rows.splice(rows.indexOf(row), 1);
      row.element.remove();
      adder.focus();
      changed();
    };
    const attributes = { type: "button", "aria-label": `Remove this ${noun}`, onclick: remove };
    const row = makeRow(name, values, h("button.button.remove", attributes, "×"));
    rows.push(row);
    list.append(row.element);
    return row;
  }
  function addAnother() {
    const unused = offered.find(({ name }) => !rows.some((row) => row.name() === name)) ?? offered[0];
    add(unused.name).element.querySelector("select").focus();
    changed();
  }
  const adder = h("button.button", { type: "button", onclick: addAnother }, `Add a ${noun}`);
  for (const pair of given) add(...pair);

  const pairs = () => rows.map((row) => [row.name(), row.values()]);
  function read() {
    const names = rows.map((row) => row.name());
    for (const row of rows) row.pointTo(`/${noun}s/${row.name()}`, featureName(row.name()));
    // An object could not tell the server of this mistake.
    const twice = names.find((name, at) => names.indexOf(name) < at);
    if (twice)
      throw wrongAt(`/${noun}s/${twice}`, `${featureName(twice)} is chosen twice. Remove one of them.`);
    if (!names.length) throw wrongAt(`/${noun}s`, `Add at least one ${noun}.`);
    return Object.fromEntries(pairs());
  }
  return {
    element: [list, h("div.row", adder)],
    pairs,
    read,
    show: (spec) => rows.forEach((row) => row.show(spec)),
  };
}

/**
 * Gives `menu`'s new choice its values: the typed ones if it can take them, or else those that it had in this
 * row before, or else `usual()`. `fields` has `read` and `write`, and lies in `row`.
 */
export function carryValues(row, menu, fields, about, usual) {
  const earlier = new Map();
  let [name, edited] = [menu.value, false];
  row.addEventListener("input", (event) => (edited ||= event.target.matches("input")));
  menu.addEventListener("change", () => {
    const values = fields.read();
    earlier.set(name, values);
    const { low, high } = about((name = menu.value));
    const numbers = Array.isArray(values) ? values : (values.edges ?? [values.min, values.max]);
    const fits = !numbers.some(
      (one) => one != null && (one < (low ?? -Infinity) || one > (high ?? Infinity)),
    );
    // A number of bins suits any feature.
    if ((edited && fits) || values.bins) return;
    fields.write(earlier.get(name) ?? usual());
  });
}

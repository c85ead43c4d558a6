// The part of the study form that chooses factors and their values.
import { fill, h } from "../dom.js";
import { target } from "../format.js";
import { catalogue, factorName, ownerOf } from "../words.js";
import { field } from "./controls.js";
import { typed } from "./targets.js";

const all = () => [...catalogue.factors.values()];

/** `factors` are those of a request. `chooseMiner(name)` adds the miner whose parameter is chosen. */
export function factorEditor(factors, chooseMiner, changed) {
  const [rows, list] = [new Map(), h("div.stack")];
  const add = (name, values) => {
    const row = factorRow(name, values, chooseMiner, () => {
      rows.delete(row.element);
      row.element.remove();
      adder.focus();
      changed();
    });
    rows.set(row.element, row.read);
    list.append(row.element);
    return row.element;
  };
  const chosen = () => [...rows.values()].map((read) => read());
  const addAnother = () => {
    const unused = all().find(({ name }) => !chosen().some(([own]) => own === name)) ?? all()[0];
    add(unused.name, unused.suggested).querySelector("select").focus();
    changed();
  };
  const adder = h("button.button", { type: "button", onclick: addAnother }, "Add a factor");
  for (const [name, values] of Object.entries(factors)) if (catalogue.factors.has(name)) add(name, values);

  function read() {
    const names = chosen().map(([name]) => name);
    // An object could not tell the server of this mistake.
    const twice = names.find((name, at) => names.indexOf(name) < at);
    if (twice) throw new Error(`${factorName(twice)} is chosen twice. Remove one of them.`);
    return Object.fromEntries(chosen());
  }
  return { element: [list, h("div.row", adder)], read, show() {} };
}

function factorRow(name, given, chooseMiner, remove) {
  const option = (one) => h("option", { value: one.name, selected: one.name === name }, factorName(one.name));
  const group = (label, wanted) => h("optgroup", { label }, all().filter(wanted).map(option));
  const factor = h(
    "select",
    group("The process and its log", (one) => !ownerOf(one.name)),
    group("A miner's parameter", (one) => ownerOf(one.name)),
  );
  const [values, meaning] = [h("input", { value: given.join(", ") }), h("p.caption")];
  function describe() {
    const { description, low, high, is_share: isShare } = catalogue.factors.get(factor.value);
    const range = isShare ? "Type 5\u00a0% as 0.05." : `From ${target(low)} to ${target(high)}.`;
    fill(meaning, `${description} ${range}`);
    if (ownerOf(factor.value)) chooseMiner(ownerOf(factor.value));
  }
  factor.addEventListener("change", () => {
    values.value = catalogue.factors.get(factor.value).suggested.join(", ");
    describe();
  });
  describe();
  const remover = h(
    "button.button.remove",
    { type: "button", "aria-label": "Remove this factor", onclick: remove },
    "×",
  );
  const element = h(
    "div.feature.factor",
    { role: "group", "aria-label": "A factor" },
    [field("Factor", factor), h("div.targets", field("Values", values)), remover],
    meaning,
  );
  return { element, read: () => [factor.value, typed(values)] };
}

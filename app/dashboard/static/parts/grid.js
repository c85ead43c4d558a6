// The part of the study form that chooses features and their values.
import { fill, h } from "../dom.js";
import { target } from "../format.js";
import { catalogue, featureName } from "../words.js";
import { field, numberInput, select } from "./controls.js";

const all = () => [...catalogue.features.values()];

/**
 * `features` are those of a request, and `generator()` names the one that is chosen.
 * `show` takes the values that the server made of them.
 */
export function gridEditor(features, generator, changed) {
  const rows = [];
  const list = h("div.stack");
  const add = (name, targets) => {
    const row = featureRow(name, targets, generator, () => {
      rows.splice(rows.indexOf(row), 1);
      row.element.remove();
      adder.focus();
      changed();
    });
    rows.push(row);
    list.append(row.element);
    return row;
  };
  const addAnother = () => {
    const unused = all().find((feature) => !rows.some((row) => row.name() === feature.name)) ?? all()[0];
    add(unused.name, suggestion(unused, generator())).element.querySelector("select").focus();
    changed();
  };
  const adder = h("button.button", { type: "button", onclick: addAnother }, "Add a feature");
  for (const [given, targets] of Object.entries(features))
    add(all().find(({ short }) => short === given)?.name ?? given, targets);

  function read() {
    const names = rows.map((row) => row.name());
    // An object could not tell the server of this mistake.
    const twice = names.find((name, at) => names.indexOf(name) < at);
    if (twice) throw new Error(`${featureName(twice)} is chosen twice. Remove one of them.`);
    return Object.fromEntries(rows.map((row) => [row.name(), row.targets()]));
  }
  return {
    element: [list, h("div.row", adder)],
    read,
    show: (grid) => rows.forEach((row) => row.show(grid?.[row.name()])),
  };
}

/** Three values over the usual range, or else the possible one. An end that is not known stays empty. */
function suggestion(feature, generator) {
  const { low, high } = feature.usual[generator] ?? feature.usual.native ?? feature;
  if (low == null || high == null) return { min: low ?? "", max: high ?? "", steps: 3 };
  if (low === high) return { min: low, max: high, steps: 1 };
  if (!feature.is_count) return { min: low, max: high, steps: 3 };
  // The middle value is a whole number too.
  return high - low < 2
    ? { min: low, max: high, steps: 2 }
    : { min: low, max: high - ((high - low) % 2), steps: 3 };
}

function described({ description, usual }, generator) {
  const span = usual[generator];
  if (!span) return description;
  const logs = span.small_logs ? "smaller logs" : "logs";
  return `${description} Usually ${target(span.low)} to ${target(span.high)} in this generator's ${logs}.`;
}

function featureRow(name, targets, generator, remove) {
  const option = (feature) =>
    h("option", { value: feature.name, selected: feature.name === name }, featureName(feature.name));
  const group = (label, wanted) => h("optgroup", { label }, all().filter(wanted).map(option));
  const feature = h(
    "select",
    group("The paper's", (f) => f.short),
    group("Others", (f) => !f.short && f.fast),
    group("Slow to compute", (f) => !f.fast),
  );
  const isList = Array.isArray(targets);
  const span = isList ? { min: targets[0], max: targets.at(-1), steps: targets.length } : targets;
  const shape = select(
    [
      ["range", "A range"],
      ["list", "A list"],
    ],
    isList ? "list" : "range",
  );
  const inputs = {
    min: numberInput(span.min),
    max: numberInput(span.max),
    steps: numberInput(span.steps, { step: 1, min: 1 }),
  };
  const values = h("input", { value: isList ? targets.join(", ") : "", placeholder: "2, 10, 18" });
  const range = h(
    "div.range",
    field("From", inputs.min),
    field("To", inputs.max),
    field("Steps", inputs.steps),
  );
  const listing = field("Values", values);
  const [meaning, resolved] = [h("span"), h("b")];

  const update = () => {
    [range.hidden, listing.hidden] = [shape.value === "list", shape.value === "range"];
    fill(meaning, described(catalogue.features.get(feature.value), generator()));
  };
  feature.addEventListener("change", () => {
    const usual = suggestion(catalogue.features.get(feature.value), generator());
    Object.keys(inputs).forEach((key) => (inputs[key].value = usual[key]));
    shape.value = "range";
    update();
  });
  shape.addEventListener("change", update);
  update();

  const remover = h(
    "button.button.remove",
    { type: "button", "aria-label": "Remove this feature", onclick: remove },
    "×",
  );
  const controls = [field("Feature", feature), field("Given as", shape), range, listing, remover];
  // What is no number goes to the server as it is, which then names it.
  const typed = () =>
    values.value
      .split(/[\s,;]+/)
      .filter(Boolean)
      .map((text) => (isFinite(text) ? Number(text) : text));
  return {
    element: h(
      "div.feature",
      { role: "group", "aria-label": "A feature" },
      controls,
      h("p.caption", meaning, " ", resolved),
    ),
    name: () => feature.value,
    targets: () =>
      shape.value === "list"
        ? typed()
        : Object.fromEntries(Object.entries(inputs).map(([key, input]) => [key, input.valueAsNumber])),
    show(made) {
      update();
      fill(
        resolved,
        made &&
          shape.value === "range" &&
          `Values: ${made.slice(0, 12).map(target).join(", ")}${made.length > 12 ? ", …" : ""}`,
      );
      if (made && shape.value === "range") values.value = made.join(", ");
    },
  };
}

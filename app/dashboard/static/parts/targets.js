// The fields in which the study form takes the values of one feature.
import { h } from "../dom.js";
import { field, numberInput, select } from "./controls.js";
import { gives } from "./mistakes.js";

const SHAPES = [
  ["range", "A range"],
  ["list", "A list"],
  ["bins", "Bins"],
  ["edges", "Edges"],
];
const NO_BOUND = "*";
const HINTS = {
  bins: "The bins hold about equal shares of the generator's logs.",
  edges: `A bin runs from one edge to the next, and ${NO_BOUND} at an end is no bound.`,
};

// Before three digits, a comma may as well group thousands.
const DECIMAL_COMMA = /^-?(0,\d+|\d+,(\d{1,2}|\d{4,}))$/;

/**
 * Where semicolons or spaces part the values, a comma inside one is its decimal point.
 * What is no number goes to the server as it is, which then names it.
 */
export function typed(input) {
  const parts = input.value.split(/,?[\s;]+|,$/).filter(Boolean);
  const texts =
    parts.length === 1 && !input.value.includes(";")
      ? parts[0].split(",").filter(Boolean)
      : parts.map((part) => (DECIMAL_COMMA.test(part) ? part.replace(",", ".") : part));
  return texts.map((text) => (isFinite(text) ? Number(text) : text));
}

/** The fields of each shape in which a request can give a feature's values. */
export function targetFields() {
  const shape = select(SHAPES);
  const span = { min: numberInput(), max: numberInput(), steps: numberInput(3, { step: 1, min: 1 }) };
  const values = h("input", { placeholder: "2, 10, 18" });
  const bins = numberInput(5, { step: 1, min: 1 });
  const edges = h("input", { placeholder: `${NO_BOUND}, 10, 20, ${NO_BOUND}` });
  const fields = {
    range: h("div.range", field("From", span.min), field("To", span.max), field("Steps", span.steps)),
    list: field("Values", values),
    bins: field("Number of bins", bins),
    edges: field("Edges", edges),
  };
  Object.values(fields).forEach((element) => element.classList.add("targets"));
  const readers = {
    range: () => Object.fromEntries(Object.entries(span).map(([key, input]) => [key, input.valueAsNumber])),
    list: () => typed(values),
    bins: () => ({ bins: bins.valueAsNumber }),
    edges: () => ({ edges: typed(edges).map((edge) => (edge === NO_BOUND ? null : edge)) }),
  };
  const writers = {
    range: (given) => Object.entries(span).forEach(([key, input]) => (input.value = given[key])),
    list: (given) => (values.value = given.join(", ")),
    bins: (given) => (bins.value = given.bins),
    edges: (given) => (edges.value = given.edges.map((edge) => edge ?? NO_BOUND).join(", ")),
  };
  // The shapes that were given or typed. Only the others follow the one that is shown.
  const edited = new Set();
  for (const [key, element] of Object.entries(fields))
    element.addEventListener("input", () => edited.add(key));
  function offer(list, madeEdges = list) {
    const starts = {
      list,
      range: { min: list[0] ?? "", max: list.at(-1) ?? "", steps: list.length },
      edges: { edges: madeEdges },
    };
    for (const [key, given] of Object.entries(starts))
      if (!edited.has(key) && key !== shape.value) writers[key](given);
  }
  const reveal = () =>
    Object.entries(fields).forEach(([key, element]) => (element.hidden = key !== shape.value));
  shape.addEventListener("change", reveal);
  return {
    elements: [field("Given as", shape), Object.values(fields)],
    shape: () => shape.value,
    hint: () => HINTS[shape.value],
    read: () => readers[shape.value](),
    write(targets) {
      values.value = edges.value = "";
      edited.clear();
      shape.value = Array.isArray(targets)
        ? "list"
        : (["bins", "edges"].find((key) => key in targets) ?? "range");
      writers[shape.value](targets);
      edited.add(shape.value);
      if (Array.isArray(targets)) offer(targets);
      reveal();
    },
    /** Another shape then starts from what the server made of this one. */
    follow: offer,
    pointTo(pointer, name) {
      for (const element of Object.values(fields)) gives(element, pointer, name);
      for (const [key, input] of Object.entries({ ...span, bins, edges }))
        gives(input, `${pointer}/${key}`, `${name}, ${input.ariaLabel}`);
    },
  };
}

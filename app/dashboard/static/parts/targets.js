// The fields in which the study form takes the values of one feature.
import { h } from "../dom.js";
import { field, numberInput, select } from "./controls.js";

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

/** What is no number goes to the server as it is, which then names it. */
export const typed = (input) =>
  input.value
    .split(/[\s,;]+/)
    .filter(Boolean)
    .map((text) => (isFinite(text) ? Number(text) : text));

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
  const writeSpan = (given) => Object.entries(span).forEach(([key, input]) => (input.value = given[key]));
  const writers = {
    range: writeSpan,
    list(given) {
      values.value = given.join(", ");
      writeSpan({ min: given[0], max: given.at(-1), steps: given.length });
    },
    bins: (given) => (bins.value = given.bins),
    edges: (given) => (edges.value = given.edges.map((edge) => edge ?? NO_BOUND).join(", ")),
  };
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
      shape.value = Array.isArray(targets)
        ? "list"
        : (["bins", "edges"].find((key) => key in targets) ?? "range");
      writers[shape.value](targets);
      reveal();
    },
    /** Another shape then starts from what the server made of this one. */
    follow(made, madeEdges) {
      if (shape.value === "bins") writers.edges({ edges: madeEdges });
      if (shape.value === "range") values.value = made.join(", ");
      else if (shape.value !== "list") writers.list(made);
    },
  };
}

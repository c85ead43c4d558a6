// What the server refuses in a form: shown at the field, and in the screen's words.
import { fill, h } from "../dom.js";
import { capital } from "../format.js";
import { catalogue, factorName, metricName, minerName, plainly } from "../words.js";
import { mistake } from "./states.js";

const PHRASES = [
  [/^Input should be a (valid|finite) number.*/, "Type a number."],
  [/^Input should be a valid integer.*/, "Type a whole number."],
  [/^Unable to parse input string as an integer.*/, "Type a smaller number."],
  [/^Input should be greater than or equal to/, "It must be at least"],
  [/^Input should be less than or equal to/, "It must be at most"],
  [/^Input should/, "It must"],
  [/^Name at least one (\w+).*/, "Choose at least one $1."],
  [/^Write the range as .* descends\.?/, "The fewest cannot be more than the most."],
  [/Name another, or other 'params'/, "Choose another, or change its settings"],
  [/the date format \('?date_format'?\)/, "date_format"],
];

/** Says which part of the request `element` gives, as a JSON pointer. A field is `called` by its label. */
export function gives(element, pointer, called) {
  Object.assign(element.dataset, { pointer }, called && { called });
  return element;
}

const pointerOf = (element) => element.dataset.pointer ?? `/${element.name}`;
const nameOf = (element) => element.dataset.called ?? element.ariaLabel;

export function unmark(form) {
  for (const note of form.querySelectorAll(".wrong")) note.remove();
  for (const element of form.querySelectorAll("[aria-invalid]")) element.ariaInvalid = null;
}

/** A sentence of the server's without the API's keys. The file's `columns` keep their names. */
function inWordsOf(fields, text, columns) {
  const keyed = (key) =>
    fields.find((one) => pointerOf(one) === `/${key}`) ??
    fields.find((one) => pointerOf(one).endsWith(`/${key}`));
  const named = (whole, quoted, bare) => {
    const key = quoted ?? bare;
    if (columns?.includes(key)) return whole;
    if (catalogue.features.has(key)) return key;
    if (catalogue.factors.has(key) && bare) return factorName(key);
    if (catalogue.miners.has(key)) return minerName(key);
    if (catalogue.metrics.has(key)) return metricName(key);
    const field = keyed(key);
    return field ? `“${field.ariaLabel ?? nameOf(field)}”` : whole;
  };
  const phrased = PHRASES.reduce((now, pair) => now.replace(...pair), text);
  const renamed = phrased.replace(/(?<!\w)'([^']*)'|\b([a-z]+(?:_[a-z0-9]+)+)\b/g, named);
  // The form shows the columns itself.
  if (columns) return renamed.split(" The columns are: ")[0];
  const [, file = "", rest] = renamed.match(/^([^:]+\.\w+'?: )?(.*)/s);
  return file + capital(plainly(rest));
}

/** Whether a refusal names this key of the request as wrong. */
export const asksFor = (error, key) => Boolean(error?.errors?.some(({ pointer }) => pointer === `/${key}`));

/** The innermost field that the pointer leads into, if there is one. */
const fieldAt = (fields, pointer = "") =>
  fields
    .filter((one) => `${pointer}/`.startsWith(`${pointerOf(one)}/`))
    .sort((a, b) => pointerOf(b).length - pointerOf(a).length)[0];

function reveal(element) {
  for (let fold = element; (fold = fold.parentElement.closest("details"));) fold.open = true;
  element.scrollIntoView({ block: "center" });
  (element.querySelector("input, select") ?? element).focus({ preventScroll: true });
}

/** Lists the mistakes in `place`, and marks them in its form. Unless the user is `typing`, it goes to the first. */
export function blame(place, error, { typing = false } = {}) {
  const form = place.closest("form");
  unmark(form);
  const fields = [...form.querySelectorAll("[data-pointer], [name]:not([type=radio])")].filter(
    (one) => !one.closest("[hidden]"),
  );
  const marked = [];
  const said = new Set();
  const line = (found) => {
    const wrong = fieldAt(fields, found.pointer);
    if (wrong) wrong.ariaInvalid = "true";
    // The refusal of a table is said once, however many columns it asks for.
    const text = inWordsOf(fields, error.reading ? error.message : found.detail, error.reading?.columns);
    // Several values of one list can be wrong in the same way.
    const saying = error.reading ? text : `${wrong && pointerOf(wrong)} ${text}`;
    if (said.has(saying)) return null;
    said.add(saying);
    if (!wrong) return mistake(text);
    marked.push(wrong);
    wrong.closest(".feature, .field, .option, .options, .card").append(h("small.wrong", text));
    const show = h("button.link", { type: "button", onclick: () => reveal(wrong) }, nameOf(wrong));
    return mistake([show, ": ", text]);
  };
  fill(place, (error.errors?.length ? error.errors : [{ detail: error.message }]).map(line));
  if (!typing) marked.length ? reveal(marked[0]) : place.scrollIntoView({ block: "nearest" });
}

/** A mistake that the page finds itself. */
export const wrongAt = (pointer, detail) =>
  Object.assign(new Error(detail), { errors: [{ pointer, detail }] });

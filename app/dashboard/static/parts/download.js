// Links that save what the API serves.
import { address, search, send } from "../api.js";
import { h } from "../dom.js";
import { studyName } from "../words.js";
import { busy, field, form, numberInput, submitButton } from "./controls.js";
import { blame } from "./mistakes.js";
import { announced } from "./states.js";

const LONG_TABLES = ["utilities", "logs", "measurements", "shapley"];

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export const saveJson = (content, name) => save(new Blob([JSON.stringify(content, null, 2)]), name);

/** A file's name, made of the letters and digits of `parts`. */
export function fileName(extension, ...parts) {
  const words = parts
    .flat()
    .filter(Boolean)
    .map((part) => part.slice(0, 60))
    .join("-");
  return `${words
    .replace(/[^\p{L}\p{M}\p{N}._]+/gu, "-")
    .replace(/^[-.]+|-$/g, "")
    .slice(0, 200)}.${extension}`;
}

export const studyJson = (study, ...parts) =>
  fileName("json", study.read_only ? study.id : studyName(study), parts);

/** The server names a file, and an answer in JSON needs a `name`. */
export async function saveAnswer(response, name) {
  const header = response.headers.get("Content-Disposition") ?? "";
  const [, given] = header.match(/filename\*=UTF-8''(.+)/) ?? header.match(/filename="(.+)"/) ?? [];
  save(await response.blob(), name ?? decodeURIComponent(given));
}

// A plain link could send no key, and show no refusal.
const fetchAs = (text, url, name) =>
  announced(
    `Preparing the download: ${text}…`,
    send(url).then((response) => saveAnswer(response, name)),
  );

export function download(text, path, parameters, name) {
  const href = address(path + search(parameters));
  const onclick = (event) => (event.preventDefault(), busy(anchor, () => fetchAs(text, href, name)));
  const anchor = h(
    "a.button.small.download",
    { href, download: name ?? "", onclick, "aria-label": `Download ${text}` },
    text,
  );
  return anchor;
}

export function tableDownload(study, table, filters) {
  const as = (text, format) => download(text, `${study.url}/${table}`, { ...filters, format });
  return [as("CSV", "csv"), !LONG_TABLES.includes(table) && as("LaTeX", "latex")];
}

export function figureDownloads(study, figure, filters) {
  const url = `${study.url}/figures/${figure}`;
  const plain = (format) => download(format.toUpperCase(), url, { ...filters, format });
  const print = (layout) => fetchAs("PDF", url + search({ ...filters, ...layout, format: "pdf" }));
  const ask = { type: "button", "aria-haspopup": "dialog", onclick: () => askForLayout(print) };
  return [plain("svg"), plain("png"), h("button.button.small", ask, "PDF…")];
}

// The figures of one paper share their layout, so it lasts as long as the page.
let layout = { width: "", height: "", font_size: "", title: "", titled: true, footer: true };

function askForLayout(print) {
  const size = (name, placeholder) => numberInput(layout[name], { name, placeholder });
  const check = (name, text) =>
    h("label.tag", h("input", { type: "checkbox", name, checked: layout[name] }), text);
  const problem = h("div");
  async function submit({ elements }) {
    const read = (input) => (input.type === "checkbox" ? input.checked : input.value);
    layout = Object.fromEntries(Object.keys(layout).map((name) => [name, read(elements[name])]));
    const { titled, footer, ...texts } = layout;
    const given = Object.entries(texts).filter(([, text]) => text);
    await print({ ...Object.fromEntries(given), ...(!titled && { title: "" }), footer });
    dialog.close();
  }
  const dialog = h(
    "dialog.card",
    { "aria-label": "This figure as PDF", onclose: () => dialog.remove() },
    form(
      submit,
      (error) => blame(problem, error),
      h("h2", "This figure as PDF"),
      h(
        "div.thirds",
        field("Width in inches", size("width", "As needed")),
        field("Height in inches", size("height", "As needed")),
        field("Font size in points", size("font_size", "9")),
      ),
      field("Title", h("input", { name: "title", value: layout.title, placeholder: "Its own" })),
      h("div.row", check("titled", "With a title"), check("footer", "With notes below")),
      problem,
      h(
        "div.row",
        h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
        submitButton("Download PDF"),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}

// Links that save what the API serves.
import { address, getBlob, search, storedKey } from "../api.js";
import { fill, h } from "../dom.js";
import { busy, field, form, numberInput, submitButton } from "./controls.js";
import { mistake } from "./states.js";

const LONG_TABLES = ["utilities", "logs", "measurements", "shapley"];

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export const saveJson = (content, name) => save(new Blob([JSON.stringify(content, null, 2)]), name);

/** One that the server may refuse is `checked`: fetched first, so that the reason can be shown. */
export function download(text, path, parameters, name, { checked = false } = {}) {
  const href = address(path + search(parameters));
  const anchor = h(
    "a.button.small.download",
    { href, download: name, "aria-label": `Download ${text}` },
    text,
  );
  anchor.addEventListener("click", (event) => {
    // The browser streams a plain link to disk, but cannot send a key with it.
    if (!storedKey() && !checked) return;
    event.preventDefault();
    busy(anchor, async () => save(await getBlob(href), name));
  });
  return anchor;
}

export function tableDownload(study, table, filters, text = "CSV") {
  const [url, name] = [`${study.url}/${table}`, `${study.id}-${table}`];
  return [
    download(text, url, { ...filters, format: "csv" }, `${name}.csv`),
    !LONG_TABLES.includes(table) &&
      download("LaTeX", url, { ...filters, format: "latex" }, `${name}.tex`, { checked: true }),
  ];
}

export function figureDownloads(study, figure, filters) {
  const url = `${study.url}/figures/${figure}`;
  const name = (format) => `${study.id}-${figure}.${format}`;
  const plain = (format) => download(format.toUpperCase(), url, { ...filters, format }, name(format));
  const print = async (layout) =>
    save(await getBlob(url + search({ ...filters, ...layout, format: "pdf" })), name("pdf"));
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
      (error) => fill(problem, mistake(error.message)),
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

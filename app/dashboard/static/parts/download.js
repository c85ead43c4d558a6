// Links that save what the API serves.
import { getBlob, search, storedKey } from "../api.js";
import { h } from "../dom.js";
import { busy } from "./controls.js";

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export const saveJson = (content, name) => save(new Blob([JSON.stringify(content, null, 2)]), name);

/** One that the server may refuse is `checked`: fetched first, so that the reason can be shown. */
export function download(text, path, parameters, name, { checked = false } = {}) {
  const href = path + search(parameters);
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
  return download(text, `${study.url}/${table}`, { ...filters, format: "csv" }, `${study.id}-${table}.csv`);
}

export function figureDownloads(study, figure, filters) {
  const url = `${study.url}/figures/${figure}`;
  return ["svg", "png"].map((format) =>
    download(format.toUpperCase(), url, { ...filters, format }, `${study.id}-${figure}.${format}`),
  );
}

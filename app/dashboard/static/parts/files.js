// Chosen files. They last while the user moves between pages, but no browser gives them back after a reload.
import { h } from "../dom.js";
import { listed } from "../format.js";
import { field } from "./controls.js";
import { draftOf } from "./drafts.js";

const held = new Map();

/** The files that the form called `name` has yet to send. `lost` names those that a reload took from it. */
export function filesOf(name) {
  const names = draftOf(`files ${name}`);
  function lost() {
    if (held.has(name) || !names.read()?.length) return null;
    const text = `A reload loses chosen files. Choose ${listed(names.read())} again.`;
    return h("p.notice", text);
  }
  return {
    read: () => held.get(name) ?? [],
    write: (files) => (held.set(name, files), names.write(files.map((file) => file.name))),
    discard: () => (held.delete(name), names.discard()),
    lost,
  };
}

/** A field for the file `input`, which starts with the `files` that it had before. */
export function fileField(files, label, input, hint) {
  const earlier = new DataTransfer();
  for (const file of files.read()) earlier.items.add(file);
  input.files = earlier.files;
  const lost = files.lost();
  input.addEventListener("change", () => (files.write([...input.files]), lost?.remove()));
  return [field(label, input, hint), lost];
}

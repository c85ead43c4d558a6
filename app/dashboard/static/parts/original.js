// A form for work that needs the file which a log was read from, since the server keeps only its traces.
import { fill, h } from "../dom.js";
import { busy, form, submitButton } from "./controls.js";
import { fileField, filesOf } from "./files.js";
import { asksFor, blame, unmark, wrongAt } from "./mistakes.js";
import { OPTIONS, sourceOf } from "./reading.js";
import { loading } from "./states.js";

/** Each of the `uses` is a button's text, and a function from the file to what is then shown. */
export function originalForm(logId, uses, ...fields) {
  const held = sourceOf({ id: logId })?.file;
  const chooser = h("input", {
    type: "file",
    name: "file",
    onchange: () => (unmark(element), fill(outcome)),
  });
  const outcome = h("div.stack", { role: "status" });
  const hint = held
    ? `This page still has ${held.name}, so you need not choose it again.`
    : "The server keeps only the traces, so it needs the file again. It keeps nothing of it.";

  async function run(work) {
    const file = chooser.files[0] ?? held;
    if (!file) throw wrongAt("/file", "Choose the file that this log was read from.");
    fill(outcome, loading(`Reading ${file.name}…`));
    fill(outcome, await work(file));
  }
  // The reading options that a refusal may ask for have no field here.
  const isAboutFile = (error) => [413, 422].includes(error.status) && !asksFor(error, "masks");
  const report = (error) => blame(outcome, isAboutFile(error) ? wrongAt("/file", refusal(error)) : error);
  function further([text, work]) {
    const onclick = () => (unmark(element), busy(button, () => run(work), report));
    const button = h("button.button", { type: "button", onclick }, text);
    return button;
  }
  const [[text, work], ...others] = uses;
  const element = form(
    () => run(work),
    report,
    fields,
    fileField(filesOf(`original ${logId}`), "The original file", chooser, hint),
    h("div.row", submitButton(text), others.map(further)),
    outcome,
  );
  return element;
}

const refusal = (error) =>
  error.reading || OPTIONS.some((key) => asksFor(error, key))
    ? "This file cannot be read as this log was. Choose the file that was uploaded."
    : error.message.replace("Send the file", "Choose the file");

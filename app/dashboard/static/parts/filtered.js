// The user's own file without what masks remove, and the list of the removed cases.
import { postForm } from "../api.js";
import { fill, h } from "../dom.js";
import { count, integer } from "../format.js";
import { busy, form, submitButton } from "./controls.js";
import { saveAnswer } from "./download.js";
import { fileField, filesOf } from "./files.js";
import { asksFor, blame, unmark, wrongAt } from "./mistakes.js";
import { OPTIONS, sourceOf } from "./reading.js";
import { loading, notes } from "./states.js";

export function filteredLog({ logId, masks }) {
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

  async function fetchAs(answer) {
    const file = chooser.files[0] ?? held;
    if (!file) throw wrongAt("/file", "Choose the file that this log was read from.");
    fill(outcome, loading(`Filtering ${file.name}…`));
    const response = await postForm("/v1/filter", {
      log_id: logId,
      masks: JSON.stringify(masks),
      answer,
      file,
    });
    await saveAnswer(response);
    const found = JSON.parse(response.headers.get("X-Filtered"));
    fill(outcome, h("p", summary(found)), notes(found.notes));
  }
  // The file is all that the user gives here. The reading options that a refusal may ask for have no field.
  const report = (error) =>
    blame(outcome, [413, 422].includes(error.status) ? wrongAt("/file", refusal(error)) : error);
  const removed = () => fetchAs("removed");
  const second = h(
    "button.button",
    { type: "button", onclick: () => (unmark(element), busy(second, removed, report)) },
    "Download the removed cases",
  );
  const element = form(
    () => fetchAs("file"),
    report,
    fileField(filesOf(`original ${logId}`), "The original file", chooser, hint),
    h("div.row", submitButton("Download the filtered log"), second),
    outcome,
  );
  return element;
}

const refusal = (error) =>
  error.reading || OPTIONS.some((key) => asksFor(error, key))
    ? "This file cannot be read as this log was. Choose the file that was uploaded."
    : error.message.replace("Send the file", "Choose the file");

function summary(found) {
  const part = (kept, removed, noun) => `${integer(kept)} of ${count(kept + removed, noun)}`;
  const cases = part(found.cases_kept, found.cases_removed, "case");
  const events = part(found.events_kept, found.events_removed, "event");
  const shortened = found.cases_shortened > 0 && ` ${count(found.cases_shortened, "kept case")} lost events.`;
  return [`Kept ${cases} and ${events}.`, shortened];
}

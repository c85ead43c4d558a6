// The user's own file without what masks remove, and the list of the removed cases.
import { postForm } from "../api.js";
import { fill, h } from "../dom.js";
import { count, integer } from "../format.js";
import { busy, field } from "./controls.js";
import { save } from "./download.js";
import { sourceOf } from "./reading.js";
import { loading, mistake, notes } from "./states.js";

export function filteredLog({ logId, masks }) {
  const held = sourceOf({ id: logId })?.file;
  const chooser = h("input", { type: "file", required: !held, onchange: () => fill(outcome) });
  const outcome = h("div.stack", { role: "status" });
  const hint = held
    ? `This page still has ${held.name}, so you need not choose it again.`
    : "The server keeps only the traces, so it needs the file again. It keeps nothing of it.";

  async function fetchAs(answer, nameOf) {
    const file = chooser.files[0] ?? held;
    fill(outcome, loading(`Filtering ${file.name}…`));
    const response = await postForm("/v1/filter", {
      log_id: logId,
      masks: JSON.stringify(masks),
      answer,
      file,
    });
    save(await response.blob(), nameOf(file.name));
    const found = JSON.parse(response.headers.get("X-Filtered"));
    fill(outcome, h("p", summary(found)), notes(found.notes));
  }
  const button = (text, answer, nameOf, attributes) => {
    const report = (error) => fill(outcome, mistake(error.message));
    const onclick = () => chooser.reportValidity() && busy(element, () => fetchAs(answer, nameOf), report);
    const element = h("button.button", { type: "button", onclick, ...attributes }, text);
    return element;
  };
  return h(
    "div.stack",
    field("The original file", chooser, hint),
    h(
      "div.row",
      button("Download the filtered log", "file", (name) => `filtered-${name}`, { class: "primary" }),
      button("Download the removed cases", "removed", (name) => `removed-${name.replace(/\..*/, "")}.csv`),
    ),
    outcome,
  );
}

function summary(found) {
  const part = (kept, removed, noun) => `${integer(kept)} of ${count(kept + removed, noun)}`;
  const cases = part(found.cases_kept, found.cases_removed, "case");
  const events = part(found.events_kept, found.events_removed, "event");
  const shortened = found.cases_shortened > 0 && ` ${count(found.cases_shortened, "kept case")} lost events.`;
  return [`Kept ${cases} and ${events}.`, shortened];
}

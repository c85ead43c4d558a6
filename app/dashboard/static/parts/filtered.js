// The user's own file without what masks remove, and the list of the removed cases.
import { postForm } from "../api.js";
import { h } from "../dom.js";
import { count, integer } from "../format.js";
import { saveAnswer } from "./download.js";
import { originalForm } from "./original.js";
import { notes } from "./states.js";

/** In place of fixed `masks`, a `picker` lets the user choose them. */
export function filteredLog({ logId, masks, picker }) {
  const saveAs = (answer) => async (file) => {
    const response = await postForm("/v1/filter", {
      log_id: logId,
      masks: JSON.stringify(masks ?? picker.read()),
      answer,
      file,
    });
    await saveAnswer(response);
    const found = JSON.parse(response.headers.get("X-Filtered"));
    return [h("p", summary(found)), notes(found.notes)];
  };
  const uses = [
    ["Download the filtered log", saveAs("file")],
    ["Download the removed cases", saveAs("removed")],
  ];
  return originalForm(logId, uses, picker?.element);
}

function summary(found) {
  const part = (kept, removed, noun) => `${integer(kept)} of ${count(kept + removed, noun)}`;
  const cases = part(found.cases_kept, found.cases_removed, "case");
  const events = part(found.events_kept, found.events_removed, "event");
  const shortened = found.cases_shortened > 0 && ` ${count(found.cases_shortened, "kept case")} lost events.`;
  return [`Kept ${cases} and ${events}.`, shortened];
}

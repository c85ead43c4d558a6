// A job's state: live while it runs, with the buttons that cancel and resume it.
import { get, post } from "../api.js";
import { fill, h, pause } from "../dom.js";
import { capital, duration, integer } from "../format.js";
import { refresh } from "../router.js";
import { action } from "./controls.js";

const STATUSES = {
  queued: "Queued",
  running: "Running",
  succeeded: "Finished",
  failed: "Failed",
  cancelled: "Cancelled",
};
const STAGES = {
  queued: "Waiting for its turn",
  drawing: "Generating logs",
  searching: "Searching for rare logs",
  masking: "Cleaning the log",
  measuring: "Mining and measuring",
};

export const unfinished = (job) => job.status === "queued" || job.status === "running";
export const badge = (job) => h("span.badge", { class: job.status }, STATUSES[job.status]);
export const stageOf = ({ progress }) => STAGES[progress.stage] ?? capital(progress.stage);

/** The panel of a job until it succeeds. It calls `changed` at each step, and redraws the page at the end. */
export function jobPanel(job, signal, changed) {
  if (job.status === "succeeded") return null;
  const control = (text, verb, kind) =>
    action(text, () => post(`${job.url}/${verb}`).then(refresh), { id: "job-control", class: kind });
  if (!unfinished(job)) {
    const failed = job.status === "failed";
    const why = failed ? job.error : "What it has done is kept, and it goes on from there.";
    const text = h("div", h("h3", failed ? "This job failed" : "This job was cancelled"), h("p.muted", why));
    return h("section.card.job", { class: job.status }, text, control("Resume", "resume", "primary"));
  }

  const stage = h("h3", { "aria-live": "polite" });
  const detail = h("p.muted");
  const bar = h("progress", { "aria-label": "Progress of this stage" });
  function show(now) {
    const { done, total, seconds_left: left } = now.progress;
    const steps = total > 0 && `${integer(done)} of ${integer(total)}`;
    if (stage.textContent !== stageOf(now)) fill(stage, stageOf(now));
    fill(
      detail,
      now.waiting ?? [
        steps || "Getting ready",
        left != null && ` · about ${duration(left)} left in this stage`,
      ],
    );
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
    changed?.(now);
  }
  show(job);
  follow(job, signal, show, (error) => {
    fill(stage, "Its state is not known");
    fill(detail, `${error.message} Trying again…`);
    bar.removeAttribute("value");
  });
  return h("section.card.job", h("div", stage, bar, detail), control("Cancel", "cancel"));
}

/** Draws the page anew as the job ends. An EventSource could send no key, and would hold a connection. */
export async function follow(job, signal, show, complain) {
  while ((await pause(700), !signal.aborted)) {
    if (document.hidden) continue;
    try {
      const now = await get(job.url);
      if (!unfinished(now)) break;
      show?.(now);
    } catch (error) {
      if (error.status === 401 || error.status === 404) break;
      complain?.(error);
    }
  }
  if (!signal.aborted) refresh();
}

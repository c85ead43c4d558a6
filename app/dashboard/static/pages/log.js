// One log: check it, get advice, compare miners on it, see its deviations, and explain their results.
import { get, getAll, Problem, remove } from "../api.js";
import { count } from "../format.js";
import { pageHead } from "../parts/blocks.js";
import { deleteButton, tabs } from "../parts/controls.js";
import { download } from "../parts/download.js";
import { soon } from "../parts/states.js";
import { go, link } from "../router.js";
import { advice } from "../views/advice.js";
import { check } from "../views/check.js";
import { compare } from "../views/compare.js";
import { deviations } from "../views/deviations.js";
import { explain } from "../views/explain.js";

const STEPS = new Map([
  ["check", ["Check the log", check]],
  ["advice", ["Get advice", advice]],
  ["compare", ["Compare miners", compare]],
  ["deviations", ["Deviations", deviations]],
  ["explain", ["Explain", explain]],
]);

export async function logPage({ query, signal }, id, name = "check") {
  if (!STEPS.has(name)) throw new Problem({ status: 404, detail: "A log has no such view." });
  const url = `/v1/logs/${id}`;
  const log = { ...(await get(url)), url };
  const title = log.name ?? `Log ${id.slice(0, 8)}`;
  const stem = title.replace(/(\.[a-z]\w{1,6}){1,2}$/i, "");
  const sizes = [
    count(log.cases, "case"),
    count(log.events, "event"),
    count(log.activities, "activity", "activities"),
    count(log.variants, "variant"),
  ];

  async function discard() {
    // Without the log's page, nothing would lead to them.
    for (const jobs of ["evaluations", "advice"])
      for (const job of (await getAll(`/v1/${jobs}`, { log_id: id })).items) await remove(job.url);
    await remove(url);
    go(link("/logs"));
  }
  return [
    pageHead({
      above: [log.name ? "Your log" : "A log of a study", ...sizes].join(" · "),
      title,
      actions: [
        download("XES", `${url}/file`),
        log.name &&
          deleteButton(
            "Delete this log",
            `Delete “${title}”?`,
            "Its advice and comparisons go too. Studies of it stay.",
            discard,
          ),
      ],
    }),
    tabs(
      "Steps",
      [...STEPS].map(([step, [text]]) => [step, text, link(`/logs/${id}/${step}`)]),
      name,
    ),
    await soon(STEPS.get(name)[1]({ log: { ...log, title, stem }, query, signal })),
  ];
}

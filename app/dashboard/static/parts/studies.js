// A table of studies, which keeps their states up to date.
import { fill, h, pause } from "../dom.js";
import { integer, listed, moment, percent } from "../format.js";
import { link } from "../router.js";
import { kindOf, minerName, studyName, words } from "../words.js";
import { table } from "./blocks.js";
import { badge, stageOf, unfinished } from "./job.js";
import { mistake } from "./states.js";

/** `load` asks for the list again, of which `items` are the first answer. */
export function liveStudyTable(items, load, signal) {
  const list = h("div.stack", studyTable(items));
  follow(list, items, load, signal);
  return list;
}

function studyTable(studies, stale) {
  const name = (study) => [
    h("a", { id: `study-${study.id}`, href: link(`/studies/${study.id}`) }, h("strong", studyName(study))),
    h(
      "small.below",
      `${kindOf(study.spec).words.title} · ${listed(study.spec.miners.map(({ label }) => minerName(label)))}`,
    ),
  ];
  const status = (study) => {
    if (stale && unfinished(study)) return h("span.badge", "Not known");
    const { done, total } = study.progress;
    return [
      badge(study),
      study.status === "running" &&
        h("small.below", stageOf(study), total > 0 && `, ${percent(done / total)}`),
    ];
  };
  const columns = [
    ["Study", name, "text"],
    ["Status", status],
    ["Coalitions", (study) => integer(study.n_coalitions), "spare"],
    ["Created", (study) => (study.read_only ? "Precomputed" : moment(study.created_at)), "spare"],
  ];
  return table("Studies", columns, studies);
}

async function follow(list, items, load, signal) {
  while (items.some(unfinished) && (await pause(2000), !signal.aborted)) {
    if (document.hidden) continue;
    let failed;
    ({ items } = await load().catch((error) => ((failed = error), { items })));
    const focused = list.contains(document.activeElement) && document.activeElement.id;
    fill(list, failed && mistake(`${failed.message} Trying again…`), studyTable(items, failed));
    if (focused) document.getElementById(focused)?.focus();
  }
}

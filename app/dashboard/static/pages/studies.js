// The list of studies.
import { get, upload } from "../api.js";
import { fill, h, pause } from "../dom.js";
import { integer, listed, moment, percent } from "../format.js";
import { card, offsetOf, pageHead, pager, table } from "../parts/blocks.js";
import { fileButton } from "../parts/controls.js";
import { download } from "../parts/download.js";
import { badge, stageOf, unfinished } from "../parts/job.js";
import { empty } from "../parts/states.js";
import { go, link } from "../router.js";
import { KINDS, minerName, studyName } from "../words.js";

const PAGE = 25;

export function studyTable(studies) {
  const name = (study) => [
    h("a", { id: `study-${study.id}`, href: link(`/studies/${study.id}`) }, h("strong", studyName(study))),
    h(
      "small.below",
      `${KINDS[study.spec.kind]} · ${listed(study.spec.miners.map(({ label }) => minerName(label)))}`,
    ),
  ];
  const status = (study) => {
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

export async function studiesPage({ query, signal }) {
  const offset = offsetOf(query);
  const load = () => get("/v1/studies", { limit: PAGE, offset });
  const { items, total } = await load();
  const list = h("div", studyTable(items));
  follow(list, items, load, signal);

  const importTable = async (file) =>
    go(link(`/studies/${(await upload("/v1/studies/import", { file })).id}`));
  const start = h("a.button.primary", { href: link("/studies/new") }, "Build a study");
  return [
    pageHead({
      title: "Studies",
      lead: "A study measures miners on logs with chosen features. If you have measured elsewhere, import your table of results.",
      actions: [
        total > 0 && download("CSV", "/v1/studies", { format: "csv" }, "studies.csv"),
        fileButton("Import a table", importTable),
      ],
    }),
    card(
      null,
      total
        ? [list, pager(offset, PAGE, total)]
        : empty("No studies yet", "A small one shows how it works.", start),
    ),
  ];
}

async function follow(list, items, load, signal) {
  while (items.some(unfinished) && (await pause(2000), !signal.aborted)) {
    if (document.hidden) continue;
    ({ items } = await load().catch(() => ({ items })));
    const focused = list.contains(document.activeElement) && document.activeElement.id;
    fill(list, studyTable(items));
    if (focused) document.getElementById(focused)?.focus();
  }
}

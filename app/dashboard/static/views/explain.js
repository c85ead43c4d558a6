// The ways to explain the miners' results on one log.
import { get, optional, post, search } from "../api.js";
import { h } from "../dom.js";
import { listed, number } from "../format.js";
import { studyTable } from "../pages/studies.js";
import { card, cards, sectionHead, table } from "../parts/blocks.js";
import { action } from "../parts/controls.js";
import { saveJson } from "../parts/download.js";
import { later, notes } from "../parts/states.js";
import { go, link } from "../router.js";
import { featureName, lower, metricTerm, minerName, minerTag } from "../words.js";

export async function explain({ log }) {
  const [studies, runs] = await Promise.all(
    ["studies", "evaluations"].map((jobs) => get(`/v1/${jobs}`, { log_id: log.id })),
  );
  const miners = runs.items.find((run) => run.request.miners.length)?.request.miners;
  const way = (kind, title, text, button, name) => {
    const start = async () => {
      const study = await post(`/v1/studies${search({ name: `${name} ${log.title}`.slice(0, 200) })}`, {
        kind,
        log_id: log.id,
        miners,
      });
      go(link(`/studies/${study.id}`));
    };
    return card(title, h("p.finding", text), h("div.row", action(button, start, { class: "primary" })));
  };
  const who = miners
    ? `the miners of your latest comparison: ${listed(miners.map(({ label }) => minerName(label)))}`
    : "the default miners";
  return [
    sectionHead("What holds the miners back?", `Both ways give a waterfall, for ${who}.`),
    cards(
      way(
        "masks",
        "What would cleaning it do?",
        "Takes out rare variants, rare activities, outliers and repeats in every combination, and shows what each is worth.",
        "Get the waterfall",
        "Cleaning",
      ),
      way(
        "features",
        "What do its features do?",
        "Generates logs of its size that share its feature values, and shows what each value adds. This takes longer.",
        "Explain by features",
        "Features of",
      ),
    ),
    studies.total > 0 && [sectionHead("Studies of this log"), card(null, studyTable(studies.items))],
    later(expectations(log), "Looking it up in the precomputed study…"),
  ];
}

async function expectations(log) {
  const found = await optional(post("/v1/studies/paper/lookup", { log_id: log.id }));
  if (!found) return null;
  const byMiner = Map.groupBy(found.expected, (row) => row.miner);
  const metrics = [...new Set(found.expected.map((row) => row.metric))];
  const cell = (rows) => (metric) => {
    const { value, spread } = rows.find((row) => row.metric === metric);
    return [number(value), spread != null && h("small.below", `± ${number(spread)}`)];
  };
  const columns = [
    ["Metric", metricTerm],
    ...[...byMiner].map(([miner, rows]) => [minerTag(miner, [...byMiner.keys()]), cell(rows), "number"]),
  ];
  const outside = found.left_out.map((row) => lower(featureName(row.feature)));
  return [
    sectionHead(
      "What the precomputed study expects",
      "The mean and spread for generated logs with the nearest feature values.",
      action("JSON", () => saveJson(found, `${log.id}-expected.json`), { class: "small download" }),
    ),
    found.expected.some((row) => row.value != null) &&
      h("section.card.scores", table("Expected metrics", columns, metrics)),
    notes([
      outside.length > 0 && `Left out, as undefined or outside the study's range: ${listed(outside)}.`,
      ...found.notes,
    ]),
  ];
}

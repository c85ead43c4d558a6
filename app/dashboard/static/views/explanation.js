// What a study of one log has found.
import { get } from "../api.js";
import { level, waterfall } from "../charts/rows.js";
import { toneLegend } from "../charts/scale.js";
import { h } from "../dom.js";
import { isZero, percent, signed } from "../format.js";
import { card, sectionHead, table } from "../parts/blocks.js";
import { figureDownloads, tableDownload } from "../parts/download.js";
import { notes } from "../parts/states.js";
import { causeTerm, featureName, featureTerm, lower, metricName } from "../words.js";
import { byFeatures } from "./features.js";
import { perMiner } from "./frame.js";

export async function explanation(context) {
  const { study, filters } = context;
  const found = await get(`${study.url}/explanation`, { versus: filters.versus });
  const results = found.results.filter((result) => result.metric === filters.metric);
  return [(found.kind === "masks" ? byMasks : byFeatures)(context, found, results), filters.versus && notes(found.notes)];
}

function byMasks(context, found, results) {
  const { study, filters } = context;
  const metric = lower(metricName(filters.metric));
  const chart = ([result]) => {
    const steps = Object.entries(result.contributions).filter(([, value]) => value != null);
    if (!steps.length || result.empty == null) {
      return h(
        "p.muted",
        "No game is complete for this miner. ",
        result.cause && ["On the log itself: ", causeTerm(result.cause)],
      );
    }
    const [leader, change] = steps.reduce((a, b) => (Math.abs(b[1]) > Math.abs(a[1]) ? b : a));
    const name = featureName(leader, study.spec);
    const finding = isZero(change)
      ? `None of these changes ${metric}.`
      : ["The largest step: ", h("strong", lower(name)), ` (${signed(change)}).`];
    const bars = steps.map(([mask, change]) => ({ label: featureTerm(mask, study.spec), change }));
    const [start, end] = [["The log as it is", result.empty], level("Without all of them", result.masked)];
    return [h("p.finding", finding), waterfall(filters.metric, start, bars, end)];
  };
  const scored = found.score_on === "masked" ? "the cleaned log" : "the whole log";
  return [
    sectionHead(
      `What would cleaning the log do to ${metric}?`,
      `Each bar is one clean-up's fair part of the change. The models are scored on ${scored}.`,
      tableDownload(study, "importance", filters),
      figureDownloads(study, "waterfall", filters),
    ),
    toneLegend(filters.metric),
    perMiner(context, results, chart),
    masksTable(found.masks, study.spec),
  ];
}

function masksTable(masks, spec) {
  const columns = [
    [
      "Clean-up",
      (row) => [
        h("strong", featureName(row.mask, spec)),
        h("small.below", row.description, row.dropped && ` Left out: ${lower(row.dropped)}`),
      ],
      "text",
    ],
    ["Traces", (row) => percent(row.traces_removed), "number"],
    ["Events", (row) => percent(row.events_removed), "number"],
  ];
  return card("What each clean-up removes on its own", table("Clean-ups", columns, masks));
}

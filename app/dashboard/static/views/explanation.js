// What a study of one log has found.
import { get } from "../api.js";
import { waterfall } from "../charts/rows.js";
import { toneLegend } from "../charts/scale.js";
import { h } from "../dom.js";
import { isZero, percent, signed, target } from "../format.js";
import { card, sectionHead, table } from "../parts/blocks.js";
import { figureDownloads, tableDownload } from "../parts/download.js";
import { causeTerm, featureName, featureTerm, lower, metricName } from "../words.js";
import { perMiner } from "./frame.js";

const STATUSES = {
  explained: "Explained",
  undefined: "The log has no value for it",
  out_of_reach: "No generated log came close",
  pending: "Still to come",
};

export async function explanation(context) {
  const { study, filters } = context;
  const found = await get(`${study.url}/explanation`);
  const masks = found.kind === "masks";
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
    const start = [
      masks ? "The log as it is" : found.baseline === "zero" ? "Zero" : "An average log of its size",
      result.empty,
    ];
    const end = masks ? ["Without all of them", result.masked] : ["This log", result.measured];
    const bars = steps.map(([player, value]) => [featureTerm(player, study.spec), value]);
    return [h("p.finding", finding), waterfall(filters.metric, start, bars, end, masks)];
  };
  const scored = found.score_on === "masked" ? "the cleaned log" : "the whole log";
  const [title, text] = masks
    ? [
        `What would cleaning the log do to ${metric}?`,
        `Each bar is one clean-up's fair part of the change. The models are scored on ${scored}.`,
      ]
    : [
        `What do this log's features do to ${metric}?`,
        "Each bar is what a feature value adds in logs like this one. They start at the baseline, and need not add up.",
      ];
  return [
    sectionHead(
      title,
      text,
      tableDownload(study, "importance", filters),
      figureDownloads(study, "waterfall", filters),
    ),
    toneLegend(filters.metric),
    perMiner(
      context,
      found.results.filter((result) => result.metric === filters.metric),
      chart,
    ),
    masks ? masksTable(found.masks, study.spec) : featuresTable(found.features),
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

function featuresTable(features) {
  const columns = [
    ["Feature", (row) => featureTerm(row.feature), "text"],
    ["Value", (row) => target(row.value)],
    ["Status", (row) => STATUSES[row.status], "text"],
  ];
  return card("The log's features", table("Features", columns, features));
}

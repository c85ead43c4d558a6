// What a study of one log has found.
import { get } from "../api.js";
import { level, waterfall } from "../charts/rows.js";
import { toneLegend } from "../charts/scale.js";
import { h } from "../dom.js";
import { listed, number, percent, signed } from "../format.js";
import { card, sectionHead, table } from "../parts/blocks.js";
import { figureDownloads, tableDownload } from "../parts/download.js";
import { withMark } from "../parts/estimates.js";
import { filteredLog } from "../parts/filtered.js";
import { notes } from "../parts/states.js";
import { causeTerm, featureName, featureTerm, lower, metricName, term } from "../words.js";
import { byActivities } from "./activities.js";
import { byFeatures } from "./features.js";
import { perMiner } from "./frame.js";

export async function explanation(context) {
  const { study, filters } = context;
  const found = await get(`${study.url}/explanation`, { versus: filters.versus, attribution: filters.attribution });
  const results = found.results.filter((result) => result.metric === filters.metric);
  return [
    { masks: byMasks, features: byFeatures, activities: byActivities }[found.kind](context, found, results),
    notes(found.notes),
  ];
}

function byMasks(context, found, results) {
  const { study, filters } = context;
  const metric = lower(metricName(filters.metric));
  const chart = ([result]) => {
    const steps = Object.entries(result.contributions).filter(([, value]) => value != null);
    if (!steps.length || result.empty == null) {
      return h(
        "p.muted",
        "Some combinations lack this metric, so there are no shares. ",
        result.best && [bestOf(result, metric, study.spec), " "],
        result.cause && ["On the log itself: ", causeTerm(result.cause)],
      );
    }
    const estimated = result.share_estimated > 0;
    const change = (value) => withMark(signed(value), estimated);
    const bars = steps.map(([mask, change]) => ({ label: featureTerm(mask, study.spec), change, estimated }));
    const start = ["The log as it is", result.empty, { ...result.bounds, estimated: result.estimated }];
    const end = level("Without all of them", result.masked, { estimated });
    const columns = [
      ["Clean-up", ([mask]) => featureName(mask, study.spec), "text"],
      [term("Alone", "What it changes as the only one."), ([mask]) => change(result.alone[mask]), "number"],
      [term("Share", "Its Shapley value, as drawn above."), ([, share]) => change(share), "number"],
    ];
    return [
      h("p.finding", bestOf(result, metric, study.spec)),
      waterfall(filters.metric, start, bars, end),
      table("Each clean-up alone", columns, steps),
      Object.keys(result.best?.masks ?? {}).length > 0 &&
        h(
          "details",
          h("summary", "The log with the best clean-ups"),
          filteredLog({ logId: found.log_id, masks: result.best.masks }),
        ),
    ];
  };
  const scored = found.score_on === "masked" ? "the cleaned log" : "the whole log";
  return [
    sectionHead(
      `What would cleaning the log do to ${metric}?`,
      `A bar is a clean-up's share of the change with all of them, not what it does alone. The models are scored on ${scored}.`,
      tableDownload(study, "importance", filters),
      figureDownloads(study, "waterfall", filters),
    ),
    toneLegend(filters.metric),
    perMiner(context, results, chart),
    masksTable(found.masks, study.spec),
  ];
}

function bestOf({ best }, metric, spec) {
  if (!best) return "The best combination is not known yet.";
  const names = Object.keys(best.masks).map((mask) => lower(featureName(mask, spec)));
  const value = withMark(number(best.value), best.estimated.includes(best.metric));
  if (best.unclear)
    return `No clear best, since some combinations are estimated or not scored. None is known to beat ${listed(names) || "the log as it is"} (${value}).`;
  if (!names.length)
    return `Nothing helps: no clean-up improves ${metric} by more than ${number(best.negligible)}.`;
  const unsound = best.metrics.soundness === 0 && ", but not sound";
  return ["Best: ", h("strong", listed(names)), ` (${value}`, unsound, ")."];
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

// A log explained by its features: from the baseline to the expectation, and on to the measured value.
import { level, step, waterfall } from "../charts/rows.js";
import { toneLegend, unclearEntry } from "../charts/scale.js";
import { h } from "../dom.js";
import { ATTRIBUTION_MEANINGS } from "../names.js";
import { card, sectionHead, table } from "../parts/blocks.js";
import { download, figureDownloads, studyJson } from "../parts/download.js";
import { marked } from "../parts/estimates.js";
import { SHIPPED } from "../parts/shipped.js";
import { link } from "../router.js";
import { featureValue, rounded } from "../values.js";
import {
  catalogue,
  causeTerm,
  featureName,
  featureTerm,
  lower,
  metricName,
  OTHER_FEATURES,
  term,
} from "../words.js";
import { acting, checkLine } from "./acting.js";
import { onlyScored, span, whyNot } from "./expected.js";
import { interval, perMiner } from "./frame.js";

const REST = "The measured value less the expected one: what no feature explains.";
// These causes are the log's, and not those of one miner or metric.
const OF_THE_LOG = ["out_of_range", "far_from_all", "no_features"];

export function byFeatures(context, found, results) {
  const { study, filters } = context;
  const drawn = results.some((result) => result.expected != null);
  const cause = results.map((result) => result.expected_cause).find((one) => OF_THE_LOG.includes(one));
  const source = SHIPPED.has(found.source)
    ? h(
        "a",
        { href: link(`/studies/${found.source}`) },
        `the study of ${lower(SHIPPED.get(found.source).name)}`,
      )
    : "the logs that this study generated";
  const chart = ([result]) =>
    result.expected == null ? unexplained(result, found) : explained(result, found, study.spec);
  return [
    found.warning && h("p.notice.bad", found.warning),
    sectionHead(
      `What do this log's features do to ${lower(metricName(filters.metric))}?`,
      drawn && [
        "Each bar is what the log's value of a feature adds. Together they lead to what is expected of such a log, going by ",
        source,
        `. The last bar is the rest, up to what was measured. ${ATTRIBUTION_MEANINGS[found.attribution]}`,
      ],
      download(
        "JSON",
        `${study.url}/explanation`,
        { versus: filters.versus, attribution: filters.attribution },
        studyJson(study, "explanation", filters.versus && `vs-${filters.versus}`),
      ),
      drawn && figureDownloads(study, "waterfall", filters),
    ),
    cause && card(null, whyNot(cause, found.left_out)),
    drawn &&
      toneLegend(filters.metric, {
        others: [
          unclearEntry("it may go either way"),
          ["Not explained", "var(--neutral)", "bar"],
          ["90 % interval", "var(--ink)", "whisker"],
        ],
      }),
    perMiner(context, results, chart),
    acting(context, found, results),
    featuresTable(found.features),
  ];
}

function unexplained(result, { partial }) {
  const waiting = partial && !OF_THE_LOG.includes(result.expected_cause);
  return [
    measuredLine(result),
    h(
      "p",
      waiting ? "Expected: " : "No expectation: ",
      causeTerm(waiting ? "pending" : result.expected_cause),
    ),
  ];
}

const measuredLine = ({ measured, cause, estimated, bounds }) =>
  h(
    "p",
    "Measured on this log: ",
    measured == null ? causeTerm(cause ?? "pending") : h("strong", marked(measured, estimated, bounds)),
  );

function explained(result, found, spec) {
  const { metric, expected, measured } = result;
  const bar = ([feature, change]) => {
    const value = found.features.find((row) => row.feature === feature)?.value;
    const text = value != null && featureValue(feature, rounded(value));
    const [low, high] = result.intervals[feature] ?? [];
    return {
      change,
      label: [featureTerm(feature, spec), text && [" ", h("small", text)]],
      below: checkLine(result.checks[feature]),
      unclear: result.unclear.includes(feature),
      last: feature === OTHER_FEATURES,
      tip: interval({ ci_low: low, ci_high: high }) || null,
    };
  };
  const bars = Object.entries(result.contributions)
    .filter(([, change]) => change != null)
    .map(bar);
  const ends = [
    result.low == null
      ? level(["Expected", onlyScored(result)], expected, { estimated: result.share_estimated })
      : level(["Expected ", h("small", `(${span(result)})`), onlyScored(result)], expected, {
          ...result,
          estimated: result.share_estimated,
          tip: `90 % interval: ${span(result)}`,
        }),
    ...(measured == null
      ? []
      : [
          step(metric, expected, {
            label: term("The rest", REST),
            change: result.rest,
            estimated: result.estimated,
            colour: "var(--neutral)",
          }),
          level("Measured on this log", measured, { ...result.bounds, estimated: result.estimated }),
        ]),
  ];
  const start = [found.baseline === "zero" ? "Zero" : "An average log", result.empty];
  return [
    result.caution && h("p.notice", { class: result.holds === false && "bad" }, result.caution),
    result.finding && h("p.finding", result.finding),
    waterfall(metric, start, bars, ...ends),
    measured == null && measuredLine(result),
  ];
}

function featuresTable(features) {
  const columns = [
    ["Feature", (row) => h("strong", featureName(row.feature)), "text"],
    [
      "Value",
      (row) => (row.value == null ? "Undefined" : featureValue(row.feature, rounded(row.value))),
      "number",
    ],
    ["Meaning", (row) => catalogue.features.get(row.feature)?.description, "text"],
  ];
  return card("The log's features", table("Features", columns, features));
}

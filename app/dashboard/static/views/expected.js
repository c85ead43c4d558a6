// What the study of real-life logs expects of one log, beside what was measured on it.
import { post } from "../api.js";
import { h } from "../dom.js";
import { number, percent } from "../format.js";
import { card, sectionHead, table } from "../parts/blocks.js";
import { action } from "../parts/controls.js";
import { fileName, saveJson } from "../parts/download.js";
import { marked, metricOf } from "../parts/estimates.js";
import { notes } from "../parts/states.js";
import { link } from "../router.js";
import { featureSpan, featureValue, rounded } from "../values.js";
import {
  causeTerm,
  featureTerm,
  followsPrecision,
  metricTerm,
  minerTag,
  NO_EXPECTATION,
  precisionNote,
  term,
} from "../words.js";
import { labelsOf } from "./frame.js";

const ROUNDING = 1e-9;

export const span = ({ low, high }) => `${number(low)} to ${number(high)}`;
export const isInside = (value, { low, high }) => low - ROUNDING <= value && value <= high + ROUNDING;

/** `runs` are the log's comparisons, the latest first. */
export async function expected(study, log, runs) {
  const found = await post(`${study.url}/lookup`, { log_id: log.id });
  const head = (text) =>
    sectionHead(
      "What to expect of a log like this",
      text,
      action("JSON", () => saveJson(found, fileName("json", log.stem, "expected")), {
        class: "small download",
      }),
    );
  const source = h("a", { href: link(`/studies/${study.id}`) }, "the study of real-life logs");
  const compare = (text) => h("a", { href: link(`/logs/${log.id}/compare`, { run: "new" }) }, text);
  if (found.expected.every((row) => row.value == null)) {
    return [
      head(["No number: ", source, " cannot speak for this log."]),
      card(
        null,
        whyNot(found.expected[0].cause, found.left_out),
        h("p", compare("Compare miners"), " to measure them on the log itself."),
      ),
    ];
  }

  const alike = runs.filter(({ request }) => request.precision === study.spec.precision);
  const column = (miner) => {
    const results = (metric) => resultsOf(miner, followsPrecision(metric) ? alike : runs);
    const draw = (metric) =>
      cell(
        found.expected.find((row) => row.miner === miner.label && row.metric === metric),
        results(metric).filter((result) => metric in result.metrics),
      );
    return [minerTag(miner.label, labelsOf(study)), draw, "number"];
  };
  const columns = [["Metric", metricTerm], ...study.spec.miners.map(column)];
  const unmeasured = study.spec.miners.some((miner) => !resultsOf(miner, runs).length);
  return [
    head(["From its features alone, by ", source, ". In brackets is the 90\u00a0% interval."]),
    h("section.card.scores.expected", table("Expected metrics", columns, study.spec.metrics)),
    notes([
      precisionNote(study.spec),
      alike.length < runs.length &&
        "A comparison that holds another precision than the study gives no measured precision or F-score here.",
    ]),
    unmeasured &&
      h(
        "p.caption",
        compare("Compare miners"),
        " with their default settings to see their measured values here.",
      ),
  ];
}

/** The results in `runs` of the same miner with the same settings and no masks, whatever its label was. */
function resultsOf({ name, params }, runs) {
  const same = (other) =>
    other.name === name &&
    Object.keys({ ...params, ...other.params }).every((key) => params[key] === other.params[key]);
  const unmasked = runs.filter(({ request }) => !request.masks);
  return unmasked.flatMap(({ request, results, finished }) =>
    (results ?? finished).filter(({ miner }) =>
      request.miners.some((one) => one.label === miner && same(one)),
    ),
  );
}

/** How many of the logs behind an expectation are absent or estimated. */
export function onlyScored({ share_measured: share, share_estimated: estimated }) {
  const why = `Only ${percent(share)} of the study's logs like this one could be scored. The others may do much worse.`;
  return [
    share != null && share < 1 && h("small.below", term(`for the ${percent(share)} that could be scored`, why)),
    estimated > 0 && h("small.below", `${percent(estimated)} of similar logs estimated`),
  ];
}

function cell(row, results) {
  const { metric, value } = row;
  const result = results.find(({ metrics }) => metrics[metric] != null) ?? results[0];
  const measured = result?.metrics[metric];
  const unit = metric === "exec_time" ? " s" : "";
  const outside = value != null && measured != null && !result.estimated.includes(metric) && !isInside(measured, row);
  return [
    value == null
      ? causeTerm(row.cause)
      : [h("strong", marked(value, row.share_estimated), unit), " ", h("small.span", `(${span(row)})`)],
    value != null && onlyScored(row),
    result &&
      h(
        "span.below.measured",
        outside && [
          h("span.badge", { "data-tip": "The measured value lies outside the interval." }, "outside"),
          " ",
        ],
        h("small", "measured "),
        measured == null ? causeTerm(result.causes[metric]) : metricOf(result, metric, (one) => number(one) + unit),
      ),
  ];
}

/** Why a study expects nothing of a log. `leftOut` is a lookup's. */
export function whyNot(cause, leftOut) {
  const line = ({ feature, value, low, high }) =>
    h(
      "li",
      featureTerm(feature),
      ": ",
      h("strong", featureValue(feature, rounded(value))),
      `, where the study's logs have ${featureSpan(feature, rounded(low), rounded(high))}.`,
    );
  const outside = leftOut.filter((row) => row.cause.endsWith("_range"));
  const [name, meaning] = NO_EXPECTATION.get(cause);
  return [h("p", h("strong", `${name}. `), meaning), outside.length > 0 && h("ul.plain", outside.map(line))];
}

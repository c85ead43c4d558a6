// How well a study predicts public logs, none of which is among its own.
import { agreement } from "../charts/agreement.js";
import { legend, logScale, scale } from "../charts/scale.js";
import { h } from "../dom.js";
import { count, isZero, listed, number, percent } from "../format.js";
import { card, sectionHead } from "../parts/blocks.js";
import { tableDownload } from "../parts/download.js";
import { withMark } from "../parts/estimates.js";
import { causeTerm, lower, metricName, minerColour, minerName, minerTag, term } from "../words.js";
import { isInside, span } from "./expected.js";
import { labelsOf, minersOf, numbers } from "./frame.js";

const HELD_BACK = "It had no part in shaping the generator or choosing the features, so it is the fair test.";
const SHAPING = "The generator and the features were chosen with it in view, so it may flatter the study.";

const isCompared = (row) => row.expected != null && row.measured != null;

/** `rows` are those of the table `validation`, for one metric. */
export function evidence({ study, filters }, rows) {
  if (!rows.length) return null;
  const metric = lower(metricName(filters.metric));
  const { low, high } = study.spec.scales[filters.metric] ?? {};
  // Sizes and times vary by factors.
  const relative = low === 0 && high == null;
  const compared = rows.filter(isCompared);
  const values = compared.flatMap((row) => [row.measured, row.low, row.high]);
  const logarithmic = relative && values.length > 0 && values.every((value) => value > 0);
  const axis = logarithmic ? logScale(values) : scale([low, high, ...values]);

  const chart = (miner) => {
    const logs = compared.filter((row) => row.miner === miner);
    const label = `Expected against measured ${metric} for ${minerName(miner)}. The numbers follow the charts.`;
    return card(
      minerTag(miner, labelsOf(study)),
      logs.length
        ? [agreement(label, logs.map(point), minerColour(miner, labelsOf(study)), axis), errors(logs, relative)]
        : h("p.muted", "No public log has both numbers."),
    );
  };
  return [
    sectionHead(
      "Does it hold for real logs?",
      `Each dot is a public log: the ${metric} that the study expects from its features alone, against what the miner scored on it. The nearer the diagonal, the better. Logs that were held back while the study was designed are the fair test.${logarithmic ? " The axes are logarithmic." : ""}`,
      tableDownload(study, "validation", filters),
    ),
    legend([
      [term("Held back", HELD_BACK), "var(--muted)"],
      [term("Shaped the generator", SHAPING), "var(--muted)", "hollow"],
      ["90 % interval", "var(--muted)", "tick"],
    ]),
    h("div.cards.small", minersOf(study, filters).map(chart)),
    absent(rows),
    numbers(rows, study.spec),
  ];
}

function point(row) {
  const lines = [
    `${row.log}, ${count(row.n_activities, "activity", "activities")}`,
    `Expected ${number(row.expected)} (${span(row)})`,
    `Measured ${withMark(number(row.measured), row.estimated)}`,
  ];
  return { ...row, hollow: !row.held_back, tip: lines.join("\n") };
}

/** The mean error, and how often the interval holds, for each kind of log. */
function errors(rows, relative) {
  const line = (kind, group) => {
    if (!group.length) return null;
    const isRelative = relative && !group.some((row) => isZero(row.measured));
    const error = (row) => Math.abs(row.expected - row.measured) / (isRelative ? row.measured : 1);
    const mean = group.reduce((sum, row) => sum + error(row), 0) / group.length;
    const inside = group.filter((row) => isInside(row.measured, row)).length;
    return h(
      "li",
      `${kind}: off by `,
      h("strong", isRelative ? percent(mean) : number(+mean.toPrecision(2))),
      " on average",
      h("small.below", `${inside} of ${count(group.length, "log")} inside the interval`),
    );
  };
  const kinds = Map.groupBy(rows, (row) => row.held_back);
  return h(
    "ul.plain.errors",
    line("Held back", kinds.get(true) ?? []),
    line("Others", kinds.get(false) ?? []),
  );
}

/** The logs that have no dot, by cause. */
function absent(rows) {
  const nMiners = new Set(rows.map((row) => row.miner)).size;
  const log = ([name, group]) =>
    group.length < nMiners
      ? `${name} (${listed(group.map((row) => minerName(row.miner)))})`
      : `${name} (${count(group[0].n_activities, "activity", "activities")})`;
  const line = ([cause, group]) =>
    h("li", causeTerm(cause), ": ", listed([...Map.groupBy(group, (row) => row.log)].map(log)), ".");
  const lacking = rows.filter((row) => !isCompared(row));
  const lines = [...Map.groupBy(lacking, (row) => row.cause)].map(line);
  return lines.length > 0 && h("div", h("p.caption", "These logs have no dot:"), h("ul.notes", lines));
}

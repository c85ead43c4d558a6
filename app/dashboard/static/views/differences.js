// One miner against another, on the same logs.
import { getAll } from "../api.js";
import { mark, rowChart } from "../charts/rows.js";
import { legend, toneColour } from "../charts/scale.js";
import { h } from "../dom.js";
import { count, integer, listed, number, percent, signed } from "../format.js";
import { card, table } from "../parts/blocks.js";
import { referenceCard } from "../parts/references.js";
import { gapsLine, withMark } from "../parts/estimates.js";
import { playerName } from "../values.js";
import {
  CAUSES,
  featureName,
  kindOf,
  lower,
  metricName,
  metricTerm,
  minerName,
  minerTag,
  minus,
  words,
} from "../words.js";
import { analysis, interval, labelsOf } from "./frame.js";

// From what speaks most for the first miner to what speaks most for the second.
const outcomes = (first, second) => [
  ["n_wins", `${first} better`, "var(--better)", "bar"],
  ["n_only_versus_failed", `Only ${second} failed`, "var(--better)", "bar unclear"],
  ["n_ties", "Tie", "var(--pale)", "bar"],
  ["n_undecided", "Too close for the estimates", "var(--neutral)", "bar"],
  ["n_unscored", "Not scored, which is no failure", "var(--series-1)", "bar"],
  ["n_both_failed", "Both failed", "var(--muted)", "bar unclear"],
  ["n_only_miner_failed", `Only ${first} failed`, "var(--worse)", "bar unclear"],
  ["n_losses", `${second} better`, "var(--worse)", "bar"],
];

export function differences(context) {
  const { study, filters } = context;
  const about = {
    name: "differences",
    title: `Which miner is better in ${lower(metricName(filters.metric))}?`,
    text: filters.feature
      ? `Two miners on the same random logs, at each value of ${lower(featureName(filters.feature, study.spec))}.`
      : `Two miners on the same random logs. Choose a ${words.player} to see where each one wins.`,
  };
  const pair = ([label, rows]) => {
    const [first, second] = [rows[0].miner, rows[0].versus].map(minerName);
    const name = (row) => (row.feature ? playerName(row.feature, row.feature_value, study.spec) : "All logs");
    const kinds = outcomes(first, second).filter(([column]) => rows.some((row) => row[column]));
    const mean = (row) => {
      const colour = row.better ? toneColour(row.metric, row.mean_difference) : "var(--muted)";
      const tip = [interval(row), row.p_value != null && `p = ${number(row.p_value)}`, row.note];
      const text = tip.filter(Boolean).join("\n");
      return {
        label: [name(row), gapsLine(row)],
        value: withMark(signed(row.mean_difference), row.n_estimated),
        marks: [
          mark("whisker", row.ci_low, row.ci_high, colour, text),
          mark(row.significant ? "dot" : "dot hollow", row.mean_difference, null, colour, text),
        ],
      };
    };
    const stack = (row) => {
      let from = 0;
      const part = ([column, text, colour, shape]) =>
        mark(
          shape,
          from,
          (from += row[column] / row.n_logs),
          colour,
          `${text}: ${count(row[column], "log")}`,
        );
      const marks = kinds.filter(([column]) => row[column]).map(part);
      return { label: name(row), value: count(row.n_logs, "log"), marks };
    };
    return card(
      minerTag(label, labelsOf(study)),
      !filters.feature && h("p.finding", verdict(rows[0], first, second)),
      h(
        "p.caption",
        "The mean difference with its 95 % interval. A filled dot is significant, also after correcting for the many tests. It is coloured if absent and estimated logs cannot reverse it.",
      ),
      rowChart(rows.map(mean)),
      legend(kinds.map(([, ...entry]) => entry)),
      h("div.stacked", rowChart(rows.map(stack), { over: [0, 1], axis: percent, origin: null })),
      failures(rows, name, first, second, study.spec),
    );
  };
  return Promise.all([
    analysis(context, about, (rows) =>
      h("div.cards.wide", [...Map.groupBy(rows, (row) => minus(row.miner, row.versus))].map(pair)),
    ),
    study.spec.cut && references(context),
  ]);
}

/** The references of a join, in all their metrics, since the size is what beats the prefix tree. */
async function references({ study, filters }) {
  const { items } = await getAll(`${study.url}/references`, { miner: filters.miner });
  const means = items.filter((row) => row.miner == null);
  const mean = (metric) => (of) => {
    const row = means.find((one) => one.reference === of.miner && one.metric === metric);
    const partial = row.n_scored < row.n_logs && h("small.below", `on ${count(row.n_scored, "log")}`);
    return [row.n_estimated > 0 && "≈", number(row.mean_reference), partial];
  };
  const distinct = (column) => [...new Set(means.map((row) => row[column]))];
  return (
    means.length > 0 &&
    referenceCard(
      distinct("metric").map((metric) => [metricTerm(metric), mean(metric), "number"]),
      distinct("reference").map((miner) => ({ miner })),
      items.map((row) => row.verdict).filter(Boolean),
      `The numbers are means over ${count(means[0].n_logs, "log")} of the base sample.`,
    )
  );
}

function verdict(row, first, second) {
  if (!row.n_scored) return row.note;
  const lead = row.better
    ? [
        h("strong", minerName(row.better)),
        ` is better on average, by ${withMark(number(Math.abs(row.mean_difference)), row.n_estimated)}.`,
      ]
    : row.n_ties === row.n_scored
      ? "They tie."
      : row.p_value == null
        ? `The difference is ${withMark(signed(row.mean_difference), row.n_estimated)}.`
        : row.significant
          ? "Neither is named better, since absent or estimated logs could reverse the difference."
          : "Neither is clearly better on average.";
  const shares = `${first} wins ${percent(row.share_wins)} and ${second} ${percent(row.share_losses)}`;
  return [lead, ` Of the ${count(row.n_scored, "log")} that both scored, ${shares}.`];
}

function failures(rows, name, first, second, spec) {
  const failed = rows.filter((row) => row.n_scored + row.n_unscored < row.n_logs);
  const unscored = rows.filter((row) => Object.keys({ ...row.miner_unscored, ...row.versus_unscored }).length);
  const causes = (counts) =>
    listed(Object.entries(counts).map(([cause, n]) => `${lower(CAUSES.get(cause)[0])} (${integer(n)})`)) ||
    "–";
  const columns = [
    ["Failures", name],
    [first, (row) => causes(row.miner_causes), "text"],
    [second, (row) => causes(row.versus_causes), "text"],
    ["Both", (row) => integer(row.n_both_failed), "number"],
  ];
  const others = [
    ["Not scored", name],
    [first, (row) => causes(row.miner_unscored), "text"],
    [second, (row) => causes(row.versus_unscored), "text"],
  ];
  // A row of an imported table may be a mean that leaves failures out.
  const known = kindOf(spec).has_logs && rows.some((row) => row.n_logs);
  return [
    failed.length
      ? table("Failures", columns, failed)
      : known && h("p.caption", "Neither miner failed on these logs."),
    unscored.length > 0 && table("Not scored", others, unscored),
  ];
}

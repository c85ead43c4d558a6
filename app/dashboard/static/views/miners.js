// The miners against each other: how steady they are, and where they can be scored.
import { getAll } from "../api.js";
import { strip } from "../charts/grids.js";
import { mark, rowChart } from "../charts/rows.js";
import { legend } from "../charts/scale.js";
import { h } from "../dom.js";
import { count, integer, number, percent } from "../format.js";
import { ABSENCE_NAMES } from "../names.js";
import { card, cards, sectionHead } from "../parts/blocks.js";
import { figureDownloads, tableDownload } from "../parts/download.js";
import { gapsLine } from "../parts/estimates.js";
import { metricTerm, minerColour, minerName, term, words } from "../words.js";
import { analysis, labelsOf, perMiner } from "./frame.js";

export function robustness(context) {
  const labels = labelsOf(context.study);
  const about = {
    name: "robustness",
    title: "Which miner is the steadiest?",
    text: "The shorter the bar, the less a miner's results swing with the log. It is the variance of its Shapley values, once they are scaled from 0 to 1.",
    titles: {
      mean: "Mean scaled Shapley value",
      variance: "Their variance",
      raw_mean: "Mean Shapley value",
      raw_variance: "Their variance, unscaled",
    },
  };
  return analysis(context, about, (rows) => {
    const over = [0, ...rows.map((row) => row.variance)];
    const bar = (row) => ({
      label: [minerName(row.miner), row.note && h("small.below", row.note), gapsLine(row)],
      value: number(row.variance),
      marks: [
        mark(
          "bar",
          0,
          row.variance,
          minerColour(row.miner, labels),
          `Of its Shapley values, in the metric's own unit\nMean ${number(row.raw_mean)}, variance ${number(row.raw_variance)}`,
        ),
      ],
    });
    const chart = ([metric, group]) => card(metricTerm(metric), rowChart(group.map(bar), { over }));
    return cards([...Map.groupBy(rows, (row) => row.metric)].map(chart));
  });
}

// A limit that the scoring passed is hatched, to tell it from the same limit passed by a miner.
const ABSENCES = Object.entries(ABSENCE_NAMES).map(([cause, [name, meaning, colour]]) => ({
  name,
  meaning,
  colour: `var(--${colour})`,
  shape: cause.endsWith("_in_scoring") ? "bar unclear" : "bar",
  share: (row) => row[cause] - (row[`${cause}_in_scoring`] ?? 0),
}));

export function feasibility(context) {
  const { study, filters } = context;
  const about = {
    name: "feasibility",
    title: "How much could be scored?",
    text: `The share of coalitions, or combinations of ${words.player} values, that have a result, and the causes for the rest.`,
    pick: (rows) => rows.filter((row) => row.metric === filters.metric),
  };
  const stack = (row) => {
    let from = row.share;
    const part = ({ name, colour, shape, share }) =>
      mark(shape, from, (from += share(row)), colour, `${name}: ${percent(share(row))}`);
    const games = `${integer(row.n_complete)} of ${count(row.n_games, "game")} complete`;
    const estimated = row.estimated > 0 && h("small.below", `${percent(row.estimated)} scored with estimates`);
    return {
      label: [
        row.miner == null ? "All miners together" : minerName(row.miner),
        h("small.below", games),
        estimated,
      ],
      value: percent(row.share),
      marks: [
        mark("bar", 0, row.share, "var(--better)", `Scored: ${count(row.n_scored, "coalition")}`),
        ...ABSENCES.filter(({ share }) => share(row)).map(part),
      ],
    };
  };
  return analysis(context, about, async (rows) => {
    const causes = ABSENCES.filter(({ share }) => rows.some(share));
    const key = legend([
      ["Scored", "var(--better)", "bar"],
      ...causes.map(({ name, meaning, colour, shape }) => [term(name, meaning), colour, shape]),
    ]);
    const shares = h(
      "section.card.stacked",
      key,
      rowChart(rows.map(stack), { over: [0, 1], axis: percent, origin: null }),
    );
    return [shares, !study.spec.log_id && filters.metric && (await feasibilityMap(context))];
  });
}

async function feasibilityMap(context) {
  const { study, filters } = context;
  const { items } = await getAll(`${study.url}/feasibility_map`, filters);
  const maps = (rows, miner) => {
    const colour = minerColour(miner, labelsOf(study));
    const map = ([feature, group]) => {
      const column = (value) => {
        const {
          n_complete: complete,
          n_games: games,
          histogram,
        } = group.find((row) => row.feature_value === value);
        const cells =
          complete > 0 ? histogram.toReversed().map((n) => [colour, n && 0.12 + (0.88 * n) / games]) : null;
        return {
          cells,
          text: `${integer(complete)} of ${count(games, "game")} complete`,
        };
      };
      return strip(feature, study.spec, column);
    };
    return h("div.strips.tall", [...Map.groupBy(rows, (row) => row.feature)].map(map));
  };
  const text = `Across: a ${words.player}'s values. Up: its Shapley value, from lowest to highest. The stronger a cell's colour, the more games it holds, and a hatched column has none.`;
  const files = [
    tableDownload(study, "feasibility_map", filters),
    figureDownloads(study, "feasibility_map", filters),
  ];
  return [sectionHead("Where are the holes?", text, files), perMiner(context, items, maps)];
}

// How much each feature contributes, and each of its values.
import { curves } from "../charts/curves.js";
import { extent, mark, rowChart } from "../charts/rows.js";
import { legend } from "../charts/scale.js";
import { h } from "../dom.js";
import { count, number, signed, target } from "../format.js";
import { card, cards, sectionHead } from "../parts/blocks.js";
import { catalogue, featureName, featureTerm, lower, metricName, minerColour, minerName } from "../words.js";
import { analysis, interval, labelsOf, minersOf, perMiner } from "./frame.js";

export function importance(context) {
  const { study, filters } = context;
  const about = {
    name: "importance",
    title: "How much does each feature matter?",
    text: `A feature's Shapley value is its fair part of the change in ${lower(metricName(filters.metric))}, from the baseline.`,
  };
  return analysis(context, about, (rows) => {
    const colour = (row) => minerColour(row.miner, labelsOf(study));
    const size = (row) => ({
      label: featureTerm(row.feature),
      value: number(row.mean_abs_shapley),
      marks: [
        mark("bar", 0, row.mean_abs_shapley, colour(row), `Over ${count(row.n_games, "game")}`),
        mark("tick", row.noise_floor, null, "var(--ink)", `Noise alone: ${number(row.noise_floor)}`),
      ],
    });
    const mean = (row) => ({
      label: featureTerm(row.feature),
      value: signed(row.mean_shapley),
      marks: [
        mark("whisker", row.ci_low, row.ci_high, colour(row), interval(row)),
        mark("dot", row.mean_shapley, null, colour(row), interval(row)),
      ],
    });
    // The miners share an axis, so that their charts can be compared.
    const charts = (line) =>
      perMiner(context, rows, (own) => rowChart(own.map(line), { over: [0, ...extent(rows.map(line))] }));
    return [
      legend([
        ["The mean absolute Shapley value", "var(--muted)", "bar"],
        ["What noise alone would give", "var(--ink)", "tick"],
      ]),
      charts(size),
      sectionHead(
        "In which direction?",
        `To the right of zero, a feature's values raise ${lower(metricName(filters.metric))} on average.`,
      ),
      legend([
        ["The mean Shapley value", "var(--muted)"],
        ["Its 95 % interval", "var(--muted)", "whisker"],
      ]),
      charts(mean),
    ];
  });
}

export function effects(context) {
  const { study, filters } = context;
  const metric = lower(metricName(filters.metric));
  const about = {
    name: "effects",
    title: "What does each value of a feature do?",
    text: `Above the zero line, a value raises ${metric}. Bands are 95 % intervals, and a gap is a value without a complete game.`,
  };
  return analysis(context, about, (rows) => {
    const miners = minersOf(study, filters);
    const colour = (miner) => minerColour(miner, labelsOf(study));
    const yValues = rows.flatMap((row) => [row.mean_shapley, row.ci_low, row.ci_high]);
    const point = (row) => {
      if (!row) return null;
      const tip = `${minerName(row.miner)} at ${target(row.feature_value)}: ${signed(row.mean_shapley)}\n${interval(row)}`;
      return {
        y: row.mean_shapley,
        low: row.ci_low,
        high: row.ci_high,
        tip: `${tip}\n${count(row.n_games, "game")}`,
      };
    };
    const chart = ([feature, own]) => {
      const values = study.spec.features[feature];
      const points = (miner) =>
        values.map((value) => point(own.find((row) => row.miner === miner && row.feature_value === value)));
      const series = miners.map((miner) => ({ colour: colour(miner), points: points(miner) }));
      const label = `What ${lower(featureName(feature))} adds to ${metric}. The numbers follow the charts.`;
      return card(
        featureName(feature),
        h("p.caption", catalogue.features.get(feature)?.description),
        curves(label, values, series, yValues),
      );
    };
    return [
      legend(miners.map((miner) => [minerName(miner), colour(miner)])),
      cards([...Map.groupBy(rows, (row) => row.feature)].map(chart)),
    ];
  });
}

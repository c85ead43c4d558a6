// How much each feature contributes, and each of its values.
import { getAll } from "../api.js";
import { curves } from "../charts/curves.js";
import { entangledRow, extent, mark, rowChart, unclearBadge } from "../charts/rows.js";
import { legend, toneColour, toneLegend, unclearEntry } from "../charts/scale.js";
import { h } from "../dom.js";
import { count, number, signed } from "../format.js";
import { card, cards, sectionHead } from "../parts/blocks.js";
import { figureDownloads, tableDownload } from "../parts/download.js";
import { gapsText, leastExact } from "../parts/estimates.js";
import {
  associationNote,
  isWithheld,
  signOf,
  trendBadge,
  withFindings,
  withheldCaption,
} from "../parts/trend.js";
import { playerName } from "../values.js";
import {
  aboutPlayer,
  featureName,
  featureTerm,
  kindOf,
  lower,
  metricName,
  minerColour,
  minerName,
  term,
  words,
} from "../words.js";
import { analysis, interval, labelsOf, minersOf, perMiner } from "./frame.js";

export function importance(context) {
  const { study, filters } = context;
  const about = {
    name: "importance",
    title: `How much does each ${words.player} matter?`,
    text: `A ${words.player}'s Shapley value is its fair part of the change in ${lower(metricName(filters.metric))}, from the baseline.`,
  };
  return analysis(context, about, async (rows) => {
    const colour = (row) => minerColour(row.miner, labelsOf(study));
    const bar = (row) => ({
      label: featureTerm(row.feature),
      value: number(row.mean_abs_shapley),
      marks: [
        mark("bar", 0, row.mean_abs_shapley, colour(row), `Over ${count(row.n_games, "game")}`),
        mark(
          "tick",
          row.noise_floor,
          null,
          "var(--ink)",
          `${words.Chance} alone: ${number(row.noise_floor)}`,
        ),
      ],
    });
    const size = (row) => (row.share == null ? entangledRow(featureTerm(row.feature), row) : bar(row));
    // The miners share an axis, so that their charts can be compared.
    const over = [0, ...extent(rows.map(size))];
    return [
      legend([
        ["The mean absolute Shapley value", "var(--muted)", "bar"],
        [`What ${words.chance} alone would give`, "var(--ink)", "tick"],
      ]),
      perMiner(context, rows, (group) => rowChart(group.map(size), { over })),
      await trends(context, rows),
    ];
  });
}

/** Charts each feature's trend. Its mean Shapley value would not do, since low and high values cancel. */
async function trends(context, ranked) {
  const { study, filters } = context;
  const items = await withFindings(context, (await getAll(`${study.url}/correlations`, filters)).items);
  const line = ({ miner, feature }) => {
    const row = items.find((row) => row.miner === miner && row.feature === feature);
    if (row?.effect === "entangled" && row.rho == null) return entangledRow(featureTerm(feature), row);
    if (row?.rho == null) return { label: term(featureName(feature), row?.note), value: "–", marks: [] };
    const [shape, colour, badge] = row.trend
      ? ["bar", toneColour(row.metric, signOf(row)), trendBadge(row)]
      : ["bar unclear", "var(--muted)", trendBadge(row) ?? unclearBadge()];
    return {
      label: [featureTerm(feature), " ", badge],
      value: signed(+row.rho.toFixed(2)),
      marks: [
        mark(shape, 0, row.rho, colour, `p = ${number(row.p_value)}, over ${count(row.n_games, "game")}`),
      ],
    };
  };
  return [
    sectionHead(
      "In which direction?",
      `To the right of zero, ${lower(metricName(filters.metric))} rises as the ${words.player} does. Each bar is Spearman's rho of the ${words.player}'s value and its Shapley value.`,
      tableDownload(study, "correlations", filters),
      figureDownloads(study, "correlations", filters),
    ),
    associationNote(study, ranked),
    toneLegend(filters.metric, {
      suffix: " with more of it",
      others: [
        unclearEntry(
          `a trend that is weak, bent or not significant${items.some(isWithheld) ? ", or one that may be that of other features" : ""}`,
        ),
      ],
    }),
    perMiner(context, ranked, (group) => rowChart(group.map(line), { over: [-1, 1] })),
  ];
}

export function effects(context) {
  const { study, filters } = context;
  const metric = lower(metricName(filters.metric));
  const about = {
    name: "effects",
    title: `What does each value of a ${words.player} do?`,
    text: `Above the zero line, a value raises ${metric}. Bands are 95 % intervals, and a gap is a value without a complete game.`,
  };
  return analysis(context, about, async (rows) => {
    const trends = kindOf(study.spec).is_survey
      ? (await getAll(`${study.url}/correlations`, filters)).items
      : [];
    const miners = minersOf(study, filters);
    const colour = (miner) => minerColour(miner, labelsOf(study));
    const yValues = rows.flatMap((row) => [row.mean_shapley, row.ci_low, row.ci_high]);
    const point = (row) => {
      if (!row) return null;
      const tip = `${minerName(row.miner)} at ${playerName(row.feature, row.feature_value, study.spec)}: ${signed(row.mean_shapley)}\n${interval(row)}`;
      return {
        y: row.mean_shapley,
        low: row.ci_low,
        high: row.ci_high,
        tip: `${tip}\n${count(row.n_games, "game")}\n${gapsText(row)}`.trim(),
      };
    };
    const chart = ([feature, group]) => {
      if (group.every((row) => row.mean_shapley == null))
        return card(featureName(feature), h("p.muted", `Entangled: ${group[0].note}`));
      const values = study.spec.features[feature];
      const points = (miner) =>
        values.map((value) => point(group.find((row) => row.miner === miner && row.feature_value === value)));
      const series = miners.map((miner) => ({ colour: colour(miner), points: points(miner) }));
      const label = `What ${lower(featureName(feature))} adds to ${metric}. The numbers follow the charts.`;
      return card(
        featureName(feature),
        h("p.caption", aboutPlayer(feature)?.description),
        withheldCaption(trends.filter((trend) => trend.feature === feature)),
        curves(label, feature, study.spec, series, yValues),
        miners.map((miner) => leastExact(group.filter((row) => row.miner === miner), study.spec)),
      );
    };
    return [
      associationNote(study, rows),
      legend(miners.map((miner) => [minerName(miner), colour(miner)])),
      cards([...Map.groupBy(rows, (row) => row.feature)].map(chart)),
    ];
  });
}

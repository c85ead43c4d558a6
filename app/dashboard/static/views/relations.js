// The features against each other: their ranks, their trends, and their pairs.
import { heatmap } from "../charts/grids.js";
import { rankDiagram } from "../charts/ranks.js";
import { legend } from "../charts/scale.js";
import { h } from "../dom.js";
import { count, number, signed } from "../format.js";
import { card } from "../parts/blocks.js";
import { featureName, featureTerm, lower, metricName, minerName, minerTag, tone } from "../words.js";
import { analysis, labelsOf, minersOf, perMiner } from "./frame.js";

export function ranking(context) {
  const { study, filters } = context;
  // The API ranks a metric across miners, and a miner across metrics. With both chosen, both are shown.
  const scopes = [filters.metric && { metric: filters.metric }, filters.miner && { miner: filters.miner }].filter(Boolean);
  const about = {
    name: "ranking",
    title: "In which order do the features matter?",
    text: "Rank 1 matters most. A thick bar joins features that lie within the critical difference (CD) of each other.",
  };
  const diagram = (rows) => {
    const [{ miner, metric, significant, p_value: p, n_blocks: blocks }] = rows;
    const verdict = p == null ? "This order cannot be tested." : `This order is ${significant ? "more than noise" : "not clearly more than noise"} (p = ${number(p)}).`;
    return card(
      `${metric ? metricName(metric) : "All metrics"}, ${miner ? minerName(miner) : "all miners"}`,
      h("p.finding", h("strong", verdict), ` It rests on ${count(blocks, "block")}.`),
      rankDiagram(rows, (row) => featureTerm(row.feature, study.spec)),
      rows[0].critical_difference != null && h("p.caption", "The critical difference is the textbook one, which ignores that games share logs. The verdict does not."),
    );
  };
  const one = (scope) => {
    const keep = (row) => row.miner === (scope.miner ?? null) && row.metric === (scope.metric ?? null);
    return analysis({ study, filters: { baseline: filters.baseline, ...scope } }, { ...about, keep }, diagram);
  };
  return Promise.all((scopes.length ? scopes : [{}]).map(one));
}

const toneColour = (metric, change) => `var(--${tone(metric, change)})`;

export function correlations(context) {
  const { study, filters } = context;
  const about = {
    name: "correlations",
    title: "Does more of a feature help or hurt?",
    text: "Spearman's rho of a feature's value and its Shapley value, from −1 to 1. A star marks a significant trend.",
  };
  return analysis(context, about, (rows) => {
    const features = Object.keys(study.spec.features).map((name) => [name, featureTerm(name)]);
    const miners = minersOf(study, filters).map((label) => [label, minerTag(label, labelsOf(study))]);
    const map = ([metric, own]) => {
      const cell = (feature, miner) => {
        const row = own.find((row) => row.feature === feature && row.miner === miner);
        if (row?.rho == null) return { text: "–", faint: true, strength: 0, colour: "var(--pale)", tip: row?.note ?? "No complete game" };
        return {
          text: `${row.rho.toFixed(2).replace("-", "−")}${row.significant ? " ★" : ""}`,
          colour: toneColour(metric, row.rho),
          strength: row.significant ? Math.abs(row.rho) : 0,
          faint: !row.significant,
          tip: `Strength: ${row.band}\np = ${number(row.p_value)}, over ${count(row.n_games, "game")}`,
        };
      };
      return card(metricName(metric), heatmap(`Correlations for ${metricName(metric)}`, features, miners, cell));
    };
    return [
      legend([["More of it is better", "var(--better)", "bar"], ["More of it is worse", "var(--worse)", "bar"]]),
      h("div.cards.wide", [...Map.groupBy(rows, (row) => row.metric)].map(map)),
    ];
  });
}

export function interactions(context) {
  const { study, filters } = context;
  const about = {
    name: "interactions",
    title: "Which features act together?",
    text: `What a pair adds to ${lower(metricName(filters.metric))} beyond what its two features add apart: the mean Shapley interaction index.`,
  };
  return analysis(context, about, (rows) => {
    const largest = rows.reduce((most, row) => Math.max(most, Math.abs(row.mean_interaction)), 1e-12);
    const names = Object.keys(study.spec.features);
    const numbered = names.map((name, at) => [name, [h("b.index", at + 1), featureTerm(name, study.spec)]]);
    const columns = names.map((name, at) => [name, h("b.index", { "data-tip": featureName(name, study.spec) }, at + 1)]);
    const map = (own) => {
      const cell = (a, b) => {
        const row = own.find((row) => [row.feature, row.other_feature].includes(a) && [row.feature, row.other_feature].includes(b));
        if (!row || a === b) return null;
        return {
          text: signed(Number(row.mean_interaction.toPrecision(2))),
          colour: toneColour(row.metric, row.mean_interaction),
          strength: Math.abs(row.mean_interaction) / largest,
          tip: `${featureName(a, study.spec)} with ${lower(featureName(b, study.spec))}\n${count(row.n_games, "game")}`,
        };
      };
      return heatmap("Interactions", numbered, columns, cell);
    };
    const charts = perMiner(context, rows, map);
    charts.classList.add(names.length > 4 ? "single" : "wide");
    return [legend([["Better together", "var(--better)", "bar"], ["Worse together", "var(--worse)", "bar"]]), charts];
  });
}

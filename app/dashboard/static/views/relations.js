// The features against each other: their ranks, their trends, and their pairs.
import { heatmap } from "../charts/grids.js";
import { rankDiagram } from "../charts/ranks.js";
import { entangledRow, mark, rowChart } from "../charts/rows.js";
import { legend, toneColour, toneLegend } from "../charts/scale.js";
import { h } from "../dom.js";
import { capital, count, listed, number, signed } from "../format.js";
import { card } from "../parts/blocks.js";
import { gapsLine, gapsText } from "../parts/estimates.js";
import { associationNote, isWithheld, signOf, withFindings, withheldNotes } from "../parts/trend.js";
import { featureTerm, lower, metricName, metricTerm, minerName, minerTag, term, words } from "../words.js";
import { analysis, labelsOf, minersOf, perMiner } from "./frame.js";

const SHOWN_PAIRS = 8;
const BLOCK = "A block is one miner, one metric and one position in the features' ranges.";

export function ranking(context) {
  const { study, filters } = context;
  // The API ranks a metric across miners, and a miner across metrics. With both chosen, both are shown.
  const scopes = [
    filters.metric && { metric: filters.metric },
    filters.miner && !(filters.versus && filters.metric) && { miner: minersOf(study, filters)[0] },
  ].filter(Boolean);
  const about = {
    name: "ranking",
    title: `In which order do the ${words.player}s matter?`,
    text: `Rank 1 matters most. A thick bar joins ${words.player}s that lie within the critical difference (CD) of each other.`,
  };
  const diagram = (rows) => {
    const [{ miner, metric, significant, p_value: p, n_blocks: blocks }] = rows;
    const verdict =
      p == null
        ? "This ranking cannot be tested."
        : `Together, these effects are ${significant ? "more" : "not clearly more"} than ${words.chance} (p\u00a0=\u00a0${number(p)}).`;
    return card(
      `${metric ? metricName(metric) : "All metrics"}, ${miner || filters.versus ? listed((miner ? [miner] : minersOf(study, filters)).map(minerName)) : "all miners"}`,
      h("p.finding", h("strong", verdict), " It rests on ", term(count(blocks, "block"), BLOCK), "."),
      associationNote(study, rows),
      gapsText(rows[0]) && h("p.caption", capital(gapsText(rows[0])), "."),
      rankDiagram(rows, (row) => featureTerm(row.feature, study.spec)),
      significant && h("p.caption", `That does not say that any two ${words.player}s differ.`),
      rows[0].critical_difference != null &&
        h(
          "p.caption",
          "The critical difference is the textbook one, which ignores that games share logs. The verdict does not.",
        ),
    );
  };
  const one = (scope) => {
    const keep = (row) => row.miner === (scope.miner ?? null) && row.metric === (scope.metric ?? null);
    // Under `versus`, the miner says what is subtracted from, and so belongs to each scope.
    const miner = scope.miner || filters.versus ? filters.miner : null;
    return analysis(
      { study, filters: { ...filters, metric: scope.metric, miner } },
      { ...about, pick: (rows) => rows.filter(keep) },
      diagram,
    );
  };
  return Promise.all((scopes.length ? scopes : [{}]).map(one));
}

export function correlations(context) {
  const { study, filters } = context;
  const about = {
    name: "correlations",
    title: `Does more of a ${words.player} go with better or worse results?`,
    text: `Spearman's rho of a ${words.player}'s value and its Shapley value, from −1 to 1. A star marks a significant trend that is at least moderate.`,
  };
  return analysis(context, about, async (correlations) => {
    const rows = await withFindings(context, correlations);
    const map = ([metric, group]) => {
      const features = Object.keys(study.spec.features).map((name) => [name, featureTerm(name)]);
      const miners = minersOf(study, filters).map((label) => {
        const row = group.find(({ miner }) => miner === label);
        return [label, [minerTag(label, labelsOf(study)), row && gapsLine(row)]];
      });
      const cell = (feature, miner) => {
        const row = group.find((row) => row.feature === feature && row.miner === miner);
        if (row?.rho == null)
          return {
            text: row?.effect === "entangled" ? "entangled" : "–",
            faint: true,
            strength: 0,
            colour: "var(--pale)",
            tip: row?.note ?? "No complete game",
          };
        const tip = [
          `Strength: ${row.band}`,
          `p = ${number(row.p_value)}, over ${count(row.n_games, "game")}`,
          isWithheld(row) && row.note,
        ];
        return {
          text: `${row.rho.toFixed(2).replace("-", "−")}${row.trend ? " ★" : isWithheld(row) ? " †" : ""}`,
          colour: toneColour(metric, signOf(row)),
          strength: row.trend ? Math.abs(row.rho) : 0,
          faint: !row.trend,
          tip: tip.filter(Boolean).join("\n"),
        };
      };
      return card(
        metricTerm(metric),
        heatmap(`Correlations for ${metricName(metric)}`, features, miners, cell),
      );
    };
    return [
      associationNote(study, rows),
      legend([
        ["More of it is better", "var(--better)", "bar"],
        ["More of it is worse", "var(--worse)", "bar"],
      ]),
      rows.some(isWithheld) && h("p.caption", "† ", withheldNotes(rows).join(" ")),
      h("div.cards.wide", [...Map.groupBy(rows, (row) => row.metric)].map(map)),
    ];
  });
}

export function interactions(context) {
  const { study, filters } = context;
  const about = {
    name: "interactions",
    title: `Which ${words.player}s act together?`,
    text: `What a pair adds to ${lower(metricName(filters.metric))} beyond what its two ${words.player}s add apart: the mean Shapley interaction index.`,
  };
  return analysis(context, about, (rows) => {
    const over = [0, ...rows.map((row) => row.mean_interaction)];
    const pair = (row) => [
      featureTerm(row.feature, study.spec),
      " × ",
      featureTerm(row.other_feature, study.spec, lower),
    ];
    const line = (row) => (row.mean_interaction == null ? entangledRow(pair(row), row) : bar(row));
    const bar = (row) => ({
      label: pair(row),
      value: signed(row.mean_interaction),
      marks: [
        mark(
          "bar",
          0,
          row.mean_interaction,
          toneColour(row.metric, row.mean_interaction),
          `Over ${count(row.n_games, "game")}`,
        ),
      ],
    });
    const chart = (pairs) => {
      const strongest = pairs.toSorted((a, b) => Math.abs(b.mean_interaction) - Math.abs(a.mean_interaction));
      const cut =
        pairs.length > SHOWN_PAIRS && h("p.caption", `The ${SHOWN_PAIRS} strongest of ${pairs.length} pairs.`);
      return [cut, rowChart(strongest.slice(0, SHOWN_PAIRS).map(line), { over })];
    };
    return [
      associationNote(study, rows),
      toneLegend(filters.metric, { suffix: " together" }),
      perMiner(context, rows, chart),
    ];
  });
}

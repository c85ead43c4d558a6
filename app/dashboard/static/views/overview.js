// A study's findings in plain words.
import { getAll } from "../api.js";
import { heatmap } from "../charts/grids.js";
import { entangledRow, mark, rowChart } from "../charts/rows.js";
import { h } from "../dom.js";
import { number, percent } from "../format.js";
import { card, sectionHead } from "../parts/blocks.js";
import { figureDownloads, tableDownload } from "../parts/download.js";
import { gapsLine } from "../parts/estimates.js";
import { notes } from "../parts/states.js";
import { associationNote, direction, trendBadge, withFindings, withheldNotes } from "../parts/trend.js";
import { link } from "../router.js";
import { featureSpan, hasBins, playerNames } from "../values.js";
import {
  aboutPlayer,
  featureName,
  featureTerm,
  firstOf,
  isCausal,
  lower,
  metricName,
  metricTerm,
  minerColour,
  minerName,
  minerTag,
  words,
} from "../words.js";
import { evidence } from "./evidence.js";
import { labelsOf, minersOf, nothing, perMiner } from "./frame.js";

export async function overview(context) {
  const { study, filters } = context;
  const { metric, ...others } = filters;
  // One answer over all metrics serves the summary too. The other has the notes on this metric alone.
  const [all, importance, validation] = await Promise.all([
    getAll(`${study.url}/findings`, others),
    getAll(`${study.url}/importance`, filters),
    getAll(`${study.url}/validation`, filters),
  ]);
  const checked = importance.items.some((row) => row.own_effect);
  const head = sectionHead(
    `What moves ${filters.versus ? "the difference in " : ""}${lower(metricName(metric))}?`,
    `Each bar is a ${words.player}'s share of all that the ${words.player}s change. A grey one does not stand out from ${words.chance}${checked ? " once the other features are held equal" : ""}.`,
    tableDownload(study, "importance", filters),
    figureDownloads(study, "importance", filters),
  );
  if (!importance.items.length) return [head, nothing(study, filters, importance.notes), glossary(study)];

  const findings = await withFindings(context, importance.items);
  const over = [0, ...findings.filter((row) => !isFlat(row)).map((row) => row.share)];
  const finding = (rows, miner) => {
    if (rows.every(isFlat))
      return h(
        "p.finding",
        `${rows[0].note ?? `No ${words.player} changes it.`} No ${words.player} can explain it.`,
      );
    const colour = (row) => (row.effect === "clear" ? minerColour(miner, labelsOf(study)) : "var(--pale)");
    const bar = (row) =>
      row.share == null
        ? entangledRow(featureTerm(row.feature), row)
        : {
            label: [featureTerm(row.feature), " ", trendBadge(row)],
            marks: [mark("bar", 0, row.share, colour(row), size(row))],
            value: percent(row.share),
          };
    const pair = filters.versus && [firstOf(miner, labelsOf(study)), filters.versus];
    return [
      h("p.finding", sentence(rows, pair)),
      rowChart(rows.map(bar), { over, axis: null, origin: null }),
    ];
  };
  const entangled = findings.find((row) => row.share == null);
  const key = "A coloured badge marks a significant trend that is at least moderate.";
  return [
    head,
    associationNote(study, findings),
    perMiner(context, findings, finding),
    notes([key, ...withheldNotes(findings), entangled && `Entangled: ${entangled.note}`, ...importance.notes]),
    !filters.versus && evidence(context, validation.items),
    summary(context, all.items),
    glossary(study),
  ];
}

const isFlat = (row) => row.effect === "none";
const size = (row) =>
  `Moves it by ${number(row.mean_abs_shapley)} on average\n${words.Chance} alone: ${number(row.noise_floor)}` +
  (row.own_share == null ? "" : `\nIts share with the other features held equal: ${percent(row.own_share)}`);

/** Says which feature leads. If the rows are about the difference of two miners, `pair` names them. */
function sentence(rows, pair) {
  const leader = rows.find((row) => row.leads);
  if (!leader) return whyNoLeader(rows);
  const metric = pair ? "The difference" : metricName(leader.metric);
  const favoured = pair && { better: pair[0], worse: pair[1] }[direction(leader)];
  const more = favoured ? `favours ${minerName(favoured)}` : `is ${direction(leader)}`;
  const then = leader.trend ? `: more ${more}.` : ", with no clear trend up or down.";
  return [`${metric} depends most on `, h("strong", lower(featureName(leader.feature))), then];
}

function whyNoLeader(rows) {
  const [first] = rows;
  if (first.share == null) return "The features' effects cannot be told from each other, so none leads.";
  const largest = `${featureName(first.feature)} has the largest share, but`;
  if (first.effect === "entangled") return `${largest} its effect cannot be told from the others'.`;
  if (first.own_lead === false) return `${largest} does not clearly lead with the other features held equal.`;
  const so = `so no ${words.player} clearly leads.`;
  if (rows.some((row) => row.share == null) && entangledShare(rows) > first.share)
    return `The entangled features together have ${percent(entangledShare(rows))}, ${so}`;
  return first.effect === "clear"
    ? `The largest share is not clearly larger than the next, ${so}`
    : `The largest share is no more than ${words.chance} would give, ${so}`;
}

const entangledShare = (rows) => rows.reduce((left, row) => left - (row.share ?? 0), 1);

function summary({ study, filters }, rows) {
  const leader = (metric, miner) => {
    const row = rows.find((row) => row.metric === metric && row.miner === miner);
    const plain = (text) => ({ text, faint: true, colour: "var(--pale)", strength: 0 });
    if (!row) return plain("No complete game");
    if (isFlat(row)) return plain(isCausal() ? "No change" : "Same on every log");
    if (!row.leads) return plain("No clear leader");
    const chosen = { metric, miner: firstOf(miner, labelsOf(study)), feature: row.feature };
    const href = link(`/studies/${study.id}/effects`, { ...filters, ...chosen });
    const text = h("a", { href }, featureName(row.feature), " ", h("small", percent(row.share)));
    return { text: [text, gapsLine(row)], colour: "var(--accent)", strength: row.share / 2 };
  };
  const metrics = study.spec.metrics.map((name) => [name, metricTerm(name)]);
  const miners = minersOf(study, filters).map((label) => [label, minerTag(label, labelsOf(study))]);
  return [
    sectionHead(`The leading ${words.player} for every metric`, "Choose one to see how its values act."),
    h("section.card.leaders", heatmap("The leading features", metrics, miners, leader)),
  ];
}

function glossary({ spec }) {
  const entry = ([name, values]) => {
    const { description, short } = aboutPlayer(name) ?? {
      description: isCausal() ? "A parameter of the miner." : "A column of the imported table.",
    };
    const range = hasBins(name, spec)
      ? `Its bins: ${playerNames(name, spec).join(" · ")}.`
      : `Studied range: ${featureSpan(name, values[0], values.at(-1))}.`;
    return h(
      "div",
      h("dt", featureName(name), " ", short && h("code", short)),
      h("dd", `${description} ${range}`),
    );
  };
  return [
    sectionHead(`The ${words.player}s`),
    card(null, h("dl.glossary", Object.entries(spec.features).map(entry))),
  ];
}

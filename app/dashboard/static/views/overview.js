// A study's findings in plain words.
import { getAll } from "../api.js";
import { heatmap } from "../charts/grids.js";
import { mark, rowChart } from "../charts/rows.js";
import { h } from "../dom.js";
import { number, percent } from "../format.js";
import { card, sectionHead } from "../parts/blocks.js";
import { figureDownloads, tableDownload } from "../parts/download.js";
import { notes } from "../parts/states.js";
import { associationNote, direction, isClear, reversal, trendBadge } from "../parts/trend.js";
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
  worded,
} from "../words.js";
import { evidence } from "./evidence.js";
import { labelsOf, minersOf, nothing, perMiner } from "./frame.js";

const REVERSES =
  "A trend that reverses runs the other way among logs that are equal in another feature, so it has no direction here.";

export async function overview(context) {
  const { study, filters } = context;
  const { metric, ...others } = filters;
  // One answer over all metrics serves the summary too. The other has the notes on this metric alone.
  const [all, importance, correlations, validation] = await Promise.all([
    getAll(`${study.url}/importance`, others),
    getAll(`${study.url}/importance`, filters),
    getAll(`${study.url}/correlations`, filters),
    getAll(`${study.url}/validation`, filters),
  ]);
  const head = sectionHead(
    `What moves ${filters.versus ? "the difference in " : ""}${lower(metricName(metric))}?`,
    "Each bar is a feature's share of all that the features change. A grey one does not stand out from noise.",
    tableDownload(study, "importance", filters),
    figureDownloads(study, "importance", filters),
  );
  if (!importance.items.length) return [head, nothing(study, filters, importance.notes), glossary(study)];

  const over = [0, ...importance.items.filter((row) => !isFlat(row)).map((row) => row.share)];
  const finding = (rows, miner) => {
    if (rows.every(isFlat))
      return h("p.finding", worded(`${rows[0].note ?? "No feature changes it."} No feature can explain it.`));
    const trend = (row, wanted = isClear) =>
      correlations.items.find((c) => c.miner === miner && c.feature === row.feature && wanted(c));
    const bar = (row) => ({
      label: [featureTerm(row.feature), " ", trendBadge(trend(row) ?? trend(row, reversal))],
      marks: [
        mark(
          "bar",
          0,
          row.share,
          aboveNoise(row) || trend(row) ? minerColour(miner, labelsOf(study)) : "var(--pale)",
          size(row),
        ),
      ],
      value: percent(row.share),
    });
    return [
      h(
        "p.finding",
        sentence(
          rows[0],
          trend(rows[0]),
          filters.versus && [firstOf(miner, labelsOf(study)), filters.versus],
        ),
      ),
      rowChart(rows.map(bar), { over, axis: null, origin: null }),
    ];
  };
  const key =
    "A coloured badge marks a significant trend that is at least moderate. A grey bar has none, and is no longer than noise alone would make it.";
  return [
    head,
    associationNote(),
    perMiner(context, importance.items, finding),
    notes([key, correlations.items.some(reversal) && REVERSES, ...importance.notes]),
    !filters.versus && evidence(context, validation.items),
    summary(context, all.items),
    glossary(study),
  ];
}

// The API gives a constant metric its own size as the noise floor.
const isFlat = (row) => row.noise_floor === row.mean_abs_shapley || (row.noise_floor == null && !row.share);
// A claim of cause needs two standard errors, of which the floor is 0.8.
const aboveNoise = (row) => row.mean_abs_shapley > (row.noise_floor ?? 0) * (isCausal() ? 2.5 : 1);
const size = (row) =>
  worded(`Moves it by ${number(row.mean_abs_shapley)} on average\nNoise alone: ${number(row.noise_floor)}`);

/** `pair` are the two miners, if the leader is that of their difference. */
function sentence(leader, trend, pair) {
  const metric = pair ? "The difference" : metricName(leader.metric);
  if (!aboveNoise(leader) && !trend)
    return worded("The largest share is no more than noise would give, so no feature clearly leads.");
  const favoured = trend && pair && { better: pair[0], worse: pair[1] }[direction(trend)];
  const more = trend && (favoured ? `favours ${minerName(favoured)}` : `is ${direction(trend)}`);
  const then = trend ? `: more ${more}.` : ", with no clear trend up or down.";
  return [`${metric} depends most on `, h("strong", lower(featureName(leader.feature))), then];
}

function summary({ study, filters }, rows) {
  const leader = (metric, miner) => {
    const row = rows.find((row) => row.metric === metric && row.miner === miner);
    const plain = (text) => ({ text, faint: true, colour: "var(--pale)", strength: 0 });
    if (!row) return plain("No complete game");
    if (isFlat(row)) return plain(isCausal() ? "No change" : "Same on every log");
    if (!aboveNoise(row)) return plain("No clear leader");
    const chosen = { metric, miner: firstOf(miner, labelsOf(study)), feature: row.feature };
    const href = link(`/studies/${study.id}/effects`, { ...filters, ...chosen });
    const text = h("a", { href }, featureName(row.feature), " ", h("small", percent(row.share)));
    return { text, colour: "var(--accent)", strength: row.share / 2 };
  };
  const metrics = study.spec.metrics.map((name) => [name, metricTerm(name)]);
  const miners = minersOf(study, filters).map((label) => [label, minerTag(label, labelsOf(study))]);
  return [
    sectionHead("The leading feature for every metric", "Choose one to see how its values act."),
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
    sectionHead("The features"),
    card(null, h("dl.glossary", Object.entries(spec.features).map(entry))),
  ];
}

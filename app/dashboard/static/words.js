// Plain names for the API's identifiers. What each one means comes from the server's catalogues.
import { getAll } from "./api.js";
import { h } from "./dom.js";
import { capital, isZero, listed } from "./format.js";
// The server makes this module of the names and kinds of study that the figures and the report read too.
import {
  ATTRIBUTION_MEANINGS,
  ATTRIBUTION_NAMES,
  CAUSE_NAMES,
  FEATURE_NAMES,
  FOLLOW_PRECISION,
  KINDS,
  LEAST_MARGINAL_LOGS,
  METRIC_NAMES,
  MINER_NAMES,
  MINUS,
  PRECISION_NOTES,
} from "./names.js";

const table = (names) => new Map(Object.entries(names));

export const OTHER_FEATURES = "other_features";

const [FEATURES, METRICS, MINERS] = [FEATURE_NAMES, METRIC_NAMES, MINER_NAMES].map(table);
const FACTORS = table(KINDS.factors.names);

/** What the kind of a spec or of a request states: its `words`, its players' `names`, and its design. */
export const kindOf = ({ kind = "grid" }) => KINDS[kind];

/** The words of the study that is shown, such as `words.player`, or `words.Player` with a capital. */
export let words = KINDS.grid.words;

/** Why a value is absent: a name, what it means, and the name of its colour. */
export const CAUSES = table(CAUSE_NAMES);

/** Why a study expects nothing of a log. */
export const NO_EXPECTATION = table({
  out_of_range: ["Unlike the study's logs", "A feature of the log lies outside the range that they cover."],
  far_from_all: [
    "No similar log in the study",
    "Each of the log's features is within the study's range, but none of its logs combines them like this.",
  ],
  too_few_logs: [
    "Too few similar logs scored",
    "Too few of the study's logs like this one have this metric.",
  ],
  no_features: ["No features to go by", "The log has no value for any of the study's features."],
  no_complete_game: ["No complete game", "The study has no complete game at the log's feature values."],
});

export const BASELINES = [
  ["prior", "An average log"],
  ["zero", "Zero (paper)"],
];
export const BASELINE_MEANING = "What the contributions are counted from.";

/** Each attribution with its name and what it means. */
export const ATTRIBUTIONS = Object.entries(ATTRIBUTION_NAMES).map(([method, name]) => [
  method,
  capital(name),
  ATTRIBUTION_MEANINGS[method],
]);

/** Whether a choice of the attribution is worth offering. Each answer names the one that it has. */
export const hasAttributions = ({ spec, n_logs: logs }) =>
  kindOf(spec).drifts && (logs ?? Infinity) >= LEAST_MARGINAL_LOGS;

export const catalogue = {};

export async function loadCatalogues() {
  if (catalogue.features) return;
  const names = ["features", "factors", "metrics", "miners"];
  const lists = await Promise.all(names.map((name) => getAll(`/v1/${name}`)));
  names.forEach((name, at) => (catalogue[name] = new Map(lists[at].items.map((item) => [item.name, item]))));
}

// A name that the server does not know is the user's own, and stays as they wrote it.
const known = (kind, name) => (catalogue[kind].has(name) ? capital(name.replaceAll("_", " ")) : name);

export const metricName = (name) => METRICS.get(name) ?? name;
export const minerName = (label) =>
  label
    .split(MINUS)
    .map((side) => MINERS.get(side) ?? side)
    .join(MINUS);

/** What the tables call the difference of two miners. */
export const minus = (miner, versus) => miner + MINUS + versus;

/** The miner of that label, or the first of a difference. */
export const firstOf = (label, labels) =>
  labels.includes(label) ? label : labels.find((one) => labels.some((other) => minus(one, other) === label));

const maskOf = (name, spec) => spec?.masking?.effects.find((effect) => effect.mask === name);

// The spec of the study that is shown, if its players are factors.
let causal = null;

export const isCausal = () => causal !== null;

/** The label or name of the miner whose parameter a factor is. Empty for a setting of the generator. */
export const ownerOf = (factor) => factor.slice(0, Math.max(factor.lastIndexOf("."), 0));

/** A study names a miner's parameter by the miner's label, and the catalogue by its name. */
export function listedAs(factor, spec) {
  const miner = spec.miners.find(({ label }) => label === ownerOf(factor));
  return miner ? miner.name + factor.slice(miner.label.length) : factor;
}

export function factorName(name) {
  const owner = ownerOf(name);
  return owner ? `${minerName(owner)}: ${name.slice(owner.length + 1)}` : (FACTORS.get(name) ?? name);
}

/** What the catalogues say of a player of the study that is shown, or else of a feature. */
export const aboutPlayer = (name) =>
  causal ? catalogue.factors.get(listedAs(name, causal)) : catalogue.features.get(name);

export function featureName(name, spec) {
  if (causal) return factorName(name);
  if (maskOf(name, spec)) return kindOf(spec).names[name];
  return FEATURES.get(name) ?? known("features", name);
}

/** A name in the middle of a sentence. */
export const lower = (name) => name.replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase());

/** A sentence of the server's, with the features under the names that they have here. */
export const plainly = (text) =>
  text.replace(/\w+/g, (word) =>
    FEATURES.has(word) || (word.includes("_") && catalogue.features.has(word))
      ? lower(FEATURES.get(word) ?? known("features", word))
      : word,
  );

export const followsPrecision = (metric) => FOLLOW_PRECISION.includes(metric);

/** What must be said of a spec or a request whose precision is not that over whole cases. */
export const precisionNote = ({ precision, metrics }) =>
  metrics.some(followsPrecision) ? PRECISION_NOTES[precision] : undefined;

let [scales, precision] = [{}, null];

/** Until `signal` aborts, players are this study's, and metrics have its directions and its precision. */
export function useWordsOf(spec, signal) {
  if (signal.aborted) return;
  [scales, words, causal] = [spec.scales, kindOf(spec).words, kindOf(spec).causal ? spec : null];
  precision = spec.precision;
  const forget = () => ([scales, words, causal, precision] = [{}, KINDS.grid.words, null, null]);
  signal.addEventListener("abort", forget);
}

const scaleOf = (metric) => (Object.hasOwn(scales, metric) ? scales[metric] : catalogue.metrics.get(metric));

export function metricMeaning(name) {
  const direction = scaleOf(name) && `${scaleOf(name).higher_is_better ? "Higher" : "Lower"} is better.`;
  const byPrefixes =
    precision === "prefixes" &&
    followsPrecision(name) &&
    "Here a case counts only up to its first deviation (prefix precision).";
  return [catalogue.metrics.get(name)?.description, byPrefixes, direction].filter(Boolean).join(" ");
}

/** Whether a change of a metric is "better" or "worse". Of an unknown one, that cannot be said. */
export function tone(metric, change) {
  if (!scaleOf(metric) || isZero(change)) return "neutral";
  const rises = change > 0;
  return rises === scaleOf(metric).higher_is_better ? "better" : "worse";
}

/** Text that explains itself when it is pointed at, touched or given the focus. */
export function term(text, meaning) {
  return meaning
    ? h("span.term", { tabindex: 0, "data-tip": meaning, "aria-description": meaning }, text)
    : text;
}

export function featureTerm(name, spec, style = (text) => text) {
  if (name === OTHER_FEATURES && spec?.predictors.length) {
    const names = listed(spec.predictors.map((other) => lower(featureName(other))));
    return term(style(featureName(name)), `All else that the expectation rests on: ${names}.`);
  }
  const feature = aboutPlayer(name);
  const meaning = feature && `${feature.description}\n${[feature.short, name].filter(Boolean).join(" · ")}`;
  return term(style(featureName(name, spec)), maskOf(name, spec)?.description ?? meaning);
}

export const metricTerm = (name) => term(metricName(name), metricMeaning(name));
export const causeTerm = (cause) =>
  h("span.muted", term(...(CAUSES.get(cause) ?? NO_EXPECTATION.get(cause) ?? [cause ?? "–"])));

export const minerColour = (label, labels) => `var(--series-${labels.indexOf(firstOf(label, labels)) % 8})`;

export function minerTag(label, labels) {
  const swatch = h("i.swatch", { style: { "--colour": minerColour(label, labels) } });
  return h("span.tag", swatch, term(minerName(label), catalogue.miners.get(label)?.description));
}

/** A miner's parameters as text. */
export const settingsText = (params) =>
  Object.entries(params)
    .map(([key, value]) => `${key} = ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");

export const studyName = (study) => study.name || `${kindOf(study.spec).words.title} ${study.id.slice(0, 6)}`;

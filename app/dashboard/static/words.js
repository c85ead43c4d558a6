// Plain names for the API's identifiers. What each one means comes from the server's catalogues.
import { getAll } from "./api.js";
import { h } from "./dom.js";
import { capital, isZero, listed } from "./format.js";

const table = (names) => new Map(Object.entries(names));

export const OTHER_FEATURES = "other_features";

const FEATURES = table({
  activities_q1: "Rare activity frequency",
  n_unique_start_activities: "Number of start activities",
  start_activities_q1: "Rare start frequency",
  eventropy_k_block_ratio_3: "Order entropy",
  ratio_top_5_variants: "Share of top variants",
  skewness_variant_occurrence: "Variant skewness",
  trace_len_kurtosis: "Trace length kurtosis",
  trace_len_variance: "Trace length variance",
  n_unique_activities: "Number of activities",
  rare_activity_share: "Rare activities",
  mandatory_activity_share: "Mandatory activities",
  mean_branching: "Branching",
  detour_share: "Detours",
  either_order_share: "Free ordering",
  rework_share: "Rework",
  self_loop_activity_share: "Self-repeating activities",
  derived_activity_share: "Dependent activities",
  untied_activity_share: "Independent activities",
  minor_detour_share: "Minor detours",
  main_out_degree: "Branching on the main paths",
  mean_out_degree: "Successors per activity",
  weighted_out_degree: "Successors per event",
  mean_later_activities: "Activities that can come later",
  mean_cyclic_part: "Usual loop size",
  largest_cyclic_part: "Largest loop size",
  self_loop_share: "Immediate repeats",
  two_way_edge_share: "Two-way connections",
  rare_edge_share: "Rare connections",
  trace_len_mean: "Mean trace length",
  trace_len_coefficient_variation: "Relative spread of trace lengths",
  [OTHER_FEATURES]: "Other features",
});
const METRICS = table({ fscore: "F-score", size: "Model size", cfc: "Complexity", exec_time: "Run time" });
const MINERS = table({
  ilp: "ILP",
  "ilp-pm4py": "ILP (pm4py)",
  "inductive-infrequent": "Inductive infrequent",
});

/** Why a value is absent: a name, and what it means. */
export const CAUSES = table({
  unreached: ["No log found", "No generated log met these feature values."],
  pending: ["Still to come", "It has not been measured yet."],
  timeout: ["Out of time", "The miner or the metric passed the time limit."],
  memory: ["Out of memory", "The miner or the metric passed the memory limit."],
  budget: ["Search too large", "The metric passed its limit of searched states."],
  no_final_marking: ["Model cannot finish", "The model cannot reach its final marking."],
  miner_error: ["Miner failed", "The miner ended with an error."],
  metric_error: ["Metric failed", "The metric ended with an error."],
  not_measured: ["Not measured", "No value was given for it, or the metric does not apply here."],
});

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
export const BASELINE_MEANING = "What the features' contributions are counted from.";

export const catalogue = {};

export async function loadCatalogues() {
  if (catalogue.features) return;
  const names = ["features", "metrics", "miners"];
  const lists = await Promise.all(names.map((name) => getAll(`/v1/${name}`)));
  names.forEach((name, at) => (catalogue[name] = new Map(lists[at].items.map((item) => [item.name, item]))));
}

// A name that the server does not know is the user's own, and stays as they wrote it.
const known = (kind, name) => (catalogue[kind].has(name) ? capital(name.replaceAll("_", " ")) : name);

export const metricName = (name) => METRICS.get(name) ?? known("metrics", name);
export const minerName = (label) => MINERS.get(label) ?? known("miners", label);

const maskOf = (name, spec) => spec?.masking?.effects.find((effect) => effect.mask === name);

export function featureName(name, spec) {
  if (maskOf(name, spec)) return `Without ${name.replaceAll("_", " ")}`;
  return FEATURES.get(name) ?? known("features", name);
}

/** A name in the middle of a sentence. */
export const lower = (name) => name.replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase());

/** A sentence of the server's, with the features under the names that they have here. */
export const plainly = (text) =>
  text.replace(/\w+/g, (word) => (FEATURES.has(word) ? lower(FEATURES.get(word)) : word));

let scales = {};

/** Until `signal` aborts, metrics have the directions that this study stored, whatever the server has now. */
export function useScalesOf(spec, signal) {
  scales = spec.scales;
  signal.addEventListener("abort", () => scales === spec.scales && (scales = {}));
}

const scaleOf = (metric) => (Object.hasOwn(scales, metric) ? scales[metric] : catalogue.metrics.get(metric));

export function metricMeaning(name) {
  const direction = scaleOf(name) && `${scaleOf(name).higher_is_better ? "Higher" : "Lower"} is better.`;
  return [catalogue.metrics.get(name)?.description, direction].filter(Boolean).join(" ");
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
  const feature = catalogue.features.get(name);
  const meaning = feature && `${feature.description}\n${[feature.short, name].filter(Boolean).join(" · ")}`;
  return term(style(featureName(name, spec)), maskOf(name, spec)?.description ?? meaning);
}

export const metricTerm = (name) => term(metricName(name), metricMeaning(name));
export const causeTerm = (cause) =>
  h("span.muted", term(...(CAUSES.get(cause) ?? NO_EXPECTATION.get(cause) ?? [cause ?? "–"])));

export const minerColour = (label, labels) => `var(--series-${labels.indexOf(label) % 8})`;

export function minerTag(label, labels) {
  const swatch = h("i.swatch", { style: { "--colour": minerColour(label, labels) } });
  return h("span.tag", swatch, term(minerName(label), catalogue.miners.get(label)?.description));
}

export const KINDS = {
  grid: "Grid study",
  table: "Imported table",
  masks: "Log clean-up",
  features: "Log features",
};
export const studyName = (study) => study.name || `${KINDS[study.spec.kind]} ${study.id.slice(0, 6)}`;

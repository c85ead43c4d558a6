// The filters of a study's views. They live in the URL.
import { h } from "../dom.js";
import { go, varied } from "../router.js";
import {
  ATTRIBUTIONS,
  BASELINE_MEANING,
  BASELINES,
  featureName,
  hasAttributions,
  metricMeaning,
  metricName,
  minerName,
  minus,
  words,
} from "../words.js";
import { chips, field, select } from "./controls.js";

// On a phone they are folded away, and stay as the user left them.
let unfolded = false;

/** What the user chose. Each link within a study carries it along, also to a view that does not take it. */
export const chosenIn = ({ metric, miner, versus, feature, baseline, attribution }) => ({
  metric,
  miner,
  versus,
  feature,
  baseline,
  attribution,
});

/** The filters that `view` takes, as the API does. Where it needs a miner or a metric, it gets one. */
export function filtersOf(view, { spec }, query) {
  // Fitness comes first, but two of the usual miners always reach 1.
  const metric = spec.metrics.includes("precision") ? "precision" : spec.metrics[0];
  const defaults = { metric, miner: spec.miners.find(({ label }) => label !== query.versus)?.label };
  const value = (name) => query[name] || (view.needs?.includes(name) ? defaults[name] : null);
  const applies = (name) => name !== "miner" || !view.ofAll || query.versus;
  return Object.fromEntries(view.filters.filter(applies).map((name) => [name, value(name)]));
}

export function filterBar(view, study, filters) {
  const { spec } = study;
  if (!view.filters.length) return null;
  const change = (name) => (value) => {
    // Choosing the miner on the other side swaps the two.
    const other = { miner: "versus", versus: "miner" }[name];
    const swapped = value && filters[other] === value && { [other]: filters[name] };
    go(varied({ [name]: value || null, ...swapped }));
  };
  const all = (name, text) => (view.needs?.includes(name) ? [] : [["", text]]);
  const menu = (name, label, options, fallback = "") => {
    const attributes = {
      id: `filter-${name}`,
      "data-tip": name === "baseline" && BASELINE_MEANING,
      onchange: (event) => change(name)(event.target.value),
    };
    return name in filters && field(label, select(options, filters[name] ?? fallback, attributes));
  };
  const metrics = spec.metrics.map((name) => [name, metricName(name), metricMeaning(name)]);
  const miners = spec.miners.map(({ label }) => [label, minerName(label)]);
  const features = Object.keys(spec.features).map((name) => [name, featureName(name, spec)]);
  const meaning = filters.metric && metricMeaning(filters.metric);
  const bar = h(
    "div.filters",
    { role: "group", "aria-label": "Filters" },
    chips("Metric", [...all("metric", "All"), ...metrics], filters.metric ?? "", change("metric")),
    h(
      "div.menus",
      menu("miner", "Miner", [...all("miner", "All miners"), ...miners]),
      miners.length > 1 &&
        menu("versus", "Versus", [["", view.unset?.versus ?? "No other miner"], ...miners]),
      menu("feature", words.Player, [["", view.unset?.feature ?? `All ${words.player}s`], ...features]),
    ),
    h(
      "div.meanings",
      h(
        "div",
        meaning && h("p", h("strong", metricName(filters.metric)), " · ", meaning),
        filters.versus && !view.compares && difference(filters),
      ),
      "attribution" in filters &&
        hasAttributions(study) &&
        chips("Attribution", ATTRIBUTIONS, filters.attribution ?? spec.attribution, change("attribution")),
      menu("baseline", "Baseline", BASELINES, spec.baseline),
    ),
  );
  const chosen = [
    filters.metric ? metricName(filters.metric) : "All metrics",
    filters.miner ? minerName(filters.miner) : "All miners",
    filters.versus && `versus ${minerName(filters.versus)}`,
    filters.feature && featureName(filters.feature, spec),
    filters.baseline && new Map(BASELINES).get(filters.baseline),
    filters.attribution && new Map(ATTRIBUTIONS).get(filters.attribution),
  ];
  const toggle = () => (folder.ariaExpanded = String((unfolded = !unfolded)));
  const attributes = { type: "button", "aria-expanded": String(unfolded), onclick: toggle };
  const folder = h("button.link.folder", attributes, `Filters: ${chosen.filter(Boolean).join(" · ")}`);
  return [folder, bar];
}

function difference({ miner, versus }) {
  const [first, second] = [miner ? minerName(miner) : "Each miner", minerName(versus)];
  const text = `The numbers are differences, on the logs that both scored. Better means that the first gains on ${second}, whoever is ahead.`;
  return h("p", h("strong", minus(first, second)), " · ", text);
}

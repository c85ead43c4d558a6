// The part of the study form that chooses features and their values.
import { fill, h } from "../dom.js";
import { featureSpan, hasBins, isShare, playerNames } from "../values.js";
import { catalogue, featureName } from "../words.js";
import { field } from "./controls.js";
import { carryValues, echo, playerRows } from "./players.js";
import { targetFields } from "./targets.js";

const all = () => [...catalogue.features.values()];

/** `features` are pairs of a name and its values, and `generator()` names the one that is chosen. */
export function gridEditor(features, generator, changed) {
  const given = features.map(([name, targets]) => [
    all().find(({ short }) => short === name)?.name ?? name,
    targets,
  ]);
  return playerRows("feature", given, all(), (...row) => featureRow(generator, ...row), changed);
}

/** Three values over the usual range, or else the possible one. An end that is not known stays empty. */
function suggestion(feature, generator) {
  // The ranges of `native` say little about `realistic`, whose own logs give bins within seconds.
  const usual = feature.usual[generator] ?? (generator === "realistic" ? null : feature.usual.native);
  if (!usual && generator === "realistic" && feature.fast) return { bins: 3 };
  const { low, high } = usual ?? feature;
  if (low == null || high == null) return { min: low ?? "", max: high ?? "", steps: 3 };
  if (low === high) return { min: low, max: high, steps: 1 };
  if (!feature.is_count) return { min: low, max: high, steps: 3 };
  // The middle value is a whole number too.
  return high - low < 2
    ? { min: low, max: high, steps: 2 }
    : { min: low, max: high - ((high - low) % 2), steps: 3 };
}

function described({ name, description, usual }, generator) {
  const span = usual[generator];
  if (!span) return description;
  const logs = span.small_logs ? "smaller logs" : "logs";
  return `${description} Usually ${featureSpan(name, span.low, span.high)} in this generator's ${logs}.`;
}

function featureRow(generator, name, given, remover) {
  const option = (feature) =>
    h("option", { value: feature.name, selected: feature.name === name }, featureName(feature.name));
  const group = (label, wanted) => h("optgroup", { label }, all().filter(wanted).map(option));
  const feature = h(
    "select",
    group("The paper's", (f) => f.short),
    group("Others", (f) => !f.short && f.fast),
    group("Slow to compute", (f) => !f.fast),
  );
  const targets = targetFields();
  const [meaning, resolved] = [h("span"), h("b.below")];

  function describe() {
    const share = isShare(feature.value) && targets.shape() !== "bins" && "Type 5\u00a0% as 0.05.";
    const texts = [described(catalogue.features.get(feature.value), generator()), targets.hint(), share];
    fill(meaning, texts.filter(Boolean).join(" "));
    fill(resolved);
  }
  function show(spec) {
    describe();
    const made = spec?.features[feature.value];
    if (!made) return;
    const [title, glue] = hasBins(feature.value, spec) ? ["Bins", " · "] : ["Values", ", "];
    fill(resolved, echo(title, playerNames(feature.value, spec), glue));
    targets.follow(made, spec.edges[feature.value]);
  }
  const usual = () => suggestion(catalogue.features.get(feature.value), generator());
  const reset = () => (targets.write(usual()), element.dispatchEvent(new Event("change", { bubbles: true })));
  targets.write(given ?? usual());
  describe();

  const element = h(
    "div.feature",
    { role: "group", "aria-label": "A feature", onchange: describe },
    [field("Feature", feature), targets.elements, remover],
    h(
      "p.caption",
      meaning,
      " ",
      h("button.link", { type: "button", onclick: reset }, "Use its usual values"),
      resolved,
    ),
  );
  carryValues(element, feature, targets, (name) => catalogue.features.get(name), usual);
  return { element, name: () => feature.value, values: targets.read, pointTo: targets.pointTo, show };
}

// The part of the study form that chooses features and their values.
import { fill, h } from "../dom.js";
import { featureSpan, hasBins, isShare, playerNames } from "../values.js";
import { catalogue, featureName } from "../words.js";
import { field } from "./controls.js";
import { targetFields } from "./targets.js";

const SHOWN_VALUES = 12;

const all = () => [...catalogue.features.values()];

/**
 * `features` are those of a request, and `generator()` names the one that is chosen.
 * `show` takes the spec that the server made of them.
 */
export function gridEditor(features, generator, changed) {
  const rows = [];
  const list = h("div.stack");
  const add = (name, targets) => {
    const row = featureRow(name, targets, generator, () => {
      rows.splice(rows.indexOf(row), 1);
      row.element.remove();
      adder.focus();
      changed();
    });
    rows.push(row);
    list.append(row.element);
    return row;
  };
  const addAnother = () => {
    const unused = all().find((feature) => !rows.some((row) => row.name() === feature.name)) ?? all()[0];
    add(unused.name, suggestion(unused, generator())).element.querySelector("select").focus();
    changed();
  };
  const adder = h("button.button", { type: "button", onclick: addAnother }, "Add a feature");
  for (const [given, targets] of Object.entries(features))
    add(all().find(({ short }) => short === given)?.name ?? given, targets);

  function read() {
    const names = rows.map((row) => row.name());
    // An object could not tell the server of this mistake.
    const twice = names.find((name, at) => names.indexOf(name) < at);
    if (twice) throw new Error(`${featureName(twice)} is chosen twice. Remove one of them.`);
    return Object.fromEntries(rows.map((row) => [row.name(), row.targets()]));
  }
  return {
    element: [list, h("div.row", adder)],
    read,
    show: (spec) => rows.forEach((row) => row.show(spec)),
  };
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

function featureRow(name, given, generator, remove) {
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
    if (!made || targets.shape() === "list") return;
    const names = playerNames(feature.value, spec);
    const shown = names.length > SHOWN_VALUES ? [...names.slice(0, SHOWN_VALUES), "…"] : names;
    fill(
      resolved,
      `${hasBins(feature.value, spec) ? "Bins" : "Values"}: ${shown.join(hasBins(feature.value, spec) ? " · " : ", ")}`,
    );
    targets.follow(made, spec.edges[feature.value]);
  }
  feature.addEventListener("change", () => {
    // A number of bins suits any feature.
    if (targets.shape() !== "bins")
      targets.write(suggestion(catalogue.features.get(feature.value), generator()));
  });
  targets.write(given);
  describe();

  const remover = h(
    "button.button.remove",
    { type: "button", "aria-label": "Remove this feature", onclick: remove },
    "×",
  );
  const element = h(
    "div.feature",
    { role: "group", "aria-label": "A feature", onchange: describe },
    [field("Feature", feature), targets.elements, remover],
    h("p.caption", meaning, " ", resolved),
  );
  return { element, name: () => feature.value, targets: targets.read, show };
}

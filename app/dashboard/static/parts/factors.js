// The part of the study form that chooses factors and their values.
import { fill, h } from "../dom.js";
import { target } from "../format.js";
import { playerNames } from "../values.js";
import { catalogue, factorName, listedAs, ownerOf } from "../words.js";
import { field } from "./controls.js";
import { gives } from "./mistakes.js";
import { carryValues, echo, playerRows } from "./players.js";
import { typed } from "./targets.js";

const all = () => [...catalogue.factors.values()];

/** `factors` are pairs of a name and its values. `chooseMiner(name)` adds the miner whose parameter is chosen. */
export function factorEditor(factors, chooseMiner, changed) {
  const given = factors.filter(([name]) => catalogue.factors.has(name));
  return playerRows("factor", given, all(), (...row) => factorRow(chooseMiner, ...row), changed);
}

function factorRow(chooseMiner, name, given, remover) {
  const option = (one) => h("option", { value: one.name, selected: one.name === name }, factorName(one.name));
  const group = (label, wanted) => h("optgroup", { label }, all().filter(wanted).map(option));
  const factor = h(
    "select",
    group("The process and its log", (one) => !ownerOf(one.name)),
    group("A miner's parameter", (one) => ownerOf(one.name)),
  );
  const [values, meaning, resolved] = [h("input"), h("span"), h("b.below")];
  const fields = { read: () => typed(values), write: (list) => (values.value = list.join(", ")) };
  const usual = () => catalogue.factors.get(factor.value).suggested;
  function describe() {
    const { description, low, high, is_share: isShare } = catalogue.factors.get(factor.value);
    const range = isShare ? "Type 5\u00a0% as 0.05." : `From ${target(low)} to ${target(high)}.`;
    fill(meaning, `${description} ${range}`);
    if (ownerOf(factor.value)) chooseMiner(ownerOf(factor.value));
  }
  function show(spec) {
    const made = spec && Object.keys(spec.features).find((one) => listedAs(one, spec) === factor.value);
    fill(resolved, made && echo("Values", playerNames(made, spec), ", "));
  }
  factor.addEventListener("change", describe);
  fields.write(given ?? usual());
  describe();
  const element = h(
    "div.feature.factor",
    { role: "group", "aria-label": "A factor" },
    [field("Factor", factor), h("div.targets", field("Values", values)), remover],
    h("p.caption", meaning, resolved),
  );
  carryValues(element, factor, fields, (name) => catalogue.factors.get(name), usual);
  return {
    element,
    name: () => factor.value,
    values: fields.read,
    pointTo: (...to) => gives(values, ...to),
    show,
  };
}

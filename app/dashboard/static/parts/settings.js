// The part of the study form with its generator, sizes and seed.
import { fill, h } from "../dom.js";
import { ATTRIBUTIONS, BASELINE_MEANING, BASELINES } from "../words.js";
import { field, numberInput, select } from "./controls.js";
import { gives } from "./mistakes.js";

/** An empty field is left to the server's default. */
export function studySettings(given, generators, causal) {
  const whole = (value) => numberInput(value, { step: 1, placeholder: "Default" });
  const numbers = {
    max_players: whole(given.max_players),
    replicates: whole(given.replicates),
    ...(!causal && { base_sample: whole(given.base_sample) }),
    seed: whole(given.seed),
  };
  const spans = Object.fromEntries(
    ["traces", "activities"].map((key) => [key, [0, 1].map((at) => whole(given.generator?.[key]?.[at]))]),
  );
  const generator = select(
    generators.map(({ name }) => [name, name]),
    given.generator?.name,
  );
  const about = h("small");
  const chosen = () => generators.find(({ name }) => name === generator.value);
  const defaults = (key) =>
    (causal ? given.generator[key] : chosen().options.properties?.[key]?.default) ?? [];
  const describe = () => {
    fill(about, chosen().description);
    for (const [key, pair] of Object.entries(spans))
      pair.forEach((input, at) => (input.placeholder = defaults(key)[at] ?? "Default"));
  };
  generator.addEventListener("change", () => {
    // The sizes of an earlier study were those of its generator. What the user typed stays.
    for (const input of Object.values(spans).flat()) if (input.value === input.defaultValue) input.value = "";
    describe();
  });
  describe();
  const baseline = select(BASELINES, given.baseline);
  const attribution = select(ATTRIBUTIONS, given.attribution);
  const fields = h(
    "div.fields",
    causal
      ? [
          field("Factors per game", numbers.max_players, "How many factors are set at once."),
          field("Processes", numbers.replicates, "More replicates give narrower intervals."),
        ]
      : [
          field("Features per game", numbers.max_players, "How many features are fixed at once."),
          field("Logs per coalition", numbers.replicates, "More logs give narrower intervals."),
          field("Random logs", numbers.base_sample, "The first logs, which show what an average log scores."),
        ],
    field("Seed", numbers.seed, "The same seed gives the same logs."),
    field("Baseline", baseline, BASELINE_MEANING),
    !causal && field("Attribution", attribution, "What its results show first. The other is one click away."),
    Object.entries(spans).map(([key, [low, high]]) => [
      field(`Fewest ${key}`, low, causal ? "Where no factor sets them." : "Of a generated log."),
      field(`Most ${key}`, high),
    ]),
  );
  for (const [key, input] of Object.entries({ ...numbers, baseline, attribution, generator }))
    gives(input, `/${key}`);
  for (const [key, [low, high]] of Object.entries(spans)) {
    gives(low, `/generator/${key}`);
    gives(high, `/generator/${key}/1`);
  }
  const filled = (inputs) => inputs.some((input) => input.value || input.validity.badInput);
  const read = () => ({
    ...Object.fromEntries(
      Object.entries(numbers)
        .filter(([, input]) => filled([input]))
        .map(([key, input]) => [key, input.valueAsNumber]),
    ),
    baseline: baseline.value,
    ...(!causal && { attribution: attribution.value }),
    generator: {
      name: generator.value,
      ...Object.fromEntries(
        Object.entries(spans)
          .filter(([, pair]) => filled(pair))
          .map(([key, pair]) => [
            key,
            pair.map((input, at) => (filled([input]) ? input.valueAsNumber : defaults(key)[at])),
          ]),
      ),
    },
  });
  return {
    element: h("details", h("summary", "More settings"), fields),
    generator: h("div.field", field("Generator", generator), about),
    read,
  };
}

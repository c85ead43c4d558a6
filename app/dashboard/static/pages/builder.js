// The form for a new study. The server's dry run checks it, and says how large it is.
import { get, getAll, post, search } from "../api.js";
import { fill, h, pause } from "../dom.js";
import { capital, count, duration, integer } from "../format.js";
import { card, facts, pageHead } from "../parts/blocks.js";
import { action, chips, field, form, numberInput, select, submitButton } from "../parts/controls.js";
import { saveJson } from "../parts/download.js";
import { factorEditor } from "../parts/factors.js";
import { gridEditor } from "../parts/grid.js";
import { metricPicker, minerPicker } from "../parts/pickers.js";
import { loading, mistake } from "../parts/states.js";
import { go, link } from "../router.js";
import { BASELINE_MEANING, BASELINES, listedAs, plainly, studyName, term, useWordsOf } from "../words.js";

const CAUSES =
  "The study sets each factor on the same processes, and draws the rest at random. So it finds causes.";

// The others need a log, which this form does not take.
const makesItsOwnLogs = (generator) => !["stored", "masks"].includes(generator.name);

/** A spec has the edges of its bins apart from its features, and a miner's factors under its label. */
function asRequest(spec) {
  if (spec.kind === "factors") {
    const factors = Object.entries(spec.features).map(([name, values]) => [listedAs(name, spec), values]);
    return { ...spec, factors: Object.fromEntries(factors) };
  }
  const bins = Object.entries(spec.edges).map(([name, edges]) => [name, { edges }]);
  return { ...spec, features: { ...spec.features, ...Object.fromEntries(bins) } };
}

export async function builderPage({ query, signal }) {
  const [presets, generators, earlier] = await Promise.all([
    getAll("/v1/presets"),
    getAll("/v1/generators"),
    query.from && get(`/v1/studies/${encodeURIComponent(query.from)}`),
  ]);
  const preset = presets.items.find(({ name }) => name === query.preset) ?? presets.items[0];
  const given = earlier ? asRequest(earlier.spec) : preset.request;

  const name = h("input", { maxlength: 200, placeholder: "Optional" });
  const causal = given.kind === "factors";
  if (causal) useWordsOf({ kind: "factors", scales: {}, miners: [] }, signal);
  const usable = causal ? ({ name }) => name === "realistic" : makesItsOwnLogs;
  const more = settings(given, generators.items.filter(usable), causal);
  const [miners, metrics] = [minerPicker(given.miners), metricPicker(given.metrics, { generated: true })];
  const grid = causal
    ? factorEditor(given.factors, miners.choose, estimate)
    : gridEditor(given.features, () => more.read().generator.name, estimate);
  const request = () => ({
    // For its limits and numbers of draws, which the form does not show.
    preset: earlier ? undefined : preset.name,
    ...(causal ? { kind: "factors", factors: grid.read() } : { features: grid.read() }),
    miners: miners.read(),
    metrics: metrics.read(),
    ...more.read(),
  });

  const size = h("div.stack", { "aria-live": "polite" }, loading("Estimating…"));
  const refuse = (error) => (fill(size, mistake(error.message)), grid.show(null));
  let latest;
  async function estimate() {
    const turn = (latest = {});
    const current = () => turn === latest && !signal.aborted;
    size.ariaBusy = "true";
    await pause(250);
    if (!current()) return;
    try {
      const plan = await post("/v1/studies?dry_run=true", request());
      if (current()) (fill(size, planOf(plan, causal)), grid.show(plan.spec));
    } catch (error) {
      if (current()) refuse(error);
    }
    size.ariaBusy = String(!current());
  }
  estimate();

  const start = async () =>
    go(
      link(
        `/studies/${(await post(`/v1/studies${search({ name: name.value.trim() || null })}`, request())).id}`,
      ),
    );
  const saveSpec = () => saveJson(request(), "spec.json");
  const starts = [
    ...presets.items.map(({ name, request }) => [name, capital(name), request.kind === "factors" && CAUSES]),
    ...(earlier ? [["", studyName(earlier)]] : []),
  ];
  const element = form(
    start,
    refuse,
    h(
      "div.builder",
      h(
        "div.stack",
        card(
          null,
          h(
            "div.fields",
            chips("Start from", starts, earlier ? "" : preset.name, (preset) =>
              go(link("/studies/new", { preset })),
            ),
            field("Name", name),
            !causal && more.generator,
          ),
        ),
        card(
          causal ? "Factors" : "Features",
          h("p.caption", causal ? CAUSES : "The characteristics of a log to vary, and the values to try."),
          grid.element,
        ),
        card("Miners", miners.element),
        card("Metrics", metrics.element),
        card(null, more.element),
      ),
      h(
        "aside.card",
        { "aria-label": "Size and time" },
        h("h3", "Size and time"),
        size,
        submitButton("Start the study"),
        action("Save the spec", saveSpec),
      ),
    ),
  );
  // The dry run names every mistake, also one in a field that is folded away.
  element.noValidate = true;
  for (const kind of ["input", "change"])
    element.addEventListener(kind, (event) => event.target !== name && estimate());
  const lead = earlier
    ? "What this form shows is taken from the earlier study. Its other settings, such as limits and tolerances, are not."
    : "Choose what to vary and what to measure. The estimate follows as you type.";
  return [pageHead({ title: "New study", lead }), element];
}

function planOf(plan, causal) {
  const [coalitions, games, logs] = causal
    ? [
        "Combinations of the factors' values. Each is played on every process.",
        "The largest coalitions. Each gives its factors Shapley values.",
        "One for each process and coalition. Equal ones are measured once.",
      ]
    : [
        "Combinations of feature values. Each needs logs that meet them.",
        "The largest coalitions. Each gives its features Shapley values.",
        "An estimate: one log serves many coalitions.",
      ];
  return [
    h(
      "p.estimate",
      h("strong", `About ${duration(plan.seconds)}`),
      h("small.below", `A rough estimate, on ${count(plan.workers, "worker")}`),
    ),
    facts([
      [term("Coalitions", coalitions), integer(plan.coalitions)],
      [term("Games", games), integer(plan.games)],
      [term("Logs", logs), `≈ ${integer(plan.logs)}`],
    ]),
    plan.warnings.map((text) => h("p.notice", plainly(text))),
  ];
}

/** An empty field is left to the server's default. */
function settings(given, generators, causal) {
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
    Object.entries(spans).map(([key, [low, high]]) => [
      field(`Fewest ${key}`, low, causal ? "Where no factor sets them." : "Of a generated log."),
      field(`Most ${key}`, high),
    ]),
  );
  const filled = (inputs) => inputs.some((input) => input.value || input.validity.badInput);
  const read = () => ({
    ...Object.fromEntries(
      Object.entries(numbers)
        .filter(([, input]) => filled([input]))
        .map(([key, input]) => [key, input.valueAsNumber]),
    ),
    baseline: baseline.value,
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

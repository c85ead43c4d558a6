// The form for a new study. The server's dry run checks it, and says how large it is.
import { get, getAll, post, search, startJob } from "../api.js";
import { fill, h, pause } from "../dom.js";
import { capital, count, integer } from "../format.js";
import { card, facts, pageHead } from "../parts/blocks.js";
import { action, chips, field, submitButton } from "../parts/controls.js";
import { fileName, saveJson } from "../parts/download.js";
import { draftOf } from "../parts/drafts.js";
import { factorEditor } from "../parts/factors.js";
import { gridEditor } from "../parts/grid.js";
import { blame, unmark } from "../parts/mistakes.js";
import { metricPicker, minerPicker } from "../parts/pickers.js";
import { planSummary, studyForm } from "../parts/plan.js";
import { studySettings } from "../parts/settings.js";
import { loading } from "../parts/states.js";
import { go, link, refresh } from "../router.js";
import { kindOf, listedAs, studyName, term, useWordsOf } from "../words.js";

const CAUSES =
  "The study sets each factor on the same processes, and draws the rest at random. So it finds causes.";

// The other generators need a log, which this form does not take.
const makesItsOwnLogs = (generator) => !["stored", "masks"].includes(generator.name);

/** A spec has the edges of its bins apart from its features, and a miner's factors under its label. */
function asRequest(spec) {
  if (kindOf(spec).causal) {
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
  const origin = earlier ? asRequest(earlier.spec) : preset.request;
  // Each starting point has its own draft, so a look at another one loses nothing.
  const [draft, nameDraft] = [draftOf(`study ${earlier?.url ?? preset.name}`), draftOf("study name")];
  const given = draft.read() ?? { ...origin, rows: Object.entries(origin.factors ?? origin.features) };

  const name = h("input", { maxlength: 200, placeholder: "Optional", value: nameDraft.read() });
  name.addEventListener("input", () => nameDraft.write(name.value));
  const { causal } = kindOf(origin);
  if (causal) useWordsOf({ kind: origin.kind, scales: {}, miners: [] }, signal);
  const usable = causal ? ({ name }) => name === "realistic" : makesItsOwnLogs;
  const more = studySettings(given, generators.items.filter(usable), causal);
  const [miners, metrics] = [minerPicker(given.miners), metricPicker(given.metrics, { generated: true })];
  const grid = causal
    ? factorEditor(given.rows, miners.choose, changed)
    : gridEditor(given.rows, () => more.read().generator.name, changed);
  const choices = () => ({ miners: miners.read(), metrics: metrics.read(), ...more.read() });
  const request = () => ({
    // The preset gives the limits and the numbers of draws, which the form does not show.
    preset: earlier ? undefined : preset.name,
    ...(causal ? { kind: "factors", factors: grid.read() } : { features: grid.read() }),
    ...choices(),
  });
  function changed() {
    draft.write({ rows: grid.pairs(), ...choices() });
    estimate();
  }

  const size = h("div.stack", { "aria-live": "polite" }, loading("Estimating…"));
  let latest;
  function refuse(error, how) {
    // An estimate that is still under way must not replace what went wrong.
    [latest, size.ariaBusy] = [null, "false"];
    grid.show(null);
    blame(size, error, how);
  }
  async function estimate() {
    const turn = (latest = {});
    const current = () => turn === latest && !signal.aborted;
    size.ariaBusy = "true";
    await pause(250);
    if (!current()) return;
    try {
      const plan = await post("/v1/studies?dry_run=true", request());
      if (current()) (unmark(element), fill(size, planOf(plan, causal)), grid.show(plan.spec));
    } catch (error) {
      if (current()) refuse(error, { typing: true });
    }
    if (current()) size.ariaBusy = "false";
  }
  estimate();

  async function start() {
    const study = await startJob(`/v1/studies${search({ name: name.value.trim() || null })}`, request());
    draft.discard();
    nameDraft.discard();
    go(link(`/studies/${study.id}`));
  }
  const saveSpec = () =>
    saveJson(request(), fileName("json", name.value || earlier?.name || preset.name, "spec"));
  const afresh = h(
    "button.link",
    { type: "button", onclick: () => (draft.discard(), refresh()) },
    "Start afresh",
  );
  const starts = [
    ...presets.items.map(({ name, request }) => [name, capital(name), kindOf(request).causal && CAUSES]),
    ...(earlier ? [["", studyName(earlier)]] : []),
  ];
  const cards = [
    card(
      null,
      draft.read() && h("p.notice", "This is what you typed before. ", afresh),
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
  ];
  const element = studyForm(start, refuse, cards, [
    size,
    submitButton("Start the study"),
    action("Save the spec", saveSpec),
  ]);
  // The dry run names every mistake, also one in a field that is folded away.
  element.noValidate = true;
  for (const kind of ["input", "change"])
    element.addEventListener(
      kind,
      (event) => event.target !== name && event.target.type !== "radio" && changed(),
    );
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
  return planSummary(
    plan,
    `A rough estimate, on ${count(plan.workers, "worker")}`,
    facts([
      [term("Coalitions", coalitions), integer(plan.coalitions)],
      [term("Games", games), integer(plan.games)],
      [term("Logs", logs), `≈ ${integer(plan.logs)}`],
    ]),
  );
}

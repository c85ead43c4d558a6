// The form with which a miner joins a finished study.
import { post, startJob } from "../api.js";
import { fill, h } from "../dom.js";
import { count, integer, listed } from "../format.js";
import { card, facts, sectionHead } from "../parts/blocks.js";
import { busy, field, numberInput, submitButton } from "../parts/controls.js";
import { draftOf, withDraft } from "../parts/drafts.js";
import { blame, unmark, wrongAt } from "../parts/mistakes.js";
import { featurePicker, metricPicker, minerPicker } from "../parts/pickers.js";
import { planSummary, studyForm } from "../parts/plan.js";
import { empty, loading } from "../parts/states.js";
import { go, link } from "../router.js";
import { catalogue, kindOf, minerName } from "../words.js";

const ON_REQUEST = ["generalization", "exec_time"];

export const canBeJoined = ({ spec, status }) =>
  kindOf(spec).is_survey && !spec.cut && status === "succeeded";

export async function join({ study }) {
  if (!canBeJoined(study))
    return card(null, empty("No miner can join this study", "That takes a whole, finished study of a grid."));
  const { spec, url } = study;
  const miners = minerPicker([]);
  const features = featurePicker(spec);
  const usual = spec.metrics.filter((name) => !ON_REQUEST.includes(name));
  const metrics = metricPicker(usual, { generated: ["native", "realistic"].includes(spec.generator.name) });
  const sample = numberInput(1500, { name: "sample", step: 1, min: 1, placeholder: "All" });
  const seed = numberInput(0, { name: "seed", step: 1, min: 0, required: true });

  // The server tells a miner from the study's own by the settings that differ.
  const changedOnly = ({ name, params }) => {
    const usual = catalogue.miners.get(name).parameters;
    const taken = spec.miners.some(({ label }) => label === name);
    const differing = Object.entries(params).filter(([key, value]) => value !== usual[key].default);
    return { name, params: taken && differing.length ? Object.fromEntries(differing) : params };
  };
  const request = () => {
    const chosen = { miners: miners.read().map(changedOnly), features: features.read() };
    for (const [kind, list] of Object.entries(chosen))
      if (!list.length) throw wrongAt(`/${kind}`, `Choose at least one of the ${kind}.`);
    const size = sample.value ? sample.valueAsNumber : "all";
    return { ...chosen, metrics: metrics.read(), sample: size, seed: seed.valueAsNumber };
  };

  const hint = () => h("p.muted", "An estimate runs the miners on a few logs, for about ten seconds.");
  const size = h("div.stack", { "aria-live": "polite" }, hint());
  const refuse = (error) => blame(size, error);
  const estimate = async () => {
    const asked = request();
    const waiting = loading("Timing the miners…");
    fill(size, waiting);
    const plan = await post(`${url}/join?dry_run=true`, asked);
    if (waiting.isConnected) fill(size, planOf(plan));
  };
  const timing = h(
    "button.button",
    { type: "button", onclick: () => busy(timing, estimate, refuse) },
    "Estimate",
  );
  const draft = draftOf(`join ${study.id}`);
  const start = async () => {
    const { id, spec } = await startJob(`${url}/join`, request());
    draft.discard();
    const miner = spec.miners[spec.cut.taken_over.length].label;
    go(link(`/studies/${id}/differences`, { miner }));
  };
  const cards = [
    card(
      "New miners",
      h("p.caption", "Your own appears here once it is installed on the server."),
      miners.element,
    ),
    card("Features", h("p.caption", "With fewer features, each game gets more logs."), features.element),
    card(
      "Metrics",
      h("p.caption", "The study's miners run again for a metric that it lacks, and for the time."),
      metrics.element,
    ),
    card(
      "Sample",
      h(
        "div.fields",
        field("Most logs", sample, "Leave it empty for all."),
        field("Seed", seed, "The same seed gives the same sample."),
      ),
    ),
  ];
  const element = studyForm(start, refuse, cards, [size, submitButton("Start the comparison"), timing]);
  element.addEventListener("input", () => (unmark(element), fill(size, hint())));
  const others = listed(spec.miners.map(({ label }) => minerName(label)));
  return [
    sectionHead("Add a miner", `A new study compares it with ${others}, on a random sample of these logs.`),
    withDraft(draft, element),
  ];
}

function planOf(plan) {
  return planSummary(
    plan,
    `From ${count(plan.timed_logs, "log")}, on ${count(plan.workers, "worker")}`,
    facts([
      ["Logs", `${integer(plan.logs)} of ${integer(plan.spec.cut.of_logs)}`],
      ["Games", `${integer(plan.games)} of ${integer(plan.spec.cut.of_games)}`],
    ]),
    h("p.muted", `To be measured: ${listed(Object.keys(plan.owed).map(minerName))}.`),
  );
}

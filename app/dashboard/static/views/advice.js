// Which miner, settings and filter to use on one log.
import { get, getAll, remove, startJob } from "../api.js";
import { frontChart } from "../charts/front.js";
import { waterfall, level } from "../charts/rows.js";
import { fill, h } from "../dom.js";
import { capital, count, integer, moment, number, percent, signed, stamp } from "../format.js";
import { activityPicker, requiredPicker } from "../parts/activities.js";
import { card, facts, sectionHead, table } from "../parts/blocks.js";
import { deleteButton, field, form, numberInput, select, submitButton } from "../parts/controls.js";
import { download, fileName, saveJson } from "../parts/download.js";
import { draftOf, withDraft } from "../parts/drafts.js";
import { marked, metricOf } from "../parts/estimates.js";
import { filteredLog } from "../parts/filtered.js";
import { jobPanel, unfinished } from "../parts/job.js";
import { blame } from "../parts/mistakes.js";
import { modelViewer } from "../parts/model.js";
import { namePicker } from "../parts/pickers.js";
import { notes } from "../parts/states.js";
import { go, link, varied } from "../router.js";
import { catalogue, lower, metricTerm, minerName, term } from "../words.js";

export async function advice({ log, query, signal }) {
  const { items: runs } = await get("/v1/advice", { log_id: log.id });
  const at = (run) => link(`/logs/${log.id}/advice`, { run });
  const id = query.run ?? runs[0]?.id;
  if (!id || id === "new")
    return [
      sectionHead(
        "Which miner, settings and filter give the best model?",
        "Hundreds are tried, and every model is scored on the whole log. The sound one with the highest quality wins: a high F-score, many cases that fit, and few nodes.",
      ),
      await chooser(log, at),
    ];

  const run = await get(`/v1/advice/${encodeURIComponent(id)}`);
  const answer = h("section.card.answer", { "aria-live": "polite" });
  let shown;
  const show = (now) => now.sentence !== shown && ((shown = now.sentence), fill(answer, headline(now)));
  show(run);
  const earlier = select(
    runs.map((one) => [one.id, `${moment(one.created_at)}: ${one.sentence ?? one.status}`]),
    id,
    { id: "run", onchange: (event) => go(at(event.target.value)) },
  );
  return [
    sectionHead(
      "What to use on this log",
      null,
      download("JSON", run.url, {}, fileName("json", log.stem, "advice", stamp(run.created_at))),
      h("a.button.small", { href: at("new") }, "Set other conditions"),
    ),
    answer,
    jobPanel(run, signal, show),
    !unfinished(run) && run.front.length > 0 && details(log, run, query),
    h(
      "div.row.end",
      runs.length > 1 && field("Advice for this log", earlier),
      deleteButton("Delete this advice", "Delete this advice?", "Its models go too.", () =>
        remove(run.url).then(() => go(at(null))),
      ),
    ),
  ];
}

async function chooser(log, at) {
  const known = (await getAll("/v1/masks")).items.filter(({ value }) => !Array.isArray(value));
  const miners = namePicker(
    "Miners",
    [...catalogue.miners.values()].map((one) => [
      one.name,
      minerName(one.name),
      one.description,
      one.advised,
    ]),
  );
  const masks = namePicker(
    "Filters",
    known.map(({ name, description }) => [
      name,
      capital(name.replaceAll("_", " ")),
      `Without ${lower(description)}`,
      true,
    ]),
  );
  const [modelled, required] = await Promise.all([
    activityPicker(log, "Activities to model"),
    requiredPicker(log),
  ]);
  const usual = `${miners.read()}`;
  const fitness = numberInput(null, { name: "min_fitness", min: 0, max: 1 });
  const fitting = numberInput(null, { name: "min_fitting", min: 0, max: 100 });
  const size = numberInput(null, { name: "max_size", min: 1, step: 1 });
  const complaint = h("div");
  async function submit() {
    const allowed = masks.read();
    const tried = Object.fromEntries(known.map(({ name }) => [name, allowed.includes(name)]));
    const run = await startJob("/v1/advice", {
      log_id: log.id,
      // Left to the server, the choice of miners suits the log's size.
      miners: `${miners.read()}` === usual ? null : miners.read(),
      masks: { ...tried, ...modelled.read() },
      require_activities: required.read(),
      min_fitness: fitness.valueAsNumber || null,
      min_fitting: (fitting.valueAsNumber || 0) / 100,
      max_size: size.valueAsNumber || null,
    });
    go(at(run.id));
  }
  const hint = h("p.muted", "Each filter is tried with other thresholds too.");
  const content = [
    h(
      "div.row",
      field("Least fitness", fitness, "Optional, from 0 to 1."),
      field("Cases that must fit, in %", fitting, "Optional."),
      field("Most nodes", size, "By default 200, and 4 per activity."),
    ),
    modelled.element,
    required.element,
    h(
      "details",
      h("summary", "Miners and filters to try"),
      h("div.stack", miners.element, hint, masks.element),
    ),
    complaint,
    h("div.row", submitButton("Get advice")),
  ];
  return card(
    null,
    withDraft(
      draftOf(`advice ${log.id}`),
      form(submit, (error) => blame(complaint, error), content),
    ),
  );
}

function headline({ sentence, sought, best, floor, status, n_trials: trials, notes: remarks }) {
  const alone = floor != null && ` The most frequent variant alone, as a model, scores ${number(floor)}.`;
  return [
    best && status !== "succeeded" && h("div.above", "The best so far"),
    h("h3", sentence ?? "No model has been scored yet."),
    best && h("p", best.leaves_out),
    h("p.muted", sought, status === "succeeded" && [` It took ${count(trials, "trial")}.`, alone]),
    notes(remarks),
  ];
}

function details(log, run, query) {
  const offered = [run.best, ...run.alternatives].filter(Boolean);
  const same = (one) => offered.find(({ description }) => description === one.description) ?? one;
  const front = run.front.map(same);
  const choices = [...new Set([...offered, ...front])];
  const chosen = choices[Number(query.choice)] ?? choices[0];
  const href = (one) => varied({ run: run.id, choice: choices.indexOf(one) || null });
  const request = {
    log_id: log.id,
    miners: [{ name: chosen.miner, params: chosen.params }],
    masks: chosen.masks,
    ...(run.request.precision === "prefixes" && { precision: "prefixes" }),
  };
  // A file's name has room only for the start of a description, which several choices share.
  const which = chosen === run.best ? "advised" : `choice ${choices.indexOf(chosen) + 1}`;
  const model = { key: "chosen", name: chosen.description, id: chosen.model_id, settings: which };
  const other = run.best ? chosen.description : `This model does not meet the conditions: ${chosen.description}`;
  const point = (one) => ({ ...one.metrics, tip: one.description, href: href(one), chosen: one === chosen });
  const reason = ["Why", (one) => capital(one.reason ?? "advised"), "text"];
  const unseen = [
    term("Unseen", "The score on cases that the miner did not see."),
    (one) => marked(one.unseen?.score, one.unseen?.estimated.length),
    "number",
  ];
  const columns = (prefix) => candidateColumns(chosen, href, (one) => `${prefix}-${choices.indexOf(one)}`);
  return [
    modelViewer(log, [model], query, run, chosen === run.best ? "The model" : other),
    run.alternatives.length > 0 && [
      sectionHead(run.best ? "Or choose another" : "What comes closest"),
      card(null, table("Alternatives", [reason, ...columns("choice"), unseen], offered)),
    ],
    h(
      "details",
      { open: !run.alternatives.length || !offered.includes(chosen) },
      h("summary", `The whole Pareto front: ${count(front.length, "model")}`),
      h(
        "p.muted",
        `No other model${run.best ? " that meets the conditions" : ""} beats one of these on fitness, precision and size at once. A larger dot is a larger model.`,
      ),
      h("section.card.front", frontChart(front.map(point)), table("Pareto front", columns("front"), front)),
    ),
    run.gain.length > 0 && gain(run),
    leftOut(chosen),
    Object.keys(chosen.masks).length > 0 &&
      card("The filtered log, with your own data", filteredLog({ logId: log.id, masks: chosen.masks })),
    h(
      "div.row",
      h(
        "button.button.small",
        {
          onclick: () =>
            saveJson(
              request,
              fileName("json", log.stem, stamp(run.created_at), chosen.description, which, "request"),
            ),
        },
        "Save as a request",
      ),
      h("small.muted", "POST /v1/evaluations with it gives this model again."),
    ),
  ];
}

function candidateColumns(chosen, href, id) {
  const name = (one) => {
    const attributes = { href: href(one), id: id(one), "aria-current": one === chosen && "true" };
    return h("a", attributes, one === chosen ? h("strong", one.description) : one.description);
  };
  const column = (metric) => [metricTerm(metric), (one) => metricOf(one, metric), "number"];
  return [
    ["Setting", name, "text"],
    [term("Cases that fit", "Those that fit the model exactly."), (one) => percent(one.share_fitting), "number"],
    ...["fitness", "precision", "fscore", "size"].map(column),
    [term("Activities", "Those that the model has."), (one) => percent(one.share_activities), "number"],
    [term("Score", "By default the quality."), (one) => marked(one.score, one.estimated.length), "number"],
  ];
}

function gain({ gain: changes, best, default: start }) {
  const shared = changes.every(({ share }) => share != null);
  const steps = changes.map(({ description, share }) => ({ label: capital(description), change: share }));
  const columns = [
    ["Change", (one) => capital(one.description), "text"],
    [
      term("Share", "Its Shapley value. The shares add up to the gain."),
      (one) => signed(one.share),
      "number",
    ],
    [term("Alone", "What it does as the only change."), (one) => signed(one.alone), "number"],
    [term("After the others", "What undoing it would cost."), (one) => signed(one.last), "number"],
  ];
  return card(
    "What each change adds to the score",
    shared &&
      waterfall("model_quality", ["The miner's defaults", start.score], steps, level("As advised", best.score)),
    table("Changes", columns, changes),
    changes.some(({ share }) => share < 0) &&
      h(
        "p.muted",
        "A change with a share below zero helps only together with others, or to meet the conditions.",
      ),
  );
}

function leftOut(one) {
  const missing = one.missing_activities;
  return card(
    "What the model leaves out",
    facts([
      ["Cases that deviate from it", percent(1 - one.share_fitting)],
      ["Cases that the miner did not get", percent(1 - one.share_cases_mined)],
      ["Events that the miner did not get", percent(1 - one.share_events_mined)],
      ["Activities that it lacks", integer(missing.length)],
    ]),
    missing.length > 0 && h("p.muted", missing.map((name) => `“${name}”`).join(", ")),
  );
}

// Miners and models, scored on one log.
import { get, post, remove, upload } from "../api.js";
import { fill, h } from "../dom.js";
import { listed, moment, number } from "../format.js";
import { card, sectionHead, table } from "../parts/blocks.js";
import { deleteButton, field, form, select, submitButton } from "../parts/controls.js";
import { download } from "../parts/download.js";
import { jobPanel } from "../parts/job.js";
import { modelViewer } from "../parts/model.js";
import { minerPicker } from "../parts/pickers.js";
import { mistake, notes } from "../parts/states.js";
import { go, link } from "../router.js";
import { causeTerm, lower, metricName, metricTerm, minerName, minerTag, term } from "../words.js";

export async function compare({ log, query, signal }) {
  const { items: runs } = await get("/v1/evaluations", { log_id: log.id });
  const at = (run) => link(`/logs/${log.id}/compare`, { run });
  const id = query.run ?? runs[0]?.id;
  if (!id || id === "new")
    return [
      sectionHead(
        "Which miners shall run?",
        "Each discovers a model from the log, and every model gets the same metrics.",
      ),
      chooser(log, at),
    ];

  const run = await get(`/v1/evaluations/${encodeURIComponent(id)}`);
  const describe = ({ id, created_at: time, request }) => [
    id,
    `${moment(time)}: ${listed(request.miners.map(({ label }) => minerName(label)))}`,
  ];
  const earlier = select(runs.map(describe), id, {
    id: "run",
    onchange: (event) => go(at(event.target.value)),
  });
  const weighted = listed(Object.keys(run.request.weights).map((name) => lower(metricName(name))));
  return [
    sectionHead(
      "How do the miners do?",
      `Ranked by ${weighted}.`,
      download("JSON", run.url, {}, `${run.id}.json`),
      h("a.button.small", { href: at("new") }, "Choose other miners"),
      h("a.button.primary", { href: link(`/logs/${log.id}/explain`) }, "Next: explain"),
    ),
    jobPanel(run, signal),
    run.results && results(run, query),
    h(
      "div.row.end",
      runs.length > 1 && field("Comparisons of this log", earlier),
      deleteButton("Delete this comparison", "Delete this comparison?", "Its models go too.", () =>
        remove(run.url).then(() => go(at(null))),
      ),
    ),
  ];
}

function chooser(log, at) {
  const miners = minerPicker();
  const own = h("input", { type: "file", accept: ".pnml,.bpmn,.ptml,.xml" });
  const pool = h("input", { type: "text", autocomplete: "off" });
  const complaint = h("div");
  async function submit() {
    const send = (file) => upload("/v1/models", { file, pool: pool.value });
    const models = await Promise.all([...own.files].map(send));
    const run = await post("/v1/evaluations", {
      log_id: log.id,
      miners: miners.read(),
      model_ids: models.map(({ id }) => id),
    });
    go(at(run.id));
  }
  const content = [
    miners.element,
    field("A model of your own", own, "Optional: PNML, BPMN or PTML, to score beside them."),
    field("Pool", pool, "Only if your BPMN has several: the name of the one to score."),
    complaint,
  ];
  return card(
    null,
    form(
      submit,
      (error) => fill(complaint, mistake(error.message)),
      content,
      h("div.row", submitButton("Compare")),
    ),
  );
}

function unmatched(title, names) {
  if (!names?.length) return null;
  const quoted = names.map((name) => `“${name}”`).join(", ");
  return h("ul.notes", h("li", `${title} (${names.length}): ${quoted}`));
}

function results(run, query) {
  const labels = run.request.miners.map(({ label }) => label);
  const rows = run.results.toSorted((a, b) => (a.rank ?? Infinity) - (b.rank ?? Infinity) || 0);
  const ownName = (id) => (run.request.model_ids.length > 1 ? `Model ${id.slice(0, 6)}` : "Your model");
  const nameOf = (row) => (row.miner == null ? ownName(row.model_id) : minerName(row.miner));
  const value = (metric) => (row) => {
    const found = row.metrics[metric];
    if (found == null) return causeTerm(row.causes[metric]);
    return metric === "soundness"
      ? found
        ? "Sound"
        : "Not sound"
      : number(found) + (metric === "exec_time" ? " s" : "");
  };
  const lines = [
    ["Rank", (row) => h("b.index", { class: row.rank === 1 && "first" }, row.rank ?? "–")],
    [term("Score", "The mean of the ranked metrics, from 0 to 1."), (row) => h("strong", number(row.score))],
    [
      term("Unbeaten", "No other is as good on every ranked metric and better on one."),
      (row) => (row.pareto ? "Yes" : "No"),
    ],
    ...run.request.metrics.map((metric) => [metricTerm(metric), value(metric)]),
  ];
  const column = (row) => [
    row.miner == null ? h("span.tag", nameOf(row)) : minerTag(row.miner, labels),
    ([, cell]) => cell(row),
    "number",
  ];
  const columns = [["Miner", ([title]) => title], ...rows.map(column)];
  const models = rows
    .filter((row) => row.model_id)
    .map((row) => ({ key: row.miner ?? row.model_id, name: nameOf(row), id: row.model_id }));
  return [
    h("section.card.scores", table("Scores", columns, lines)),
    notes(rows.map((row) => row.error && `${nameOf(row)}: ${row.error}`)),
    rows.map((row) => [
      unmatched(`${nameOf(row)} has labels that the log lacks`, row.unmatched_labels),
      unmatched(`${nameOf(row)} lacks activities of the log`, row.unmatched_activities),
    ]),
    models.length > 0 && modelViewer(models, query, { run: run.id }),
  ];
}

// Miners and models, scored on one log.
import { get, getAll, remove, startJob, uploadOnce } from "../api.js";
import { fill, h } from "../dom.js";
import { listed, moment, stamp } from "../format.js";
import { activityPicker } from "../parts/activities.js";
import { card, sectionHead } from "../parts/blocks.js";
import { deleteButton, field, form, select, submitButton } from "../parts/controls.js";
import { download, fileName } from "../parts/download.js";
import { draftOf, withDraft } from "../parts/drafts.js";
import { fileField, filesOf } from "../parts/files.js";
import { jobPanel } from "../parts/job.js";
import { blame } from "../parts/mistakes.js";
import { minerPicker } from "../parts/pickers.js";
import { go, link, refresh } from "../router.js";
import { lower, metricName, minerName, settingsText } from "../words.js";
import { scores } from "./scores.js";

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
      await chooser(log, at),
    ];

  const run = await get(`/v1/evaluations/${encodeURIComponent(id)}`);
  const miner = ({ label, params }) =>
    minerName(label) + (settingsText(params) && ` (${settingsText(params)})`);
  const describe = ({ id, created_at: time, request }) => [
    id,
    `${moment(time)}: ${listed([...request.miners.map(miner), ...request.model_ids.map(() => "your model")])}`,
  ];
  const earlier = select(runs.map(describe), id, {
    id: "run",
    onchange: (event) => go(at(event.target.value)),
  });
  const weighted = listed(Object.keys(run.request.weights).map((name) => lower(metricName(name))));
  const table = h("div.stack");
  let shown;
  const show = (now) => {
    const done = now.results ?? now.finished;
    if (done.length !== shown) fill(table, (shown = done.length) > 0 && scores(log, now, query));
  };
  show(run);
  return [
    sectionHead(
      "How do the miners do?",
      `Ranked by ${weighted}.`,
      download("JSON", run.url, {}, fileName("json", log.stem, "comparison", stamp(run.created_at))),
      h("a.button.small", { href: at("new") }, "Choose other miners"),
      h("a.button.primary", { href: link(`/logs/${log.id}/explain`) }, "Next: explain"),
    ),
    jobPanel(run, signal, show),
    table,
    h(
      "div.row.end",
      runs.length > 1 && field("Comparisons of this log", earlier),
      deleteButton("Delete this comparison", "Delete this comparison?", "Its models go too.", () =>
        remove(run.url).then(() => go(at(null))),
      ),
    ),
  ];
}

async function chooser(log, at) {
  const miners = minerPicker();
  const activities = await activityPicker(log, "Mine and score only some activities");
  const uploads = (await getAll("/v1/models")).items.map(uploaded);
  const picker = h("input", { type: "file", name: "file", multiple: true, accept: ".pnml,.bpmn,.ptml,.xml" });
  const files = filesOf(`compare ${log.id}`);
  const pool = h("input", { type: "text", name: "pool", autocomplete: "off" });
  const complaint = h("div.stack");
  // Uploaded models are remembered, so that a second try does not send them again.
  const sent = new Map();
  async function send(file) {
    if (sent.get(file)?.pool !== pool.value)
      sent.set(file, { ...(await uploadOnce("/v1/models", { file, pool: pool.value })), pool: pool.value });
    return sent.get(file);
  }
  async function submit() {
    const models = [
      ...uploads.filter(({ box }) => box.checked),
      ...(await Promise.all([...picker.files].map(send))),
    ];
    const request = { log_id: log.id, miners: miners.read(), model_ids: models.map(({ id }) => id) };
    const run = await startJob("/v1/evaluations", { ...request, masks: activities.read() });
    files.discard();
    go(at(run.id));
  }
  const content = [
    miners.element,
    fileField(files, "A model of your own", picker, "Optional: PNML, BPMN or PTML, to score beside them."),
    field("Pool", pool, "Only if your BPMN has several: the name of the one to score."),
    uploads.length > 0 &&
      h(
        "fieldset.field",
        h("legend", "Models that you uploaded"),
        uploads.map(({ element }) => element),
      ),
    activities.element,
    complaint,
    h("div.row", submitButton("Compare")),
  ];
  return card(
    null,
    withDraft(
      draftOf(`compare ${log.id}`),
      form(submit, (error) => blame(complaint, error), content),
    ),
  );
}

function uploaded({ id, name, created_at: time }) {
  const box = h("input", { type: "checkbox", "aria-label": `${name}, ${moment(time)}` });
  const removal = deleteButton(
    "Delete",
    `Delete “${name}”?`,
    "A comparison that scored it keeps it.",
    () => remove(`/v1/models/${id}`).then(refresh),
    { class: "small", "aria-label": `Delete ${name}` },
  );
  return {
    id,
    box,
    element: h("div.row", h("label.tag", box, name), h("small.muted", moment(time)), removal),
  };
}

// The scores and models of a comparison, also of one that has not ended.
import { h } from "../dom.js";
import { listed, number } from "../format.js";
import { ABSENCE_NAMES, MARK_MEANING, SHARED_RANKS } from "../names.js";
import { table } from "../parts/blocks.js";
import { marked, metricOf } from "../parts/estimates.js";
import { unfinished } from "../parts/job.js";
import { modelViewer } from "../parts/model.js";
import { referenceCard } from "../parts/references.js";
import { notes } from "../parts/states.js";
import { causeTerm, metricTerm, minerName, minerTag, precisionNote, settingsText, term } from "../words.js";

function namesNote(title, names) {
  if (!names?.length) return null;
  const quoted = names.map((name) => `“${name}”`).join(", ");
  return h("ul.notes", h("li", `${title} (${names.length}): ${quoted}`));
}

function score({ score: value, score_span: span }) {
  const [low, high] = span ?? [];
  return h("strong", marked(value, span, { low, high }));
}

/** A limit that was passed once there was a model is the scoring's, and not the miner's. */
function absence(row, cause) {
  const words = ABSENCE_NAMES[`${cause}_in_scoring`] && ABSENCE_NAMES[row.model_id ? `${cause}_in_scoring` : cause];
  return words ? h("span.muted", term(...words)) : causeTerm(cause);
}

export function scores(log, run, query) {
  const labels = run.request.miners.map(({ label }) => label);
  const rows =
    run.results?.toSorted((a, b) => (a.rank ?? Infinity) - (b.rank ?? Infinity) || b.score - a.score) ??
    run.finished;
  const settingsOf = (row) =>
    settingsText(run.request.miners.find(({ label }) => label === row.miner)?.params ?? {});
  const { keep_activities: kept, drop_activities: dropped, ...general } = run.request.masks ?? {};
  const filters = settingsText(general);
  const owed = labels.filter((label) => !rows.some((row) => row.miner === label)).map(minerName);
  const ownName = (id) => (run.request.model_ids.length > 1 ? `Model ${id.slice(0, 6)}` : "Your model");
  const nameOf = (row) => (row.miner == null ? ownName(row.model_id) : minerName(row.miner));
  const value = (metric) => (row) => {
    const found = row.metrics[metric];
    if (found == null) return absence(row, row.causes[metric]);
    return metric === "soundness"
      ? found
        ? "Sound"
        : "Not sound"
      : metricOf(row, metric, (value) => number(value) + (metric === "exec_time" ? " s" : ""));
  };
  const firsts = rows.filter((row) => row.rank === 1);
  const open = firsts.length > 1 && firsts.some((row) => row.score_span);
  const byQuality = `${Object.keys(run.request.weights ?? {})}` === "model_quality";
  const rivals = byQuality ? "both fitness and precision" : "every ranked metric";
  const ranking = [
    ["Rank", (row) => h("b.index", { class: row.rank === 1 && !open && "first" }, row.rank ?? "–")],
    [term("Score", `The ${byQuality ? "quality" : "mean of the ranked metrics"}, from 0 to 1.`), score],
    [
      term("Unbeaten", `No other is as good on ${rivals} and better on one.`),
      (row) => (row.pareto ? "Yes" : row.rank == null ? "–" : "No"),
    ],
  ];
  const lines = [
    ["Settings", (row) => h("small", settingsOf(row) || "–")],
    ...(run.results ? ranking : []),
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
    .map((row) => ({
      key: row.miner ?? row.model_id,
      name: nameOf(row),
      id: row.model_id,
      settings: settingsOf(row),
    }));
  return [
    !run.results &&
      h(
        "p.notice",
        owed.length > 0 && `${unfinished(run) ? "Still to come" : "Not finished"}: ${listed(owed)}. `,
        "The ranks follow when all are scored.",
      ),
    open &&
      h("p.notice", `No single best: by their estimates, ${listed(firsts.map(nameOf))} share the first rank.`),
    h("section.card.scores", table("Scores", columns, lines)),
    notes([
      precisionNote(run.request),
      rows.some((row) => row.estimated.length) && `${MARK_MEANING} ${SHARED_RANKS}`,
      filters && `The miners got the log filtered by: ${filters.replaceAll("_", " ")}.`,
      ...rows.map((row) => row.error && `${nameOf(row)}: ${row.error}`),
    ]),
    run.references.length > 0 &&
      referenceCard(
        Object.keys(run.references[0].metrics).map((metric) => [metricTerm(metric), value(metric), "number"]),
        run.references,
        rows.flatMap((row) => Object.values(row.shortfalls).map((text) => [h("b", `${nameOf(row)}: `), text])),
      ),
    namesNote("The models and scores rest on these activities alone", kept),
    namesNote("The models and scores rest on the log without these activities", dropped),
    rows.map((row) => [
      namesNote(`${nameOf(row)} has labels that the log lacks`, row.unmatched_labels),
      namesNote(`${nameOf(row)} lacks activities of the log`, row.unmatched_activities),
    ]),
    models.length > 0 && modelViewer(log, models, query, run),
  ];
}

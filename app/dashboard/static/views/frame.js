// What the views of an analysis share: a heading, downloads, notes, and the numbers behind the chart.
import { getAll } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, integer, listed, number } from "../format.js";
import { card, cards, sectionHead, table } from "../parts/blocks.js";
import { figureDownloads, tableDownload } from "../parts/download.js";
import { gapsLine, withMark } from "../parts/estimates.js";
import { chosenIn } from "../parts/filters.js";
import { empty, notes } from "../parts/states.js";
import { here, link } from "../router.js";
import { playerName } from "../values.js";
import { ATTRIBUTIONS, BASELINES, featureName, metricName, minerName, minerTag, minus } from "../words.js";

const SHOWN_ROWS = 500;

export const labelsOf = (study) => study.spec.miners.map((miner) => miner.label);

/** The miners that the filters leave, or under `versus` their differences. */
export function minersOf(study, { miner, versus }) {
  const chosen = miner ? [miner] : labelsOf(study).filter((label) => label !== versus);
  return versus ? chosen.map((label) => minus(label, versus)) : chosen;
}

/** `draw` makes a chart of the rows of the table `name`, or of those that `pick` makes of them. */
export async function analysis(
  { study, filters },
  { name, title, text, pick = (rows) => rows, titles },
  draw,
) {
  const answer = await getAll(`${study.url}/${name}`, filters);
  const rows = pick(answer.items);
  const head = sectionHead(
    title,
    text,
    tableDownload(study, name, filters),
    figureDownloads(study, name, filters),
  );
  if (!rows.length) return [head, nothing(study, filters, answer.notes)];
  // A note on only some rows stands beside them, among the numbers.
  const common = rows.every((row) => row.note === rows[0].note) && rows[0].note;
  return [head, await draw(rows), notes([...answer.notes, common]), numbers(rows, study.spec, titles)];
}

export function nothing(study, filters, reasons) {
  const causes = h(
    "a.button",
    { href: link(`/studies/${study.id}/feasibility`, { ...chosenIn(here().query), metric: filters.metric }) },
    "See what was scored",
  );
  return h(
    "section.card",
    empty("Nothing to show here", reasons.join(" ") || "Try another metric or miner.", causes),
  );
}

const NO_GAME = "No game is complete for this miner, so there is nothing to show.";

/** A card for each miner, with what `draw` makes of its rows. */
export function perMiner({ study, filters }, rows, draw, otherwise = NO_GAME) {
  const one = (miner) => {
    const group = rows.filter((row) => row.miner === miner);
    const content = group.length ? draw(group, miner) : h("p.muted", otherwise);
    // Rows that are not about one value of a feature all rest on the same logs.
    const whole = group.find((row) => "n_absent" in row && !("feature_value" in row));
    return card(minerTag(miner, labelsOf(study)), content, whole && gapsLine(whole));
  };
  return cards(minersOf(study, filters).map(one));
}

/** A table's column for each miner, with the cells that `cell(miner)` makes. */
export function minerColumns({ study, filters }, cell) {
  return minersOf(study, filters).map((miner) => [minerTag(miner, labelsOf(study)), cell(miner), "number"]);
}

export const logLink = (id) => h("a", { href: link(`/logs/${id}`) }, h("code", id.slice(0, 8)));

export const interval = (row) =>
  row.ci_low == null ? "" : `95 % interval: ${number(row.ci_low)} to ${number(row.ci_high)}`;

export function numbers(rows, spec, titles = {}) {
  const details = h("details.numbers", h("summary", "Show the numbers"));
  const names = Object.keys(rows[0]);
  const numeric = (name) => rows.some((row) => typeof row[name] === "number");
  const columns = names.map((name) => [
    titles[name] ?? capital(name.replaceAll("_", " ")),
    (row) => cell(row, name, spec),
    numeric(name) && "number",
  ]);
  const more =
    rows.length > SHOWN_ROWS &&
    h("p.muted", `These are the first ${SHOWN_ROWS} rows. The CSV has all of them.`);
  const open = () =>
    fill(
      details,
      details.firstChild,
      card(null, table("The numbers", columns, rows.slice(0, SHOWN_ROWS)), more),
    );
  details.addEventListener("toggle", open, { once: true });
  return details;
}

function cell(row, column, spec) {
  const value = row[column];
  if (value == null) return "–";
  if (column === "feature_value") return playerName(row.feature, value, spec);
  if (["value", "measured", "mean_difference"].includes(column))
    return withMark(number(value), row.estimated || row.n_estimated);
  if (column === "baseline") return new Map(BASELINES).get(value);
  if (column === "attribution") return new Map(ATTRIBUTIONS).get(value);
  if (column === "metric") return metricName(value);
  if (["miner", "miners", "versus", "runner_up", "better"].includes(column))
    return listed([value].flat().map(minerName));
  if (["feature", "other_feature", "reversed_by"].includes(column)) return featureName(value, spec);
  if (column === "tied_with") return listed(value.map((name) => featureName(name, spec)));
  if (Array.isArray(value)) return listed(value.map(String));
  if (typeof value === "object") return listed(Object.entries(value).map((pair) => pair.join(": "))) || "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return Number.isInteger(value) ? integer(value) : number(value);
  return value;
}

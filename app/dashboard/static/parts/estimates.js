// How estimates are marked, and how a mean says that logs are absent from it or estimated.
import { h } from "../dom.js";
import { count, number, percent } from "../format.js";
import { MARK, MARK_MEANING } from "../names.js";
import { playerName } from "../values.js";
import { minerName, term } from "../words.js";

const GAPS_MEANING =
  "An estimate counts at its value. A model that could not be scored is no failure of its miner.";

export const withMark = (text, estimated) => (estimated ? MARK + text : text);

/** A value that may be an estimate, with its mark and any `bounds`. */
export function marked(value, estimated, bounds, write = number) {
  if (!estimated || value == null) return write(value);
  const { low, high } = bounds ?? {};
  const ends = [low, high].map((end) => (end == null ? "?" : number(end))).join(" to ");
  return [term(MARK + write(value), MARK_MEANING), (low ?? high) != null && h("small.below", ends)];
}

/** One metric of a result, which may be an estimate. */
export const metricOf = (result, metric, write) =>
  marked(result.metrics[metric], result.estimated.includes(metric), result.bounds[metric], write);

/** The counts of any row that has some, in the form that most tables give them. */
function gapsOf(row) {
  if ("n_failed" in row) return { ...row, n_logs: row.n_logs + row.n_failed, n_absent: row.n_failed };
  if (!("n_unscored" in row)) return row;
  const absent = row.n_logs - row.n_scored;
  return { ...row, n_absent: absent, n_miner_failed: absent - row.n_unscored };
}

/** How many of the logs behind a row are estimated or absent. Without any, it is empty. */
export function gapsText(row) {
  const { n_logs: all, n_absent: absent, n_miner_failed: failed, n_estimated: estimated } = gapsOf(row);
  const parts = Object.entries({ estimated, "not scored": absent - failed, "miner failed": failed })
    .filter(([, n]) => n > 0)
    .map(([name, n]) => `${percent(n / all)} ${name}`);
  return parts.length ? `of ${count(all, "log")}: ${parts.join(", ")}` : "";
}

export const gapsLine = (row) => gapsText(row) && h("small.below.gaps", term(gapsText(row), GAPS_MEANING));

/** Names the value of a feature at which most of a miner's logs are absent or estimated. */
export function leastExact(rows, spec) {
  const share = (row) => (row.n_absent + row.n_estimated) / row.n_logs;
  const [row] = rows.filter(share).sort((a, b) => share(b) - share(a));
  if (!row) return null;
  const where = playerName(row.feature, row.feature_value, spec);
  return h("small.below.gaps", `${minerName(row.miner)} is least exact at ${where}, ${gapsText(row)}.`);
}

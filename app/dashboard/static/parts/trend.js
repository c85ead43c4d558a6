// The trend of a feature, from a row of the table `findings`.
import { getAll } from "../api.js";
import { h } from "../dom.js";
import { capital, listed, number } from "../format.js";
import { WITHHELD_TRENDS } from "../names.js";
import { link, varied } from "../router.js";
import { hasAttributions, isCausal, metricName, minerName, tone } from "../words.js";

/** Whether a row has a significant trend that gets no direction, since it may be that of other features. */
export const isWithheld = (row) => row.rho != null && Object.hasOwn(WITHHELD_TRENDS, row.held_equal);

/** Says what the words for such trends mean, as far as these rows have them. */
export const withheldNotes = (rows) =>
  Object.entries(WITHHELD_TRENDS)
    .filter(([fate]) => rows.some((row) => isWithheld(row) && row.held_equal === fate))
    .map(([fate, why]) => `${capital(fate)}: the trend is significant but ${why}, so it has no direction.`);

/** Stands above the curves of one feature, whose slopes show these `trends`. */
export function withheldCaption(trends) {
  const sentence = ([fate, group]) =>
    `${listed(group.map(({ miner }) => minerName(miner)))}: the trend ${WITHHELD_TRENDS[fate]}.`;
  const byFate = Map.groupBy(trends.filter(isWithheld), (trend) => trend.held_equal);
  return byFate.size > 0 && h("p.caption", [...byFate].map(sentence).join(" "));
}

/** The sign of a finding's trend. */
export const signOf = ({ trend }) => (trend === "rises" ? 1 : -1);

export function direction({ metric, trend }) {
  const judged = tone(metric, signOf({ trend }));
  return judged === "neutral" ? (trend === "rises" ? "higher" : "lower") : judged;
}

export function trendBadge(finding) {
  const withheld = finding.effect === "entangled" ? finding.effect : isWithheld(finding) && finding.held_equal;
  if (withheld) return h("span.badge", { "data-tip": finding.note }, withheld);
  if (!finding.trend) return null;
  const how = isCausal()
    ? `gets ${direction(finding)} as it rises`
    : `tends to be ${direction(finding)} on logs with more of it`;
  const tip = `${metricName(finding.metric)} ${how} (rho = ${number(finding.rho)}).`;
  return h(
    "span.badge",
    { class: tone(finding.metric, signOf(finding)), "data-tip": tip },
    `more is ${direction(finding)}`,
  );
}

/** The rows of a table by miner, metric and feature, each with its verdicts. */
export async function withFindings({ study, filters }, rows) {
  const { items } = await getAll(`${study.url}/findings`, filters);
  const key = ({ miner, metric, feature }) => JSON.stringify([miner, metric, feature]);
  const findings = new Map(items.map((finding) => [key(finding), finding]));
  return rows.map((row) => ({ ...row, ...findings.get(key(row)) }));
}

const CAUTIONS = {
  marginal: [
    " the study's other features are held equal, but not what it has not measured.",
    "conditional",
    "See it as in the paper",
  ],
  conditional: [
    " as in the paper, a feature can look good only because its logs have few activities, say.",
    "marginal",
    "See each feature's own effect",
  ],
};

/** Stands above the trends in these rows, which would otherwise read as advice to change a log. */
export function associationNote(study, [{ attribution }]) {
  if (isCausal()) return null;
  const [caution, other, offer] = CAUTIONS[attribution];
  return h(
    "p.caution",
    h("strong", "Association, not cause:"),
    caution,
    hasAttributions(study) && [" ", h("a", { href: varied({ attribution: other }) }, offer), "."],
    " For causes, run a ",
    h("a", { href: link("/studies/new", { preset: "factors" }) }, "study of factors"),
    ".",
  );
}

// The trend of a feature, from a row of the table `findings`.
import { getAll } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { link, varied } from "../router.js";
import { featureName, hasAttributions, isCausal, lower, metricName, minerName, tone } from "../words.js";

export const reversal = ({ reversed_by: other }) =>
  other &&
  `Significant, but it runs the other way among logs that are equal in ${lower(featureName(other))}.`;

/** Stands above the curves of one feature, whose slopes show these `trends`. */
export function reversalNote(trends) {
  const sentence = ([other, group]) => {
    const miners = group.map(({ miner }) => minerName(miner)).join(", ");
    return `${miners}: the trend runs the other way among logs that are equal in ${lower(featureName(other))}.`;
  };
  const byOther = Map.groupBy(trends.filter(reversal), (trend) => trend.reversed_by);
  return byOther.size > 0 && h("p.caption", [...byOther].map(sentence).join(" "));
}

export function direction({ metric, trend }) {
  const judged = tone(metric, trend === "rises" ? 1 : -1);
  return judged === "neutral" ? (trend === "rises" ? "higher" : "lower") : judged;
}

export function trendBadge(finding) {
  if (finding.reversed_by) return h("span.badge", { "data-tip": reversal(finding) }, "reverses");
  if (!finding.trend) return null;
  const how = isCausal()
    ? `gets ${direction(finding)} as it rises`
    : `tends to be ${direction(finding)} on logs with more of it`;
  const tip = `${metricName(finding.metric)} ${how} (rho = ${number(finding.rho)}).`;
  return h(
    "span.badge",
    { class: tone(finding.metric, finding.rho), "data-tip": tip },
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

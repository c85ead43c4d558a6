// The trend of a feature, from a row of the table `correlations`. All views take their direction from it.
import { h } from "../dom.js";
import { number } from "../format.js";
import { link } from "../router.js";
import { featureName, isCausal, lower, metricName, minerName, tone } from "../words.js";

/** A trend that another feature reverses may well be that feature's. */
export const hasDirection = (trend) => trend.significant && !trend.reversed_by;

/** In a large study even a U-shaped effect has a significant trend, but only a weak one. */
export const isClear = (trend) => hasDirection(trend) && ["moderate", "strong"].includes(trend.band);

export const reversal = ({ reversed_by: other }) =>
  other &&
  `Significant, but it runs the other way among logs that are equal in ${lower(featureName(other))}.`;

/** Stands above the curves of one feature, whose slopes show these `trends`. */
export function reversalNote(trends) {
  const sentence = ([other, own]) => {
    const miners = own.map(({ miner }) => minerName(miner)).join(", ");
    return `${miners}: the trend runs the other way among logs that are equal in ${lower(featureName(other))}.`;
  };
  const byOther = Map.groupBy(trends.filter(reversal), (trend) => trend.reversed_by);
  return byOther.size > 0 && h("p.caption", [...byOther].map(sentence).join(" "));
}

export function direction({ metric, rho }) {
  const judged = tone(metric, rho);
  return judged === "neutral" ? (rho > 0 ? "higher" : "lower") : judged;
}

export function trendBadge(trend) {
  if (!trend) return null;
  if (trend.reversed_by) return h("span.badge", { "data-tip": reversal(trend) }, "reverses");
  const how = isCausal()
    ? `gets ${direction(trend)} as it rises`
    : `tends to be ${direction(trend)} on logs with more of it`;
  const tip = `${metricName(trend.metric)} ${how} (rho = ${number(trend.rho)}).`;
  return h(
    "span.badge",
    { class: tone(trend.metric, trend.rho), "data-tip": tip },
    `more is ${direction(trend)}`,
  );
}

/** Stands above the trends of features, which would otherwise read as advice to change a log. */
export function associationNote() {
  if (isCausal()) return null;
  return h(
    "p.caution",
    h("strong", "Association, not cause:"),
    " a feature can look good only because its logs have few activities, say. For causes, run a ",
    h("a", { href: link("/studies/new", { preset: "factors" }) }, "study of factors"),
    ".",
  );
}

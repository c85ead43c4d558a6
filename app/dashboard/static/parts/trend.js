// The trend of a feature, from a row of the table `correlations`. All views take their direction from it.
import { h } from "../dom.js";
import { number } from "../format.js";
import { link } from "../router.js";
import { isCausal, metricName, tone } from "../words.js";

/** In a large study even a U-shaped effect has a significant trend, but only a weak one. */
export const isClear = ({ significant, band }) => significant && (band === "moderate" || band === "strong");

export function direction({ metric, rho }) {
  const judged = tone(metric, rho);
  return judged === "neutral" ? (rho > 0 ? "higher" : "lower") : judged;
}

export function trendBadge(trend) {
  if (!trend) return null;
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

// The trend of a feature, from a row of the table `correlations`. All views take their direction from it.
import { h } from "../dom.js";
import { number } from "../format.js";
import { metricName, tone } from "../words.js";

/** In a large study even a U-shaped effect has a significant trend, but only a weak one. */
export const isClear = ({ significant, band }) => significant && (band === "moderate" || band === "strong");

export function direction({ metric, rho }) {
  const judged = tone(metric, rho);
  return judged === "neutral" ? (rho > 0 ? "higher" : "lower") : judged;
}

export function trendBadge(trend) {
  if (!trend) return null;
  const tip = `${metricName(trend.metric)} gets ${direction(trend)} as it rises (rho = ${number(trend.rho)}).`;
  return h(
    "span.badge",
    { class: tone(trend.metric, trend.rho), "data-tip": tip },
    `more is ${direction(trend)}`,
  );
}

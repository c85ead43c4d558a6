// The values of features as people read them: shares in per cent, and bins as their intervals.
import { target } from "./format.js";
import { aboutPlayer, catalogue } from "./words.js";

const UNITS = new Map([["n_unique_activities", "activities"]]);

/** Other features run from 0 to 1 too, such as normalised entropies. */
export const isShare = (name) => Boolean(aboutPlayer(name)?.is_share);

const digits = (name, value) => target(isShare(name) ? 100 * value : value);
const sign = (name) => (isShare(name) ? "\u00a0%" : "");

export const featureValue = (name, value) => (value == null ? "–" : digits(name, value) + sign(name));

export const featureSpan = (name, low, high) =>
  low === high ? featureValue(name, low) : `${digits(name, low)} to ${featureValue(name, high)}`;

/** A value that was measured on a log, and so has more digits than anyone needs. */
export const rounded = (value) => (value == null || Number.isInteger(value) ? value : +value.toPrecision(3));

export const hasBins = (name, spec) => Object.hasOwn(spec.edges, name);

/** One of a study's values of a feature. A `short` one has no unit, for an axis or a list. */
export function playerName(name, value, spec, { short = false } = {}) {
  if (!hasBins(name, spec)) return featureValue(name, spec.log_id ? rounded(value) : value);
  const [edges, at] = [spec.edges[name], spec.features[name].indexOf(value)];
  const [low, high] = edges.slice(at, at + 2);
  const unit = !short && UNITS.has(name) ? ` ${UNITS.get(name)}` : "";
  const isLast = at === edges.length - 2;
  if (high == null) return low == null ? "any" : `${featureValue(name, low)} or more${unit}`;
  if (low == null) return `${isLast ? "up to" : "under"} ${featureValue(name, high)}${unit}`;
  // Only the last bin holds its upper edge.
  const whole = [Math.ceil(low), isLast ? Math.floor(high) : Math.ceil(high) - 1];
  const isCount = catalogue.features.get(name)?.is_count && whole[0] <= whole[1];
  return featureSpan(name, ...(isCount ? whole : [low, high])) + unit;
}

export const playerNames = (name, spec) =>
  spec.features[name].map((value) => playerName(name, value, spec, { short: true }));

// From numbers to positions. Charts are laid out in per cent, so their text keeps its size at any width.
import { h } from "../dom.js";
import { capital, isZero } from "../format.js";
import { tone } from "../words.js";

/** A linear scale over `values`, with about `steps` round ticks. */
export function scale(values, steps = 5) {
  const given = values.filter((value) => value != null);
  let low = given.reduce((a, b) => Math.min(a, b), Infinity);
  let high = given.reduce((a, b) => Math.max(a, b), -Infinity);
  if (!given.length) [low, high] = [0, 1];
  if (isZero(high - low))
    [low, high] = isZero(low) ? [0, 1] : [low - Math.abs(low) / 2, high + Math.abs(low) / 2];
  const power = 10 ** Math.floor(Math.log10((high - low) / steps));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= steps);
  const first = Math.ceil(low / step - 1e-9);
  const ticks = Array.from(
    { length: Math.floor(high / step + 1e-9) - first + 1 },
    (_, at) => (first + at) * step,
  );
  return { ticks, at: (value) => (100 * (value - low)) / (high - low) };
}

/** An entry is a text, a colour, and perhaps the class of another shape than a dot. */
export function legend(entries) {
  const entry = ([text, colour, shape]) =>
    h("span.tag", h("i.swatch", { class: shape, style: { "--colour": colour } }), text);
  return h("div.legend", entries.map(entry));
}

export const toneColour = (metric, change) => `var(--${tone(metric, change)})`;

export function toneLegend(metric, suffix = "") {
  const entries = ["better", "worse"].map((name) => [capital(name) + suffix, `var(--${name})`, "bar"]);
  return tone(metric, 1) !== "neutral" && legend(entries);
}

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

/** A logarithmic scale over positive `values`. */
export function logScale(values) {
  const linear = scale(values.map(Math.log10));
  const at = (value) => linear.at(Math.log10(value));
  const [first, last] = [Math.min, Math.max].map((end) => Math.floor(Math.log10(end(...values))));
  const ticks = (factors) =>
    Array.from({ length: last - first + 1 }, (_, step) => factors.map((f) => f * 10 ** (first + step)))
      .flat()
      .filter((value) => at(value) >= 0 && at(value) <= 100);
  const choices = [[1, 2, 5], [1, 3], [1]].map(ticks);
  return { ticks: choices.find((one) => one.length <= 5) ?? choices[2].filter((_, step) => step % 2), at };
}

/** An entry is a text, a colour, and perhaps the class of another shape than a dot. */
export function legend(entries) {
  const entry = ([text, colour, shape]) =>
    h("span.tag", h("i.swatch", { class: shape, style: { "--colour": colour } }), text);
  return h("div.legend", entries.map(entry));
}

export const toneColour = (metric, change) => `var(--${tone(metric, change)})`;

export const unclearEntry = (meaning) => [`Unclear: ${meaning}`, "var(--muted)", "bar unclear"];

/** The legend of the colours for better and worse. `others` are further entries. */
export function toneLegend(metric, { suffix = "", others = [] } = {}) {
  const entries = ["better", "worse"].map((name) => [capital(name) + suffix, `var(--${name})`, "bar"]);
  return legend([...(tone(metric, 1) === "neutral" ? [] : entries), ...others.filter(Boolean)]);
}

// Charts of labelled rows: bars, intervals, stacks and waterfalls.
import { h } from "../dom.js";
import { number, signed, tick } from "../format.js";
import { withMark } from "../parts/estimates.js";
import { term } from "../words.js";
import { scale, toneColour } from "./scale.js";

/** A mark runs from one value to another, or stands at one. Its shape is "bar", "whisker", "dot" or "tick". */
export const mark = (shape, from, to, colour, tip) => ({ shape, from, to, colour, tip });

export const extent = (rows) => rows.flatMap((row) => row.marks.flatMap(({ from, to }) => [from, to]));

/** A row has a `label`, `marks` and a `value` in words. `over` are the values that the axis must hold. */
export function rowChart(rows, { over = [0, ...extent(rows)], axis = tick, origin = 0 } = {}) {
  const x = scale(over);
  const left = (value) => ({ left: `${x.at(value)}%` });
  const draw = ({ shape, from, to, colour, tip }) => {
    if (from == null) return null;
    const [low, high] = [from, to ?? from].sort((a, b) => a - b);
    const style = { ...left(low), "--width": `${x.at(high) - x.at(low)}%`, "--colour": colour };
    return h("i.mark", { class: shape, style, "data-tip": tip });
  };
  const line = ({ label, marks, value, kind }) =>
    h(
      "div.line",
      { role: "listitem", class: kind },
      h("span.label", label),
      h("span.track", origin != null && h("i.origin", { style: left(origin) }), marks.map(draw)),
      h("span.value", value),
    );
  const ticks = axis && x.ticks.map((value) => h("span", { style: left(value) }, axis(value)));
  return h(
    "div.rows",
    { role: "list" },
    rows.map(line),
    ticks && h("div.line.axis", { "aria-hidden": "true" }, h("span.track", ticks)),
  );
}

/** A row of a waterfall that stands at a value, perhaps within an interval. */
export const level = (label, value, { low, high, tip, estimated } = {}) => ({
  label,
  kind: "total",
  value: withMark(number(value), estimated),
  marks: [mark("whisker", low, high, "var(--ink)", tip), mark("dot", value, null, "var(--ink)", tip)],
});

/** What stands in place of the number of a feature that is entangled with the others. */
export const entangledTerm = ({ note }) => h("span.muted", term("entangled", note));
export const entangledRow = (label, row) => ({ label, marks: [], value: entangledTerm(row) });

export const unclearBadge = () => h("span.badge", "unclear");
export const withError = (value, error) => [
  signed(value),
  error > 0 && h("small.error", ` ±\u00a0${number(+error.toPrecision(2))}`),
];

/** A row of a waterfall that leads on from `from`. */
export function step(metric, from, { label, below, change, error, unclear, colour, tip, estimated }) {
  const shape = unclear ? "bar unclear" : change < 0 ? "bar falling" : "bar rising";
  return {
    label: [label, unclear && [" ", unclearBadge()], below],
    value: [withMark("", estimated), withError(change, error)],
    marks: [
      mark(
        shape,
        from,
        from + change,
        unclear ? "var(--muted)" : (colour ?? toneColour(metric, change)),
        tip,
      ),
    ],
  };
}

/** A waterfall from `start` by `steps`, the largest first unless one is `last`, to the rows `ends`. */
export function waterfall(metric, start, steps, ...ends) {
  let reached = start[1];
  const next = (one) => {
    const from = reached;
    reached += one.change;
    return step(metric, from, one);
  };
  const ordered = steps.toSorted((a, b) => !!a.last - !!b.last || Math.abs(b.change) - Math.abs(a.change));
  const rows = [level(...start), ...ordered.map(next), ...ends];
  return rowChart(rows, { over: extent(rows), origin: start[1] });
}

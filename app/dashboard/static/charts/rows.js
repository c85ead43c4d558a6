// Charts of labelled rows: bars, intervals, stacks and waterfalls.
import { h } from "../dom.js";
import { number, signed, tick } from "../format.js";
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

/** From `start` to `end`, each a label and a value, by `steps`. Unless they add up, each step leaves from the start. */
export function waterfall(metric, start, steps, end, addUp = true) {
  const total = ([label, value]) => ({
    label,
    kind: "total",
    value: number(value),
    marks: [mark("dot", value, null, "var(--ink)")],
  });
  let level = start[1];
  const step = ([label, change]) => {
    const from = level;
    if (addUp) level += change;
    const shape = change < 0 ? "bar falling" : "bar rising";
    return {
      label,
      value: signed(change),
      marks: [mark(shape, from, from + change, toneColour(metric, change))],
    };
  };
  const largestFirst = steps.toSorted((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  const rows = [total(start), ...largestFirst.map(step), total(end)];
  return rowChart(rows, { over: extent(rows), origin: start[1] });
}

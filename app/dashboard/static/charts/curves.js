// Lines with bands of uncertainty.
import { h, svg } from "../dom.js";
import { tick } from "../format.js";
import { scale } from "./scale.js";

/** A series has a `colour`, and for each of `xs` a point (`y`, `low`, `high`, `tip`) or a gap. */
export function curves(label, xs, series, yValues) {
  const [x, y] = [scale(xs, 6), scale([0, ...yValues], 7)];
  const place = (at, value) => `${x.at(xs[at])},${100 - y.at(value)}`;
  const shapes = series.flatMap(({ colour, points }) =>
    runs(points).flatMap((run) => {
      const edge = (side) => run.map((at) => place(at, points[at][side] ?? points[at].y));
      const style = { "--colour": colour };
      return [
        svg("polygon", { style, points: [...edge("high"), ...edge("low").reverse()].join(" ") }),
        svg("polyline", { style, points: edge("y").join(" ") }),
      ];
    }),
  );
  const dot = (colour) => (point, at) => {
    const style = point && { left: `${x.at(xs[at])}%`, top: `${100 - y.at(point.y)}%`, "--colour": colour };
    return point && h("i.mark.dot", { style, "data-tip": point.tip });
  };
  return h(
    "div.plot",
    { role: "img", "aria-label": label },
    y.ticks.map((value) =>
      h(
        "span.y",
        { class: value === 0 && "zero", style: { bottom: `${y.at(value)}%` } },
        h("span", tick(value)),
      ),
    ),
    x.ticks.map((value) => h("span.x", { style: { left: `${x.at(value)}%` } }, tick(value))),
    svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, shapes),
    series.map(({ colour, points }) => points.map(dot(colour))),
  );
}

/** The positions of the points, cut at each gap: a line never bridges a hole. */
function runs(points) {
  const found = [[]];
  points.forEach((point, at) => (point ? found.at(-1).push(at) : found.push([])));
  return found.filter((run) => run.length);
}

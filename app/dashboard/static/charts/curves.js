// Lines with bands of uncertainty.
import { h, svg } from "../dom.js";
import { tick } from "../format.js";
import { featureValue, hasBins, isShare, playerName } from "../values.js";
import { scale } from "./scale.js";

const MOST_LABELS = 6;

/** The lines and labels of a plot's two scales. A scale may have its own `label` for a tick. */
export function axes(x, y) {
  const across = (value) => {
    const style = { left: `${x.at(value)}%`, width: x.room ? `${x.room}%` : null };
    return h("span.x", { class: x.room && "wrapped", style }, (x.label ?? tick)(value));
  };
  const up = (value) =>
    h(
      "span.y",
      { class: value === 0 && "zero", style: { bottom: `${y.at(value)}%` } },
      h("span", tick(value)),
    );
  return [y.ticks.map(up), x.ticks.map(across)];
}

/** Bins are evenly spaced, under their names. */
function featureScale(feature, spec) {
  const values = spec.features[feature];
  if (!hasBins(feature, spec))
    return { ...scale(values, 6), label: isShare(feature) ? (value) => featureValue(feature, value) : tick };
  const every = Math.ceil(values.length / MOST_LABELS);
  return {
    ticks: values.filter((_, at) => at % every === 0),
    at: (value) => (100 * (values.indexOf(value) + 0.5)) / values.length,
    label: (value) => playerName(feature, value, spec, { short: true }),
    room: (100 * every) / values.length,
  };
}

/** A series has a `colour`, and for each value of the feature a point (`y`, `low`, `high`, `tip`) or a gap. */
export function curves(label, feature, spec, series, yValues) {
  const xs = spec.features[feature];
  const [x, y] = [featureScale(feature, spec), scale([0, ...yValues], 7)];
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
    axes(x, y),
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

// Expected against measured values. On the diagonal, they agree.
import { h, svg } from "../dom.js";
import { axes } from "./curves.js";

/** A point has `measured`, `expected`, `low`, `high`, a `tip`, and may be `hollow`. Both axes have `scale`. */
export function agreement(label, points, colour, scale) {
  const draw = ({ measured, expected, low, high, hollow, tip }) => {
    const place = (y) => ({
      left: `${scale.at(measured)}%`,
      top: `${100 - scale.at(y)}%`,
      "--colour": colour,
    });
    return [
      h("i.upright", { style: { ...place(high), height: `${scale.at(high) - scale.at(low)}%` } }),
      h("i.mark.dot", { class: hollow && "hollow", style: place(expected), "data-tip": tip }),
    ];
  };
  return h(
    "div.plot.square",
    { role: "img", "aria-label": label },
    axes(scale, scale),
    svg("svg", svg("line.diagonal", { x1: 0, y1: "100%", x2: "100%", y2: 0 })),
    points.map(draw),
    h("span.title.up", "Expected"),
    h("span.title.across", "Measured"),
  );
}

// The Pareto front of advice: each model by its fitness and precision.
import { h } from "../dom.js";
import { axes } from "./curves.js";
import { scale } from "./scale.js";

/** A point has `fitness`, `precision`, `size`, a `tip` and an `href`, and may be `chosen`. */
export function frontChart(points) {
  const [x, y] = ["fitness", "precision"].map((name) => scale(points.map((point) => point[name])));
  const largest = Math.max(...points.map(({ size }) => size));
  const draw = ({ fitness, precision, size, tip, href, chosen }) => {
    const across = `${7 + 15 * Math.sqrt(size / largest)}px`;
    const place = { left: `${x.at(fitness)}%`, top: `${100 - y.at(precision)}%` };
    const style = { ...place, width: across, height: across, "--colour": "var(--series-0)" };
    // The table beside it has the same links for the keyboard.
    return h("a.mark.dot", { class: !chosen && "hollow", style, href, tabindex: -1, "data-tip": tip });
  };
  return h(
    "div.plot.square",
    { role: "img", "aria-label": "The models by fitness and precision" },
    axes(x, y),
    points.toSorted((a, b) => a.chosen - b.chosen || b.size - a.size).map(draw),
    h("span.title.up", "Precision"),
    h("span.title.across", "Fitness"),
  );
}

// Charts of cells: heat maps, and strips along a feature's values.
import { h } from "../dom.js";
import { scroller } from "../parts/blocks.js";
import { playerName } from "../values.js";
import { featureTerm } from "../words.js";

/** `rows` and `columns` are pairs of key and label. `cell` gives a `text`, a `colour` and its `strength` up to 1. */
export function heatmap(label, rows, columns, cell) {
  const draw = (found) => {
    if (!found) return h("td");
    const style = { "--colour": found.colour, "--strength": `${55 * found.strength}%` };
    return h("td.heat", { style, class: found.faint && "faint", "data-tip": found.tip }, found.text);
  };
  const head = h(
    "tr",
    h("td"),
    columns.map(([, title]) =>
      h("th", { scope: "col", style: { width: `${100 / columns.length}%` } }, title),
    ),
  );
  const line = ([row, title]) =>
    h(
      "tr",
      h("th", { scope: "row" }, title),
      columns.map(([column]) => draw(cell(row, column))),
    );
  return scroller(label, h("table.heatmap", h("thead", head), h("tbody", rows.map(line))));
}

/** A column per value. `column` gives its `text` and its `cells` from the top; without cells, it is a hole. */
export function strip(feature, spec, column) {
  const values = spec.features[feature];
  const draw = (value) => {
    const { cells, text } = column(value);
    const tip = `At ${playerName(feature, value, spec)}: ${text}`;
    const cell = ([colour, strength]) =>
      h("i", { style: { "--colour": colour, "--strength": `${100 * strength}%` } });
    return h(
      "span",
      { class: !cells && "hole", role: "img", "data-tip": tip, "aria-label": tip },
      cells?.map(cell),
    );
  };
  const ends = [...new Set([values[0], values.at(-1)])].map((value) =>
    h("span", playerName(feature, value, spec, { short: true })),
  );
  return h(
    "div.strip",
    h("span", featureTerm(feature)),
    h("div.columns", values.map(draw)),
    h("div.ends", ends),
  );
}

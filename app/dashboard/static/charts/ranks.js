// A critical-difference diagram, with its labels on one side so that it fits a phone.
import { h, svg } from "../dom.js";
import { number } from "../format.js";
import { scale } from "./scale.js";

const AXIS = 50;
const ROW = 36;

/** `rows` are those of one ranking, the most important first. */
export function rankDiagram(rows, label) {
  const last = Math.max(2, rows.length);
  const ranks = scale([1, last], 8);
  const x = (rank) => `${92 - 0.88 * ranks.at(rank)}%`;
  const line = (kind, x1, y1, x2, y2) => svg(`line.${kind}`, { x1, y1, x2, y2 });
  const groups = tiedGroups(rows);
  const top = AXIS + 8 + 9 * groups.length;
  const difference = rows[0].critical_difference;

  const picture = svg(
    "svg",
    { height: top + ROW * rows.length, "aria-hidden": "true" },
    difference != null && [
      difference <= last - 1 && line("span", x(last), 20, x(last - difference), 20),
      svg("text", { x: x(last), y: 12 }, `CD = ${number(difference)}`),
    ],
    line("rule", x(1), AXIS, x(last), AXIS),
    ranks.ticks
      .filter(Number.isInteger)
      .map((rank) => [
        line("rule", x(rank), AXIS - 4, x(rank), AXIS),
        svg("text", { x: x(rank), y: AXIS - 9, "text-anchor": "middle" }, rank),
      ]),
    rows.map(({ mean_rank: rank }, at) => {
      const y = top + ROW * (at + 0.5);
      const dot = svg("circle", { cx: x(rank), cy: AXIS, r: 4 });
      return [line("lead", x(rank), AXIS, x(rank), y), line("lead", x(rank), y, "100%", y), dot];
    }),
    groups.map(([from, to], at) =>
      line("tie", x(rows[from].mean_rank), AXIS + 13 + 9 * at, x(rows[to].mean_rank), AXIS + 13 + 9 * at),
    ),
  );
  const names = rows.map((row) => h("li", h("b", row.mean_rank.toFixed(2)), h("span", label(row))));
  return h(
    "div.ranks",
    picture,
    h("ol", { style: { "padding-top": `${top}px`, "--row": `${ROW}px` } }, names),
  );
}

/** The first and last row of each bar. One that lies within another is left out. */
function tiedGroups(rows) {
  const groups = [];
  rows.forEach((row, from) => {
    const to = rows.findLastIndex((other) => row.tied_with.includes(other.feature));
    if (to > Math.max(from, groups.at(-1)?.[1] ?? 0)) groups.push([from, to]);
  });
  return groups;
}

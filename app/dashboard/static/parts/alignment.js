// The moves of one variant through a model.
import { h } from "../dom.js";
import { integer } from "../format.js";

// Of a longer stretch of matched events, only the ends are shown.
const [LONG_STRETCH, STRETCH_ENDS] = [12, 3];
const SHOWN_STRETCHES = 60;

const step = ({ kind, activity }) =>
  h("span.step", { class: kind }, kind !== "matched" && h("b", `${kind} `), activity);

export function alignment(moves) {
  const stretches = [];
  for (const move of moves)
    if (move.kind === "matched" && stretches.at(-1)?.[0].kind === "matched") stretches.at(-1).push(move);
    else stretches.push([move]);
  const rest = stretches.slice(SHOWN_STRETCHES).flat().length;
  return h(
    "span.players",
    stretches.slice(0, SHOWN_STRETCHES).map(shown),
    rest > 0 && h("small", `and ${integer(rest)} more`),
  );
}

function shown(stretch) {
  if (stretch.length <= LONG_STRETCH) return stretch.map(step);
  return [
    stretch.slice(0, STRETCH_ENDS).map(step),
    h("small", `${integer(stretch.length - 2 * STRETCH_ENDS)} more that fit`),
    stretch.slice(-STRETCH_ENDS).map(step),
  ];
}

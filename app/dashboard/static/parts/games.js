// How a game's players and its values are shown.
import { h } from "../dom.js";
import { playerName } from "../values.js";
import { featureName } from "../words.js";

export const hasError = (row) => row.std_error > 0;

export function players(coalition, spec) {
  const player = ([name, value]) =>
    h("span.player", featureName(name, spec), !spec.masking && [" ", h("b", playerName(name, value, spec))]);
  const entries = Object.entries(coalition);
  return h(
    "span.players",
    entries.length ? entries.map(player) : h("span.player", spec.masking ? "The log as it is" : "Any log"),
  );
}

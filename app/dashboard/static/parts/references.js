// What no mining achieves: the trivial miners beside the results of a comparison or a join.
import { h } from "../dom.js";
import { minerName } from "../words.js";
import { card, table } from "./blocks.js";

/** Each of `rows` has a reference as its `miner`, and `verdicts` are sentences on the real miners. */
export function referenceCard(columns, rows, verdicts, remark) {
  return card(
    "What no mining achieves",
    h(
      "p.caption",
      "These three are not ranked. It takes a higher F-score to beat the most frequent variant, or the flower, ",
      "which allows everything. The prefix tree is exactly the log, so it takes a smaller model to beat that. ",
      remark,
    ),
    table("References", [["Reference", (row) => minerName(row.miner)], ...columns], rows),
    verdicts.map((verdict) => h("p", verdict)),
  );
}

// Which miner to pick for which log.
import { strip } from "../charts/grids.js";
import { legend } from "../charts/scale.js";
import { h } from "../dom.js";
import { count, listed, number } from "../format.js";
import { card, cards } from "../parts/blocks.js";
import { gapsText, leastExact, withMark } from "../parts/estimates.js";
import { playerName } from "../values.js";
import {
  featureTerm,
  firstOf,
  hasAttributions,
  lower,
  metricName,
  minerColour,
  minerName,
  minerTag,
  plainly,
  words,
} from "../words.js";
import { analysis, interval, labelsOf } from "./frame.js";

const SHOWN_VALUES = 3;

const isOpen = (row) => row.least_margin < 0;
const valueOf = (row) => withMark(number(row.value), row.n_estimated);

/** A row's counts of logs for its best miner, and for its runner-up. */
const sidesOf = (row) => [
  { ...row, miner: row.miners[0] },
  {
    ...row,
    miner: row.runner_up,
    n_absent: row.n_absent_runner_up,
    n_miner_failed: row.n_miner_failed_runner_up,
    n_estimated: row.n_estimated_runner_up,
  },
];

export function portfolio(context) {
  const { study, filters } = context;
  const [labels, checked] = [labelsOf(study), hasAttributions(study)];
  const metric = lower(metricName(filters.metric));
  const about = {
    name: "portfolio",
    title: "Which miner for which log?",
    text: `The miner with the best ${metric} at each ${words.player} value, and where each miner is weak.`,
  };
  return analysis(context, about, (rows) => {
    const rivals = filters.miner ? [filters.miner, filters.versus] : labels;
    const ofKind = (kind) => rows.filter((row) => row.kind === kind);
    const best = ([feature, group]) => {
      const column = (value) => {
        const row = group.find((row) => row.feature_value === value && row.miners.length);
        if (!row) return { text: "no coalition that all miners scored" };
        const leads = row.miners.length === 1 && row.runner_up;
        const lead = leads
          ? `, ahead of ${minerName(row.runner_up)} by ${number(row.margin)}\n${interval(row)}`
          : "";
        const names = listed(row.miners.map(minerName));
        const best = isOpen(row) ? `no winner among ${names}` : `${names} with ${valueOf(row)}${lead}`;
        const gaps = sidesOf(row)
          .filter(gapsText)
          .map((side) => `${minerName(side.miner)}, ${gapsText(side)}`);
        const text = [best, ...gaps].join("\n");
        const strength = row.unclear ? 0.3 : 1;
        return { cells: row.miners.map((miner) => [minerColour(miner, labels), strength]), text };
      };
      return h("div.reasons", strip(feature, study.spec, column), reasons(group, study.spec));
    };
    const spot = (row) =>
      h(
        "li",
        minerTag(firstOf(row.miners[0], labels), labels),
        filters.versus ? ` loses ground to ${minerName(filters.versus)}` : " does worse",
        ` at ${row.worse_when} values of `,
        featureTerm(row.feature, study.spec, lower),
        " ",
        h("small", `rho\u00a0=\u00a0${number(row.rho)}`),
      );
    const set = (row) =>
      h("li.row", row.miners.length ? row.miners.map((miner) => minerTag(miner, labels)) : plainly(row.note));
    const list = (items, otherwise) => (items.length ? h("ul.plain", items) : h("p.muted", otherwise));
    return [
      card(
        `The best miner, by ${words.player} value`,
        h("p.caption", "It goes by the measured means, under either attribution. A miner's failure counts as the worst value. Where the colour is faint, the lead is unclear: sampling error, estimates or logs that could not be scored may explain it."),
        legend(rivals.map((miner) => [minerName(miner), minerColour(miner, labels), "bar"])),
        h("div.strips", [...Map.groupBy(ofKind("best_miner"), (row) => row.feature)].map(best)),
      ),
      cards(
        card(
          "Weak spots",
          h("p.caption", `Strong and significant trends${checked ? " that hold with the other features held equal" : ""}.`),
          list(ofKind("weak_spot").map(spot), "No miner has one."),
        ),
        !filters.versus &&
          card(
            "Smallest sets of miners",
            h("p.caption", "Each line is a set in which no weak spot is common to all."),
            list(ofKind("smallest_set").map(set), "There is none."),
          ),
      ),
    ];
  });
}

/** Who is best where, and by how much, for the rows of one feature. */
function reasons(rows, spec) {
  const span = (values) => [...new Set([Math.min(...values), Math.max(...values)].map(number))].join(" to ");
  const line = ([names, group]) => {
    const where =
      group.length > SHOWN_VALUES
        ? `${group.length} of ${count(rows.length, "value")}`
        : listed(group.map((row) => playerName(row.feature, row.feature_value, spec, { short: true })));
    const leads = group.filter((row) => row.miners.length === 1 && row.runner_up);
    const rivals = listed([...new Set(leads.map((row) => minerName(row.runner_up)))]);
    const unclear = leads.filter((row) => row.unclear).length;
    if (isOpen(group[0])) return h("p.caption", h("strong", names), ` at ${where}.`);
    const estimated = group.some((row) => row.n_estimated);
    const values = withMark(span(group.map((row) => row.value)), estimated);
    return h(
      "p.caption",
      h("strong", names),
      `${group[0].miners.length > 1 ? " tie" : ""} at ${where}, with ${values}`,
      leads.length > 0 && `: ahead of ${rivals} by ${span(leads.map((row) => row.margin))}`,
      unclear > 0 && ` (unclear at ${count(unclear, "value")})`,
      ".",
    );
  };
  const scored = rows.filter((row) => row.miners.length);
  const title = (row) => (isOpen(row) ? "No winner among " : "") + listed(row.miners.map(minerName));
  const sides = [...Map.groupBy(scored.flatMap(sidesOf), (side) => side.miner).values()];
  return [[...Map.groupBy(scored, title)].map(line), sides.map((group) => leastExact(group, spec))];
}

// One game: its waterfall and its coalitions.
import { getAll } from "../api.js";
import { level, waterfall } from "../charts/rows.js";
import { toneLegend, unclearEntry } from "../charts/scale.js";
import { h } from "../dom.js";
import { coalitionText, count, number } from "../format.js";
import { card, sectionHead, table } from "../parts/blocks.js";
import { figureDownloads, tableDownload } from "../parts/download.js";
import { gapsLine, withMark } from "../parts/estimates.js";
import { hasError, players } from "../parts/games.js";
import { varied } from "../router.js";
import { causeTerm, featureTerm, kindOf, lower, metricName, words } from "../words.js";
import { logsOf } from "./coalition.js";
import { minerColumns, perMiner } from "./frame.js";

const INCOMPLETE =
  "This game is not complete for this miner: one of its coalitions has no result. The table below says why.";

export async function game(context) {
  const { study, filters, query } = context;
  const { spec } = study;
  const chosen = { ...filters, game: query.game ?? "" };
  const [shapley, utilities] = await Promise.all(
    ["shapley", "utilities"].map((name) => getAll(`${study.url}/${name}`, chosen)),
  );
  const coalitions = Map.groupBy(utilities.items, (row) => coalitionText(row.coalition));
  const all = utilities.items.at(-1).coalition;
  const whole = coalitionText(all);
  const utility = (coalition, miner) => coalitions.get(coalition).find((row) => row.miner === miner);

  // A game of factors may leave out replicates that the utilities count, so its end is where its steps lead.
  const end = (rows, miner) =>
    kindOf(spec).causal
      ? rows.reduce(
          (sum, row) => sum + row.shapley_value,
          shapley.baseline === "zero" ? 0 : utility("", miner).value,
        )
      : utility(whole, miner).value;
  const isEstimated = (miner) => utilities.items.some((row) => row.miner === miner && row.n_estimated);
  const steps = (rows, miner) =>
    waterfall(
      filters.metric,
      shapley.baseline === "zero"
        ? ["Zero", 0]
        : [words.Start, utility("", miner).value, { estimated: utility("", miner).n_estimated }],
      rows.map((row) => ({
        label: featureTerm(row.feature, spec),
        change: row.shapley_value,
        error: row.std_error,
        unclear: row.unclear,
        estimated: isEstimated(miner),
      })),
      level("With all of them", end(rows, miner), { estimated: utility(whole, miner).n_estimated }),
    );
  const shown = coalitions.has(query.coalition) ? query.coalition : whole;
  const result =
    (miner) =>
    ([text]) => {
      const row = utility(text, miner);
      const basis = `The mean of ${count(row.n_logs, "log")}: ${row.n_searched} searched for.`;
      if (row.value == null) return causeTerm(row.cause);
      return [h("span", { "data-tip": basis }, withMark(number(row.value), row.n_estimated)), gapsLine(row)];
    };
  const choose = ([text, rows]) =>
    h(
      "a.choice",
      {
        id: `coalition-${encodeURIComponent(text)}`,
        href: varied({ coalition: text }),
        "aria-current": text === shown && "true",
      },
      players(rows[0].coalition, spec),
    );
  const columns = [["Coalition", choose], ...minerColumns(context, result)];
  return [
    sectionHead(
      "One game",
      players(all, spec),
      tableDownload(study, "shapley", chosen),
      figureDownloads(study, "waterfall", chosen),
    ),
    toneLegend(filters.metric, {
      others: [shapley.items.some(hasError) && unclearEntry("within two standard errors (±) of zero")],
    }),
    perMiner(context, shapley.items, steps, INCOMPLETE),
    sectionHead(
      "Its coalitions",
      `The mean ${lower(metricName(filters.metric))} of the logs that meet these values. Choose one to list its logs.`,
      tableDownload(study, "utilities", chosen),
    ),
    card(null, table("Coalitions", columns, [...coalitions])),
    await logsOf(context, shown, coalitions.get(shown)[0].coalition),
  ];
}

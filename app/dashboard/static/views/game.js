// One game: its waterfall and its coalitions.
import { getAll } from "../api.js";
import { entangledRow, level, waterfall } from "../charts/rows.js";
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
const ADJUSTED =
  ", adjusted so that the other features are as in an average log. The steps above follow from the adjusted means";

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

  const adjusted = utilities.attribution === "marginal";
  const worth = (coalition, miner) => utility(coalition, miner)[adjusted ? "adjusted_value" : "value"];
  const start = (miner) => (shapley.baseline === "zero" ? 0 : worth("", miner));
  const reached = (rows, miner) => rows.reduce((sum, row) => sum + row.shapley_value, start(miner));
  // A game of factors may leave out replicates that the utilities count, so its end is where its steps lead.
  const end = (rows, miner) => (kindOf(spec).causal ? reached(rows, miner) : worth(whole, miner));
  const isEstimated = (miner) => utilities.items.some((row) => row.miner === miner && row.n_estimated);
  const step = (row) => ({
    label: featureTerm(row.feature, spec),
    change: row.shapley_value,
    error: row.std_error,
    unclear: row.unclear,
    estimated: isEstimated(row.miner),
  });
  const steps = (rows, miner) => {
    const entangled = rows.filter((row) => row.shapley_value == null);
    const total = level(adjusted ? "With all of them, adjusted" : "With all of them", end(rows, miner), {
      estimated: utility(whole, miner).n_estimated,
    });
    return waterfall(
      filters.metric,
      shapley.baseline === "zero"
        ? ["Zero", 0]
        : [words.Start, start(miner), { estimated: utility("", miner).n_estimated }],
      rows.filter((row) => !entangled.includes(row)).map(step),
      ...entangled.map((row) => entangledRow(featureTerm(row.feature, spec), row)),
      total,
    );
  };
  const shown = coalitions.has(query.coalition) ? query.coalition : whole;
  const result =
    (miner) =>
    ([text]) => {
      const row = utility(text, miner);
      const basis = `The mean of ${count(row.n_logs, "log")}: ${row.n_searched} searched for.`;
      if (row.value == null) return causeTerm(row.cause);
      const measured = h("span", { "data-tip": basis }, withMark(number(row.value), row.n_estimated));
      if (!adjusted) return [measured, gapsLine(row)];
      const own = withMark(number(row.adjusted_value), row.n_estimated);
      return [own, h("small.below", "measured ", measured), gapsLine(row)];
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
      `The mean ${lower(metricName(filters.metric))} of the logs that meet these values${adjusted ? ADJUSTED : ""}. Choose one to list its logs.`,
      tableDownload(study, "utilities", chosen),
    ),
    card(null, table("Coalitions", columns, [...coalitions])),
    await logsOf(context, shown, coalitions.get(shown)[0].coalition),
  ];
}

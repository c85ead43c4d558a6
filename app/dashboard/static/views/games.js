// The single games of a study, and from one of them down to its coalitions, logs and models.
import { get, getAll, post } from "../api.js";
import { level, unclearBadge, waterfall, withError } from "../charts/rows.js";
import { toneLegend, unclearEntry } from "../charts/scale.js";
import { fill, h } from "../dom.js";
import { coalitionText, count, number } from "../format.js";
import { card, offsetOf, pager, sectionHead, table } from "../parts/blocks.js";
import { action, form, select, submitButton } from "../parts/controls.js";
import { figureDownloads, tableDownload } from "../parts/download.js";
import { empty, notes } from "../parts/states.js";
import { go, link, varied } from "../router.js";
import { playerName } from "../values.js";
import {
  causeTerm,
  featureName,
  featureTerm,
  lower,
  metricName,
  minerName,
  minerTag,
  ownerOf,
  term,
  worded,
} from "../words.js";
import { labelsOf, logLink, minersOf, nothing, perMiner } from "./frame.js";

const PAGE = 15;
const ORIGINS = {
  base: ["Base sample", "One of the first random logs, which all count."],
  drawn: ["Drawn", "A later random log that met the values."],
  searched: ["Searched", "Found by changing a model whose log came close."],
  varied: ["Varied", "The process of a log of the base sample, with the coalition's factors set."],
  given: ["Given", "It was brought to the study."],
};
const ERROR = "± is the standard error, and a value within two of them of zero is unclear.";

const INCOMPLETE =
  "This game is not complete for this miner: one of its coalitions has no result. The table below says why.";

const hasError = (row) => row.std_error > 0;
const isUnclear = (row) => hasError(row) && Math.abs(row.shapley_value) <= 2 * row.std_error;

function players(coalition, spec) {
  const player = ([name, value]) =>
    h("span.player", featureName(name, spec), !spec.masking && [" ", h("b", playerName(name, value, spec))]);
  const entries = Object.entries(coalition);
  return h(
    "span.players",
    entries.length ? entries.map(player) : h("span.player", spec.masking ? "The log as it is" : "Any log"),
  );
}

export async function games({ study, filters, query }) {
  const { spec } = study;
  const rowsPerGame = filters.feature ? 1 : spec.max_players;
  const offset = offsetOf(query);
  const answer = await get(`${study.url}/shapley`, {
    ...filters,
    limit: PAGE * rowsPerGame,
    offset: offset * rowsPerGame,
  });
  const text =
    "A game holds a few features at fixed values, and shares out what they change together. Open one to see its logs and models.";
  const head = sectionHead("Look into a single game", text, tableDownload(study, "shapley", filters));
  if (!answer.total) return [head, nothing(study, filters, answer.notes)];

  const at = (game) => link(`/studies/${study.id}/game`, { ...filters, game });
  const open = ([game, rows]) => {
    const share = ([name, value]) => {
      const row = rows.find((row) => row.feature === name);
      const adds = row && [
        withError(row.shapley_value, row.std_error),
        isUnclear(row) && [" ", unclearBadge()],
      ];
      return h("span", players({ [name]: value }, spec), adds && h("span.share", adds));
    };
    return h("li", h("a.game", { href: at(game) }, Object.entries(rows[0].game).map(share)));
  };
  const list = h("ul.games", [...Map.groupBy(answer.items, (row) => coalitionText(row.game))].map(open));
  const caption = `Below each value: what it adds to ${lower(metricName(filters.metric))} for ${minerName(minersOf(study, filters)[0])}.`;
  const total = answer.total / rowsPerGame;
  return [
    head,
    total > PAGE && finder(spec, at),
    card(
      null,
      h("p.caption", caption, answer.items.some(hasError) && ` ${ERROR}`),
      list,
      pager(offset, PAGE, total),
    ),
    notes(answer.notes),
  ];
}

/** Leads to a game by its values, since nobody pages through thousands. */
function finder(spec, at) {
  const names = Object.keys(spec.features);
  const seats = names.slice(0, spec.max_players).map((first, seat) => {
    const value = h("select", { "aria-label": `Value ${seat + 1}` });
    const offer = (name) =>
      fill(
        value,
        spec.features[name].map((one) =>
          h("option", { value: one }, playerName(name, one, spec, { short: true })),
        ),
      );
    const attributes = { "aria-label": `Feature ${seat + 1}`, onchange: () => offer(feature.value) };
    const feature = select(
      names.map((name) => [name, featureName(name)]),
      first,
      attributes,
    );
    offer(first);
    return [feature, value];
  });
  function open() {
    const game = Object.fromEntries(seats.map((seat) => seat.map(({ value }) => value)));
    if (Object.keys(game).length < seats.length)
      throw new Error(worded("A game holds each feature once. Choose different ones."));
    go(at(coalitionText(game)));
  }
  const choices = h(
    "div.finder",
    seats.map((seat) => h("div.pair", seat)),
  );
  return card("Find a game", form(open, undefined, choices, h("div.row", submitButton("Open this game"))));
}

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
    spec.kind === "factors"
      ? rows.reduce(
          (sum, row) => sum + row.shapley_value,
          shapley.baseline === "zero" ? 0 : utility("", miner).value,
        )
      : utility(whole, miner).value;
  const steps = (rows, miner) =>
    waterfall(
      filters.metric,
      shapley.baseline === "zero"
        ? ["Zero", 0]
        : [spec.masking ? "The log as it is" : "An average log", utility("", miner).value],
      rows.map((row) => ({
        label: featureTerm(row.feature, spec),
        change: row.shapley_value,
        error: row.std_error,
        unclear: isUnclear(row),
      })),
      level("With all of them", end(rows, miner)),
    );
  const shown = coalitions.has(query.coalition) ? query.coalition : whole;
  const result =
    (miner) =>
    ([text]) => {
      const row = utility(text, miner);
      const basis = `The mean of ${count(row.n_logs, "log")}: ${row.n_searched} searched for. ${row.n_failed} more failed.`;
      return row.value == null ? causeTerm(row.cause) : h("span", { "data-tip": basis }, number(row.value));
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

function minerColumns({ study, filters }, cell) {
  return minersOf(study, filters).map((miner) => [minerTag(miner, labelsOf(study)), cell(miner), "number"]);
}

async function logsOf(context, coalition, values) {
  const { study, filters, query } = context;
  const chosen = { ...filters, coalition };
  const rowsPerLog = minersOf(study, filters).length;
  const offset = offsetOf(query);
  const answer = await get(`${study.url}/measurements`, {
    ...chosen,
    limit: PAGE * rowsPerLog,
    offset: offset * rowsPerLog,
  });
  const total = answer.total / rowsPerLog;
  const head = sectionHead(
    `${count(total, "log")} of this coalition`,
    players(values, study.spec),
    tableDownload(study, "measurements", chosen),
  );
  if (!total) return [head, card(null, empty("No logs", "No generated log met these feature values."))];

  const measured =
    (miner) =>
    ([, rows]) => {
      const row = rows.find((row) => row.miner === miner);
      return row.value == null ? causeTerm(row.cause) : number(row.value);
    };
  // The rows of an imported table count as logs, but have no traces.
  const real = study.spec.kind !== "table";
  const columns = [
    [
      "Log",
      ([id]) =>
        real
          ? h(
              "span.row",
              logLink(id),
              action("See models", () => discover(study, id, values, filters.miner), { class: "small" }),
            )
          : id,
    ],
    ["Origin", ([, [row]]) => term(...(ORIGINS[row.origin] ?? [row.origin])), "spare"],
    ...minerColumns(context, measured),
  ];
  const logs = [...Map.groupBy(answer.items, (row) => row.log_id)];
  return [head, card(null, table("Logs", columns, logs), pager(offset, PAGE, total))];
}

/** A study keeps no models, so its miners run on the log once more. The key makes a second look find the first. */
async function discover({ id, spec }, log, coalition, miner) {
  const set = Object.entries(coalition).filter(([name]) => spec.kind === "factors" && ownerOf(name));
  const withFactors = (miner) => {
    const own = set.filter(([name]) => ownerOf(name) === miner.label);
    const params = own.map(([name, value]) => [name.slice(miner.label.length + 1), value]);
    return { ...miner, params: { ...miner.params, ...Object.fromEntries(params) } };
  };
  const request = {
    log_id: log,
    miners: spec.miners.filter((miner) => !miner.external).map(withFactors),
    metrics: spec.metrics,
  };
  const settings = set.map(([name, value]) => `-${Object.keys(spec.features).indexOf(name)}:${value}`);
  const job = await post("/v1/evaluations", request, {
    "Idempotency-Key": `models-${id}-${spec.miners.length}-${log}${settings.join("")}`,
  });
  go(link(`/logs/${log}/compare`, { run: job.id, model: miner }));
}

// The logs of one coalition, and the way to their models.
import { get, post } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { card, offsetOf, pager, sectionHead, table } from "../parts/blocks.js";
import { action } from "../parts/controls.js";
import { tableDownload } from "../parts/download.js";
import { marked } from "../parts/estimates.js";
import { players } from "../parts/games.js";
import { empty } from "../parts/states.js";
import { go, link } from "../router.js";
import { causeTerm, kindOf, ownerOf, term } from "../words.js";
import { logLink, minerColumns, minersOf } from "./frame.js";

const PAGE = 15;
const ORIGINS = {
  base: ["Base sample", "One of the first random logs, which all count."],
  drawn: ["Drawn", "A later random log that met the values."],
  searched: ["Searched", "Found by changing a model whose log came close."],
  varied: ["Varied", "The process of a log of the base sample, with the coalition's factors set."],
  given: ["Given", "It was brought to the study."],
};

export async function logsOf(context, coalition, values) {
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
      return row.value == null ? causeTerm(row.cause) : marked(row.value, row.estimated, row);
    };
  // The rows of an imported table count as logs, but have no traces.
  const real = kindOf(study.spec).has_logs;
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
  const set = Object.entries(coalition).filter(([name]) => kindOf(spec).causal && ownerOf(name));
  const withFactors = (miner) => {
    const tuned = set.filter(([name]) => ownerOf(name) === miner.label);
    const params = tuned.map(([name, value]) => [name.slice(miner.label.length + 1), value]);
    return { ...miner, params: { ...miner.params, ...Object.fromEntries(params) } };
  };
  const request = {
    log_id: log,
    miners: spec.miners.filter((miner) => !miner.external).map(withFactors),
    metrics: [...new Set(spec.metrics.flatMap((name) => (name === "fitness" ? [name, "fitting"] : name)))],
    precision: spec.precision,
  };
  const settings = set.map(([name, value]) => `-${Object.keys(spec.features).indexOf(name)}:${value}`);
  const job = await post("/v1/evaluations", request, {
    "Idempotency-Key": `models-${spec.precision}-${id}-${spec.miners.length}-${log}${settings.join("")}`,
  });
  go(link(`/logs/${log}/compare`, { run: job.id, model: miner }));
}

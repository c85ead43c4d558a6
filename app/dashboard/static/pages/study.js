// A study: its state, and one of its views.
import { get, Problem } from "../api.js";
import { fill, h, pause } from "../dom.js";
import { count, integer } from "../format.js";
import { pageHead } from "../parts/blocks.js";
import { tabs } from "../parts/controls.js";
import { download } from "../parts/download.js";
import { chosenIn, filterBar, filtersOf } from "../parts/filters.js";
import { jobPanel, unfinished } from "../parts/job.js";
import { SHIPPED, shippedStudies, shippedSwitch } from "../parts/shipped.js";
import { empty, failure, soon } from "../parts/states.js";
import { link } from "../router.js";
import { effects, importance } from "../views/contributions.js";
import { differences } from "../views/differences.js";
import { explanation } from "../views/explanation.js";
import { game } from "../views/game.js";
import { games } from "../views/games.js";
import { canBeJoined, join } from "../views/join.js";
import { feasibility, robustness } from "../views/miners.js";
import { overview } from "../views/overview.js";
import { portfolio } from "../views/portfolio.js";
import { correlations, interactions, ranking } from "../views/relations.js";
import { setup } from "../views/setup.js";
import { kindOf, precisionNote, studyName, useWordsOf, words } from "../words.js";

const USUAL = ["metric", "miner", "versus", "baseline", "attribution"];

// `needs` are the filters that cannot be left open, and `under` is the tab of a view that has none of its own.
// One that `compares` shows both miners under `versus`. One `ofAll` miners takes a miner only beside it.
const VIEWS = {
  overview: { title: "Overview", draw: overview, filters: USUAL, needs: ["metric"] },
  explanation: {
    title: "Waterfall",
    draw: explanation,
    filters: ["metric", "miner", "versus", "attribution"],
    needs: ["metric"],
  },
  differences: {
    title: "Differences",
    draw: differences,
    filters: ["metric", "miner", "versus", "feature"],
    needs: ["metric"],
    compares: true,
    unset: { versus: "Each other miner", feature: "None: all logs" },
  },
  importance: { title: "Importance", draw: importance, filters: USUAL, needs: ["metric"] },
  effects: { title: "Effects", draw: effects, filters: [...USUAL, "feature"], needs: ["metric"] },
  ranking: { title: "Ranking", draw: ranking, filters: USUAL },
  correlations: { title: "Correlations", draw: correlations, filters: USUAL },
  interactions: { title: "Interactions", draw: interactions, filters: USUAL, needs: ["metric"] },
  robustness: { title: "Robustness", draw: robustness, filters: USUAL },
  feasibility: { title: "Feasibility", draw: feasibility, filters: USUAL, needs: ["metric"] },
  portfolio: {
    title: "Portfolio",
    draw: portfolio,
    filters: USUAL,
    needs: ["metric"],
    compares: true,
    ofAll: true,
  },
  games: { title: "Games", draw: games, filters: [...USUAL, "feature"], needs: ["metric", "miner"] },
  game: { under: "games", draw: game, filters: USUAL, needs: ["metric"] },
  setup: { title: "Setup", draw: setup, filters: [] },
  join: { under: "setup", draw: join, filters: [] },
};
const OF_A_LOG = ["explanation", "differences", "interactions", "feasibility", "games", "game", "setup"];
const OF_ACTIVITIES = ["explanation", "feasibility", "setup"];
const OF_A_GRID = Object.keys(VIEWS).filter((name) => name !== "explanation");

export async function studyPage({ query, signal }, id, name) {
  const study = await get(`/v1/studies/${id}`);
  useWordsOf(study.spec, signal);
  const { activities, log_id: logId } = study.spec;
  const suits = (other) => other !== "differences" || study.spec.miners.length > 1;
  const names = (activities ? OF_ACTIVITIES : logId ? OF_A_LOG : OF_A_GRID).filter(suits);
  name ??= names[0];
  if (!names.includes(name)) throw new Problem({ status: 404, detail: "This study has no such view." });
  const view = VIEWS[name];
  const filters = filtersOf(view, study, query);
  const kept = chosenIn(query);
  const title = (other) => (activities && other === "explanation" ? "Activities" : VIEWS[other].title);
  const tab = (other) => [other, title(other), link(`/studies/${id}/${other}`, kept)];

  const draw = async () => {
    const early = study.n_logs == null && study.status !== "succeeded" && name !== "setup";
    return early ? noLogsYet(study) : view.draw({ study, filters, query });
  };
  const panel = jobPanel(study, signal, (now) => Object.assign(study, now));
  const body = await soon(draw(), "Working out the results…");
  if (unfinished(study) && (view.under ?? name) !== "setup") keepFresh(body, draw, signal);
  return [
    head(
      study,
      filters,
      kept,
      SHIPPED.has(id) && shippedSwitch(await shippedStudies(), id, view.under ?? name, kept),
    ),
    panel,
    tabs("Views of the study", names.filter((other) => !VIEWS[other].under).map(tab), view.under ?? name),
    filterBar(view, study, filters),
    body,
  ];
}

function head(study, filters, kept, others) {
  const { id, spec } = study;
  const sizes = [
    count(Object.keys(spec.features).length, ...(spec.masking ? ["clean-up"] : [words.player, words.plural])),
    count(spec.miners.length, "miner"),
    count(spec.metrics.length, "metric"),
    count(study.n_coalitions, "coalition"),
    study.n_logs != null && count(study.n_logs, "log"),
    precisionNote(spec) && spec.precision === "prefixes" && "prefix precision",
  ];
  const report = download("Report", `${study.url}/report`, filters);
  if (Object.values(filters).some(Boolean))
    report.dataset.tip = "With the filters below. Under Setup, it has everything.";
  const button = (text, path, query) => h("a.button.small", { href: link(path, query) }, text);
  const joining = canBeJoined(study) && button("Add a miner", `/studies/${id}/join`, kept);
  if (SHIPPED.has(id)) {
    return pageHead({
      above: [others, h("span", `Precomputed study · ${sizes.filter(Boolean).join(" · ")}`)],
      title: "What in an event log makes a miner do well or badly?",
      lead: `We generated ${integer(study.n_logs)} ${SHIPPED.get(id).logs}. Shapley values share out the quality of their models among their features.`,
      actions: [report, joining, button("Try your own log", "/logs")],
    });
  }
  return pageHead({
    above: [words.title, ...sizes].filter(Boolean).join(" · "),
    title: studyName(study),
    actions: [
      report,
      joining,
      spec.log_id && button("Back to the log", `/logs/${spec.log_id}/explain`),
      kindOf(spec).has_logs && !spec.log_id && button("Start from this one", "/studies/new", { from: id }),
    ],
  });
}

function noLogsYet(study) {
  const text = unfinished(study)
    ? "They appear here as soon as the first logs are measured."
    : "Resume the study to get them.";
  return h("section.card", empty("No results yet", text));
}

/** Draws a running study's results again and again, and leaves most of the server's time to the study. */
async function keepFresh(body, draw, signal) {
  await body.ready;
  for (let spent = 0; await pause(3000 + 10 * spent), !signal.aborted;) {
    if (document.hidden || body.matches(":focus-within, :has(details[open])")) continue;
    const started = performance.now();
    // While the server is away, the job's panel says so, and the results stay.
    await draw().then(
      (content) => fill(body, content),
      (error) => error.status !== 0 && fill(body, failure(error)),
    );
    spent = performance.now() - started;
  }
}

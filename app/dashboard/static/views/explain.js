// The ways to explain the miners' results on one log.
import { get, getAll, search, startJob } from "../api.js";
import { h } from "../dom.js";
import { listed } from "../format.js";
import { activityPicker } from "../parts/activities.js";
import { card, cards, sectionHead } from "../parts/blocks.js";
import { action } from "../parts/controls.js";
import { follow, unfinished } from "../parts/job.js";
import { REAL_LIFE, shippedStudies } from "../parts/shipped.js";
import { later } from "../parts/states.js";
import { liveStudyTable } from "../parts/studies.js";
import { go, link } from "../router.js";
import { minerName } from "../words.js";
import { expected } from "./expected.js";

export async function explain({ log, signal }) {
  const load = (jobs) => get(`/v1/${jobs}`, { log_id: log.id });
  const [studies, runs] = await Promise.all(["studies", "evaluations"].map(load));
  // A comparison brings the measured values as it ends.
  for (const run of runs.items.filter(unfinished)) follow(run, signal);
  const miners = runs.items.find((run) => run.request.miners.length)?.request.miners;
  const activities = await activityPicker(log, "Also try it without some activities");
  const usual = (await getAll("/v1/masks")).items.filter((mask) => mask.default);
  const masks = () => ({ ...Object.fromEntries(usual.map(({ name }) => [name, true])), ...activities.read() });
  const way = (kind, title, text, button, name, { options, request } = {}) => {
    const start = async () => {
      const study = await startJob(`/v1/studies${search({ name: `${name} ${log.title}`.slice(0, 200) })}`, {
        kind,
        log_id: log.id,
        miners,
        ...request?.(),
      });
      go(link(`/studies/${study.id}`));
    };
    const row = h("div.row", action(button, start, { class: "primary" }));
    return card(title, h("p.finding", text), options, row);
  };
  const shipped = (await shippedStudies()).find(({ id }) => id === REAL_LIFE);
  const names = (list) => listed(list.map(({ label }) => minerName(label)));
  const cost = shipped
    ? `${names(shipped.spec.miners)} are answered at once, at their default settings. Others need a study of about 400 generated logs.`
    : "It needs a study of about 400 generated logs.";
  const who = miners ? `the miners of your latest comparison: ${names(miners)}` : "the default miners";
  const own = h("input", { type: "checkbox" });
  return [
    sectionHead(
      "What helps the miners, and what holds them back?",
      `The first two ways give a waterfall, for ${who}.`,
    ),
    cards(
      way(
        "masks",
        "What would cleaning it do?",
        "Takes out rare variants, rare activities, outliers and repeats in every combination, and shows what each is worth.",
        "Get the waterfall",
        "Cleaning",
        { options: activities.element, request: () => ({ masks: masks() }) },
      ),
      way(
        "features",
        "What do its features do?",
        `Shows what each feature of the log adds to the result, or takes from it. ${cost}`,
        "Explain by features",
        "Features of",
      ),
      way(
        "activities",
        "Which activities cost the most?",
        "Mines the log with many sets of its activities, and names those that do the harm. It uses two quick miners: Inductive, and the directly-follows graph of all cases.",
        "Name the activities",
        "Activities of",
        {
          options: miners && h("label.tag", own, "Use the miners of my latest comparison, which can take long"),
          request: () => ({ miners: own.checked ? miners : undefined }),
        },
      ),
    ),
    shipped && later(expected(shipped, log, runs.items), "Looking it up in the precomputed study…"),
    studies.total > 0 && [
      sectionHead("Studies of this log"),
      card(
        null,
        liveStudyTable(studies.items, () => load("studies"), signal),
      ),
    ],
  ];
}

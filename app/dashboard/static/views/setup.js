// How a study was set up, and what can be done with it as a whole.
import { get, getBlob, remove, search } from "../api.js";
import { h } from "../dom.js";
import { integer, listed, moment } from "../format.js";
import { card, cards, facts, sectionHead, table } from "../parts/blocks.js";
import { deleteButton } from "../parts/controls.js";
import { download, studyJson } from "../parts/download.js";
import { unfinished } from "../parts/job.js";
import { later, notes } from "../parts/states.js";
import { go, link, varied } from "../router.js";
import { featureValue, hasBins, playerNames, rounded } from "../values.js";
import {
  ATTRIBUTIONS,
  catalogue,
  featureName,
  featureTerm,
  hasAttributions,
  isCausal,
  kindOf,
  lower,
  metricMeaning,
  metricName,
  minerName,
  minerTag,
  settingsText,
  studyName,
  words,
} from "../words.js";
import { labelsOf, logLink } from "./frame.js";

const cutNote = ({ study, seed, n_logs, of_logs }) =>
  `It has ${integer(n_logs)} of the ${integer(of_logs)} logs of ${study}` +
  (seed == null ? "." : `, sampled with the seed ${seed}.`);

export async function setup({ study, query: { attribution } }) {
  const { spec } = study;
  const errors = await get(`${study.url}/errors`, { limit: 10 });
  const tolerance = (name) =>
    featureValue(name, spec.log_id ? rounded(spec.tolerance[name]) : spec.tolerance[name]);
  const features = [
    [words.Player, ([name]) => featureTerm(name, spec), "text"],
    ["Values", ([name]) => playerNames(name, spec).join(hasBins(name, spec) ? " · " : ", "), "text"],
    !isCausal() && [
      "Tolerance",
      ([name]) => (name in spec.tolerance ? `± ${tolerance(name)}` : "–"),
      "number",
    ],
  ].filter(Boolean);
  const predictors =
    spec.predictors.length > 0 &&
    h(
      "p.caption",
      `Expectations also rest on: ${listed(spec.predictors.map((name) => lower(featureName(name))))}.`,
    );
  const removable = !study.read_only && !unfinished(study) && spec.miners.length > 1;
  const removal = (label) =>
    deleteButton(
      `Remove ${minerName(label)}`,
      `Remove “${minerName(label)}” from this study?`,
      "Its measurements go too. The logs and the other miners stay. This cannot be undone.",
      async () => {
        await remove(`${study.url}/miners${search({ miner: label })}`);
        go(varied({ miner: null, versus: null }));
      },
      { class: "small" },
    );
  const miner = ({ name, label, params, external }) => {
    const settings = settingsText(params);
    const about = external
      ? `Runs elsewhere, and owes ${integer(study.awaiting[label])} logs.`
      : catalogue.miners.get(name)?.description;
    return h(
      "div",
      h("dt", minerTag(label, labelsOf(study))),
      h("dd", about, " ", settings && h("code", settings), removable && h("div.row", removal(label))),
    );
  };
  const metric = (name) => h("div", h("dt", metricName(name)), h("dd", metricMeaning(name)));
  const generated = [
    [isCausal() ? "Processes" : "Logs per coalition", spec.replicates],
    ["Generator", spec.generator?.name],
    ...["Traces", "Activities"]
      .map((size) => [size, spec.generator?.[size.toLowerCase()]?.map?.(integer).join(" to ")])
      .filter(([, span]) => span),
    ["Seed", spec.seed],
  ];
  const failures = [
    ["Log", (row) => logLink(row.log_id)],
    ["Miner", (row) => minerName(row.miner)],
    ["Message", (row) => row.error, "text"],
  ];
  const discard = () => remove(study.url).then(() => go(link("/studies")));
  return [
    sectionHead(
      "How this study was set up",
      !study.read_only && `Created ${moment(study.created_at)}.`,
      download("JSON", study.url, {}, studyJson(study)),
      download("Archive", `${study.url}/archive`),
    ),
    card(
      null,
      facts([
        [`${words.Plural} per game`, spec.max_players],
        ...(kindOf(spec).sampled && kindOf(spec).has_logs ? generated : []),
        ...(hasAttributions(study) ? [["Attribution", new Map(ATTRIBUTIONS).get(spec.attribution)]] : []),
      ]),
    ),
    !spec.masking &&
      !spec.activities &&
      card(
        `${words.Player}s`,
        table(`${words.Player}s`, features, Object.entries(spec.features)),
        predictors,
      ),
    notes([...study.notes, spec.cut && cutNote(spec.cut)]),
    cards(
      card("Miners", h("dl.glossary", spec.miners.map(miner))),
      card("Metrics", h("dl.glossary", spec.metrics.map(metric))),
    ),
    card(
      "The method, for a paper",
      later(getBlob(`${study.url}/method${search({ attribution })}`).then(async (file) => h("p", await file.text()))),
      h("div.row", download("LaTeX", `${study.url}/method`, { format: "latex", attribution })),
    ),
    errors.total > 0 &&
      card(
        `Errors (${integer(errors.total)})`,
        table("Errors", failures, errors.items),
        h("div.row", download("All errors", `${study.url}/errors`, { format: "csv" })),
      ),
    !study.read_only &&
      h(
        "div.row",
        deleteButton(
          "Delete this study",
          `Delete “${studyName(study)}”?`,
          "Its results and generated logs go too. This cannot be undone.",
          discard,
        ),
      ),
  ];
}

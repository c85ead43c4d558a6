// How a study was set up, and what can be done with it as a whole.
import { get, remove } from "../api.js";
import { h } from "../dom.js";
import { integer, moment, target } from "../format.js";
import { card, cards, facts, sectionHead, table } from "../parts/blocks.js";
import { deleteButton } from "../parts/controls.js";
import { download } from "../parts/download.js";
import { notes } from "../parts/states.js";
import { go, link } from "../router.js";
import {
  catalogue,
  featureTerm,
  metricMeaning,
  metricName,
  minerName,
  minerTag,
  studyName,
} from "../words.js";
import { labelsOf, logLink } from "./frame.js";

export async function setup({ study }) {
  const { spec } = study;
  const errors = await get(`${study.url}/errors`, { limit: 10 });
  const features = [
    ["Feature", ([name]) => featureTerm(name, spec), "text"],
    ["Values", ([, values]) => values.map(target).join(", "), "text"],
    ["Tolerance", ([name]) => (name in spec.tolerance ? `± ${target(spec.tolerance[name])}` : "–"), "number"],
  ];
  const miner = ({ name, label, params, external }) => {
    const settings = Object.entries(params)
      .map(([key, value]) => `${key} = ${value}`)
      .join(", ");
    const about = external
      ? `Runs elsewhere, and owes ${integer(study.awaiting[label])} logs.`
      : catalogue.miners.get(name)?.description;
    return h(
      "div",
      h("dt", minerTag(label, labelsOf(study))),
      h("dd", about, " ", settings && h("code", settings)),
    );
  };
  const metric = (name) => h("div", h("dt", metricName(name)), h("dd", metricMeaning(name)));
  const generated = [
    ["Logs per coalition", spec.replicates],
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
      download("JSON", study.url, {}, `${study.id}.json`),
      download("Archive", `${study.url}/archive`, {}, `${study.id}.zip`),
    ),
    card(
      null,
      facts([
        ["Features per game", spec.max_players],
        ...(["grid", "features"].includes(spec.kind) ? generated : []),
      ]),
    ),
    !spec.masking && card("Features", table("Features", features, Object.entries(spec.features))),
    notes(study.notes),
    cards(
      card("Miners", h("dl.glossary", spec.miners.map(miner))),
      card("Metrics", h("dl.glossary", spec.metrics.map(metric))),
    ),
    errors.total > 0 &&
      card(
        `Errors (${integer(errors.total)})`,
        table("Errors", failures, errors.items),
        h(
          "div.row",
          download("All errors", `${study.url}/errors`, { format: "csv" }, `${study.id}-errors.csv`),
        ),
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

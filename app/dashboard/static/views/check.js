// What the server made of a log: its columns, its variants and its features.
import { get, remove } from "../api.js";
import { h } from "../dom.js";
import { count, integer, percent, target } from "../format.js";
import { activityPicker } from "../parts/activities.js";
import { card, offsetOf, pager, sectionHead, table } from "../parts/blocks.js";
import { mayDelete } from "../parts/controls.js";
import { download, fileName } from "../parts/download.js";
import { filteredLog } from "../parts/filtered.js";
import { readingForm, sourceOf } from "../parts/reading.js";
import { later, soon } from "../parts/states.js";
import { go, link } from "../router.js";
import { catalogue, featureName } from "../words.js";

const PAGE = 8;
const SHOWN_STEPS = 30;

// JSON holds the traces themselves, so it has no columns to choose.
const hasColumns = (log) => log.reading.format !== "json";

export async function check({ log, query }) {
  const next = h("a.button.primary", { href: link(`/logs/${log.id}/advice`) }, "Next: get advice");
  const variants = await soon(variantsOf(log, offsetOf(query)));
  return [
    log.reading && [
      sectionHead(
        "Was it read right?",
        hasColumns(log) && "If a column is wrong, choose another and read it again.",
        next,
      ),
      reading(log),
    ],
    sectionHead(
      "The most frequent variants",
      "A variant is one order of activities.",
      download("CSV", `${log.url}/variants`, { format: "csv" }),
      !log.reading && next,
    ),
    variants,
    sectionHead(
      "Its features",
      null,
      download("JSON", `${log.url}/features`, {}, fileName("json", log.stem, "features")),
    ),
    card(null, later(featuresOf(log))),
    log.reading && card("Your file, with only some activities", later(withSomeActivities(log))),
  ];
}

function reading(log) {
  const { format, events_read: read, left_out: leftOut, notes: remarks } = log.reading;
  const kept = read === log.events ? "all" : `${integer(log.events)} of`;
  const summary = `Read as ${format.toUpperCase()}, with ${kept} its ${count(read, "event")}.`;
  async function replace(corrected) {
    // The earlier reading goes, unless something was run on it.
    const uses = await Promise.all(
      ["advice", "evaluations", "studies"].map((jobs) => get(`/v1/${jobs}`, { log_id: log.id, limit: 0 })),
    );
    const spare = corrected.id !== log.id && uses.every(({ total }) => !total);
    // Another worksheet, or a file that was chosen anew, may hold another log.
    const same =
      sourceOf(log)?.file === sourceOf(corrected).file && corrected.reading.sheet === log.reading.sheet;
    const ask = () =>
      mayDelete(
        `Delete the earlier “${log.title}”?`,
        `“${corrected.name}” was read, and is kept as a log of its own.`,
      );
    if (spare && (same || (await ask()))) await remove(log.url);
    go(link(`/logs/${corrected.id}`));
  }
  return card(
    null,
    h("p.finding", summary, hasColumns(log) && ` ${sourceOf(log) ? "These are the first" : "These columns were used"}:`),
    hasColumns(log) && readingForm({ logId: log.id, reading: log.reading, ...sourceOf(log) }, replace),
    [...Object.entries(leftOut).map(([reason, n]) => `Left out ${integer(n)}: ${reason}.`), ...remarks].map(
      (text) => h("p.notice", text),
    ),
  );
}

async function variantsOf(log, offset) {
  const { items, total } = await get(`${log.url}/variants`, { limit: PAGE, offset });
  const steps = ({ activities }) => {
    const rest = activities.length - SHOWN_STEPS;
    const shown = activities.slice(0, SHOWN_STEPS).map((name) => h("span.step", name));
    return h(
      "span.players",
      activities.length ? shown : h("small", "No events"),
      rest > 0 && h("small", `and ${integer(rest)} more`),
    );
  };
  const columns = [
    [
      "Cases",
      (row) => [h("strong", integer(row.count)), h("small.below", percent(row.count / log.cases))],
      "number",
    ],
    ["Activities", steps, "fill"],
  ];
  // The server cuts a page short where its variants are very long.
  const size = items.length && offset + items.length < total ? items.length : PAGE;
  return card(null, table("Variants", columns, items), pager(offset, size, total));
}

const withSomeActivities = async (log) => filteredLog({ logId: log.id, picker: await activityPicker(log) });

async function featuresOf(log) {
  const entry = ([name, value]) =>
    h(
      "div",
      h("dt", featureName(name), h("b", value == null ? "Undefined" : target(value))),
      h("dd", catalogue.features.get(name).description),
    );
  return h("dl.glossary", Object.entries(await get(`${log.url}/features`)).map(entry));
}

// Where a log is dropped in, and the list of those that were.
import { get } from "../api.js";
import { h } from "../dom.js";
import { integer, moment } from "../format.js";
import { card, offsetOf, pageHead, pager, sectionHead, table } from "../parts/blocks.js";
import { fileButton } from "../parts/controls.js";
import { download } from "../parts/download.js";
import { droppedFiles } from "../parts/dropped.js";
import { empty } from "../parts/states.js";
import { link } from "../router.js";

const PAGE = 25;

export async function logsPage({ query, signal }) {
  const offset = offsetOf(query);
  const { items, total } = await get("/v1/logs", { limit: PAGE, offset });
  const size = (title, key, kind) => [title, (log) => integer(log[key]), kind];
  const columns = [
    [
      "Log",
      (log) => [
        h("a", { href: link(`/logs/${log.id}`) }, h("strong", log.name)),
        h("small.below", moment(log.created_at)),
      ],
      "text",
    ],
    size("Cases", "cases", "number"),
    size("Events", "events", "number"),
    size("Activities", "activities", "number spare"),
    size("Variants", "variants", "number spare"),
  ];
  return [
    pageHead({
      title: "Your logs",
      lead: "Drop in an event log to find the best miner and filter for it, compare miners, and learn what holds them back.",
    }),
    dropZone(signal),
    total > 0 &&
      sectionHead("Added so far", null, download("CSV", "/v1/logs", { format: "csv" })),
    card(
      null,
      total
        ? [table("Logs", columns, items), pager(offset, PAGE, total)]
        : empty("No logs yet", "Those that you add are listed here."),
    ),
  ];
}

function dropZone(signal) {
  const { outcomes, take } = droppedFiles(signal);
  const zone = h(
    "section.drop",
    { ondragover: () => zone.classList.add("over"), ondragleave: () => zone.classList.remove("over") },
    h("h2", "Drop a log here"),
    h(
      "p.muted",
      "XES, CSV, Excel, Parquet, or JSON with traces or variants, also gzipped. Only the order of activities is kept.",
    ),
    fileButton("Choose a file", take, { multiple: true }),
  );
  // A file that misses the zone counts too.
  addEventListener("drop", ({ dataTransfer }) => (zone.classList.remove("over"), take(dataTransfer.files)), {
    signal,
  });
  return [zone, outcomes];
}

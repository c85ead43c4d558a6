// The list of studies.
import { get } from "../api.js";
import { h } from "../dom.js";
import { card, offsetOf, pageHead, pager } from "../parts/blocks.js";
import { download } from "../parts/download.js";
import { empty } from "../parts/states.js";
import { liveStudyTable } from "../parts/studies.js";
import { link } from "../router.js";

const PAGE = 25;

export async function studiesPage({ query, signal }) {
  const offset = offsetOf(query);
  const load = () => get("/v1/studies", { limit: PAGE, offset });
  const { items, total } = await load();
  const list = liveStudyTable(items, load, signal);
  const start = h("a.button.primary", { href: link("/studies/new") }, "Build a study");
  return [
    pageHead({
      title: "Studies",
      lead: "A study measures miners on logs with chosen features. If you have measured elsewhere, import your table of results.",
      actions: [
        total > 0 && download("CSV", "/v1/studies", { format: "csv" }),
        h("a.button", { href: link("/studies/import") }, "Import a study"),
      ],
    }),
    card(
      null,
      total
        ? [list, pager(offset, PAGE, total)]
        : empty("No studies yet", "A small one shows how it works.", start),
    ),
  ];
}

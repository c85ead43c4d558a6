// The first screen: a precomputed study, or a welcome on a server without any.
import { get } from "../api.js";
import { h } from "../dom.js";
import { card, cards, pageHead, sectionHead } from "../parts/blocks.js";
import { shippedStudies } from "../parts/shipped.js";
import { liveStudyTable } from "../parts/studies.js";
import { link } from "../router.js";
import { studyPage } from "./study.js";

export async function homePage(place) {
  const [first] = await shippedStudies();
  if (first) return studyPage(place, first.id);

  const load = () => get("/v1/studies", { limit: 5 });
  const { items } = await load();
  const step = (title, text, button, href) =>
    card(title, h("p.muted", text), h("div.row", h("a.button.primary", { href }, button)));
  return [
    pageHead({
      title: "What in an event log makes a miner do well or badly?",
      lead: "This server has no precomputed study, so the findings are yours to make.",
    }),
    cards(
      step(
        "Run a study",
        "Choose features and miners, and see which features matter for which metric.",
        "Build a study",
        link("/studies/new"),
      ),
      step(
        "Bring your own log",
        "Compare miners on it, see their models, and learn what holds them back.",
        "Add a log",
        link("/logs"),
      ),
    ),
    items.length > 0 && [
      sectionHead("The latest studies"),
      card(null, liveStudyTable(items, load, place.signal)),
    ],
  ];
}

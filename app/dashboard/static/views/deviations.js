// Where the cases of a log deviate from a model.
import { get, getAll, postForm, Problem, uploadOnce } from "../api.js";
import { h } from "../dom.js";
import { count, integer, moment, number, percent } from "../format.js";
import { activityPicker } from "../parts/activities.js";
import { alignment } from "../parts/alignment.js";
import { card, offsetOf, pager, sectionHead, table } from "../parts/blocks.js";
import { field, form, submitButton } from "../parts/controls.js";
import { download, saveAnswer } from "../parts/download.js";
import { blame, wrongAt } from "../parts/mistakes.js";
import { deviationsLink, notationChips, notationOf, picture } from "../parts/model.js";
import { originalForm } from "../parts/original.js";
import { empty, later, soon } from "../parts/states.js";
import { go, link, varied } from "../router.js";
import { term } from "../words.js";

const PAGE = 8;
const SHOWN_ACTIVITIES = 10;

export async function deviations({ log, query }) {
  if (!query.model) return chooser(log);
  const masks = masksOf(query);
  // A name may hold a comma, so its key is repeated.
  const url = (ending, more = {}) => {
    const given = Object.entries({ log_id: log.id, ...masks, ...more }).filter(([, value]) => value != null);
    const pairs = given.flatMap(([key, value]) => [value].flat().map((one) => [key, one]));
    return `/v1/models/${encodeURIComponent(query.model)}/${ending}?${new URLSearchParams(pairs)}`;
  };
  const activities = await activityPicker(log, "Compare only some activities", masks);
  const complaint = h("div");
  const narrow = () => {
    const chosen = activities.read();
    go(varied({ masks: Object.keys(chosen).length ? JSON.stringify(chosen) : null, activity: null }));
  };
  activities.element.lastChild.append(complaint, h("div.row", submitButton("Align these")));
  return [
    sectionHead(
      "Where do the cases deviate?",
      query.name && `The model: ${query.name}`,
      h("a.button.small", { href: link(`/logs/${log.id}/deviations`) }, "Choose another model"),
    ),
    form(narrow, (error) => blame(complaint, error), activities.element),
    await soon(answer(log, url, query), "Aligning the cases with the model…"),
  ];
}

function masksOf(query) {
  try {
    return { ...JSON.parse(query.masks ?? "{}") };
  } catch {
    throw new Problem({ status: 422, detail: "The activities in this address cannot be read." });
  }
}

async function answer(log, url, query) {
  const found = await get(url("deviations", { limit: 10000 }));
  const notation = notationOf(query);
  const undrawn = (error) =>
    error.pastLimit ? empty("This model cannot be drawn", error.message) : Promise.reject(error);
  const drawing = picture(url("picture", { notation }), "the log, with its deviations").catch(undrawn);
  const file = (format) => download(format.toUpperCase(), url("picture", { notation, format }));
  const notations = notationChips(query, (value) => go(varied({ notation: value })));
  return [
    h("section.card.answer", headline(found)),
    sectionHead("In the model", null, ["svg", "png", "pdf"].map(file)),
    card(null, h("div.filters", notations), later(drawing, "Drawing the model…")),
    found.n_deviating > 0 && [
      sectionHead(
        "By activity",
        "Choose an activity to see the variants that deviate in it.",
        download("CSV", url("deviations", { format: "csv" })),
      ),
      byActivity(found, query),
      await byVariant(found, url, query),
      card("The deviating cases, by their own ids", byCase(log, url, found)),
    ],
  ];
}

function headline({ sentence, metrics, bounds, estimated, notes, unmatched_labels: labels }) {
  const about = estimated.includes("fitness") ? "about " : "";
  const { low, high } = bounds.fitness ?? {};
  const ends = bounds.fitness ? `, and surely from ${number(low)} to ${number(high)}` : "";
  const quoted = labels.map((one) => `“${one}”`).join(", ");
  return [
    h("h3", sentence),
    h("p.muted", `The fitness is ${about}${number(metrics.fitness)}${ends}.`),
    notes.map((text) => h("p.notice", text)),
    quoted !== "" && h("ul.notes", h("li", `The log lacks these labels: ${quoted}`)),
  ];
}

function byActivity({ items, n_cases: all }, query) {
  const rows = items.filter((row) => row.skipped || row.inserted);
  function name({ activity, in_model: known }) {
    const chosen = activity === query.activity;
    const [href, id] = [varied({ activity }), `activity-${encodeURIComponent(activity)}`];
    return [
      h("a", { href, id, "aria-current": chosen && "true" }, chosen ? h("strong", activity) : activity),
      !known && h("small.below", "Not in the model"),
    ];
  }
  const cell = (kind) => (row) => {
    const cases = row[`${kind}_cases`];
    const more = `${percent(cases / all)}, ${count(row[kind], "time")}`;
    return cases ? [h("strong", count(cases, "case")), h("small.below", more)] : "–";
  };
  const columns = () => [
    ["Activity", name, "text"],
    [term("Skipped", "The model needs it, and the case lacks it there."), cell("skipped"), "number"],
    [term("Inserted", "The case has it where the model does not allow it."), cell("inserted"), "number"],
    ["Cases that have it", (row) => integer(row.cases), "number"],
  ];
  const rest = rows.slice(SHOWN_ACTIVITIES);
  return card(
    null,
    table("Deviations by activity", columns(), rows.slice(0, SHOWN_ACTIVITIES)),
    rest.length > 0 &&
      h(
        "details",
        { open: rest.some((row) => row.activity === query.activity) },
        h("summary", count(rest.length, "more activity", "more activities")),
        table("Further activities", columns(), rest),
      ),
  );
}

async function byVariant(found, url, query) {
  const [offset, choice] = [offsetOf(query), { deviating: true, activity: query.activity }];
  const { items, total } = await get(url("alignments", { ...choice, limit: PAGE, offset }));
  const columns = [
    [
      "Cases",
      (row) => [h("strong", integer(row.cases)), h("small.below", percent(row.cases / found.n_cases))],
      "number",
    ],
    ["Alignment", (row) => alignment(row.moves), "fill"],
  ];
  // The server cuts a page short where its variants are very long.
  const size = items.length && offset + items.length < total ? items.length : PAGE;
  const which = query.activity ? `skip or insert “${query.activity}”` : "deviate";
  return [
    sectionHead(
      "By variant",
      `The variants that ${which}, the most frequent first.`,
      query.activity && h("a.button.small", { href: varied({ activity: null }) }, "Show all"),
      download("CSV", url("alignments", { ...choice, format: "csv" })),
    ),
    card(null, table("Deviating variants", columns, items), pager(offset, size, total)),
  ];
}

function byCase(log, url, found) {
  async function save(file) {
    await saveAnswer(await postForm(url("deviating-cases", { format: "csv" }), { file }));
    return h("p", `Listed ${count(found.n_deviating, "case")}.`);
  }
  return originalForm(log.id, [["Download the deviating cases", save]]);
}

async function chooser(log) {
  const { items: uploads } = await getAll("/v1/models");
  const file = h("input", { type: "file", name: "file", accept: ".pnml,.bpmn,.ptml,.xml" });
  const pool = h("input", { type: "text", name: "pool", autocomplete: "off" });
  const complaint = h("div");
  async function submit() {
    if (!file.files.length) throw wrongAt("/file", "Choose the file of a model.");
    go(deviationsLink(log, await uploadOnce("/v1/models", { file: file.files[0], pool: pool.value })));
  }
  const step = (name, text) => h("a", { href: link(`/logs/${log.id}/${name}`) }, text);
  const uploaded = (model) =>
    h(
      "div.row",
      h("a", { href: deviationsLink(log, model) }, model.name),
      h("small.muted", moment(model.created_at)),
    );
  return [
    sectionHead("Which model shall the cases follow?", [
      "For a mined model, ",
      step("advice", "get advice"),
      " or ",
      step("compare", "compare miners"),
      ", and choose “Show deviations” above the model.",
    ]),
    card(
      null,
      form(
        submit,
        (error) => blame(complaint, error),
        field("A model of your own", file, "PNML, BPMN or PTML."),
        field("Pool", pool, "Only if your BPMN has several: the name of the one to use."),
        complaint,
        h("div.row", submitButton("Show deviations")),
      ),
    ),
    uploads.length > 0 && card("Models that you uploaded", uploads.map(uploaded)),
  ];
}

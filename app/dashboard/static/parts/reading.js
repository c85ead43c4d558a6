// How a file was read, and the form that corrects it.
import { upload } from "../api.js";
import { fill, h } from "../dom.js";
import { table } from "./blocks.js";
import { field, form, select, submitButton } from "./controls.js";
import { draftOf, withDraft } from "./drafts.js";
import { fileField, filesOf } from "./files.js";
import { asksFor, blame } from "./mistakes.js";

// The server keeps only the traces, so reading a log another way takes its file again.
// It shows the first rows once, in its answer to the upload. Both last until the page is reloaded.
const sources = new Map();

export const sourceOf = (log) => sources.get(log.id);

export async function readLog(file, options = {}) {
  const log = await upload("/v1/logs", { ...options, file });
  sources.set(log.id, { file, options, reading: log.reading });
  return log;
}

const ROLES = [
  ["case_column", "Case"],
  ["activity_column", "Activity"],
  ["classifier", "Activity"],
  ["time_column", "Time"],
  ["order_column", "Order"],
  ["lifecycle_column", "Lifecycle"],
];

const RESHAPING = ["header_row", "separator", "encoding"];

/** The keys of all options for reading a file. */
export const OPTIONS = [...ROLES.map(([key]) => key), ...RESHAPING, "sheet", "date_format"];

function preview(reading) {
  const column = (name, at) => {
    const role = ROLES.find(([key]) => reading[key] === name || reading[key]?.split("+").includes(name))?.[1];
    return [[name, role && [" ", h("span.badge.running", role)]], (row) => row[at], role ? "used" : "unused"];
  };
  const usedFirst = reading.columns.map(column).sort((a, b) => (a[2] === "unused") - (b[2] === "unused"));
  if (reading.preview.length) return table("The first rows of the file", usedFirst, reading.preview);
  const used = usedFirst.filter(([, , use]) => use === "used").map(([heading]) => h("span.player", heading));
  return h(
    "div.stack",
    h("p.players", used),
    h("p.muted", "The server keeps no rows of a file, so they are shown only right after it is read."),
  );
}

/** `reading` is what the server made of the file, if anything. `problem` is the error that says why that was not enough. */
export function readingForm({ logId, file, options = {}, reading, problem }, done) {
  const chooser = !file && h("input", { type: "file", required: true });
  const [draft, files] = [draftOf(`reading ${logId}`), filesOf(`reading ${logId}`)];
  const complaint = h("div.stack");
  const fields = h("div");
  const rows = h("div");
  const show = (known, doubt) => (
    fill(
      rows,
      known && preview(asksFor(doubt, "time_column") ? { ...known, time_column: null } : known),
    ),
    fill(fields, choices(known, options, doubt))
  );

  async function submit(element) {
    const { item_column: item, ...chosen } = Object.fromEntries(new FormData(element));
    options = item ? { ...chosen, case_column: `${chosen.case_column}+${item}` } : chosen;
    // An activity is one column, or a classifier of several.
    if (reading && options.activity_column && !reading.columns.includes(options.activity_column)) {
      [options.classifier, options.activity_column] = [options.activity_column, ""];
    }
    const log = await readLog(file ?? chooser.files[0], options);
    draft.discard();
    files.discard();
    await done(log);
  }
  function report(error) {
    if (error.reading) show((reading = error.reading), error);
    blame(complaint, error);
  }
  show(reading, problem);
  // These make another table of the file, which need not have the columns of this one.
  fields.addEventListener("change", ({ target }) => {
    target.dataset.chosen = "";
    const stale =
      target.name === "sheet"
        ? "[name]:not([name=sheet])"
        : RESHAPING.includes(target.name) && "select[name$=_column]:not([data-chosen])";
    for (const control of stale ? fields.querySelectorAll(stale) : []) control.value = "";
    if (target.name !== "sheet") return;
    for (const menu of fields.querySelectorAll("select[name$=_column]")) menu.length = 1;
    fill(rows, h("p.muted", "Read it again to see this worksheet and its columns."));
  });
  const again =
    chooser &&
    fileField(files, "The file", chooser, "The server keeps only the traces, so it needs the file again.");
  const controls = h("div.stack", fields, again, h("div.row", submitButton("Read it again")));
  const folded = (title) => h("details", { open: Boolean(draft.read()) }, h("summary", title), controls);
  if (!problem) return withDraft(draft, form(submit, report, rows, folded("Correct the columns"), complaint));
  const element = form(submit, report, complaint, rows, reading ? controls : folded("Read it another way"));
  blame(complaint, problem, { typing: true });
  element.querySelector("details:has([aria-invalid])")?.toggleAttribute("open", true);
  return element;
}

/** `doubt` is the server's refusal of the file. The options that it names are left to the user. */
function choices(reading, options, doubt) {
  const menu = (label, name, hint, extra = [], guess = reading[name] ?? (!doubt && extra[0]?.[0])) => {
    const asked = asksFor(doubt, name);
    // After a refusal, only the case and the activity can have been settled.
    const found = !asked && (!doubt || ["case_column", "activity_column"].includes(name)) && guess;
    const known = new Map([
      ["", asked ? "Choose one" : "Automatic"],
      ...extra,
      ...reading.columns.map((column) => [column, column]),
    ]);
    if (found && !known.has(found)) known.set(found, found);
    return field(label, select([...known], found || options[name] || "", { name }), hint);
  };
  const text = (label, name, hint) =>
    field(label, h("input", { name, value: options[name], placeholder: shown(reading?.[name]) }), hint);
  const isTable = reading?.format !== "xes";
  const isText = !reading || reading.format === "csv";
  const columns = reading && [
    isTable && menu("Case", "case_column", "Which events belong together."),
    isTable &&
      menu("Second part of its id", "item_column", "If a case is two columns, such as an order and its item.", [
        ["", "None"],
      ]),
    menu(
      "Activity",
      "activity_column",
      "What happened.",
      reading.classifiers.map((name) => [name, `Classifier: ${name}`]),
      reading.classifier ?? reading.activity_column,
    ),
    isTable &&
      menu("Time", "time_column", "What orders the events.", [
        ["none", "None"],
        ...reading.time_candidates.map((name) => [name, name]),
      ]),
    isTable &&
      menu("Order", "order_column", "What orders events with equal times, or with none.", [
        ["none", "None: keep the file's order"],
      ]),
    menu("Lifecycle", "lifecycle_column", "With one, only completions count.", [
      ["none", "None: keep all events"],
    ]),
  ];
  const sheet = !asksFor(doubt, "sheet") && reading?.sheet;
  const sheets =
    reading?.sheets.length > 1 &&
    field(
      "Worksheet",
      select([...(sheet ? [] : [["", "Choose one"]]), ...reading.sheets.map((name) => [name, name])], sheet, {
        name: "sheet",
      }),
    );
  const spelling = [
    isTable && text("Date format", "date_format", "day-first, month-first, or like %d/%m/%Y %H:%M."),
    (isText || reading.format === "xlsx") && text("Header row", "header_row", "Its number, or none."),
    isText && text("Separator", "separator", "One character, or tab."),
    isText && text("Encoding", "encoding", "Such as utf-8 or cp1250."),
  ];
  // Some refusals ask for another column, and do not say which there are.
  const unlisted =
    !reading &&
    ROLES.filter(([name]) => asksFor(doubt, name)).map(([name, label]) =>
      text(label, name, "The name of its column."),
    );
  return h("div.fields", columns, unlisted, sheets, spelling);
}

const shown = (found) => (found ? `Found “${String(found).replace("\t", "tab")}”` : "Automatic");

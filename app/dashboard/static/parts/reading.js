// How a file was read, and the form that corrects it.
import { upload } from "../api.js";
import { fill, h } from "../dom.js";
import { table } from "./blocks.js";
import { field, form, select, submitButton } from "./controls.js";
import { mistake } from "./states.js";

// The server keeps only the traces, so reading a log another way takes its file again.
const sources = new Map();

export const sourceOf = (log) => sources.get(log.id);

export async function readLog(file, options = {}) {
  const log = await upload("/v1/logs", { ...options, file });
  sources.set(log.id, { file, options });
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

function preview(reading) {
  const column = (name, at) => {
    const role = ROLES.find(([key]) => reading[key] === name || reading[key]?.split("+").includes(name))?.[1];
    return [[name, role && [" ", h("span.badge.running", role)]], (row) => row[at], role ? "used" : "unused"];
  };
  const usedFirst = reading.columns.map(column).sort((a, b) => (a[2] === "unused") - (b[2] === "unused"));
  return table("The first rows of the file", usedFirst, reading.preview.slice(0, 5));
}

/** `reading` is what the server made of the file, if anything. `problem` is why that was not enough. */
export function readingForm({ file, options = {}, reading, problem }, done) {
  const chooser = !file && h("input", { type: "file", required: true });
  const complaint = h("div", problem && mistake(problem));
  const fields = h("div");
  const rows = h("div");
  const show = (known, settled) => (
    fill(rows, known && preview(known)),
    fill(fields, choices(known, options, settled))
  );

  async function submit(element) {
    options = Object.fromEntries(new FormData(element));
    // An activity is one column, or a classifier of several.
    if (options.activity_column && !reading.columns.includes(options.activity_column)) {
      [options.classifier, options.activity_column] = [options.activity_column, ""];
    }
    await done(await readLog(file ?? chooser.files[0], options));
  }
  function report(error) {
    fill(complaint, mistake(error.message));
    if (error.reading) show((reading = error.reading), false);
  }
  show(reading, !problem);
  const again =
    chooser && field("The file", chooser, "The server keeps only the traces, so it needs the file again.");
  const controls = h("div.stack", fields, again, h("div.row", submitButton("Read it again")));
  const folded = (title) => h("details", h("summary", title), controls);
  if (!problem) return form(submit, report, rows, folded("Correct the columns"), complaint);
  return form(submit, report, complaint, rows, reading ? controls : folded("Read it another way"));
}

function choices(reading, options, settled) {
  const menu = (label, name, hint, extra = [], found = reading[name] ?? (settled && extra[0]?.[0])) => {
    const known = new Map([
      ["", "Automatic"],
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
    menu(
      "Activity",
      "activity_column",
      "What happened.",
      reading.classifiers.map((name) => [name, `Classifier: ${name}`]),
      reading.classifier ?? reading.activity_column,
    ),
    isTable &&
      menu("Time", "time_column", "What orders the events.", [["none", "None"]]),
    isTable &&
      menu("Order", "order_column", "What orders events with equal times, or with none.", [
        ["none", "None: keep the file's order"],
      ]),
    menu("Lifecycle", "lifecycle_column", "With one, only completions count.", [
      ["none", "None: keep all events"],
    ]),
  ];
  const sheets =
    reading?.sheets.length > 1 &&
    field(
      "Worksheet",
      select(
        reading.sheets.map((name) => [name, name]),
        reading.sheet,
        { name: "sheet" },
      ),
    );
  const spelling = [
    isTable && text("Date format", "date_format", "day-first, month-first, or like %d/%m/%Y %H:%M."),
    (isText || reading.format === "xlsx") && text("Header row", "header_row", "Its number, or none."),
    isText && text("Separator", "separator", "One character, or tab."),
    isText && text("Encoding", "encoding", "Such as utf-8 or cp1250."),
  ];
  return h("div.fields", columns, sheets, spelling);
}

const shown = (found) => (found ? `Found “${String(found).replace("\t", "tab")}”` : "Automatic");

// Files that were dropped in are read in turn. One that came alone opens, and each of several gets a line.
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { go, link } from "../router.js";
import { card } from "./blocks.js";
import { filesOf } from "./files.js";
import { readingForm, readLog } from "./reading.js";
import { loading, mistake } from "./states.js";

const list = h("div.stack");
// The files that are being read or wait for their columns, by their places. They outlast a look at another page.
const open = new Map();
const files = filesOf("logs");
const note = () => files.write([...open.values()]);
let [queue, waiting, shown] = [Promise.resolve(), 0, null];

/** `signal` aborts when the page that shows the `outcomes` is left. */
export function droppedFiles(signal) {
  shown = signal;
  signal.addEventListener("abort", () => fill(list, [...open.keys()]));
  const lost = files.lost();
  // It is said once, since there is no form whose sending would end it.
  note();
  return { outcomes: [lost, list], take: (chosen) => (lost?.remove(), take(chosen)) };
}

function take(chosen) {
  if (!waiting) {
    for (const refused of list.querySelectorAll(":scope > :not(:has(.added))")) refused.remove();
    open.clear();
  }
  for (const file of chosen) {
    const place = h("div", card(null, loading(`Reading ${file.name}…`)));
    list.append(place);
    open.set(place, file);
    waiting++;
    queue = queue.then(() => read(file, place)).then(() => waiting--);
  }
  note();
}

async function read(file, place) {
  const close = () => (open.delete(place), note());
  function done(log) {
    const href = link(`/logs/${log.id}`);
    const name = h("a", { href }, h("strong", file.name));
    fill(place, card(null, h("p.added", name, ` was added, with ${count(log.cases, "case")}.`)));
    close();
    if (list.children.length === 1 && !shown.aborted) go(href);
  }
  try {
    done(await readLog(file));
  } catch (error) {
    const correctable =
      error.status === 422 && readingForm({ file, reading: error.reading, problem: error }, done);
    const title = error.reading ? `Which columns does ${file.name} use?` : `${file.name} could not be read`;
    fill(place, card(title, correctable || mistake(error.message)));
    if (!error.reading) close();
  }
}

// Pictures of process models.
import { getBlob, search } from "../api.js";
import { h } from "../dom.js";
import { stamp } from "../format.js";
import { go, link, varied } from "../router.js";
import { namingMasks } from "./activities.js";
import { card, sectionHead } from "./blocks.js";
import { chips } from "./controls.js";
import { download, fileName } from "./download.js";
import { empty, later } from "./states.js";
import { zoomable } from "./zoom.js";

const NOTATIONS = [
  ["bpmn", "BPMN"],
  ["petri", "Petri net"],
];

/** One of the `models` that `run` made of `log`, each with a `key`, a `name`, an `id` and perhaps `settings`. */
export function modelViewer(log, models, query, run, title = "Their models") {
  const model = models.find(({ key }) => key === query.model) ?? models[0];
  const notation = notationOf(query);
  const url = `/v1/models/${model.id}`;
  const change = (name) => (value) => go(varied({ run: run.id, [name]: value }));
  // Another run can have another model under the same name.
  const name = (format, ...more) =>
    fileName(format, log.stem, stamp(run.created_at), model.name, model.settings, more);
  const file = (format) => download(format.toUpperCase(), `${url}/file`, { format }, name(format));
  const svg = download("SVG", `${url}/picture`, { notation }, name("svg", notation));
  const files = [svg, ["pnml", "bpmn", "ptml"].map(file)];
  function undrawn(error) {
    if (!error.pastLimit) throw error;
    svg.remove();
    return empty("This model is too large to draw", error.message, file("pnml"), file("bpmn"));
  }
  const drawing = picture(`${url}/picture${search({ notation })}`, model.name).catch(undrawn);
  const frame = later(drawing, "Drawing the model…");
  const controls = h(
    "div.filters",
    models.length > 1 &&
      chips(
        "Model",
        models.map(({ key, name }) => [key, name]),
        model.key,
        change("model"),
      ),
    notationChips(query, change("notation")),
  );
  const href = deviationsLink(log, model, run.request.masks);
  const deviations = h("a.button.small", { href }, "Show deviations");
  return [sectionHead(title, null, deviations, files), card(null, controls, frame)];
}

export const notationOf = (query) => (query.notation === "petri" ? "petri" : "bpmn");
export const notationChips = (query, choose) => chips("Notation", NOTATIONS, notationOf(query), choose);

/** A model that was scored with `masks` is compared with the activities that they leave. */
export function deviationsLink(log, { id, name }, masks) {
  const naming = JSON.stringify(namingMasks(masks));
  return link(`/logs/${log.id}/deviations`, { model: id, name, masks: naming === "{}" ? null : naming });
}

export async function picture(url, name) {
  // An image cannot send a key, so it is fetched. As an image, nothing in it can run.
  const source = URL.createObjectURL(await getBlob(url));
  const image = h("img", { src: source, alt: `The process model of ${name}` });
  await image.decode().finally(() => URL.revokeObjectURL(source));
  return zoomable("The model", image);
}

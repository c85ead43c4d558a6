// Pictures of process models.
import { getBlob, search } from "../api.js";
import { h } from "../dom.js";
import { go, varied } from "../router.js";
import { card, scroller, sectionHead } from "./blocks.js";
import { chips } from "./controls.js";
import { download } from "./download.js";
import { later } from "./states.js";

/** One of `models`, each with a `key`, a `name`, an `id` and perhaps a `file` name. `kept` stays in the URL. */
export function modelViewer(models, query, kept, title = "Their models") {
  const model = models.find(({ key }) => key === query.model) ?? models[0];
  const notation = query.notation === "petri" ? "petri" : "bpmn";
  const url = `/v1/models/${model.id}`;
  const change = (name) => (value) => go(varied({ ...kept, [name]: value }));
  // Fitted to a phone, no name could be read.
  const zoom = matchMedia("(width < 700px)").matches ? "full" : "fit";
  const frame = h(
    "div.picture",
    { class: zoom },
    later(picture(`${url}/picture${search({ notation })}`, model.name), "Drawing the model…"),
  );
  const files = [
    download("SVG", `${url}/picture`, { notation }, `${model.file ?? model.id}.svg`),
    ["pnml", "bpmn", "ptml"].map((format) =>
      download(format.toUpperCase(), `${url}/file`, { format }, `${model.file ?? model.id}.${format}`, { checked: true }),
    ),
  ];
  const controls = h(
    "div.filters",
    models.length > 1 &&
      chips(
        "Model",
        models.map(({ key, name }) => [key, name]),
        model.key,
        change("model"),
      ),
    chips(
      "Notation",
      [
        ["bpmn", "BPMN"],
        ["petri", "Petri net"],
      ],
      notation,
      change("notation"),
    ),
    chips(
      "Zoom",
      [
        ["fit", "Fit"],
        ["full", "Full size"],
      ],
      zoom,
      (chosen) => frame.classList.toggle("full", chosen === "full"),
    ),
  );
  return [sectionHead(title, null, files), card(null, controls, frame)];
}

async function picture(url, name) {
  // An image cannot send a key, so it is fetched. As an image, nothing in it can run.
  const source = URL.createObjectURL(await getBlob(url));
  const image = h("img", { src: source, alt: `The process model of ${name}` });
  await image.decode().finally(() => URL.revokeObjectURL(source));
  return scroller("The model", image);
}

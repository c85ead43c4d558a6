// A picture that opens whole, and can be enlarged and dragged.
import { h } from "../dom.js";
import { scroller } from "./blocks.js";

const STEP = 1.6;
const LARGEST = 3; // times its own size

export function zoomable(label, image) {
  const frame = scroller(label, image);
  let fitted;
  const fit = () => (image.classList.remove("zoomed"), image.style.removeProperty("width"));

  /** The point of the picture at `x` and `y` of the window stays there. By default, that is the frame's middle. */
  function zoom(width, { clientX: x, clientY: y } = middle()) {
    const before = image.getBoundingClientRect();
    if (!image.matches(".zoomed")) fitted = before.width;
    if (width <= fitted + 1) return fit();
    image.classList.add("zoomed");
    image.style.width = `${Math.min(width, LARGEST * image.naturalWidth)}px`;
    const after = image.getBoundingClientRect();
    const grown = after.width / before.width;
    frame.scrollBy(after.left + (x - before.left) * grown - x, after.top + (y - before.top) * grown - y);
  }
  function middle() {
    const { left, top, width, height } = frame.getBoundingClientRect();
    return { clientX: left + width / 2, clientY: top + height / 2 };
  }
  image.draggable = false;
  image.addEventListener("dblclick", (event) => {
    const share = event.offsetY / image.height;
    zoom(image.width * STEP ** 2, event);
    // The frame of a flat picture grows in place of scrolling, so the page has to follow.
    scrollBy(0, image.getBoundingClientRect().top + share * image.height - event.clientY);
  });
  image.addEventListener("pointermove", ({ buttons, pointerType, movementX, movementY }) => {
    if (buttons === 1 && pointerType === "mouse") frame.scrollBy(-movementX, -movementY);
  });
  const button = (text, onclick) => h("button.button.small", { type: "button", onclick }, text);
  return h(
    "div.stack.picture",
    h(
      "div.row",
      button("Zoom in", () => zoom(image.width * STEP)),
      button("Zoom out", () => zoom(image.width / STEP)),
      button("Fit", fit),
      h("small.muted", "Double-click a part to enlarge it, and drag to move."),
    ),
    frame,
  );
}

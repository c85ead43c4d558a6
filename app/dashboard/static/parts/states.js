// What stands in the place of content that is loading, absent or broken.
import { fill, h, pause } from "../dom.js";
import { refresh } from "../router.js";
import { plainly } from "../words.js";

export const loading = (text = "Loading…") => h("p.loading", { role: "status" }, h("i.spinner"), text);

export function empty(title, text, ...actions) {
  return h("div.state", h("h3", title), h("p", text), actions.length > 0 && h("div.row", actions));
}

export function failure(error, heading = "h3") {
  if (error.status === undefined) console.error(error);
  const title = {
    0: "No connection",
    401: "An API key is needed",
    404: "Not found",
    422: "This cannot be shown",
  };
  const again = h("button.button", { onclick: refresh }, "Try again");
  const back = h("a.button", { href: "#/" }, "Go to the first page");
  return h(
    "div.state.failed",
    { role: "alert" },
    h(heading, title[error.status] ?? "Something went wrong"),
    h("p", error.message),
    h("div.row", [404, 422].includes(error.status) ? back : again),
  );
}

export const mistake = (text) => h("p.notice.bad", { role: "alert" }, text);

export function notes(texts) {
  const distinct = [...new Set(texts.filter(Boolean))];
  return (
    distinct.length > 0 &&
    h(
      "ul.notes",
      distinct.map((text) => h("li", plainly(text))),
    )
  );
}

/** A place that fills itself when its content is ready. */
export function later(content, text) {
  const slot = h("div.stack", loading(text));
  slot.ready = content.catch(failure).then((children) => fill(slot, children));
  return slot;
}

/** Waits a moment for the content and then acts as `later`, so that a quick answer shows no spinner. */
export async function soon(content, text) {
  const slot = later(content, text);
  await Promise.race([slot.ready, pause(400)]);
  return slot;
}

export function toast(text) {
  const place = document.getElementById("toast");
  fill(place, h("p.notice.bad", text, h("button.link", { onclick: () => fill(place) }, "Dismiss")));
  addEventListener("hashchange", () => fill(place), { once: true });
}

/** Says what is under way, and for how long, if it takes more than a moment. */
export async function announced(text, work) {
  const [clock, started] = [h("span", { "aria-hidden": "true" }), Date.now()];
  const notice = h("p.notice.working", h("i.spinner"), h("span", text), clock);
  const ticking = setInterval(() => {
    fill(clock, `${Math.round((Date.now() - started) / 1000)}\u00a0s`);
    if (!notice.isConnected) document.getElementById("toast").append(notice);
  }, 1000);
  try {
    return await work;
  } finally {
    clearInterval(ticking);
    notice.remove();
  }
}

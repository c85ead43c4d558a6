// All that a view shows follows from the URL's fragment, so each can be bookmarked and passed on.
import { search } from "./api.js";
import { fill } from "./dom.js";

const main = document.querySelector("main");
let draw, leaving, shownPath;

export function here() {
  const { pathname, searchParams } = new URL(`${location.origin}/${location.hash.replace(/^#\/*/, "")}`);
  return { path: pathname, query: Object.fromEntries(searchParams) };
}

export const link = (path, query) => `#${path}${search(query)}`;

/** This view, with some of its parameters changed. */
export const varied = (changes) => link(here().path, { ...here().query, offset: null, ...changes });

export function go(target) {
  if (target === location.hash) refresh();
  else location.hash = target;
}

/** `page` takes the path, the query and a signal that aborts when the view is left. It gives the content. */
export function start(page) {
  draw = page;
  addEventListener("hashchange", refresh);
  refresh();
}

export async function refresh() {
  leaving?.abort();
  const { signal } = (leaving = new AbortController());
  const place = here();
  main.ariaBusy = "true";
  const content = await draw({ ...place, signal });
  if (signal.aborted) return;

  const focused = document.activeElement;
  const top = scrollY;
  fill(main, content).ariaBusy = "false";
  const names = [main.querySelector(".tabs [aria-current]"), main.querySelector("h1")].map(
    (e) => e?.textContent,
  );
  document.title = [...names.filter(Boolean), "SHAining"].join(" · ");
  main.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  scrollTo(0, place.path === shownPath ? top : 0);
  // The keyboard stays on the control that it used, or else starts at the top of the new page.
  const lost = shownPath && (place.path !== shownPath || !focused.isConnected);
  const target = main.querySelector("[autofocus]") ?? (lost && (document.getElementById(focused.id) ?? main));
  if (target) target.focus({ preventScroll: true });
  shownPath = place.path;
}

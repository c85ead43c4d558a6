// All that a view shows follows from the URL's fragment, so each can be bookmarked and passed on.
import { search } from "./api.js";
import { fill } from "./dom.js";

const main = document.querySelector("main");
const POSITIONS = "shaining-positions";
// How far each entry of the history was scrolled when it was left, also by a reload.
const positions = new Map(JSON.parse(sessionStorage.getItem(POSITIONS)));
let draw, leaving, shownPath, shownEntry;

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
  history.scrollRestoration = "manual";
  addEventListener("hashchange", refresh);
  addEventListener("pagehide", () =>
    sessionStorage.setItem(POSITIONS, JSON.stringify([...positions.set(shownEntry, scrollY)])),
  );
  refresh();
}

export async function refresh() {
  leaving?.abort();
  const { signal } = (leaving = new AbortController());
  const place = here();
  if (history.state == null) history.replaceState(Math.random(), "");
  const entry = history.state;
  positions.set(shownEntry, scrollY);
  main.ariaBusy = "true";
  const content = await draw({ ...place, signal });
  if (signal.aborted) return;

  const focused = document.activeElement;
  const top =
    (entry !== shownEntry ? positions.get(entry) : null) ?? (place.path === shownPath ? scrollY : 0);
  fill(main, content).ariaBusy = "false";
  const names = [main.querySelector(".tabs [aria-current]"), main.querySelector("h1")].map(
    (e) => e?.textContent,
  );
  document.title = [...names.filter(Boolean), "SHAining"].join(" · ");
  main.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  scrollBack(top, signal);
  // The keyboard stays on the control that it used, or else starts at the top of the new page.
  const lost = shownPath && (place.path !== shownPath || !focused.isConnected);
  const target = main.querySelector("[autofocus]") ?? (lost && (document.getElementById(focused.id) ?? main));
  if (target) target.focus({ preventScroll: true });
  [shownPath, shownEntry] = [place.path, entry];
}

/** Parts of a page come late. So this follows its growth, until it is there or the user takes over. */
function scrollBack(top, signal) {
  const scroll = () => (scrollTo(0, top), scrollY >= top - 1 && stop());
  const growth = new ResizeObserver(scroll);
  const stop = () => growth.disconnect();
  growth.observe(main);
  signal.addEventListener("abort", stop);
  for (const name of ["wheel", "pointerdown", "keydown"])
    addEventListener(name, stop, { signal, passive: true });
  scroll();
}

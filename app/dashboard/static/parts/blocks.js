// What pages are laid out with: headings, cards and tables.
import { h } from "../dom.js";
import { integer } from "../format.js";
import { varied } from "../router.js";

export function pageHead({ above, title, lead, actions }) {
  const text = h("div", above && h("div.above", above), h("h1", title), lead && h("p.lead", lead));
  return h("header.head", text, actions && h("div.row", actions));
}

export function sectionHead(title, text, ...actions) {
  const words = h("div", h("h2", title), text && h("p.muted", text));
  return h("header.head", words, h("div.row", actions));
}

export const card = (title, ...content) => h("section.card", title && h("h3", title), content);
export const cards = (...content) => h("div.cards", content);

/** Pairs of a name and its value. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

/** A column is a title, a function from a row to its cell, and perhaps a class such as "number". */
export function table(label, columns, rows) {
  const head = columns.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title));
  const line = (row) =>
    h(
      "tr",
      columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row))),
    );
  return scroller(label, h("table", h("thead", h("tr", head)), h("tbody", rows.map(line))));
}

/** What is wider than the page scrolls on its own, also by keyboard. */
export const scroller = (label, content) =>
  h("div.scroller", { role: "region", "aria-label": label, tabindex: 0 }, content);

export const offsetOf = (query) => Math.max(0, parseInt(query.offset, 10) || 0);

export function pager(offset, size, total) {
  if (total <= size && !offset) return null;
  const step = (text, to, possible) =>
    possible && h("a.button.small", { id: `page-${text}`, href: varied({ offset: to || null }) }, text);
  const span = `${integer(Math.min(offset + 1, total))} to ${integer(Math.min(offset + size, total))} of ${integer(total)}`;
  return h(
    "nav.row.pager",
    { "aria-label": "Pages" },
    h("span.muted", span),
    step("Previous", Math.max(0, offset - size), offset > 0),
    step("Next", offset + size, offset + size < total),
  );
}

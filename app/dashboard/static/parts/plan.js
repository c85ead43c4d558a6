// The frame of a form that starts a study: its fields, and beside them what the study would take.
import { h } from "../dom.js";
import { duration } from "../format.js";
import { plainly } from "../words.js";
import { form, withoutEnter } from "./controls.js";

export function studyForm(start, refuse, cards, beside) {
  const aside = h("aside.card", { "aria-label": "Size and time" }, h("h3", "Size and time"), beside);
  return withoutEnter(form(start, refuse, h("div.builder", h("div.stack", cards), aside)));
}

/** `plan` is the answer of a dry run, and `basis` says what its time rests on. */
export const planSummary = (plan, basis, ...sizes) => [
  h("p.estimate", h("strong", `About ${duration(plan.seconds)}`), h("small.below", basis)),
  sizes,
  plan.warnings.map((text) => h("p.notice", plainly(text))),
];

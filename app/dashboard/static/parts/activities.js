// The choice of a log's activities, to keep, drop or require them by name.
import { getAll } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { gives, wrongAt } from "./mistakes.js";

const NAMING = ["keep_activities", "drop_activities"];

/** Those of a request's masks that name activities. */
export const namingMasks = (masks) =>
  Object.fromEntries(Object.entries(masks ?? {}).filter(([mask]) => NAMING.includes(mask)));

/** Checkboxes that start as the masks `chosen` say. `read` gives masks, and none while all are checked. */
export async function activityPicker(log, title = "Choose activities", chosen = {}) {
  const stays = (name) =>
    (chosen.keep_activities?.includes(name) ?? true) && !chosen.drop_activities?.includes(name);
  const { element, named } = await checkboxes(log, title, "Activity", "/masks", stays);
  function read() {
    const [kept, dropped] = [named(true), named(false)];
    if (!dropped.length) return {};
    if (!kept.length) throw wrongAt("/masks", "Choose at least one activity.");
    return kept.length < dropped.length ? { keep_activities: kept } : { drop_activities: dropped };
  }
  return { element, read };
}

/** Checkboxes for the activities that an advised model must have. */
export async function requiredPicker(log) {
  const title = "Activities that the model must have";
  const { element, named } = await checkboxes(log, title, "Require", "/require_activities", () => false);
  return { element, read: () => named(true) };
}

async function checkboxes(log, title, prefix, pointer, isChecked) {
  const { items } = await getAll(`${log.url}/activities`);
  const options = items.map(({ activity: name, cases }) => {
    const box = h("input", { type: "checkbox", checked: isChecked(name), "aria-label": `${prefix} ${name}` });
    const text = h("span", name, " ", h("small.muted", count(cases, "case")));
    return { name, box, label: h("label.tag", box, text) };
  });
  const matching = h("input", { type: "search", placeholder: "Find", "aria-label": "Find activities" });
  matching.addEventListener("input", () => {
    for (const { name, label } of options)
      label.hidden = !name.toLowerCase().includes(matching.value.toLowerCase());
  });
  matching.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  const labels = options.map(({ label }) => label);
  const list = gives(h("fieldset.field.activities", { "aria-label": "Activities" }, labels), pointer);
  function checkShown(checked) {
    for (const { box, label } of options) if (!label.hidden) box.checked = checked;
    list.dispatchEvent(new Event("change", { bubbles: true }));
  }
  const button = (text, checked) =>
    h("button.button.small", { type: "button", onclick: () => checkShown(checked) }, text);
  const named = (checked) => options.filter(({ box }) => box.checked === checked).map(({ name }) => name);
  const controls = h("div.row", matching, button("Check these", true), button("Uncheck these", false));
  return { element: h("details", h("summary", title), h("div.stack", controls, list)), named };
}

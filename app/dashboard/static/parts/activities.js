// The choice of a log's activities, as the masks that keep or drop them by name.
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
  const { items } = await getAll(`${log.url}/activities`);
  const stays = (name) =>
    (chosen.keep_activities?.includes(name) ?? true) && !chosen.drop_activities?.includes(name);
  const options = items.map(({ activity: name, cases }) => {
    const box = h("input", { type: "checkbox", checked: stays(name), "aria-label": `Activity ${name}` });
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
  const list = gives(h("fieldset.field.activities", { "aria-label": "Activities" }, labels), "/masks");
  function checkShown(checked) {
    for (const { box, label } of options) if (!label.hidden) box.checked = checked;
    list.dispatchEvent(new Event("change", { bubbles: true }));
  }
  const button = (text, checked) =>
    h("button.button.small", { type: "button", onclick: () => checkShown(checked) }, text);
  function read() {
    const named = (checked) => options.filter(({ box }) => box.checked === checked).map(({ name }) => name);
    const [kept, dropped] = [named(true), named(false)];
    if (!dropped.length) return {};
    if (!kept.length) throw wrongAt("/masks", "Choose at least one activity.");
    return kept.length < dropped.length ? { keep_activities: kept } : { drop_activities: dropped };
  }
  const controls = h("div.row", matching, button("Check these", true), button("Uncheck these", false));
  return { element: h("details", h("summary", title), h("div.stack", controls, list)), read };
}

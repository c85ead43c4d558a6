// Buttons and fields.
import { h } from "../dom.js";
import { unmark } from "./mistakes.js";
import { toast } from "./states.js";

/** Runs one piece of work at a time. A control that was disabled meanwhile would lose the focus. */
export async function busy(control, work, report = (error) => toast(error.message)) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    // The page that asks for a key says it already.
    if (error.status !== 401) report(error);
  } finally {
    control.ariaBusy = "false";
  }
}

export function action(text, work, attributes) {
  const button = h(
    "button.button",
    { type: "button", onclick: () => busy(button, work), ...attributes },
    text,
  );
  return button;
}

export function form(submit, report, ...content) {
  const element = h("form.stack", content);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    unmark(element);
    busy(element.querySelector("[type=submit]"), () => submit(element), report);
  });
  return element;
}

/** Only its button starts a long job, and not Enter in one of its fields. */
export function withoutEnter(element) {
  const stop = (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault();
  element.addEventListener("keydown", stop);
  return element;
}

export const submitButton = (text) => h("button.button.primary", { type: "submit" }, text);

/** Whether the user agrees that something is deleted. */
export async function mayDelete(question, consequence) {
  const close = (answer) => ({ onclick: () => dialog.close(answer) });
  const dialog = h(
    "dialog.card",
    { "aria-label": question },
    h("h2", question),
    h("p", consequence),
    h("div.row", h("button.button", close(""), "Keep it"), h("button.button.danger", close("yes"), "Delete")),
  );
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  return Boolean(dialog.returnValue);
}

export function deleteButton(text, question, consequence, work, attributes) {
  return action(text, async () => (await mayDelete(question, consequence)) && work(), attributes);
}

export function field(label, control, hint) {
  control.ariaLabel ??= label;
  if (hint) control.ariaDescription = hint;
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

/** `options` are pairs of value and text. */
export function select(options, chosen, attributes = {}) {
  return h(
    "select",
    attributes,
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

export const numberInput = (value, attributes) =>
  h("input", { type: "number", step: "any", value, ...attributes });

/** Radio buttons that look like a row of chips. An option is a value, a text and perhaps a tooltip. */
export function chips(label, options, chosen, choose) {
  const name = label.replaceAll(" ", "-");
  const chip = ([value, text, meaning], at) => {
    const input = {
      type: "radio",
      name,
      id: `${name}-${at}`,
      checked: value === chosen,
      onchange: () => choose(value),
    };
    return h("label.chip", { "data-tip": meaning || null }, h("input", input), h("span", text));
  };
  return h("fieldset.field", h("legend", label), h("div.chips", options.map(chip)));
}

export function tabs(label, items, current) {
  const tab = ([name, text, href]) =>
    h("a", { href, id: `tab-${name}`, "aria-current": name === current && "page" }, text);
  return h("nav.tabs", { "aria-label": label }, items.map(tab));
}

/** A button that opens the file chooser. `take` gets a list of files. */
export function fileButton(text, take, attributes) {
  const input = h("input", { type: "file", hidden: true, ...attributes });
  const button = h("button.button", { type: "button", onclick: () => input.click() }, text);
  input.addEventListener("change", async () => {
    if (input.files.length) await busy(button, () => take([...input.files]));
    input.value = "";
  });
  return [button, input];
}

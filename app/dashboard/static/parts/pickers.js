// The choice of miners, metrics and features, for a study or a comparison.
import { h } from "../dom.js";
import { capital } from "../format.js";
import { catalogue, featureName, metricMeaning, metricName, minerName } from "../words.js";
import { field, numberInput } from "./controls.js";
import { gives } from "./mistakes.js";

function option(title, meaning, checked, ...settings) {
  const box = h("input", { type: "checkbox", checked, "aria-label": title, "aria-description": meaning });
  const text = h("span", h("strong", title), h("small", meaning));
  return { box, element: h("div.option", h("label", box, text), settings) };
}

function picker(legend, options) {
  const key = `/${legend.toLowerCase()}`;
  const element = h(
    "fieldset.options",
    { "aria-label": legend },
    options.map(({ element }) => element),
  );
  function read() {
    for (const part of element.querySelectorAll("[data-pointer]")) delete part.dataset.pointer;
    return options
      .filter(({ box }) => box.checked)
      .map((one, at) => (gives(one.box, `${key}/${at}`), one.read(`${key}/${at}`)));
  }
  return { element: gives(element, key), read };
}

/** `chosen` are names or objects, as in a request. By default they are the server's default miners. */
export function minerPicker(chosen) {
  const given = chosen?.map((miner) => (typeof miner === "string" ? { name: miner } : miner));
  const options = [...catalogue.miners.values()].map(({ name, description, parameters, default: usual }) => {
    const asked = given?.find((miner) => miner.name === name);
    const inputs = Object.entries(parameters).map(([key, about]) => {
      const limits = { min: about.low, max: about.high, required: true };
      const value = asked?.params?.[key] ?? about.default;
      const input =
        typeof value === "number" ? numberInput(value, limits) : h("input", { value: JSON.stringify(value) });
      return { key, input, element: field(capital(key.replaceAll("_", " ")), input, about.description) };
    });
    const settings =
      inputs.length > 0 &&
      h(
        "details",
        h("summary", "Settings"),
        inputs.map(({ element }) => element),
      );
    const params = (pointer) =>
      Object.fromEntries(
        inputs.map(({ key, input }) => [
          key,
          parameter(gives(input, `${pointer}/params/${key}`, `${minerName(name)}, ${input.ariaLabel}`)),
        ]),
      );
    return {
      ...option(minerName(name), description, given ? Boolean(asked) : usual, settings),
      name,
      read: (pointer) => ({ name, params: params(pointer) }),
    };
  });
  const choose = (name) => (options.find((one) => one.name === name).box.checked = true);
  return { ...picker("Miners", options), choose };
}

function parameter(input) {
  if (input.type === "number") return input.valueAsNumber;
  try {
    return JSON.parse(input.value);
  } catch {
    return input.value;
  }
}

/** Checkboxes for the features of a study. */
export function featurePicker(spec) {
  const choice = (name) => [name, featureName(name, spec), catalogue.features.get(name)?.description, true];
  return namePicker("Features", Object.keys(spec.features).map(choice));
}

/** Each choice is a name, its title, its meaning, and whether it is checked at first. */
export function namePicker(legend, choices) {
  return picker(
    legend,
    choices.map(([name, ...shown]) => ({ ...option(...shown), read: () => name })),
  );
}

/** Only `generated` logs have a true process to be scored against. */
export function metricPicker(chosen, { generated = false } = {}) {
  const offered = [...catalogue.metrics.values()].filter((metric) => generated || !metric.needs_process);
  const choice = ({ name, default: usual }) => [
    name,
    metricName(name),
    metricMeaning(name),
    chosen?.includes(name) ?? usual,
  ];
  return namePicker("Metrics", offered.map(choice));
}

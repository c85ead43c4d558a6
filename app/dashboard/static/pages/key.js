// Asks for the API key.
import { storedKey, storeKey } from "../api.js";
import { h } from "../dom.js";
import { field, form, submitButton } from "../parts/controls.js";
import { mistake } from "../parts/states.js";

export function keyPage(done) {
  const refused = Boolean(storedKey());
  storeKey(null);
  // A header cannot hold other characters.
  const rules = { required: true, pattern: "[ -~]+", title: "A key has only ASCII characters." };
  const key = h("input", { type: "password", autocomplete: "current-password", autofocus: true, ...rules });
  const remember = h("input", { type: "checkbox" });
  const submit = () => (storeKey(key.value.trim(), remember.checked), done());
  return h(
    "section.card.narrow",
    h("h1", "Enter your API key"),
    h("p.muted", "This server needs a key. Whoever runs it can give you one."),
    refused && mistake("The server did not accept that key. Check it, and try again."),
    form(
      submit,
      undefined,
      field("API key", key),
      h("label.tag", remember, "Remember it on this device"),
      submitButton("Continue"),
    ),
  );
}

// What was typed into a form. It lasts until the tab closes, or the form has done its job.

export function draftOf(name) {
  const key = `shaining-draft ${name}`;
  return {
    read: () => JSON.parse(sessionStorage.getItem(key)),
    write: (content) => sessionStorage.setItem(key, JSON.stringify(content)),
    discard: () => sessionStorage.removeItem(key),
  };
}

/** For a form that starts with the same fields each time: fills them from the draft, and keeps that up to date. */
export function withDraft(draft, form) {
  const fields = () => [...form.querySelectorAll("input:not([type=file]), select")];
  const state = (field) => (field.type === "checkbox" ? "checked" : "value");
  const name = (field) =>
    [field.closest(".option")?.querySelector("input").ariaLabel, field.ariaLabel].join();
  const typed = new Map(draft.read());
  for (const field of fields()) if (typed.has(name(field))) field[state(field)] = typed.get(name(field));
  const keep = () => draft.write(fields().map((field) => [name(field), field[state(field)]]));
  // A change of one field may clear others.
  for (const kind of ["input", "change"]) form.addEventListener(kind, keep);
  return form;
}

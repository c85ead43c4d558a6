// The form that takes a table of results, or a study's archive.
import { search, uploadOnce } from "../api.js";
import { fill, h } from "../dom.js";
import { card, cards, pageHead, table } from "../parts/blocks.js";
import { action, field, form, submitButton } from "../parts/controls.js";
import { save } from "../parts/download.js";
import { draftOf, withDraft } from "../parts/drafts.js";
import { fileField, filesOf } from "../parts/files.js";
import { blame, gives, wrongAt } from "../parts/mistakes.js";
import { namePicker } from "../parts/pickers.js";
import { go, link } from "../router.js";

const EXAMPLE = [
  ["miner", "activities_q1", "trace_len_variance", "fitness", "size"],
  ["ilp", "5", "", "0.91", "24"],
  ["ilp", "", "10", "0.88", "31"],
  ["ilp", "5", "10", "0.84", "40"],
];

export function importPage() {
  const file = h("input", { type: "file", name: "file", required: true });
  const name = h("input", { maxlength: 200, placeholder: "Optional" });
  const names = h("input", { name: "features", placeholder: "Automatic" });
  const hint =
    'If you have features of your own, list all, with commas between. For the authors\' benchmark table, give their values, as in {"trace_len_variance": [0, 2.5]}.';
  const typing = field("Feature columns", names, hint);
  const [features, complaint] = [h("div.stack", typing), h("div.stack")];
  const [draft, files] = [draftOf("import"), filesOf("import")];
  let picker;
  file.addEventListener("change", () => ((picker = null), fill(features, typing), fill(complaint)));

  async function submit() {
    const chosen = picker ? picker.read() : typedFeatures(names.value.trim());
    const fields = {
      file: file.files[0],
      features: Object.keys(chosen).length ? JSON.stringify(chosen) : "",
    };
    const study = await uploadOnce(
      `/v1/studies/import${search({ name: name.value.trim() || null })}`,
      fields,
    );
    draft.discard();
    files.discard();
    go(link(`/studies/${study.id}`));
  }
  function report(error) {
    if (error.reading && !picker && !names.value.includes("{")) {
      const { columns, preview } = error.reading;
      const sample = (at) =>
        preview
          .map((row) => row[at])
          .filter(Boolean)
          .slice(0, 3)
          .join(", ");
      const typed = typedFeatures(names.value);
      picker = namePicker(
        "Feature columns",
        columns.map((column, at) => [column, column, sample(at), typed.includes(column)]),
      );
      fill(features, h("p", "Tick each column that holds a feature."), gives(picker.element, "/features"));
    }
    blame(complaint, error);
  }
  const content = [
    fileField(
      files,
      "The file",
      file,
      "A table as CSV, Excel or Parquet, or the archive that a study's Setup gives.",
    ),
    field("Name", name),
    features,
    complaint,
    h("div.row", submitButton("Import")),
  ];
  return [
    pageHead({
      title: "Import a study",
      lead: "From results that you measured elsewhere, or from another server.",
    }),
    cards(card(null, withDraft(draft, form(submit, report, content))), example()),
  ];
}

function typedFeatures(text) {
  if (!text.startsWith("{"))
    return text
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean);
  try {
    return JSON.parse(text);
  } catch {
    throw wrongAt("/features", "This is not valid JSON. Check its brackets, quotes and commas.");
  }
}

function example() {
  const [head, ...rows] = EXAMPLE;
  const csv = () => save(new Blob(EXAMPLE.map((row) => `${row}\n`)), "example-study.csv");
  return card(
    "An example",
    h(
      "p.muted",
      "A row per miner and combination of feature values. An empty feature is not fixed in that row. Any other column of numbers is a metric.",
    ),
    table(
      "An example",
      head.map((title, at) => [title, (row) => row[at]]),
      rows,
    ),
    h("div.row", action("The example as CSV", csv, { class: "small download" })),
  );
}

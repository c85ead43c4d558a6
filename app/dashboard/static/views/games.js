// The list of a study's games, and the way to one of them.
import { get } from "../api.js";
import { entangledTerm, unclearBadge, withError } from "../charts/rows.js";
import { fill, h } from "../dom.js";
import { coalitionText } from "../format.js";
import { card, offsetOf, pager, sectionHead } from "../parts/blocks.js";
import { form, select, submitButton } from "../parts/controls.js";
import { tableDownload } from "../parts/download.js";
import { hasError, players } from "../parts/games.js";
import { notes } from "../parts/states.js";
import { go, link } from "../router.js";
import { playerName } from "../values.js";
import { featureName, lower, metricName, minerName, words } from "../words.js";
import { minersOf, nothing } from "./frame.js";

const PAGE = 15;
const ERROR = "± is the standard error, and a value within two of them of zero is unclear.";

const contribution = (row) => [
  withError(row.shapley_value, row.std_error),
  row.unclear && [" ", unclearBadge()],
];

export async function games({ study, filters, query }) {
  const { spec } = study;
  const rowsPerGame = filters.feature ? 1 : spec.max_players;
  const offset = offsetOf(query);
  const answer = await get(`${study.url}/shapley`, {
    ...filters,
    limit: PAGE * rowsPerGame,
    offset: offset * rowsPerGame,
  });
  const text = `A game holds a few ${words.player}s at fixed values, and shares out what they change together. Open one to see its logs and models.`;
  const head = sectionHead("Look into a single game", text, tableDownload(study, "shapley", filters));
  if (!answer.total) return [head, nothing(study, filters, answer.notes)];

  const at = (game) => link(`/studies/${study.id}/game`, { ...filters, game });
  const open = ([game, rows]) => {
    const share = ([name, value]) => {
      const row = rows.find((row) => row.feature === name);
      const adds = row && (row.shapley_value == null ? entangledTerm(row) : contribution(row));
      return h("span", players({ [name]: value }, spec), adds && h("span.share", adds));
    };
    return h("li", h("a.game", { href: at(game) }, Object.entries(rows[0].game).map(share)));
  };
  const list = h("ul.games", [...Map.groupBy(answer.items, (row) => coalitionText(row.game))].map(open));
  const caption = `Below each value: what it adds to ${lower(metricName(filters.metric))} for ${minerName(minersOf(study, filters)[0])}.`;
  const total = answer.total / rowsPerGame;
  return [
    head,
    total > PAGE && finder(spec, at),
    card(
      null,
      h("p.caption", caption, answer.items.some(hasError) && ` ${ERROR}`),
      list,
      pager(offset, PAGE, total),
    ),
    notes(answer.notes),
  ];
}

/** Leads to a game by its values, since nobody pages through thousands. */
function finder(spec, at) {
  const names = Object.keys(spec.features);
  const seats = names.slice(0, spec.max_players).map((first, seat) => {
    const value = h("select", { "aria-label": `Value ${seat + 1}` });
    const offer = (name) =>
      fill(
        value,
        spec.features[name].map((one) =>
          h("option", { value: one }, playerName(name, one, spec, { short: true })),
        ),
      );
    const attributes = { "aria-label": `Feature ${seat + 1}`, onchange: () => offer(feature.value) };
    const feature = select(
      names.map((name) => [name, featureName(name)]),
      first,
      attributes,
    );
    offer(first);
    return [feature, value];
  });
  function open() {
    const game = Object.fromEntries(seats.map((seat) => seat.map(({ value }) => value)));
    if (Object.keys(game).length < seats.length)
      throw new Error(`A game holds each ${words.player} once. Choose different ones.`);
    go(at(coalitionText(game)));
  }
  const choices = h(
    "div.finder",
    seats.map((seat) => h("div.pair", seat)),
  );
  return card("Find a game", form(open, undefined, choices, h("div.row", submitButton("Open this game"))));
}

// A log explained by its activities: each one's share, what dropping it measures, and the harmful pairs.
import { startJob } from "../api.js";
import { extent, mark, rowChart, unclearBadge } from "../charts/rows.js";
import { toneColour, toneLegend, unclearEntry } from "../charts/scale.js";
import { h } from "../dom.js";
import { count, number, signed } from "../format.js";
import { ABOUT_ACTIVITIES } from "../names.js";
import { sectionHead } from "../parts/blocks.js";
import { action } from "../parts/controls.js";
import { figureDownloads, tableDownload } from "../parts/download.js";
import { marked, withMark } from "../parts/estimates.js";
import { filteredLog } from "../parts/filtered.js";
import { go, link } from "../router.js";
import { causeTerm, lower, metricName, term } from "../words.js";
import { interval, perMiner } from "./frame.js";

const SHOWN = 10;
const ABOUT_PAIRS =
  "A bar is what the two do together, beyond what they do apart. Without the other, each does at most half of that harm.";

export function byActivities(context, found, results) {
  const { study, filters } = context;
  return [
    sectionHead(
      `What does each activity do to ${lower(metricName(filters.metric))}?`,
      ABOUT_ACTIVITIES,
      tableDownload(study, "activities", filters),
      figureDownloads(study, "activities", filters),
    ),
    toneLegend(filters.metric, {
      others: [
        unclearEntry("it may go either way"),
        ["95 % interval", "var(--ink)", "whisker"],
        ["Dropped alone", "var(--ink)", "dot"],
      ],
    }),
    perMiner(context, results, ([result]) => ofMiner(result, found, context)),
  ];
}

function ofMiner(result, found, { study, filters }) {
  const { measured, cause, estimated, bounds } = result;
  const whole = h(
    "p",
    "On the whole log: ",
    measured == null ? causeTerm(cause ?? "pending") : h("strong", marked(measured, estimated, bounds)),
  );
  if (result.caution) return h("div.stack", whole, h("p.muted", result.caution));
  const rows = shareRows(result, found.activities, study.spec);
  const chart = (some) => rowChart(some, { over: [0, ...extent(rows)] });
  return h(
    "div.stack",
    h("p.finding", result.finding),
    whole,
    chart(rows.slice(0, SHOWN)),
    rows.length > SHOWN &&
      h(
        "details",
        h("summary", `The other ${count(rows.length - SHOWN, "activity", "activities")}`),
        chart(rows.slice(SHOWN)),
      ),
    pairs(result),
    !filters.versus && wayOn(result.most_blamed, study.spec),
  );
}

function shareRows(result, activities, spec) {
  const { metric, contributions: shares } = result;
  const sign = spec.scales[metric]?.higher_is_better === false ? -1 : 1;
  const change = (value) => withMark(signed(value), result.share_estimated > 0);
  const row = ({ activity, n_cases: cases, n_events: events }) => {
    const [share, unclear] = [shares[activity], result.unclear.includes(activity)];
    const [low, high] = result.intervals[activity];
    const tip = low < high ? interval({ ci_low: low, ci_high: high }) : null;
    const alone = result.alone[activity];
    return {
      label: [
        term(activity, `${count(events, "event")} in ${count(cases, "case")}`),
        unclear && [" ", unclearBadge()],
        h("small.below", `dropped alone: ${alone == null ? "not measured" : change(alone)}`),
      ],
      value: [change(share), tip && h("small.below", `±\u00a0${number(+((high - low) / 2).toPrecision(2))}`)],
      marks: [
        mark(unclear ? "bar unclear" : "bar", 0, share, unclear ? "var(--muted)" : toneColour(metric, share), tip),
        mark("whisker", tip && low, high, "var(--ink)", tip),
        mark("dot", alone, null, "var(--ink)", alone != null && `Dropped alone: ${change(alone)}`),
      ],
    };
  };
  return activities.toSorted((a, b) => sign * (shares[a.activity] - shares[b.activity])).map(row);
}

function pairs(result) {
  const title = term("Pairs that do harm only together", ABOUT_PAIRS);
  if (!result.pairs.length) return h("p.muted", title, ": none is clear.");
  const row = ({ activities: [first, second], interaction, interval: [low, high] }) => {
    const tip = low < high ? interval({ ci_low: low, ci_high: high }) : null;
    return {
      label: `${first} + ${second}`,
      value: withMark(signed(interaction), result.share_estimated > 0),
      marks: [
        mark("bar", 0, interaction, toneColour(result.metric, interaction), tip),
        mark("whisker", tip && low, high, "var(--ink)", tip),
      ],
    };
  };
  return [h("p", h("strong", title)), rowChart(result.pairs.map(row))];
}

/** What the user can do next with the most blamed players, of which one may stand for the rarest activities. */
function wayOn(blamed, { log_id: logId, activities, miners, precision }) {
  if (!blamed.length) return null;
  const players = activities.filter(({ activity }) => blamed.includes(activity));
  const names = players.flatMap(({ activity, members }) => (members.length ? members : [activity]));
  const masks = { drop_activities: names };
  const them = names.length === 1 ? "the most blamed activity" : `the ${names.length} most blamed activities`;
  async function compare() {
    const request = { log_id: logId, miners: miners.filter((miner) => !miner.external), masks, precision };
    const run = await startJob("/v1/evaluations", request);
    go(link(`/logs/${logId}/compare`, { run: run.id }));
  }
  return [
    h("div.row", action("Compare the miners", compare), h("span.muted", `without ${them}`)),
    h("details", h("summary", `The log without ${them}`), filteredLog({ logId, masks })),
  ];
}

// What it measures to act on a log's features, by the masks that change them.
import { h } from "../dom.js";
import { percent, signed } from "../format.js";
import { ABOUT_CHECKS, VERDICT_NAMES } from "../names.js";
import { card, sectionHead, table } from "../parts/blocks.js";
import { withMark } from "../parts/estimates.js";
import { filteredLog } from "../parts/filtered.js";
import { featureValue, rounded } from "../values.js";
import { causeTerm, featureTerm, lower, metricName, term } from "../words.js";
import { minerColumns } from "./frame.js";

const without = (mask) => `without ${mask.replaceAll("_", " ")}`;
const change = (check) => withMark(signed(check.change), check.estimated);

function verdictBadge(check) {
  const kind = check.contradicts ? "worse" : check.actionable && "better";
  return h("span.badge", { class: kind }, term(VERDICT_NAMES[check.verdict], check.sentence));
}

/** What stands beside a contribution in a waterfall. */
export const checkLine = (check) =>
  check?.change != null &&
  h(
    "small.below.check",
    term(`${without(check.mask)}: ${change(check)}`, check.sentence),
    check.contradicts && [" ", verdictBadge(check)],
  );

export function acting(context, found, results) {
  const checks = Object.entries(results[0]?.checks ?? {});
  if (!found.masks.length) return null;
  const value = (feature, one) => (one == null ? "undefined" : featureValue(feature, rounded(one)));
  const about = ([feature, { mask, value_after: after }]) => {
    const before = found.features.find((row) => row.feature === feature).value;
    return [
      h("strong", featureTerm(feature)),
      h("small.below", `${value(feature, before)}, and ${value(feature, after)} ${without(mask)}`),
    ];
  };
  const cell = (miner) => (row) => {
    const check = results.find((result) => result.miner === miner).checks[row[0]];
    if (check.change == null) return causeTerm(check.cause ?? (found.partial ? "pending" : "not_measured"));
    return [
      verdictBadge(check),
      " ",
      h("strong", change(check)),
      h("small.below", `promised ${signed(check.contribution_change)}`),
      h("small.below", `expected ${signed(check.expected_change)}`),
    ];
  };
  const title = "Measured changes";
  return [
    sectionHead(
      `What happens to ${lower(metricName(context.filters.metric))} if you act on it?`,
      `The bold number is the measured change. ${ABOUT_CHECKS}`,
    ),
    checks.length > 0 &&
      card(null, table(title, [["Feature", about, "text"], ...minerColumns(context, cell)], checks)),
    card(
      "What each mask removes",
      found.masks.map((effect) => removal(effect, found.log_id)),
    ),
  ];
}

function removal({ mask, description, dropped, traces_removed: cases, events_removed: events }, logId) {
  if (dropped) return h("p.muted", `${description} Not tried: ${lower(dropped)}`);
  return h(
    "details",
    h("summary", `The log ${without(mask)}: ${percent(cases)} of the cases and ${percent(events)} of the events go`),
    h("p", `It removes ${lower(description)}`),
    filteredLog({ logId, masks: [mask] }),
  );
}

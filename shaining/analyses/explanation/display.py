"""An explanation as the tables and the HTML that notebooks and the report show."""

from html import escape

import pandas as pd

from shaining.analyses.explanation.answer import VERDICT_NAMES, Explanation, MetricExplanation
from shaining.analyses.explanation.sentences import amount, feature_value, mask_phrase
from shaining.analyses.names import feature_name, metric_name, miner_name
from shaining.specs.estimates import MARK
from shaining.specs.spec import StudySpec

_MOST_ROWS = 60
ABOUT_CHECKS = (
    "Each model is mined from the masked log and scored on that log, as if you filtered your log and then "
    "evaluated it. What is promised is how far the feature's contribution moves. What is expected includes "
    "the other features that the mask changes."
)
ABOUT_ACTIVITIES = (
    "The activities' shares are their Shapley values, and add up to how far the metric lies from its best "
    "end. “Dropped alone” is the measured change when only that activity is dropped. The two differ, since "
    "an activity may do its harm only beside others, or others may do the same harm without it."
)


def activity_tables(found: Explanation, result: MetricExplanation) -> list[list[dict[str, str]]]:
    """Return, as text, a table of the activities with the most harm first, and one of any harmful pairs."""
    cases, mark = {one.activity: one.n_cases for one in found.activities}, MARK * bool(result.share_estimated)

    def marked(value: float | None) -> str:
        return mark * (value is not None) + _change(value)

    def interval(ends: tuple[float, float] | None) -> str:
        return "–" if ends is None else "exact" if ends[0] == ends[1] else " to ".join(map(_change, ends))

    shares = [
        {
            "activity": name,
            "cases": f"{cases[name]:,}",
            "share": marked(share) + " (unclear)" * (name in result.unclear),
            "95 % interval": interval(result.intervals.get(name)),
            "dropped alone": marked(result.alone[name]),
        }
        for name, share in result.contributions.items()
        if share is not None or result.measured is not None
    ]
    pairs = [
        {
            "pair that does harm only together": " + ".join(pair.activities),
            "together, beyond apart": marked(pair.interaction),
            "95 % interval": interval(pair.interval),
            "each without the other": " and ".join(map(marked, pair.apart)),
        }
        for pair in result.pairs
    ]
    return [rows for rows in (shares, pairs) if rows]


def activity_summary(result: MetricExplanation) -> str:
    """Return a miner's value on the whole log, and what its activities do to that."""
    whole = "–" if result.measured is None else MARK * result.estimated + amount(result.measured)
    no_pair = " No pair clearly does harm only together." * bool(result.intervals and not result.pairs)
    subject = f"{metric_name(result.metric)} of {miner_name(result.miner)}"
    return f"{subject} on the whole log: {whole}. {result.caution or result.finding}{no_pair}"


def check_rows(found: Explanation, spec: StudySpec) -> list[dict[str, str]]:
    """Return, as text, what it measures to act on each contribution that a mask can change."""
    values = {one.feature: one.value for one in found.features}
    return [
        {
            "metric": metric_name(result.metric),
            "miner": miner_name(result.miner),
            "feature": feature_name(name, spec),
            "contribution": _change(result.contributions.get(name)),
            "mask": mask_phrase(check.mask),
            "its value": f"{feature_value(name, values[name])} → {feature_value(name, check.value_after)}",
            "promised": _change(check.contribution_change),
            "expected": _change(check.expected_change),
            "measured": check.cause or MARK * check.estimated + _change(check.change),
            "verdict": VERDICT_NAMES[check.verdict] + ": do not act on it" * check.contradicts,
        }
        for result in found.results
        for name, check in result.checks.items()
    ]


def explanation_html(found: Explanation, spec: StudySpec, heading: str) -> str:
    """Return HTML with what a study of one log has found. Where that does not hold, it says so first."""
    leading = [result for result in found.results if result.metric == found.leading_metric]
    parts = [f"<p><b>{escape(found.warning)}</b></p>"] if found.warning else []
    parts.append(f"<p><b>{escape(heading)}</b></p>")
    if found.kind == "activities":
        for result in found.results:
            parts.append(f"<p>{escape(activity_summary(result))}</p>")
            parts += (pd.DataFrame(rows).to_html(index=False) for rows in activity_tables(found, result))
        return "\n".join([*parts, *(f"<p>{escape(note)}</p>" for note in (ABOUT_ACTIVITIES, *found.notes))])
    for result in leading:
        if said := " ".join(filter(None, (result.caution, result.finding))):
            parts.append(f"<p>{escape(miner_name(result.miner))}: {escape(said)}</p>")
    shares = found.frame()
    shares.index = pd.MultiIndex.from_tuples([(miner_name(m), metric_name(k)) for m, k in shares.index])
    shares.columns = [feature_name(name, spec) for name in shares]
    parts.append(shares.to_html(float_format=amount, na_rep="–", max_rows=_MOST_ROWS))
    if checks := check_rows(found.model_copy(update={"results": leading}), spec):
        parts += [
            f"<p>{escape(ABOUT_CHECKS)}</p>",
            pd.DataFrame(checks).to_html(index=False, max_rows=_MOST_ROWS),
        ]
    notes = [f"The attribution is {found.attribution}."] * (found.kind == "features") + found.notes
    return "\n".join([*parts, *(f"<p>{escape(note)}</p>" for note in notes)])


def _change(value: float | None) -> str:
    return "–" if value is None else amount(value, signed=True)

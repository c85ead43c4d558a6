"""An explanation as the tables and the HTML that notebooks and the report show."""

from html import escape

import pandas as pd

from shaining.analyses.explanation.answer import VERDICT_NAMES, Explanation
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

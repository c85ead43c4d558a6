"""Whether an explanation by features holds: on the log itself, and when a mask acts on a feature."""

from typing import NamedTuple

import numpy as np

from shaining.analyses.explanation.answer import Check, MetricExplanation, Verdict
from shaining.analyses.explanation.sentences import Sentences
from shaining.analyses.games.combinations import negligible_change
from shaining.analyses.names import tone
from shaining.metrics import Cause
from shaining.specs.estimates import Estimate
from shaining.specs.expected import Expected
from shaining.specs.kinds import FeaturesSpec, TriedMask
from shaining.specs.spans import spans_of
from shaining.specs.study import CAUSE_OF, Study
from shaining.specs.valuation import Baseline

ROUNDING = 1e-9
# A measured change is far smaller or far larger than a promised one if they differ by more than this factor.
_FAR = 3
# One run's time depends on the machine and on its load, so it neither confirms nor contradicts anything.
_TIMED = "exec_time"


class _Reading(NamedTuple):
    """One measurement, with the span that it stands for. Without a value, the ends are NaN."""

    value: float | None = None
    cause: Cause | None = None
    low: float = np.nan
    high: float = np.nan


def lies_within(span: tuple[float, float], low: float, high: float) -> bool | None:
    """Tell whether a span lies in an interval or outside it, or return None if it does both."""
    slack = ROUNDING * max(1, abs(low), abs(high))
    if span[1] < low - slack or span[0] > high + slack:
        return False
    return True if low - slack <= span[0] and span[1] <= high + slack else None


def judge(promised: float, expected: float, change: float, negligible: float) -> Verdict:
    """Compare a measured change with what one contribution promises, and with what all features do."""
    others_lead = abs(expected - promised) > abs(promised)
    verdict = _against(promised, change, negligible)
    if (
        verdict in ("opposite", "larger", "unforeseen")
        and others_lead
        and _against(expected, change, negligible) == "confirmed"
    ):
        return "outweighed"
    return verdict


def _against(promised: float, change: float, negligible: float) -> Verdict:
    if abs(promised) <= negligible:
        if abs(change) <= negligible:
            return "no_change"
        return "unforeseen" if abs(change) > _FAR * negligible else "unclear"
    ratio = change / promised
    if ratio < 0 and abs(change) > negligible:
        return "opposite"
    return "smaller" if ratio < 1 / _FAR else "larger" if ratio > _FAR else "confirmed"


class Checker:
    """Holds the expectations of one `features` study against what it has measured."""

    def __init__(self, study: Study, spec: FeaturesSpec, baseline: Baseline) -> None:
        self._study, self._spec, self._baseline = study, spec, baseline
        logs = list(enumerate(study.sample.logs))
        self._given = next((at for at, log in logs if log.origin == "given"), None)
        self._masked = {log.log_id: at for at, log in logs if log.origin == "masked"}
        self._unusual = _unusual_values(study, spec)

    def check(self, result: MetricExplanation, row: Expected, own: MetricExplanation | None) -> None:
        """Give a result its verdicts and their sentences. A conditional one is held against its `own`."""
        before, words = self._reading(self._given, result), Sentences(result, self._spec)
        if result.low is not None and result.high is not None and result.metric != _TIMED:
            result.holds = lies_within((before.low, before.high), result.low, result.high)
        for tried in self._spec.measured_masks:
            after = self._reading(self._masked.get(tried.log_id), result)
            for feature in tried.features:
                check = result.checks[feature] = self._acting(row, tried, feature, before, after)
                gains = tone(self._spec, result.metric, check.change or 0) == "better"
                check.actionable = check.verdict == "confirmed" and gains and result.holds is True
                check.sentence, result.alone[check.mask] = words.of_check(check, tried.effect), check.change
        result.caution, result.finding = words.caution(), words.finding(self._baseline, self._unusual, own)

    def _reading(self, log: int | None, result: MetricExplanation) -> _Reading:
        if log is None:
            return _Reading()
        study, spec = self._study, self._spec
        at = log, spec.labels.index(result.miner), spec.metrics.index(result.metric)
        scales = [spec.scales.get(name) for name in spec.metrics]
        span = spans_of(study.values[at[:2]], study.bounds_at(at[:2]), scales)[at[2]]
        return _Reading(study.value_at(at), CAUSE_OF[study.states[at]], *span.tolist())

    def _acting(
        self, row: Expected, tried: TriedMask, feature: str, before: _Reading, after: _Reading
    ) -> Check:
        change = _difference(after.value, before.value)
        promised = _difference(row.masked_contributions.get(feature), row.contributions.get(feature))
        if promised is not None and tried.values[feature] == self._spec.values_of_log[feature]:
            promised = 0.0
        expected = _difference(row.masked_values.get(tried.effect.mask), row.value)
        verdict: Verdict = "unmeasured" if change is None else "unclear"
        if change is not None and promised is not None and expected is not None and row.metric != _TIMED:
            # Each of the two changes may be off by what is negligible.
            negligible = 2 * negligible_change(self._spec.scales.get(row.metric), before.value or 0)
            # A verdict must hold wherever the estimates lie in their spans.
            changes = after.low - before.high, after.high - before.low
            nearest_zero = min(max(0, changes[0]), changes[1])
            verdicts = {judge(promised, expected, each, negligible) for each in (*changes, nearest_zero)}
            verdict = verdicts.pop() if len(verdicts) == 1 else "unclear"
        return Check(
            mask=tried.effect.mask,
            value_after=tried.values[feature],
            measured=after.value,
            cause=after.cause,
            change=change,
            estimated=change is not None and any(isinstance(one.value, Estimate) for one in (before, after)),
            expected_change=expected,
            contribution_change=promised,
            verdict=verdict,
        )


def _unusual_values(study: Study, spec: FeaturesSpec) -> dict[str, str]:
    """Return "low" or "high" for each feature of the log that is beyond a quartile of the base sample."""
    sample, found = study.sample, {}
    if sample.feature_values is None:
        return {}
    columns = sample.feature_values[sample.log_of[sample.coalition_of == 0]].T
    for name, column in zip(spec.kept_features, columns, strict=True):
        if name in spec.features and len(known := column[~np.isnan(column)]):
            (value,), (lower, upper) = spec.features[name], np.quantile(known, [0.25, 0.75])
            if not lower <= value <= upper:
                found[name] = "low" if value < lower else "high"
    return found


def _difference(after: float | None, before: float | None) -> float | None:
    return None if after is None or before is None else round(after - before, 12)

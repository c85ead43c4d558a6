"""The verdicts on an explanation by features, in the words that every interface shows."""

from collections.abc import Mapping

from shaining.analyses.explanation.answer import DOES_NOT_HOLD, Check, MetricExplanation
from shaining.analyses.names import cause_name, feature_name, metric_name, tone
from shaining.analyses.rows import OTHER_FEATURES
from shaining.specs.estimates import MARK
from shaining.specs.kinds import FeaturesSpec, MaskEffect
from shaining.specs.valuation import Baseline
from shaining.studies.kinds.words import in_sentence, percent, value_name

_UNCHECKED = "It is not known whether the explanation holds for this log"
_ROUNDING = 1e-9


def amount(value: float, signed: bool = False) -> str:
    """Write a metric's value, or a change of it, with about three decimals."""
    form = "z,.0f" if abs(value) >= 100 or value == int(value) else ".3f" if abs(value) >= 0.001 else ".1g"
    return format(min(value, 0.999) if value < 1 else value, "+" * (signed and value != 0) + form)


def feature_value(feature: str, value: float | None) -> str:
    return "undefined" if value is None else value_name(feature, value, digits=3)


def mask_phrase(mask: str) -> str:
    return f"without {mask.replace('_', ' ')}"


def _steps(result: MetricExplanation) -> dict[str, float]:
    return {name: one for name, one in result.contributions.items() if one and abs(one) > _ROUNDING}


def _leader(result: MetricExplanation) -> tuple[str, bool] | None:
    """Return the feature with the largest clear contribution, and whether that raises the metric."""
    steps = _steps(result)
    clear = [name for name in steps if name not in (*result.unclear, OTHER_FEATURES)]
    name = max(clear, key=lambda name: abs(steps[name]), default=None)
    return None if name is None else (name, steps[name] > 0)


class Sentences:
    """Puts one miner's result on one metric into words."""

    def __init__(self, result: MetricExplanation, spec: FeaturesSpec) -> None:
        self._result, self._spec, self._metric = result, spec, in_sentence(metric_name(result.metric))

    def caution(self) -> str | None:
        """Say that the explanation does not hold, or why that is not known. Without one, say nothing."""
        result = self._result
        if result.holds or result.expected is None:
            return None
        if result.measured is None:
            why = in_sentence(cause_name(result.cause or "pending"))
            return f"{_UNCHECKED}, since it has no measured value ({why})."
        if result.low is None or result.high is None:
            return f"{_UNCHECKED}, since the expected value has no interval."
        if result.holds is None and result.estimated:
            return f"{_UNCHECKED}, since the measured value is an estimate that may lie outside the interval."
        if result.holds is None:
            return f"{_UNCHECKED}, since a run time depends on the machine and its load."
        measured = MARK * result.estimated + amount(result.measured)
        return (
            f"{DOES_NOT_HOLD}: the measured {self._metric}, {measured}, lies outside the expected interval "
            f"of {amount(result.low)} to {amount(result.high)}."
        )

    def finding(
        self, baseline: Baseline, unusual: Mapping[str, str], own: MetricExplanation | None
    ) -> str | None:
        """Name the largest clear contribution, and say what it measures to act on it.

        A conditional contribution is named only if it also leads in `own`, the marginal result.
        """
        result, spec = self._result, self._spec
        if result.expected is None or result.holds is False:
            return None
        shares, leading = _steps(result), _leader(result)
        if not leading:
            return f"No single feature {'clearly ' * bool(shares)}changes {self._metric}."
        leader, _ = leading
        share, name = shares[leader], in_sentence(feature_name(leader, spec))
        if own and (held := _leader(own)) != leading:
            fate = "goes the other way" if held and held[0] == leader else "no longer leads"
            return f"The largest clear step is that of {name}. With the other features held equal, it {fate}."
        name += f" at {feature_value(leader, spec.features[leader][0])}"
        if leader in unusual:
            # Without this, little rework that helps would read as if rework helped.
            name += f", which is {unusual[leader]}"
        # Counted from zero, even a harmful feature has a positive part.
        judged = {"better": "That helps: it", "worse": "That hurts: it"} if baseline == "prior" else {}
        opening = judged.get(tone(spec, result.metric, share), "It")
        moves = f"{'raises' if share > 0 else 'lowers'} {self._metric} by {amount(abs(share))}"
        acting = f" {result.checks[leader].sentence}" if leader in result.checks else ""
        return f"The feature with the largest clear step: {name}. {opening} {moves}.{acting}"

    def of_check(self, check: Check, effect: MaskEffect) -> str:
        without = mask_phrase(check.mask).capitalize()
        if effect.traces_removed:
            without += f" ({percent(effect.traces_removed)} of the cases)"
        if check.change is None:
            why = in_sentence(cause_name(check.cause or self._result.cause or "pending"))
            return f"{without}, the change of {self._metric} is not measured ({why})."
        size = MARK * check.estimated + amount(abs(check.change))
        moves = f"{'rises' if check.change > 0 else 'falls'} by {size}" if check.change else "stays the same"
        measured = f"{without}, the measured {self._metric} {moves}"
        if check.contribution_change is None:
            return f"{measured}. The study has no contribution for that log to compare it with."
        promised = f"the {amount(check.contribution_change, signed=True)} that this contribution promises"
        return measured + {
            "confirmed": f", in line with {promised}.",
            "opposite": f", against {promised}. Do not act on the contribution.",
            "smaller": f", far short of {promised}. Do not act on the contribution.",
            "larger": f", far beyond {promised}. Go by the measurement.",
            "unforeseen": ", though this contribution promises next to no change. Go by the measurement.",
            "outweighed": f". The mask changes other features too, which outweigh {promised}.",
            "no_change": ". That is next to nothing, and this contribution promises no more.",
        }.get(check.verdict, f". That neither confirms nor contradicts {promised}.")

"""A metric's value where the exact one is out of reach, and the forms in which it is sent and stored."""

from collections.abc import Mapping
from math import inf, isfinite
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field, PlainSerializer, ValidatorFunctionWrapHandler, WrapValidator

from shaining.specs.causes import Cause

# Stands before an estimate, and before what is worked out from one, wherever people read it.
MARK = "≈"
MARK_MEANING = f"{MARK} marks an estimate, and what rests on one: the exact value was too hard to compute."
SHARED_RANKS = (
    "The ends beside a metric are proven bounds. A rank counts only the scores that are clearly higher."
)
_ROUNDING = 1e-9


class Estimate(float):
    """A metric's value that is not exact, such as that of the best alignments that a search has found.

    Where `low` and `high` are given, the exact value provably lies between them. Arithmetic gives a plain
    float, so a metric that is made of estimates must make its own.
    """

    low: float | None
    high: float | None

    def __new__(cls, value: float, low: float | None = None, high: float | None = None) -> Self:
        estimate, value = super().__new__(cls, value), float(value)
        low, high = -inf if low is None else float(low), inf if high is None else float(high)
        slack = _ROUNDING * max(1, abs(value))
        if not low - slack <= value <= high + slack:
            raise ValueError(f"The estimate {value} does not lie between its bounds, {low} and {high}.")
        estimate.low = min(low, value) if isfinite(low) else None
        estimate.high = max(high, value) if isfinite(high) else None
        return estimate

    @property
    def ends(self) -> tuple[float, float]:
        """The bounds, of which one that is not known is infinite."""
        return -inf if self.low is None else self.low, inf if self.high is None else self.high


class Bounds(BaseModel):
    """The exact value provably lies between these. An end that is not known is null."""

    low: float | None
    high: float | None


EstimatedMetrics = Annotated[
    list[str],
    Field(description="The metrics whose values are estimates, since the exact ones were too hard."),
]
MetricBounds = Annotated[dict[str, Bounds], Field(description="Of each estimate that has proven bounds.")]


def estimate_fields(metrics: Mapping[str, object]) -> dict[str, Any]:
    """Return the fields `estimated` and `bounds`, which stand beside these metrics in an answer."""
    found = {name: value for name, value in metrics.items() if isinstance(value, Estimate)}
    bounded = {name: one for name, one in found.items() if (one.low, one.high) != (None, None)}
    return {
        "estimated": list(found),
        "bounds": {name: Bounds(low=one.low, high=one.high) for name, one in bounded.items()},
    }


def with_estimates(
    metrics: Mapping[str, float | None], estimated: list[str], bounds: Mapping[str, Bounds]
) -> dict[str, float | None]:
    """Return the metrics of an answer, with an `Estimate` for each that is one."""
    return {
        name: Estimate(value, **dict(bounds.get(name, ())))
        if value is not None and name in estimated
        else value
        for name, value in metrics.items()
    }


def _read(stored: Any, as_plain: ValidatorFunctionWrapHandler) -> Any:
    if isinstance(stored, dict):
        return Estimate(stored["value"], stored["low"], stored["high"])
    return stored if isinstance(stored, Estimate) else as_plain(stored)


def _stored(outcome: float | Cause) -> Any:
    if isinstance(outcome, Estimate):
        return {"value": float(outcome), "low": outcome.low, "high": outcome.high}
    return outcome


# The type of a field that stores what a metric gave. As a plain float, an estimate would pass for exact.
StoredOutcome = Annotated[float | Cause, WrapValidator(_read), PlainSerializer(_stored)]

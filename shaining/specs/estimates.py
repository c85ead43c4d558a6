"""A metric's value where the exact one is out of reach."""

from typing import Self


class Estimate(float):
    """The value that the best alignments found give a metric, after the search for optimal ones gave up.

    Where `low` and `high` are given, the exact value provably lies between them.
    """

    low: float | None
    high: float | None

    def __new__(cls, value: float, low: float | None = None, high: float | None = None) -> Self:
        estimate = super().__new__(cls, value)
        estimate.low, estimate.high = low, high
        return estimate

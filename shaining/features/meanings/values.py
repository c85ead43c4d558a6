"""The values that a feature can have in a log with events."""

from typing import NamedTuple


class Values(NamedTuple):
    """The range of a feature's values. None is no bound, and a bound may be rounded outwards."""

    low: float | None = None
    high: float | None = None
    is_count: bool = False


Meanings = dict[str, tuple[Values, str]]

ANY, SHARE, FROM_0, FROM_1, KURTOSIS = Values(), Values(0, 1), Values(0), Values(1), Values(-2)
COUNT, COUNT_FROM_1 = Values(0, None, True), Values(1, None, True)

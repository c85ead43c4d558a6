"""The verdicts on a log's activities: which do the most harm, and which do harm only together."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from shaining.analyses.games.activities import DIGITS, ActivityCell
from shaining.analyses.games.combinations import negligible_change
from shaining.numerics.arrays import Floats, or_none

# Without the other, each of a pair may do this share of the harm that they add together.
_APART = 0.5
_MOST_PAIRS, _MOST_BLAMED = 10, 5


class HarmfulPair(BaseModel):
    """Two activities that do harm together, and little of it apart."""

    activities: tuple[str, str]
    interaction: float = Field(description="What the two add to the metric beyond what they add apart.")
    interval: tuple[float, float] = Field(description="Of `interaction`, at 95 % for all pairs together.")
    apart: tuple[float, float] = Field(description="The Shapley value of each in the log without the other.")


class Share(NamedTuple):
    """One activity's Shapley value with its 95 % interval, which is `unclear` if it holds zero."""

    activity: str
    value: float
    low: float
    high: float
    unclear: bool


def harm_sign(cell: ActivityCell) -> int:
    """Return 1 if a rise of the metric is harm, and -1 if a fall is."""
    return -cell.spec.direction(cell.names["metric"])


def negligible(cell: ActivityCell) -> float:
    return negligible_change(cell.spec.scales.get(cell.names["metric"]), cell.utility[-1])


def harms(cell: ActivityCell) -> tuple[Floats, Floats]:
    """Return the least and the most harm that each activity's interval allows."""
    harm = harm_sign(cell) * cell.shares.value
    return harm - cell.shares.half_width, harm + cell.shares.half_width


def _by_harm(cell: ActivityCell) -> list[int]:
    """Return the positions of the activities, that with the most harm first."""
    return list(np.argsort(-harm_sign(cell) * cell.shares.value, kind="stable"))


def shares_by_harm(cell: ActivityCell) -> list[Share]:
    """Return each activity's share, that with the most harm first."""
    names, values, halves = (part[_by_harm(cell)].tolist() for part in (cell.arrays.features, *cell.shares))
    return [
        Share(name, value, value - half, value + half, abs(value) < half)
        for name, value, half in zip(names, values, halves, strict=True)
    ]


def most_blamed(cell: ActivityCell) -> list[str]:
    """Return the few activities whose intervals of harm lie clearly above all others, and above zero.

    If several sets of them do, it is the one that lies above the rest by the largest factor.
    """
    order, little = _by_harm(cell), negligible(cell)
    least, most = (ends[order] for ends in harms(cell))
    factors = {}
    for size in range(1, min(_MOST_BLAMED, max(len(order) - 1, 1)) + 1):
        if (theirs := least[:size].min()) > (rest := most[size:].max(initial=0)) + little:
            factors[size] = theirs / max(rest, little, 10**-DIGITS)
    return list(cell.arrays.features[order[: max(factors, key=factors.__getitem__, default=0)]])


def dropped_alone(cell: ActivityCell) -> dict[str, float | None]:
    """Return what `drop_activities` changes for each player. That mask removes the cases that it empties."""
    spec, values = cell.spec, cell.utility
    left = {name: dict.fromkeys(spec.features.keys() - {name}, 1.0) for name in spec.features}
    without = {name: values[spec.lattice.number(rest)] if rest else np.nan for name, rest in left.items()}
    masked = cell.arrays.study.values[cell.arrays.origins == "masked", cell.miner, cell.metric]
    without.update(zip(spec.emptying, masked, strict=False))
    return {name: or_none(np.round(value - values[-1], DIGITS)) for name, value in without.items()}


def harmful_pairs(cell: ActivityCell) -> list[HarmfulPair]:
    """Return the pairs that surely do harm together, and little of it apart, the worst first."""
    (index, half), apart = cell.pairs
    harm, harm_apart = harm_sign(cell) * index, harm_sign(cell) * apart
    found = (harm - half > negligible(cell)) & (np.maximum(harm_apart, harm_apart.T) <= _APART * harm)
    pairs = sorted(np.argwhere(np.triu(found, 1)).tolist(), key=lambda at: -harm[*at])
    return [
        HarmfulPair(
            activities=tuple(cell.arrays.features[[a, b]]),
            interaction=index[a, b],
            interval=(index[a, b] - half[a, b], index[a, b] + half[a, b]),
            apart=(apart[a, b], apart[b, a]),
        )
        for a, b in pairs[:_MOST_PAIRS]
    ]

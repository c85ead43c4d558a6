"""The rule that picks one of a case's optimal alignments, whatever the format of the model.

Each deviation is charged a tiny *extra* cost, and the optimal alignment with the least sum is taken. An
inserted event costs more than a skipped activity, and the more the earlier it is. A skipped activity costs
the more the rarer it is in the log. Square roots make it unlikely that different sums are equal.

Only the places of the skipped activities are then still open. Each is skipped as late as possible, and those
that are skipped together come with the most frequent first, as far as the model allows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shaining.logs import Log
from shaining.numerics.arrays import Ints

_PER_INSERTED, _PER_SKIPPED = 1 << 25, 1 << 16


class Extras(NamedTuple):
    """The extra costs of deviations, which are whole numbers below 2**26."""

    inserted: Ints  # per position in a trace
    skipped: Ints  # per activity; no two are equal, so they also order the activities


def extra_costs(log: Log, activities: Sequence[str]) -> Extras:
    """Return the extra costs for a log. `activities` are the log's own, and then the model's others."""
    n_events = np.bincount(log.events, np.repeat(log.counts, log.lengths), len(activities))
    ranks = np.argsort(-n_events, kind="stable").argsort()
    positions = np.arange(log.lengths.max(initial=0))
    return Extras(
        inserted=(_PER_INSERTED * (1 + 1 / np.sqrt(positions + np.pi))).astype(np.int64),
        skipped=(_PER_SKIPPED * np.sqrt(ranks + np.pi)).astype(np.int64),
    )

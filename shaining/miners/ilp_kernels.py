"""The kernel that finds the prefixes of a log on which a place would run out of tokens."""

import numpy as np

from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import kernel


@kernel
def violated_rows(events: Ints, offsets: Ints, place: Floats) -> Floats:
    """Per activity, the constraint of the prefix where it lacks the most tokens, if it lacks any.

    `place` holds what each activity produces, then what each consumes. A row times `place` is the number of
    tokens left when the prefix's last activity has consumed, and not yet produced.
    """
    n = len(place) // 2
    worst, starts, stops = np.full(n, -1e-6), np.zeros(n, np.int64), np.full(n, -1)
    for variant in range(len(offsets) - 1):
        tokens = 0.0
        for at in range(offsets[variant], offsets[variant + 1]):
            activity = events[at]
            tokens -= place[n + activity]
            if tokens < worst[activity] - 1e-9:
                worst[activity], starts[activity], stops[activity] = tokens, offsets[variant], at
            tokens += place[activity]
    lacking = np.flatnonzero(stops >= 0)
    rows = np.zeros((len(lacking), 2 * n))
    for row, activity in enumerate(lacking):
        for at in range(starts[activity], stops[activity]):
            rows[row, events[at]] += 1
            rows[row, n + events[at]] -= 1
        rows[row, n + activity] -= 1
    return rows

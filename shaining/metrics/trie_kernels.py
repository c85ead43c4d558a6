"""The prefixes of a log. Variants are sorted, so those with a common prefix are neighbours."""

from typing import NamedTuple

from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.jit import inner

# Columns of `prefixes`: the labels allowed after a prefix, how many of them some trace takes next, and the
# traces that go on from it.
_ALLOWED, _TAKEN, _TRACES = 0, 1, 2


class Walk(NamedTuple):
    """What a replay finds out about each variant. All is 0 at first."""

    n_allowed: Ints  # at `prefix_index`: the labels allowed after a prefix, from the shared one on
    n_replayed: Ints  # per variant: its longest prefix that the model has
    fits: Bools  # per variant: whether it is known to be a complete run


@inner
def prefix_index(offsets: Ints, variant: int, length: int) -> int:
    return offsets[variant] + variant + length


@inner
def shared_prefix(events: Ints, offsets: Ints, variant: int) -> int:
    """How many events a variant has in common with the one before it."""
    n = 0
    if variant:
        longest = min(offsets[variant] - offsets[variant - 1], offsets[variant + 1] - offsets[variant])
        while n < longest and events[offsets[variant - 1] + n] == events[offsets[variant] + n]:
            n += 1
    return n


@inner
def count_escapes(events: Ints, offsets: Ints, counts: Ints, walk: Walk, prefixes: Ints) -> tuple[int, int]:
    """The labels allowed after each proper prefix of each trace, and those of them that never follow it.

    `prefixes` is zeroed, with a row per prefix of the longest variant.
    """
    allowed = unused = length = 0
    for variant in range(len(counts) + 1):
        shared = shared_prefix(events, offsets, variant) if variant < len(counts) else -1
        # No later variant has the longer prefixes of the last one, so their counts are complete.
        for depth in range(length, shared, -1):
            allowed += prefixes[depth, _TRACES] * prefixes[depth, _ALLOWED]
            unused += prefixes[depth, _TRACES] * (prefixes[depth, _ALLOWED] - prefixes[depth, _TAKEN])
            prefixes[depth, _TRACES] = prefixes[depth, _TAKEN] = 0
        if shared < 0:
            break
        length = offsets[variant + 1] - offsets[variant]
        for depth in range(max(length, 1)):
            prefixes[depth, _TRACES] += counts[variant]
            if depth >= shared:
                prefixes[depth, _ALLOWED] = walk.n_allowed[prefix_index(offsets, variant, depth)]
                prefixes[depth, _TAKEN] += depth < walk.n_replayed[variant]
    return allowed, unused

"""The open pairs of an A* search for an alignment. A pair is a position in the trace and a model's state."""

from typing import NamedTuple

import numpy as np

from shaining.metrics.table_kernels import widened
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inlined

# In place of a cost: no alignment exists, or the search ended before it found one.
IMPOSSIBLE, UNALIGNED = -2, -1
# Positions in `Queue.counters`: the rows of `entries` in use, and the range of the stacks in use.
N_ENTRIES, _LOWEST, _HIGHEST = 0, 1, 2
# Columns of `Queue.entries`.
_POSITION, _STATE, _COST, _BELOW = 0, 1, 2, 3


class Queue(NamedTuple):
    """Pairs wait in numbered stacks, and the top of the lowest stack comes first."""

    entries: Ints  # a row per pair, from row 1 on
    tops: Ints  # per stack: its top entry, or 0
    counters: Ints


def new_queue(size: int) -> Queue:
    """A search must `clear` it first."""
    return Queue(
        entries=np.empty((size, 4), np.int32), tops=np.zeros(size, np.int32), counters=np.zeros(3, np.int64)
    )


@inlined
def clear(queue: Queue) -> None:
    for stack in range(queue.counters[_HIGHEST] + 1):
        queue.tops[stack] = 0
    queue.counters[N_ENTRIES], queue.counters[_LOWEST], queue.counters[_HIGHEST] = 1, 0, 0


@inlined
def push(queue: Queue, stack: int, position: int, state: int, cost: int) -> bool:
    """Whether there was room for it."""
    entry = queue.counters[N_ENTRIES]
    if entry == len(queue.entries) or stack >= len(queue.tops):
        return False
    queue.entries[entry, _POSITION], queue.entries[entry, _STATE] = position, state
    queue.entries[entry, _COST], queue.entries[entry, _BELOW] = cost, queue.tops[stack]
    queue.tops[stack], queue.counters[N_ENTRIES] = entry, entry + 1
    queue.counters[_LOWEST] = min(queue.counters[_LOWEST], stack)
    queue.counters[_HIGHEST] = max(queue.counters[_HIGHEST], stack)
    return True


@inlined
def lowest_stack(queue: Queue) -> int:
    """The first that holds a pair, or -1."""
    stack = queue.counters[_LOWEST]
    while not queue.tops[stack]:
        stack += 1
        if stack > queue.counters[_HIGHEST]:
            return -1
    queue.counters[_LOWEST] = stack
    return widened(stack)


@inlined
def pop(queue: Queue, stack: int) -> tuple[int, int, int]:
    """The position, state and cost on top of a stack."""
    entry = queue.entries[queue.tops[stack]]
    queue.tops[stack] = entry[_BELOW]
    return widened(entry[_POSITION]), widened(entry[_STATE]), widened(entry[_COST])

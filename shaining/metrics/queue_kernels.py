"""The pairs of an A* search for an alignment. A pair is a position in the trace and a model's state.

Each *entry* is one arrival at a pair. The entries of the cheapest arrivals stay linked after the search, so
that `tie_kernels.py` can go back along every optimal alignment that it has met.
"""

from typing import NamedTuple

import numpy as np

from shaining.metrics.table_kernels import first_slot, new_slots, widened
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inlined

# In place of a cost: no alignment exists, or the search ended before it found one.
IMPOSSIBLE, UNALIGNED = -2, -1
# Positions in `Queue.counters`: the rows of `entries` in use, the first entry that ends an alignment or else
# 0, the range of the stacks in use, and the number that this search adds to each entry in `visited`.
N_ENTRIES, GOAL, _LOWEST, _HIGHEST, _OFFSET = 0, 1, 2, 3, 4
# Columns of `Queue.entries`. PARENT is the entry that it was reached from, by the model's STEP or by NO_STEP.
# LINK is the entry below it on its stack, and later the next arrival at the same pair and cost, or 0.
POSITION, STATE, COST, PARENT, STEP, LINK = 0, 1, 2, 3, 4, 5
NO_STEP = -1
START = 1  # the first entry


class Queue(NamedTuple):
    """Entries wait in numbered stacks, and the top of the lowest stack comes first."""

    entries: Ints
    tops: Ints  # per stack: its top entry, or 0
    visited: Ints  # a hash table of each pair's first entry; those of earlier searches count as empty slots
    counters: Ints


def new_queue(size: int) -> Queue:
    """A search must `clear` it first."""
    return Queue(
        entries=np.empty((size, 6), np.int32),
        tops=np.zeros(size, np.int32),
        visited=np.zeros(new_slots(size), np.int64),
        counters=np.zeros(5, np.int64),
    )


@inlined
def clear(queue: Queue) -> None:
    counters = queue.counters
    for stack in range(counters[_HIGHEST] + 1):
        queue.tops[stack] = 0
    counters[_OFFSET] += counters[N_ENTRIES]
    counters[N_ENTRIES], counters[GOAL], counters[_LOWEST], counters[_HIGHEST] = START, 0, 0, 0


@inlined
def push(queue: Queue, stack: int, position: int, state: int, cost: int, parent: int, step: int) -> bool:
    """Add an entry, and return whether there was room. One that is dearer than the GOAL is left out."""
    entries, entry, goal = queue.entries, queue.counters[N_ENTRIES], queue.counters[GOAL]
    if goal and cost > entries[goal, COST]:
        return True
    if entry == len(entries) or stack >= len(queue.tops):
        return False
    entries[entry, POSITION], entries[entry, STATE], entries[entry, COST] = position, state, cost
    entries[entry, PARENT], entries[entry, STEP], entries[entry, LINK] = parent, step, queue.tops[stack]
    queue.tops[stack], queue.counters[N_ENTRIES] = entry, entry + 1
    queue.counters[_LOWEST] = min(queue.counters[_LOWEST], stack)
    queue.counters[_HIGHEST] = max(queue.counters[_HIGHEST], stack)
    return True


@inlined
def lowest_stack(queue: Queue) -> int:
    """The first that holds an entry, or -1."""
    stack = queue.counters[_LOWEST]
    while not queue.tops[stack]:
        stack += 1
        if stack > queue.counters[_HIGHEST]:
            return -1
    queue.counters[_LOWEST] = stack
    return widened(stack)


@inlined
def pop(queue: Queue, stack: int) -> tuple[int, int, int, int]:
    """Take the entry on top of a stack, and return it with its position, state and cost."""
    entry = widened(queue.tops[stack])
    row = queue.entries[entry]
    queue.tops[stack], row[LINK] = row[LINK], 0
    return entry, widened(row[POSITION]), widened(row[STATE]), widened(row[COST])


@inlined
def _link(entries: Ints, first: int, entry: int) -> None:
    if entries[entry, COST] == entries[first, COST]:
        entries[entry, LINK], entries[first, LINK] = entries[first, LINK], entry


@inlined
def visit(queue: Queue, entry: int) -> bool:
    """Note an entry's arrival at its pair, and return whether no earlier one was as cheap."""
    entries, visited, offset = queue.entries, queue.visited, queue.counters[_OFFSET]
    position, state = entries[entry, POSITION], entries[entry, STATE]
    slot = first_slot(widened(position) << 32 | state, len(visited))
    while visited[slot] > offset:
        first = visited[slot] - offset
        if entries[first, STATE] == state and entries[first, POSITION] == position:
            if entries[entry, COST] < entries[first, COST]:
                break
            _link(entries, first, entry)
            return False
        slot = (slot + 1) & (len(visited) - 1)
    visited[slot] = offset + entry
    return True


@inlined
def finish(queue: Queue, entry: int) -> bool:
    """Note that an entry ends an alignment, and return whether it is the first to do so."""
    if queue.counters[GOAL]:
        _link(queue.entries, queue.counters[GOAL], entry)
        return False
    queue.counters[GOAL] = entry
    return True

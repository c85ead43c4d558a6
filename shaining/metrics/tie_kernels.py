"""From a finished search back to the deviations of the alignment that `ties.py` picks.

A search that has found one optimal alignment goes on until no entry could lead to another. That has an
allowance of its own, so ties never cost a model its exact fitness. Past it, the rule picks among those met.
"""

from typing import NamedTuple

import numpy as np

from shaining.metrics.marking_kernels import SILENT, Lists
from shaining.metrics.queue_kernels import (
    GOAL,
    LINK,
    N_ENTRIES,
    NO_STEP,
    PARENT,
    POSITION,
    START,
    STEP,
    Queue,
)
from shaining.metrics.table_kernels import widened
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel

# In place of a skipped activity: the event at the deviation's position is a move of the log alone.
INSERTED = -1
# Where one number holds both, a deviation costs `1 << UNIT_BITS` and its extra. The extras stay below one
# deviation as long as neither the trace nor the model's shortest run is longer than MOST_MOVES.
UNIT_BITS, MOST_MOVES = 44, 50_000
# Silent steps may make tokens for ever. So one trace's ties get only this many times the entries that its
# first alignment took, and some more for each event.
_TIMES_THE_ENTRIES, _ENTRIES_PER_EVENT = 8, 512
_UNREACHED = 2**62


class Ties(NamedTuple):
    """The rule for ties, in terms of a model's steps."""

    inserted: Ints  # per position: the extra cost
    skipped: Ints  # per activity: the extra cost
    activities: Ints  # per step: its activity, or SILENT
    places: Lists  # per step: those that it depends on or changes. Steps that share none may swap.
    last_step: Ints  # per place: work space, which holds -1
    allowance: Ints  # one number: the entries that searches may still spend on ties


@inner
def entries_for_ties(queue: Queue, ties: Ties, n_events: int) -> int:
    """Return up to how many entries a search may go on that has just found its first alignment."""
    n = queue.counters[N_ENTRIES]
    return n + min(_TIMES_THE_ENTRIES * n + _ENTRIES_PER_EVENT * (n_events + 1), ties.allowance[0]) - 1


@inner
def _skipped_by(entries: Ints, ties: Ties, entry: int) -> int:
    """Return the activity that the step to an entry skips, or SILENT."""
    step, stays = entries[entry, STEP], entries[entry, POSITION] == entries[entries[entry, PARENT], POSITION]
    return ties.activities[step] if stays and step != NO_STEP else SILENT


@kernel
def _best_way(queue: Queue, ties: Ties) -> Ints:
    """Return the arrivals along the best of the optimal alignments, by a shortest path from the goal back."""
    entries, n, goal = queue.entries, queue.counters[N_ENTRIES], queue.counters[GOAL]
    # Per entry, of the best way on: the extra costs, how early it skips, and the cost of its next skip.
    extras, earliness, next_skip = np.full(n, _UNREACHED), np.empty(n, np.int64), np.empty(n, np.int64)
    arrivals, onward, waits = np.empty(n, np.int32), np.empty(n, np.int32), np.zeros(n, np.bool_)
    ring, head, tail = np.empty(n, np.int32), 0, 1
    ring[0], extras[goal], earliness[goal], next_skip[goal] = goal, 0, 0, 0
    while head < tail:
        entry = arrival = widened(ring[head % n])
        waits[entry], head = False, head + 1
        while arrival and entry != START:
            parent, skipped = entries[arrival, PARENT], _skipped_by(entries, ties, arrival)
            position, rest = entries[parent, POSITION], (extras[entry], earliness[entry], next_skip[entry])
            if skipped != SILENT:
                rest = (rest[0] + ties.skipped[skipped], rest[1] - position, ties.skipped[skipped])
            elif entries[arrival, STEP] == NO_STEP and entries[arrival, POSITION] > position:
                rest = (rest[0] + ties.inserted[position], rest[1], rest[2])
            if rest < (extras[parent], earliness[parent], next_skip[parent]):
                extras[parent], earliness[parent], next_skip[parent] = rest
                arrivals[parent], onward[parent] = arrival, entry
                if not waits[parent]:
                    waits[parent], ring[tail % n], tail = True, parent, tail + 1
            arrival = entries[arrival, LINK]
    entry, length = START, 0
    while entry != goal:
        ring[length], entry, length = arrivals[entry], onward[entry], length + 1
    return ring[:length]


@kernel
def _order_skips(entries: Ints, ties: Ties, gap: Ints, skipped: Ints) -> None:
    """Write the activities that the arrivals between two matches skip, the cheapest first where they may."""
    (starts, places), n_arcs = ties.places, 0
    for arrival in gap:
        n_arcs += starts[entries[arrival, STEP] + 1] - starts[entries[arrival, STEP]]
    # Per step of the gap: how many it waits for, and a linked list of those that wait for it.
    n_before, first_arc, arcs = (
        np.zeros(len(gap), np.int64),
        np.full(len(gap), -1),
        np.empty((n_arcs, 2), np.int64),
    )
    for at in range(len(gap)):
        for place in places[starts[entries[gap[at], STEP]] : starts[entries[gap[at], STEP] + 1]]:
            before, ties.last_step[place] = ties.last_step[place], at
            if 0 <= before < at:
                n_arcs, n_before[at] = n_arcs - 1, n_before[at] + 1
                arcs[n_arcs, 0], arcs[n_arcs, 1], first_arc[before] = at, first_arc[before], n_arcs
    ready, costs, n_ready, n_written = np.empty(len(gap), np.int64), np.empty(len(gap), np.int64), 0, 0
    for at in range(len(gap)):
        step = entries[gap[at], STEP]
        for place in places[starts[step] : starts[step + 1]]:
            ties.last_step[place] = -1
        costs[at] = 0 if ties.activities[step] == SILENT else ties.skipped[ties.activities[step]]
        if not n_before[at]:
            ready[n_ready], n_ready = at, n_ready + 1
    while n_ready:
        n_ready -= 1
        for other in range(n_ready):
            if costs[ready[other]] < costs[ready[n_ready]]:
                ready[other], ready[n_ready] = ready[n_ready], ready[other]
        at, arc = ready[n_ready], first_arc[ready[n_ready]]
        if costs[at]:
            skipped[n_written], n_written = ties.activities[entries[gap[at], STEP]], n_written + 1
        while arc >= 0:
            later, arc = arcs[arc, 0], arcs[arc, 1]
            n_before[later] -= 1
            if not n_before[later]:
                ready[n_ready], n_ready = later, n_ready + 1


@kernel
def add_deviations(queue: Queue, ties: Ties, trace: int, rows: Ints, n_rows: int) -> tuple[Ints, int]:
    """Add the deviations of a search's alignment to the first `n_rows`, and return the rows and their number.

    The rows are those of `Alignments.deviations`. They are copied to a larger array when they need room.
    """
    entries, way = queue.entries, _best_way(queue, ties)
    if n_rows + len(way) > len(rows):
        earlier, rows = rows, np.empty((2 * (n_rows + len(way)), 3), np.int64)
        for row in range(n_rows):
            rows[row, 0], rows[row, 1], rows[row, 2] = earlier[row, 0], earlier[row, 1], earlier[row, 2]
    # The gap has the model's steps since the last event, and its skips have the last rows.
    gap, n_steps, n_skips, position = np.empty(len(way), np.int64), 0, 0, 0
    for at in range(len(way) + 1):
        if at < len(way) and entries[way[at], POSITION] == position:
            if entries[way[at], STEP] != NO_STEP:
                gap[n_steps], n_steps = way[at], n_steps + 1
            skipped = _skipped_by(entries, ties, widened(way[at]))
            if skipped != SILENT:
                rows[n_rows, 0], rows[n_rows, 1], rows[n_rows, 2] = trace, position, skipped
                n_rows, n_skips = n_rows + 1, n_skips + 1
            continue
        if n_skips > 1:
            _order_skips(entries, ties, gap[:n_steps], rows[n_rows - n_skips : n_rows, 2])
        if at < len(way) and entries[way[at], STEP] == NO_STEP:
            rows[n_rows, 0], rows[n_rows, 1], rows[n_rows, 2], n_rows = trace, position, INSERTED, n_rows + 1
        n_steps, n_skips, position = 0, 0, position + 1
    return rows, n_rows

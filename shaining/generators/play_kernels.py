"""Kernels that play a process tree out as GEDI does: version 2 of the native recipes.

A choice takes either child, and a loop goes round again, with probability 1/2. A parallel node plays both
children to their ends, and takes one of the interleavings of the two sequences, all equally likely. Silent
leaves have positions in those sequences, and are removed last. A trace may be empty.

Stored studies hold trees and seeds instead of logs, so what `play_out` returns for them must never change.
"""

from typing import NamedTuple

import numpy as np

from shaining.generators.random_kernels import INCREMENT, below, derive, scramble
from shaining.generators.recipes import CHOICE, LOOP, PARALLEL, SEQUENCE, SILENT
from shaining.generators.tree_kernels import links
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel

_FIRST_CAPACITY = 1 << 14
_NO_ROOM = -1


class _Automaton(NamedTuple):
    """A tree as states, each with two successors that are equally likely.

    For a tree of n nodes, state i is the leaf i, the decision of the choice or loop i, or the start of the
    parallel node i. That node's second child starts at n + i, and both are interleaved at 2n + i. A trace
    ends at 3n.
    """

    start: int
    successors: Ints  # [state, coin]
    codes: Ints  # per state: an activity or SILENT at a leaf, and else an operator
    positions: Ints  # per state: where in the events it was last visited


@kernel
def _automaton(tree: Ints) -> _Automaton:
    n, seconds = len(tree), links(tree).seconds
    entries, exits = np.empty(n, np.int64), np.empty(n, np.int64)
    for node in range(n - 1, -1, -1):
        entries[node] = entries[node + 1] if tree[node] == SEQUENCE or tree[node] == LOOP else node
    successors, codes = np.empty((3 * n, 2), np.uint32), np.full(3 * n, PARALLEL, np.int32)
    exits[0] = 3 * n
    for node in range(n):
        first, second, codes[node] = node + 1, seconds[node], tree[node]
        if tree[node] == SEQUENCE:
            exits[first], exits[second] = entries[second], exits[node]
        elif tree[node] == CHOICE:
            successors[node, 0], successors[node, 1] = entries[first], entries[second]
            exits[first] = exits[second] = exits[node]
        elif tree[node] == LOOP:
            successors[node, 0], successors[node, 1] = exits[node], entries[second]
            exits[first], exits[second] = node, entries[first]
        elif tree[node] == PARALLEL:
            exits[first], exits[second] = n + node, 2 * n + node
            for coin in range(2):
                successors[node, coin], successors[n + node, coin] = entries[first], entries[second]
                successors[2 * n + node, coin] = exits[node]
        else:
            successors[node, 0] = successors[node, 1] = exits[node]
    return _Automaton(
        start=entries[0], successors=successors, codes=codes, positions=np.empty(3 * n, np.int64)
    )


@inner
def _interleave(
    events: Ints, start: int, middle: int, stop: int, spare: Ints, counter: np.uint64
) -> np.uint64:
    """Shuffle `events[start:middle]` into `events[middle:stop]`, keeping both orders. Returns the counter."""
    n_first = middle - start
    for at in range(n_first):
        spare[at] = events[np.uint64(start + at)]
    at, taken = start, 0
    while taken < n_first:
        counter += INCREMENT
        from_first = below(scramble(counter), stop - at) < n_first - taken
        # Both are read, and by unsigned indices, so that the compiled loop has no branch to mispredict.
        first, second = spare[np.uint64(taken)], events[np.uint64(at + n_first - taken)]
        events[np.uint64(at)] = second + from_first * (first - second)
        at, taken = at + 1, taken + from_first
    return counter


@inner
def _drop_silent(events: Ints, start: int, stop: int) -> int:
    for at in range(start, stop):
        events[np.uint64(start)] = code = events[np.uint64(at)]
        start += code != SILENT
    return start


@inner
def _play_trace(automaton: _Automaton, seed: int, events: Ints, start: int, spare: Ints) -> int:
    """Write one trace from `events[start]` on, and return where it ends, or else `_NO_ROOM`."""
    successors, codes, positions = automaton.successors, automaton.codes, automaton.positions
    n, state, counter, stop = len(codes) // 3, np.uint32(automaton.start), np.uint64(seed), start
    while stop < len(events):
        if state >= 2 * n:
            if state == 3 * n:
                return _drop_silent(events, start, stop)
            counter = _interleave(
                events, positions[state - 2 * n], positions[state - n], stop, spare, counter
            )
        positions[state], events[np.uint64(stop)] = stop, codes[state]
        stop += codes[state] >= SILENT
        counter += INCREMENT
        state = successors[state, scramble(counter) & np.uint64(1)]
    return _NO_ROOM


@kernel
def play_out(tree: Ints, n_traces: int, seed: int, max_events: int) -> tuple[Ints, Ints]:
    """Events and trace offsets. More traces extend the same log.

    There are no offsets if the events, with the silent leaves of the trace in play, pass `max_events`.
    """
    automaton, offsets = _automaton(tree), np.zeros(n_traces + 1, np.int64)
    events = np.empty(min(_FIRST_CAPACITY, max_events + 1), np.int32)
    spare, trace = np.empty(len(events), np.int32), 0
    while trace < n_traces:
        offsets[trace + 1] = _play_trace(automaton, derive(seed, trace), events, offsets[trace], spare)
        if offsets[trace + 1] != _NO_ROOM:
            trace += 1
        elif len(events) > max_events:
            return events[:0], offsets[:0]
        else:
            longer = np.empty(min(4 * len(events), max_events + 1), np.int32)
            for at in range(offsets[trace]):
                longer[at] = events[at]
            events, spare = longer, np.empty(len(longer), np.int32)
    return events[: offsets[-1]], offsets

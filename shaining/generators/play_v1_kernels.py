"""Kernels that play version 1 of the native recipes, whose parallel branches interleave step by step.

No new recipe has this version. Stored studies hold them, so what `play_out` returns must never change.
"""

import numpy as np

from shaining.generators.random_kernels import INCREMENT, below, derive, scramble
from shaining.generators.recipes import CHOICE, LOOP, PARALLEL, SEQUENCE, SILENT
from shaining.generators.tree_kernels import Links, links
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel


@inner
def _play_trace(tree: Ints, nodes: Links, work: Ints, seed: int, events: Ints, n: int) -> int:
    """Write one trace from `events[n]` on, and return where it ends: past the array if that is too short.

    Each step takes one enabled node at random. Operators, silent leaves and the exit of a loop (enabled as
    the loop's number plus the tree's size) are steps too, which shapes how parallel branches interleave.
    """
    parents, seconds = nodes
    size, state = len(tree), np.uint64(seed)
    # `work` holds the enabled nodes, and from `size` on how many branches of each parallel node still run.
    work[0], n_enabled = 0, 1
    while n_enabled:
        state += INCREMENT
        bits = scramble(state)
        coin = bits & np.uint64(1)
        slot = below(bits, n_enabled)
        node = work[slot]
        if node >= size:
            node -= size
        elif tree[node] < SILENT:
            work[slot] = seconds[node] if tree[node] == CHOICE and coin else node + 1
            if tree[node] == PARALLEL:
                work[n_enabled], work[size + node] = seconds[node], 2
                n_enabled += 1
            continue
        elif tree[node] != SILENT:
            if n == len(events):
                return n + 1
            events[n] = tree[node]
            n += 1
        follower = -1
        while node and follower < 0:
            parent = parents[node]
            if tree[parent] == PARALLEL:
                work[size + parent] -= 1
                if work[size + parent]:
                    break
            elif tree[parent] == SEQUENCE and node == parent + 1:
                follower = seconds[parent]
            elif tree[parent] == LOOP:
                follower = parent + 1 if node != parent + 1 else seconds[parent] if coin else size + parent
            node = parent
        if follower < 0:
            n_enabled -= 1
            follower = work[n_enabled]
        work[slot] = follower
    return n


@kernel
def play_out(tree: Ints, n_traces: int, seed: int, max_events: int) -> tuple[Ints, Ints]:
    """Events and trace offsets, or no offsets past `max_events`. More traces extend the same log."""
    nodes, work = links(tree), np.zeros(2 * len(tree), np.int32)
    events, offsets = np.empty(min(1 << 14, max_events), np.int32), np.zeros(n_traces + 1, np.int64)
    trace = 0
    while trace < n_traces:
        offsets[trace + 1] = _play_trace(tree, nodes, work, derive(seed, trace), events, offsets[trace])
        if offsets[trace + 1] <= len(events):
            trace += 1
        elif len(events) == max_events:
            return events[:0], offsets[:0]
        else:
            longer = np.empty(min(4 * len(events), max_events), np.int32)
            for at in range(offsets[trace]):
                longer[at] = events[at]
            events = longer
    return events[: offsets[-1]], offsets

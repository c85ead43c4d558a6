"""Kernels that draw, play out and mutate binary process trees.

A tree is its nodes in prefix order: an operator or SILENT, or else the code of an activity.
Stored studies hold trees and seeds instead of logs, so what `play_out` returns for them must never change.
"""

import numpy as np

from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel

SILENT, SEQUENCE, CHOICE, PARALLEL, LOOP = -1, -2, -3, -4, -5
_STEP = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _scramble(state: np.uint64) -> np.uint64:
    """SplitMix64's output function: random bits from a counter."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel
def derive(seed: int, number: int) -> int:
    """The seed of a numbered part of what `seed` stands for."""
    return int(_scramble(_scramble(np.uint64(seed)) + np.uint64(number + 1) * _STEP) >> np.uint64(1))


@inner
def _uniform(rng: Ints) -> float:
    rng[0] += _STEP
    return (_scramble(rng[0]) >> np.uint64(11)) / 2.0**53


@inner
def _between(rng: Ints, low: int, high: int) -> int:
    return low + int(_uniform(rng) * (high - low + 1))


@inner
def _end(tree: Ints, node: int) -> int:
    """Where the subtree at `node` ends."""
    missing = 1
    while missing:
        missing += 1 if tree[node] < SILENT else -1
        node += 1
    return node


@kernel
def _splice(tree: Ints, start: int, stop: int, new: Ints) -> Ints:
    result = np.empty(len(tree) - (stop - start) + len(new), np.int16)
    for at in range(len(result)):
        old = at if at < start else at - len(new) + stop - start
        result[at] = new[at - start] if start <= at < start + len(new) else tree[old]
    return result


@kernel
def _pick_leaf(tree: Ints, rng: Ints) -> int:
    while True:
        node = _between(rng, 0, len(tree) - 1)
        if tree[node] >= SILENT:
            return node


@kernel
def _graft(tree: Ints, node: int, operator: int, branch: Ints, rng: Ints) -> Ints:
    """Put `operator` above the subtree at `node`, with `branch` as its other child on either side."""
    at = node if _uniform(rng) < 0.5 else _end(tree, node)
    return _splice(_splice(tree, at, at, branch), node, node, np.full(1, operator, np.int16))


@kernel
def draw_tree(seed: int, activities: tuple[int, int], traces: tuple[int, int]) -> tuple[Ints, int]:
    """A tree and a number of traces from the prior: grow by expanding random leaves."""
    rng = np.full(1, seed, np.uint64)
    wanted, n_traces = _between(rng, activities[0], activities[1]), _between(rng, traces[0], traces[1])
    cumulative = np.cumsum(np.array([0.01 + 0.99 * _uniform(rng) for _ in range(4)]))
    silence = 0.01 + 0.99 * _uniform(rng)
    tree: Ints = np.full(1, SILENT, np.int16)
    visible = 0
    while visible < wanted:
        point = _uniform(rng) * cumulative[-1]
        operator = SEQUENCE - (point >= cumulative[0]) - (point >= cumulative[1]) - (point >= cumulative[2])
        leaf = _pick_leaf(tree, rng)
        if leaf and tree[leaf - 1] < SILENT:
            # In pm4py's generator the expanded leaf becomes its parent's last child.
            for at in range(leaf + 1, _end(tree, leaf + 1)):
                tree[at - 1], tree[at], leaf = tree[at], tree[at - 1], at
        if tree[leaf] == SILENT:
            tree[leaf], visible = visible, visible + 1
        sibling = np.full(1, SILENT, np.int16)
        if visible < wanted and _uniform(rng) >= silence:
            sibling[0], visible = visible, visible + 1
        tree = _graft(tree, leaf, operator, sibling, rng)
    return tree, n_traces


@kernel
def _links(tree: Ints) -> tuple[Ints, Ints]:
    """Each node's parent, and each operator's second child. Its first child is the next node."""
    parents, seconds = np.full(len(tree), -1, np.int32), np.zeros(len(tree), np.int32)
    ends = np.arange(1, len(tree) + 1)
    for node in range(len(tree) - 1, -1, -1):
        if tree[node] < SILENT:
            seconds[node] = ends[node + 1]
            ends[node] = ends[seconds[node]]
            parents[node + 1] = parents[seconds[node]] = node
    return parents, seconds


@inner
def _play_trace(tree: Ints, links: tuple[Ints, Ints], work: Ints, seed: int, events: Ints, n: int) -> int:
    """Write one trace from `events[n]` on, and return where it ends: past the array if that is too short.

    Each step takes one enabled node at random. Operators, silent leaves and the exit of a loop (enabled as
    the loop's number plus the tree's size) are steps too, which shapes how parallel branches interleave.
    """
    parents, seconds = links
    size, state = len(tree), np.uint64(seed)
    # `work` holds the enabled nodes, and from `size` on how many branches of each parallel node still run.
    work[0], n_enabled = 0, 1
    while n_enabled:
        state += _STEP
        bits = _scramble(state)
        coin = bits & np.uint64(1)
        slot = np.int64(((bits >> np.uint64(32)) * np.uint64(n_enabled)) >> np.uint64(32))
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
    links, work = _links(tree), np.zeros(2 * len(tree), np.int32)
    events, offsets = np.empty(min(1 << 14, max_events), np.int32), np.zeros(n_traces + 1, np.int64)
    trace = 0
    while trace < n_traces:
        offsets[trace + 1] = _play_trace(tree, links, work, derive(seed, trace), events, offsets[trace])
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


@kernel
def _fresh_leaf(tree: Ints, rng: Ints) -> int:
    if _uniform(rng) < 0.4:
        return SILENT
    code = 0
    while (tree == code).any():
        code += 1
    return code


@kernel
def _edit(tree: Ints, rng: Ints) -> Ints:
    """Change, grow, prune or move one node. Half of the edits are near the root, where they matter most."""
    node = int(len(tree) * _uniform(rng) ** (1 if _uniform(rng) < 0.5 else 3))
    operator, kind = _between(rng, LOOP, SEQUENCE), _uniform(rng)
    if kind < 0.3:
        tree = tree.copy()
        tree[node] = operator if tree[node] < SILENT else _fresh_leaf(tree, rng)
        return tree
    if kind < 0.55 or len(tree) == 1:
        return _graft(tree, node, operator, np.full(1, _fresh_leaf(tree, rng), np.int16), rng)
    node = max(node, 1) if kind > 0.7 else _pick_leaf(tree, rng)
    parent, stop = _links(tree)[0][node], _end(tree, node)
    branch = tree[node:stop].copy()
    rest = _splice(_splice(tree, node, stop, branch[:0]), parent, parent + 1, branch[:0])
    if kind < 0.75:
        return rest
    if kind < 0.83:
        return _graft(rest, parent, tree[parent], branch, rng)
    return _graft(rest, _between(rng, 0, len(rest) - 1), operator, branch, rng)


@kernel
def mutate_tree(tree: Ints, seed: int, activities: tuple[int, int]) -> Ints:
    """A tree one or a few edits away that the prior could have drawn too."""
    rng = np.full(1, seed, np.uint64)
    while True:
        mutant = _edit(tree, rng)
        while _uniform(rng) < 0.3:
            mutant = _edit(mutant, rng)
        visible, silent_pair = 0, False
        for node in range(len(mutant)):
            visible += mutant[node] >= 0
            silent_pair |= mutant[node] < SILENT and mutant[node + 1] == SILENT and mutant[node + 2] == SILENT
        if activities[0] <= visible <= activities[1] and not silent_pair:
            return mutant

"""Kernels that draw and mutate process trees, in the form that `recipes` describes."""

from typing import NamedTuple

import numpy as np

from shaining.generators.random_kernels import between, uniform
from shaining.generators.recipes import LOOP, SEQUENCE, SILENT
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel

_MIN_WEIGHT = 0.01  # GEDI draws the weight of each operator, and the share of silent leaves, from here to 1

# The probabilities of a mutation.
_FURTHER_EDIT = 0.3
_NEAR_ROOT = 0.5
_SILENT_LEAF = 0.4
# The kinds of edit, as cumulative probabilities. The rest moves a subtree to any place.
_RELABEL, _ADD_LEAF, _DROP_LEAF, _DROP_SUBTREE, _REATTACH = 0.3, 0.55, 0.7, 0.75, 0.83


class Links(NamedTuple):
    parents: Ints  # -1 for the root
    seconds: Ints  # an operator's second child; its first is the next node


@inner
def _end(tree: Ints, node: int) -> int:
    """The position just past the subtree that starts at `node`."""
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
        node = between(rng, 0, len(tree) - 1)
        if tree[node] >= SILENT:
            return node


@kernel
def _graft(tree: Ints, node: int, operator: int, branch: Ints, rng: Ints) -> Ints:
    """Put `operator` above the subtree at `node`, with `branch` as its other child on either side."""
    at = node if uniform(rng) < 0.5 else _end(tree, node)
    return _splice(_splice(tree, at, at, branch), node, node, np.full(1, operator, np.int16))


@inner
def _weight(rng: Ints) -> float:
    return _MIN_WEIGHT + (1 - _MIN_WEIGHT) * uniform(rng)


@kernel
def draw_tree(seed: int, activities: tuple[int, int], traces: tuple[int, int]) -> tuple[Ints, int]:
    """A tree and a number of traces from the prior: grow by expanding random leaves."""
    rng = np.full(1, seed, np.uint64)
    wanted, n_traces = between(rng, activities[0], activities[1]), between(rng, traces[0], traces[1])
    cumulative = np.cumsum(np.array([_weight(rng) for _ in range(4)]))
    silence = _weight(rng)
    tree: Ints = np.full(1, SILENT, np.int16)
    visible = 0
    while visible < wanted:
        point = uniform(rng) * cumulative[-1]
        operator = SEQUENCE - (point >= cumulative[0]) - (point >= cumulative[1]) - (point >= cumulative[2])
        leaf = _pick_leaf(tree, rng)
        if leaf and tree[leaf - 1] < SILENT:
            # In pm4py's generator the expanded leaf becomes its parent's last child.
            for at in range(leaf + 1, _end(tree, leaf + 1)):
                tree[at - 1], tree[at], leaf = tree[at], tree[at - 1], at
        if tree[leaf] == SILENT:
            tree[leaf], visible = visible, visible + 1
        sibling = np.full(1, SILENT, np.int16)
        if visible < wanted and uniform(rng) >= silence:
            sibling[0], visible = visible, visible + 1
        tree = _graft(tree, leaf, operator, sibling, rng)
    return tree, n_traces


@kernel
def links(tree: Ints) -> Links:
    parents, seconds = np.full(len(tree), -1, np.int32), np.zeros(len(tree), np.int32)
    ends = np.arange(1, len(tree) + 1)
    for node in range(len(tree) - 1, -1, -1):
        if tree[node] < SILENT:
            seconds[node] = ends[node + 1]
            ends[node] = ends[seconds[node]]
            parents[node + 1] = parents[seconds[node]] = node
    return Links(parents=parents, seconds=seconds)


@kernel
def _fresh_leaf(tree: Ints, rng: Ints) -> int:
    if uniform(rng) < _SILENT_LEAF:
        return SILENT
    code = 0
    while (tree == code).any():
        code += 1
    return code


@kernel
def _edit(tree: Ints, rng: Ints) -> Ints:
    """Change, grow, prune or move one node. Nodes near the root, which matter most, are picked more often."""
    node = int(len(tree) * uniform(rng) ** (3 if uniform(rng) < _NEAR_ROOT else 1))
    operator, kind = between(rng, LOOP, SEQUENCE), uniform(rng)
    if kind < _RELABEL:
        tree = tree.copy()
        tree[node] = operator if tree[node] < SILENT else _fresh_leaf(tree, rng)
        return tree
    if kind < _ADD_LEAF or len(tree) == 1:
        return _graft(tree, node, operator, np.full(1, _fresh_leaf(tree, rng), np.int16), rng)
    node = _pick_leaf(tree, rng) if kind < _DROP_LEAF else max(node, 1)
    parent, stop = links(tree).parents[node], _end(tree, node)
    branch = tree[node:stop].copy()
    rest = _splice(_splice(tree, node, stop, branch[:0]), parent, parent + 1, branch[:0])
    if kind < _DROP_SUBTREE:
        return rest
    if kind < _REATTACH:
        return _graft(rest, parent, tree[parent], branch, rng)
    return _graft(rest, between(rng, 0, len(rest) - 1), operator, branch, rng)


@kernel
def mutate_tree(tree: Ints, seed: int, activities: tuple[int, int]) -> Ints:
    """A tree one or a few edits away that the prior could have drawn too."""
    rng = np.full(1, seed, np.uint64)
    while True:
        mutant = _edit(tree, rng)
        while uniform(rng) < _FURTHER_EDIT:
            mutant = _edit(mutant, rng)
        visible, silent_pair = 0, False
        for node in range(len(mutant)):
            visible += mutant[node] >= 0
            silent_pair |= mutant[node] < SILENT and mutant[node + 1] == SILENT and mutant[node + 2] == SILENT
        if activities[0] <= visible <= activities[1] and not silent_pair:
            return mutant

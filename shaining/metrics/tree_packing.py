"""A model's process tree as the arrays that the tree kernels take.

Deeply nested parallel blocks, as the Inductive Miners find in logs with hundreds of activities, have too many
markings for any search. If no label occurs twice, the tree itself gives the same answers in polynomial time.
"""

from typing import NamedTuple

import numpy as np

from shaining.metrics.base import Run
from shaining.metrics.tree_kernels import CHOICE, LEAF, LOOP, NO_NODE, PARALLEL, SEQUENCE, PackedTree
from shaining.models.tree import Operator, Tree
from shaining.numerics.arrays import Ints

# Up to this many parallel blocks, a search of the net is usually quicker, since traces share its work.
_FEW_PARALLEL_BLOCKS = 16
_KINDS = {Operator.SEQUENCE: SEQUENCE, Operator.CHOICE: CHOICE, Operator.PARALLEL: PARALLEL}


class TreeAndLog(NamedTuple):
    tree: PackedTree
    leaves: Ints  # per event of the log: its leaf, or NO_NODE
    loop_depth: int  # the most loops above one leaf
    leaf_of: dict[str, int]


class _Node(NamedTuple):
    kind: int
    left: int = NO_NODE
    right: int = NO_NODE
    size: int = 1
    shortest: int = 0
    n_labels: int = 0
    n_first: int = 0
    loop_depth: int = 0


def prefers_tree(run: Run) -> bool:
    """Whether to go to the tree without trying the net first."""
    nodes = run.model.tree.nodes if run.model.tree else ()
    return sum(node.operator is Operator.PARALLEL for node in nodes) > _FEW_PARALLEL_BLOCKS


def packed_tree(run: Run) -> TreeAndLog | None:
    """The model's tree as arrays, or None if it has none or repeats a label. Call it by `Run.shared`."""
    if run.model.tree is None:
        return None
    nodes, root, leaf_of = _binary(run.model.tree)
    if nodes[root].n_labels > len(leaf_of):
        return None
    order = _postorder(nodes, root)
    # The extra entry keeps NO_NODE as it is.
    numbers, parents = np.full(len(nodes) + 1, NO_NODE), np.full(len(nodes) + 1, NO_NODE)
    numbers[order] = np.arange(len(order))
    columns = dict(zip(_Node._fields, np.array(nodes)[order].T.copy(), strict=True))
    lefts, rights = numbers[columns["left"]], numbers[columns["right"]]
    parents[lefts] = parents[rights] = numbers[order]
    tree = PackedTree(
        kinds=columns["kind"],
        lefts=lefts,
        rights=rights,
        parents=parents[:-1],
        lowest=numbers[order] - columns["size"] + 1,
        shortest=columns["shortest"],
        n_labels=columns["n_labels"],
        n_first=columns["n_first"],
    )
    leaf_of = dict(zip(leaf_of, numbers[list(leaf_of.values())].tolist(), strict=True))
    leaves = np.array([leaf_of.get(name, NO_NODE) for name in run.log.activities], np.int32)
    return TreeAndLog(tree, leaves[run.log.events], nodes[root].loop_depth, leaf_of)


def _binary(tree: Tree) -> tuple[list[_Node], int, dict[str, int]]:
    """Nodes with two children each, their root, and the leaf of each label."""
    nodes: list[_Node] = []
    leaf_of: dict[str, int] = {}

    def add(node: _Node) -> int:
        nodes.append(node)
        return len(nodes) - 1

    def balanced(kind: int, parts: list[int]) -> int:
        if len(parts) < 2:
            return parts[0] if parts else add(_Node(LEAF))
        left, right = balanced(kind, parts[: len(parts) // 2]), balanced(kind, parts[len(parts) // 2 :])
        return add(_parent(kind, nodes, left, right))

    made = [NO_NODE] * len(tree.nodes)
    for at, (operator, children, label) in reversed(list(enumerate(tree.nodes))):
        parts = [made[child] for child in children]
        if operator is Operator.LOOP:
            made[at] = add(_parent(LOOP, nodes, parts[0], balanced(CHOICE, parts[1:])))
        elif operator is not None:
            made[at] = balanced(_KINDS[operator], parts)
        elif label is None:
            made[at] = add(_Node(LEAF))
        else:
            made[at] = leaf_of[label] = add(_Node(LEAF, shortest=1, n_labels=1, n_first=1))
    return nodes, made[0], leaf_of


def _parent(kind: int, nodes: list[_Node], left: int, right: int) -> _Node:
    first, second = nodes[left], nodes[right]
    shortest = {CHOICE: min(first.shortest, second.shortest), LOOP: first.shortest}
    second_waits = kind in (SEQUENCE, LOOP) and first.shortest > 0
    return _Node(
        kind=kind,
        left=left,
        right=right,
        size=first.size + second.size + 1,
        shortest=shortest.get(kind, first.shortest + second.shortest),
        n_labels=first.n_labels + second.n_labels,
        n_first=first.n_first + (0 if second_waits else second.n_first),
        loop_depth=max(first.loop_depth, second.loop_depth) + (kind == LOOP),
    )


def _postorder(nodes: list[_Node], root: int) -> list[int]:
    backwards, pending = [], [root]
    while pending:
        backwards.append(at := pending.pop())
        if nodes[at].kind != LEAF:
            pending += sorted((nodes[at].left, nodes[at].right), key=lambda child: -nodes[child].size)
    return backwards[::-1]

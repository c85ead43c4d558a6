"""The directly-follows graph of a log, without concurrent and rare edges."""

from collections import deque
from math import inf
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from shaining.logs import Log
from shaining.miners.split.draft import END, FIRST_TASK, START
from shaining.numerics.arrays import Floats, Ints

Edge = tuple[int, int]
# Per node, its neighbours on one side, each with the frequency of the edge.
Neighbours = list[dict[int, int]]
# A table of all pairs is quicker than sorting the events, until it is this much larger.
_DENSE_CELLS_PER_EVENT = 32


class FollowsGraph(NamedTuple):
    """The filtered directly-follows graph, in which each node lies on a path from START to END."""

    successors: Neighbours
    concurrent: list[int]  # per node, one bit for each node that is concurrent with it
    self_loops: list[int]


class _Edges:
    """A graph's edges without self-loops. Each node lists its neighbours from the most frequent down."""

    def __init__(self, n_nodes: int, frequencies: dict[Edge, int]) -> None:
        self.successors: Neighbours = [{} for _ in range(n_nodes)]
        self.predecessors: Neighbours = [{} for _ in range(n_nodes)]
        for (source, target), frequency in sorted(frequencies.items(), key=itemgetter(1), reverse=True):
            if source != target:
                self.successors[source][target] = self.predecessors[target][source] = frequency

    def remove_if_spare(self, source: int, target: int) -> bool:
        """Remove an edge, unless it is the last out of its source or into its target."""
        if len(self.successors[source]) == 1 or len(self.predecessors[target]) == 1:
            return False
        self.successors[source].pop(target, None)
        self.predecessors[target].pop(source, None)
        return True

    def backbone(self) -> set[Edge] | None:
        """The edges of the widest paths from START to each node, and on to END. None if a node has none."""
        forward, backward = _widest_paths(self.successors, START), _widest_paths(self.predecessors, END)
        if min(len(forward), len(backward)) < len(self.successors) - 1:
            return None
        return {(source, target) for target, source in forward.items()} | backward.items()


def filtered_graph(log: Log, epsilon: float, eta: float) -> FollowsGraph:
    n_nodes = FIRST_TASK + len(log.activities)
    frequencies, alternating = _count(log, n_nodes)
    self_loops = [source for source, target in frequencies if source == target]
    looping = set(self_loops)
    two_way = [
        (a, b)
        for a, b in frequencies
        if a < b and (b, a) in frequencies and a not in looping and b not in looping
        if (a, b) not in alternating and (b, a) not in alternating
    ]
    edges = _Edges(n_nodes, frequencies)
    concurrent = _prune(edges, two_way, epsilon, set())
    if (backbone := edges.backbone()) is None:
        # Pruning has cut a cycle off. The second try spares the paths that connect the whole graph.
        edges = _Edges(n_nodes, frequencies)
        concurrent = _prune(edges, two_way, epsilon, edges.backbone() or set())
        backbone = edges.backbone()
    assert backbone is not None
    if eta == 0:
        return FollowsGraph(edges.successors, concurrent, self_loops)
    threshold = _threshold(edges, eta)
    successors = [
        {target: n for target, n in targets.items() if n >= threshold or (source, target) in backbone}
        for source, targets in enumerate(edges.successors)
    ]
    return FollowsGraph(successors, concurrent, self_loops)


def _count(log: Log, n_nodes: int) -> tuple[dict[Edge, int], set[Edge]]:
    """How often each node directly follows another, and the pairs (a, b) that occur as a, b, a."""
    # All variants in a row, with END before and after each. As the source of an edge, it stands for START.
    nodes = np.insert(log.events + FIRST_TASK, log.offsets, END).astype(np.int64)
    codes = np.maximum(nodes[:-1], START) * n_nodes + nodes[1:]
    counts = np.repeat(log.counts.astype(float), log.lengths + 1)
    returning = codes[:-1][nodes[:-2] == nodes[2:]]
    return _totals(codes, counts, n_nodes) or {(START, END): 1}, set(_totals(returning, None, n_nodes))


def _totals(codes: Ints, weights: Floats | None, n_nodes: int) -> dict[Edge, int]:
    if n_nodes**2 <= _DENSE_CELLS_PER_EVENT * len(codes):
        totals = np.bincount(codes, weights)
        distinct = np.flatnonzero(totals > 0)
        totals = totals[distinct]
    else:
        distinct, positions = np.unique(codes, return_inverse=True)
        totals = np.bincount(positions, weights)
    edges = zip((distinct // n_nodes).tolist(), (distinct % n_nodes).tolist(), strict=True)
    return dict(zip(edges, totals.astype(np.int64).tolist(), strict=True))


def _prune(edges: _Edges, two_way: list[Edge], epsilon: float, spared: set[Edge]) -> list[int]:
    """Remove both edges of a balanced pair, which is concurrent, and the rarer edge of any other pair."""
    concurrent, removals = [0] * len(edges.successors), []
    for a, b in two_way:
        there, back = edges.successors[a][b], edges.successors[b][a]
        both = [(there, a, b), (back, b, a)]
        if abs(there - back) / (there + back) < epsilon:
            concurrent[a] |= 1 << b
            concurrent[b] |= 1 << a
            removals += both
        else:
            removals.append(min(both))
    for _, source, target in sorted(removals):
        if (source, target) in spared or not edges.remove_if_spare(source, target):
            concurrent[source] &= ~(1 << target)
            concurrent[target] &= ~(1 << source)
            if (target, source) not in spared:
                edges.remove_if_spare(target, source)
    return concurrent


def _widest_paths(neighbours: Neighbours, root: int) -> dict[int, int]:
    """Return each node's predecessor on a path from `root` whose rarest edge is as frequent as can be.

    Among equally wide paths, the first that a breadth-first search finds stays.
    """
    widths: list[float] = [0] * len(neighbours)
    widths[root] = inf
    previous, queue, waiting = {}, deque([root]), {root}
    while queue:
        node = queue.popleft()
        waiting.remove(node)
        width = widths[node]
        for neighbour, frequency in neighbours[node].items():
            if frequency > widths[neighbour] < width:
                widths[neighbour], previous[neighbour] = min(width, frequency), node
                if neighbour not in waiting:
                    waiting.add(neighbour)
                    queue.append(neighbour)
    return previous


def _threshold(edges: _Edges, eta: float) -> int:
    """The `eta` quantile of the edges that are the most frequent into or out of some node."""
    best = set()
    for node, (targets, sources) in enumerate(zip(edges.successors, edges.predecessors, strict=True)):
        if targets:
            frequency, target = max(zip(targets.values(), targets, strict=True))
            best.add((frequency, node, target))
        if sources:
            frequency, source = max(zip(sources.values(), sources, strict=True))
            best.add((frequency, source, node))
    return sorted(best)[min(int(len(best) * eta + 0.5), len(best) - 1)][0]

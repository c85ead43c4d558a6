"""A directed graph in layers from left to right, by Sugiyama's method.

An edge gets a bend in each layer between its ends. Nodes and bends are both vertices.
"""

from bisect import bisect, insort
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array, eye_array, hstack

_NODE_GAP, _BEND_GAP = 22, 12
# Sweeps to remove crossings: fewer for many vertices, so that the time stays near a second.
_MIN_SWEEPS, _MAX_SWEEPS, _VERTEX_VISITS = 2, 16, 30_000
_TIE_BREAK = 0.1  # a node that is free to move goes left and up

Pairs = dict[tuple[int, int], float]


class Layers(NamedTuple):
    """The vertices are the nodes, then the bends."""

    layer: list[int]
    y: list[float]
    chains: list[list[int]]  # per edge, its vertices from source to target


def in_layers(
    heights: Sequence[float], edges: Sequence[tuple[int, int]], first: Sequence[int], last: Sequence[int]
) -> Layers:
    """Arrange a graph in layers. Cycles are broken from the `first` nodes, and the `last` stand rightmost."""
    layer, chains = _layer_of_nodes(len(heights), edges, first, last), []
    for source, target in edges:
        between = range(layer[source], layer[target], 1 if layer[source] < layer[target] else -1)[1:]
        chains.append([source, *range(len(layer), len(layer) + len(between)), target])
        layer += between
    links = [(a, b) if layer[a] < layer[b] else (b, a) for c in chains for a, b in pairwise(c) if a != b]
    return Layers(layer, _y_of_vertices(_ordered(layer, links), links, heights), chains)


def _closest(n: int, gaps: Pairs, pulls: Pairs) -> list[float]:
    """The n values x >= 0 with x[b] - x[a] >= gaps[a, b] and the least sum of pulls[a, b] |x[b] - x[a]|."""

    def differences(pairs: Pairs) -> coo_array:
        rows, columns = np.repeat(np.arange(len(pairs)), 2), np.array(list(pairs), int).ravel()
        return coo_array((np.tile([1.0, -1.0], len(pairs)), (rows, columns)), (len(pairs), n))

    # Each pulled difference is one further variable minus another, and both cost its weight.
    unit = eye_array(len(pulls))
    solution = linprog(
        [*[_TIE_BREAK / n] * n, *pulls.values(), *pulls.values()],
        A_ub=hstack([differences(gaps), coo_array((len(gaps), 2 * len(pulls)))]),
        b_ub=[-gap for gap in gaps.values()],
        A_eq=hstack([differences(pulls), unit, -unit]),
        b_eq=np.zeros(len(pulls)),
    )
    return list(solution.x[:n].tolist())


def _layer_of_nodes(
    n: int, edges: Sequence[tuple[int, int]], first: Sequence[int], last: Sequence[int]
) -> list[int]:
    """The layers that make the edges shortest, once those that close a cycle are turned round."""
    ends = set(last) - set(first)
    graph = nx.DiGraph()
    graph.add_nodes_from([*first, *range(n)])
    graph.add_edges_from(edge for edge in edges if edge[0] not in ends)
    finished = {node: at for at, node in enumerate(nx.dfs_postorder_nodes(graph))}
    pulls: Pairs = {}
    for edge in edges:
        a, b = sorted(edge, key=lambda node: (node in ends, -finished[node]))
        if a != b:
            pulls[a, b] = pulls.get((a, b), 0) + 1
    inner = set(range(n)) - ends - {a for a, b in pulls if b not in ends}
    gaps = dict.fromkeys([*pulls, *((node, end) for node in sorted(inner) for end in sorted(ends))], 1.0)
    return list(np.unique(np.round(_closest(n, gaps, pulls)), return_inverse=True)[1].tolist())


def _ordered(layer: list[int], links: list[tuple[int, int]]) -> list[list[int]]:
    """Order each layer's vertices from the top, with the fewest crossings that some sweeps find."""
    graph = nx.DiGraph()
    graph.add_nodes_from(sorted(range(len(layer)), key=layer.__getitem__))
    graph.add_edges_from(links)
    left, right = ([list(side[vertex]) for vertex in range(len(layer))] for side in (graph.pred, graph.succ))
    columns: list[list[int]] = [[] for _ in range(max(layer) + 1)]
    row = [0] * len(layer)
    for vertex in nx.dfs_preorder_nodes(graph):
        row[vertex] = len(columns[layer[vertex]])
        columns[layer[vertex]].append(vertex)
    best, fewest = [list(column) for column in columns], _crossings(columns, right, row)
    for sweep in range(min(max(_VERTEX_VISITS // len(layer), _MIN_SWEEPS), _MAX_SWEEPS)):
        if not fewest:
            break
        for column in columns[:: -1 if sweep % 2 else 1]:
            _sort_by_neighbours(column, right if sweep % 2 else left, row)
        for column in [*columns, *columns[::-1]]:
            # Swaps that gain nothing at once let a long edge move past another, layer by layer.
            _swap_neighbours(column, (left, right), row, on_ties=sweep % 4 >= 2)
        if (crossings := _crossings(columns, right, row)) < fewest:
            best, fewest = [list(column) for column in columns], crossings
    return best


def _sort_by_neighbours(column: list[int], neighbours: list[list[int]], row: list[int]) -> None:
    """Sort a layer by the mean row of each vertex's neighbours. A vertex that has none keeps its row."""
    mean = {
        v: sum(row[other] for other in neighbours[v]) / len(neighbours[v]) for v in column if neighbours[v]
    }
    for at, vertex in zip([row[vertex] for vertex in mean], sorted(mean, key=mean.__getitem__), strict=True):
        column[at], row[vertex] = vertex, at


def _swap_neighbours(
    column: list[int], sides: Sequence[list[list[int]]], row: list[int], on_ties: bool
) -> None:
    for at in range(len(column) - 1):
        upper, lower = column[at : at + 2]
        offsets = [row[a] - row[b] for side in sides for a in side[upper] for b in side[lower]]
        now, swapped = sum(offset > 0 for offset in offsets), sum(offset < 0 for offset in offsets)
        if swapped < now or (on_ties and swapped == now > 0):
            column[at : at + 2] = lower, upper
            row[lower], row[upper] = at, at + 1


def _crossings(columns: list[list[int]], right: list[list[int]], row: list[int]) -> int:
    total = 0
    for column in columns:
        reached: list[int] = []
        for vertex in column:
            for target in sorted(row[other] for other in right[vertex]):
                total += len(reached) - bisect(reached, target)
                insort(reached, target)
    return total


def _y_of_vertices(
    columns: list[list[int]], links: list[tuple[int, int]], heights: Sequence[float]
) -> list[float]:
    """Give each vertex a height, so that edges are as level as the order allows.

    A run of bends shares one height, unless it crosses another such run.
    """
    n = len(heights)
    row = {vertex: at for column in columns for at, vertex in enumerate(column)}
    previous = {b: a for a, b in links if min(a, b) >= n}
    run, n_runs = {node: node for node in range(n)}, n
    for column in columns:
        lowest = -1
        for bend in (vertex for vertex in column if vertex >= n):
            if bend in previous and row[previous[bend]] > lowest:
                run[bend], lowest = run[previous[bend]], row[previous[bend]]
            else:
                run[bend], n_runs = n_runs, n_runs + 1
    half = [(height + _NODE_GAP) / 2 for height in heights] + [_BEND_GAP / 2] * (n_runs - n)
    stacked = [(run[a], run[b]) for column in columns for a, b in pairwise(column)]
    # A level edge between two nodes counts for more than a level end of a long edge.
    pulls = {(run[a], run[b]): 2.0 if max(a, b) < n else 1.0 for a, b in links if run[a] != run[b]}
    y = _closest(n_runs, {(a, b): half[a] + half[b] for a, b in stacked}, pulls)
    return [y[run[vertex]] for vertex in range(len(run))]

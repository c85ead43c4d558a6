"""Decide the soundness of a workflow net on a reduced marking graph.

Stubborn sets keep every dead end. If all markings of the reduced graph can reach the final marking, so can
all of the full graph, and the same transitions fire in both.
"""

import numpy as np

from shaining.metrics.marking_kernels import (
    FULL,
    MARKINGS,
    Graph,
    PackedNet,
    close_stubborn,
    fire,
    lacking_place,
    same,
)
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel


@inner
def _stubborn_from(net: PackedNet, graph: Graph, marking: int, transition: int) -> int:
    graph.chosen[transition], graph.agenda[0] = True, transition
    return close_stubborn(net, graph, marking, 1)


@inner
def _smallest_stubborn(net: PackedNet, graph: Graph, marking: int) -> int:
    """Put the fewest enabled transitions that will do on the agenda, and return their number."""
    best, fewest = -1, len(net.labels) + 1
    for transition in range(len(net.labels)):
        if fewest > 1 and lacking_place(net.needs, graph.markings[marking], transition) < 0:
            n = _stubborn_from(net, graph, marking, transition)
            if n < fewest:
                best, fewest = transition, n
    return _stubborn_from(net, graph, marking, best) if best >= 0 else 0


@kernel
def _covers_ancestor(graph: Graph, parents: Ints, marking: int) -> bool:
    """Then the way from that ancestor can be repeated for ever, and piles tokens up."""
    ancestor = marking
    while ancestor:
        ancestor = parents[ancestor]
        if (graph.markings[marking] >= graph.markings[ancestor]).all():
            return True
    return False


@kernel
def _all_reach(final: int, n_markings: int, edges: Ints, latest_into: Ints) -> bool:
    reaches, stack = np.zeros(n_markings, np.bool_), [final]
    reaches[final] = True
    while stack:
        edge = latest_into[stack.pop()]
        while edge:
            source, edge = edges[edge, 0], edges[edge, 1]
            if not reaches[source]:
                reaches[source] = True
                stack.append(int(source))
    return bool(reaches.all())


@kernel
def is_sound(net: PackedNet, graph: Graph) -> bool:
    """Means nothing if it leaves the graph FULL."""
    size, sink = len(graph.markings), net.final.argmax()
    parents, most_tokens = np.zeros(size, np.int32), np.zeros(size, np.int64)
    # Each edge holds its source, and the edge before it into the same marking.
    edges, latest_into, n_edges = graph.moves.reshape(-1, 2), np.zeros(size, np.int32), 1
    fired, final, stack = np.zeros(len(net.labels), np.bool_), -1, [0]
    while stack and not graph.used[FULL]:
        marking = stack.pop()
        if same(graph.markings[marking], net.final):
            final = marking
            continue
        n = _smallest_stubborn(net, graph, marking)
        if n == 0 or graph.markings[marking, sink]:
            return False
        graph.used[FULL] |= n_edges + n > len(edges)
        for transition in graph.agenda[: 0 if graph.used[FULL] else n]:
            known, fired[transition] = graph.used[MARKINGS], True
            target = fire(net, graph, marking, transition)
            edges[n_edges, 0], edges[n_edges, 1], latest_into[target] = marking, latest_into[target], n_edges
            n_edges += 1
            if target == known:
                # An endless way sets ever new records of tokens, so looking only at those misses none.
                tokens = graph.markings[target].sum()
                parents[target], most_tokens[target] = marking, max(tokens, most_tokens[marking])
                if tokens > most_tokens[marking] and _covers_ancestor(graph, parents, target):
                    return False
                stack.append(int(target))
    return final >= 0 and bool(fired.all()) and _all_reach(final, graph.used[MARKINGS], edges, latest_into)

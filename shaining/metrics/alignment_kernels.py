"""The cost of an optimal alignment: a cheapest way through pairs of a position in the trace and a marking.

From each pair the search either skips the next event, or makes the moves that this event may need. All
variants share one marking graph, so the moves from a marking toward a label are worked out once.
"""

from typing import NamedTuple

import numpy as np

from shaining.arrays import Ints
from shaining.jit import inner, kernel
from shaining.metrics.marking_kernels import (
    FULL,
    GOAL_MOVE,
    MODEL_MOVE,
    STATES_LEFT,
    Graph,
    PackedNet,
    expand,
    same,
    slot_of,
)

UNALIGNED, IMPOSSIBLE = -1, -2
_NEXT_EVENT = 1 << 32  # a pair is `position << 32 | marking`


class Search(NamedTuple):
    """Moves cost 0 or 1, so two stacks order the open pairs."""

    visited: Ints  # a hash table of rows (variant + 1, pair)
    cheapest: Ints
    dearer: Ints


@inner
def _first_visit(visited: Ints, variant: int, pair: int) -> bool:
    slot = slot_of(np.uint64(pair), visited)
    while visited[slot, 0] == variant + 1:
        if visited[slot, 1] == pair:
            return False
        slot = (slot + 1) & (len(visited) - 1)
    visited[slot, 0], visited[slot, 1] = variant + 1, pair
    return True


@inner
def _cost(net: PackedNet, graph: Graph, search: Search, variant: int, trace: Ints) -> int:
    visited, cheapest, dearer = search
    finish, room = graph.first_move.shape[1] - 1, len(cheapest) - len(net.labels) - 1
    cheapest[0], n_cheapest, n_dearer, n_visited, cost = 0, 1, 0, 0, 0
    while n_cheapest or n_dearer:
        if not n_cheapest:
            cheapest, dearer, n_cheapest, n_dearer, cost = dearer, cheapest, n_dearer, 0, cost + 1
        n_cheapest -= 1
        pair = cheapest[n_cheapest]
        if not _first_visit(visited, variant, pair):
            continue
        n_visited += 1
        graph.used[STATES_LEFT] -= 1
        if graph.used[STATES_LEFT] < 0 or max(2 * n_visited, n_cheapest, n_dearer) >= room:
            graph.used[FULL] = 1
        if graph.used[FULL]:
            break
        position, marking = pair >> 32, pair & (_NEXT_EVENT - 1)
        if position < len(trace):
            dearer[n_dearer] = pair + _NEXT_EVENT
            n_dearer += 1
        elif same(graph.markings[marking], net.final):
            return cost
        goal = trace[position] if position < len(trace) else finish
        first = 0 if goal < 0 else graph.first_move[marking, goal] or expand(net, graph, marking, goal)
        # Backwards, so that the goal's own transitions come off the stack first.
        for at in range(first + graph.moves[first], first, -1):
            target, kind = pair - marking + (graph.moves[at] >> 2), graph.moves[at] & 3
            if kind == MODEL_MOVE:
                dearer[n_dearer] = target
                n_dearer += 1
            else:
                cheapest[n_cheapest] = target + _NEXT_EVENT * (kind == GOAL_MOVE)
                n_cheapest += 1
    return UNALIGNED if graph.used[FULL] else IMPOSSIBLE


@kernel
def align(net: PackedNet, graph: Graph, events: Ints, offsets: Ints, costs: Ints) -> None:
    """Fill in the UNALIGNED costs, until the graph is FULL or a trace is IMPOSSIBLE, and so all are."""
    size = 2 * len(graph.slots)
    search = Search(np.zeros((size, 2), np.int64), np.empty(size, np.int64), np.empty(size, np.int64))
    for variant in np.flatnonzero(costs == UNALIGNED):
        costs[variant] = _cost(net, graph, search, variant, events[offsets[variant] : offsets[variant + 1]])
        if costs[variant] < 0:
            break

"""The cost of an optimal alignment: a cheapest way through pairs of a position in the trace and a marking.

From each pair the search either skips the next event, or makes the moves that this event may need. All
variants share one marking graph, so the moves from a marking toward a label are worked out once.
"""

from typing import NamedTuple

import numpy as np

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
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import inner, kernel

UNALIGNED, IMPOSSIBLE, HARD = -1, -2, -3
_PATIENCE = 256  # pairs per event and place: about what bounds for the trace would cost
_NEXT_EVENT = 1 << 32  # a pair is `position << 32 | marking`


class Search(NamedTuple):
    """Open pairs wait in one stack per estimate of the total cost."""

    visited: Ints  # a hash table of rows (variant + 1, pair)
    entries: Ints  # rows (pair, cost so far, the entry below it); row 0 holds the number of rows in use
    tops: Ints  # per estimate: the top entry of its stack, or 0
    bounds: Floats  # see `cost_to_go`; without rows for a blind search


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
def _push(graph: Graph, search: Search, pair: int, cost: int, least: int) -> int:
    """Open a pair, and return its estimate."""
    estimate = cost
    if len(search.bounds):
        shares, tokens = search.bounds[pair >> 32], graph.markings[pair & (_NEXT_EVENT - 1)]
        to_go = shares[-1]
        for place in range(len(tokens)):
            to_go += shares[place] * tokens[place]
        # Costs are whole numbers, and the bound is exact only up to the solver's tolerance.
        estimate = max(cost + max(int(np.ceil(to_go - 1e-3)), 0), least)
    entry = search.entries[0, 0]
    if entry == len(search.entries) or estimate >= len(search.tops):
        graph.used[FULL] = 1
        return 0
    search.entries[entry, 0], search.entries[entry, 1] = pair, cost
    search.entries[entry, 2], search.tops[estimate] = search.tops[estimate], entry
    search.entries[0, 0] += 1
    return estimate


@inner
def _cost(net: PackedNet, graph: Graph, search: Search, variant: int, trace: Ints, patience: int) -> int:
    search.entries[0, 0] = 1
    estimate = highest = _push(graph, search, 0, 0, 0)
    result = IMPOSSIBLE
    while estimate <= highest:
        if not search.tops[estimate]:
            estimate += 1
            continue
        entry = search.entries[search.tops[estimate]]
        pair, cost, search.tops[estimate] = entry[0], entry[1], entry[2]
        if not _first_visit(search.visited, variant, pair):
            continue
        graph.used[STATES_LEFT] -= 1
        graph.used[FULL] |= graph.used[STATES_LEFT] < 0
        position, marking = pair >> 32, pair & (_NEXT_EVENT - 1)
        if graph.used[FULL] or search.entries[0, 0] > patience:
            result = HARD
            break
        if position < len(trace):
            highest = max(highest, _push(graph, search, pair + _NEXT_EVENT, cost + 1, estimate))
        elif same(graph.markings[marking], net.final):
            result = cost
            break
        goal = trace[position] if position < len(trace) else graph.first_move.shape[1] - 1
        first = 0 if goal < 0 else graph.first_move[marking, goal] or expand(net, graph, marking, goal)
        # Backwards, so that the goal's own transitions come off the stack first.
        for at in range(first + graph.moves[first], first, -1):
            kind = graph.moves[at] & 3
            target = pair - marking + (graph.moves[at] >> 2) + _NEXT_EVENT * (kind == GOAL_MOVE)
            highest = max(highest, _push(graph, search, target, cost + (kind == MODEL_MOVE), estimate))
    for left in range(highest + 1):
        search.tops[left] = 0
    return UNALIGNED if graph.used[FULL] else result


@kernel
def align(net: PackedNet, graph: Graph, events: Ints, offsets: Ints, costs: Ints, bounds: Floats) -> None:
    """Fill in the UNALIGNED costs, until the graph is FULL or a trace is IMPOSSIBLE, and so all are.

    A blind search leaves a trace as HARD once it has spent as much on it as computing bounds would take,
    and sooner the more traces have been hard.
    """
    size = 2 * len(graph.slots)
    visited, entries = np.zeros((2 * size, 2), np.int64), np.empty((size, 3), np.int64)
    search = Search(visited, entries, np.zeros(size, np.int32), bounds)
    n_hard = (costs == HARD).sum()
    for variant in np.flatnonzero(costs == UNALIGNED):
        trace = events[offsets[variant] : offsets[variant + 1]]
        patience = max(_PATIENCE // (1 + n_hard), 4) * (len(trace) + 1) * max(len(net.initial), 1)
        costs[variant] = _cost(net, graph, search, int(variant), trace, size if len(bounds) else patience)
        n_hard += costs[variant] == HARD
        if costs[variant] in (UNALIGNED, IMPOSSIBLE):
            break

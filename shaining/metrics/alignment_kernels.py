"""The cost of an optimal alignment: an A* search through pairs of a position in the trace and a marking.

From each pair the search either skips the next event, or makes the moves that this event may need. All
variants share one marking graph, so the moves from a marking toward a label are worked out once.
"""

from typing import NamedTuple

import numpy as np

from shaining.metrics.graph_kernels import (
    GOAL_MOVE,
    KIND_BITS,
    KIND_MASK,
    MODEL_MOVE,
    NO_MOVES,
    Graph,
    expand,
    finishing_goal,
)
from shaining.metrics.marking_kernels import (
    FINAL,
    INITIAL,
    Arcs,
    Markings,
    PackedNet,
    fire,
    lacking_place,
    marked_places,
    tokens_in,
)
from shaining.metrics.table_kernels import STOPPED, TABLE_FULL, first_slot, recall, spend, widened
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import inlined, inner

# In place of a cost: no alignment exists, or the search ended before it found one.
IMPOSSIBLE, UNALIGNED = -2, -1
# Positions in `Queue.counters`: the rows of `entries` in use, the highest estimate in the queue, and the
# number that the current search adds to each position in `visited`.
_N_ENTRIES, _HIGHEST, _FIRST_POSITION = 0, 1, 2
# Columns of `Queue.entries`.
_POSITION, _MARKING, _COST, _BELOW = 0, 1, 2, 3
_SOLVER_TOLERANCE = 1e-3


class Queue(NamedTuple):
    """Open pairs wait in one stack per estimate of the total cost."""

    entries: Ints  # a row per pair, from row 1 on
    tops: Ints  # per estimate: the top entry of its stack, or 0
    visited: Ints  # a hash table of pairs, in which those of earlier searches count as empty slots
    places: Ints  # room for the marked places of one marking
    counters: Ints


class Pruning(NamedTuple):
    """What a search may leave out. `pruning.py` says why."""

    sure_matches: Ints  # per label: a transition that is best fired whenever it is enabled, or -1
    cuts: Arcs  # weighted sums of tokens, which no transition lowers
    limits: Ints  # per cut: its sum in the final marking


@inlined
def _cannot_finish(pruning: Pruning, markings: Markings, marking: int) -> bool:
    for cut in range(len(pruning.limits)):
        total = 0
        for arc in range(pruning.cuts.starts[cut], pruning.cuts.starts[cut + 1]):
            total += pruning.cuts.weights[arc] * tokens_in(markings, marking, pruning.cuts.places[arc])
        if total > pruning.limits[cut]:
            return True
    return False


@inlined
def _first_visit(queue: Queue, position: int, marking: int) -> bool:
    visited, first = queue.visited, queue.counters[_FIRST_POSITION]
    pair = (first + position) << 32 | marking
    slot = first_slot(pair, len(visited))
    while visited[slot] >= first << 32:
        if visited[slot] == pair:
            return False
        slot = (slot + 1) & (len(visited) - 1)
    visited[slot] = pair
    return True


@inlined
def _cost_to_go(bounds: Floats, markings: Markings, places: Ints, position: int, marking: int) -> int:
    if not len(bounds):
        return 0
    total = bounds[position, -1]
    for at in range(marked_places(markings, marking, places)):
        total += bounds[position, places[at]] * tokens_in(markings, marking, places[at])
    # Costs are whole numbers.
    return max(int(np.ceil(total - _SOLVER_TOLERANCE)), 0)


@inlined
def _push(queue: Queue, position: int, marking: int, cost: int, estimate: int, status: Ints) -> None:
    entry = queue.counters[_N_ENTRIES]
    if entry == len(queue.entries) or estimate >= len(queue.tops):
        status[STOPPED] |= TABLE_FULL
        return
    queue.entries[entry, _POSITION], queue.entries[entry, _MARKING] = position, marking
    queue.entries[entry, _COST], queue.entries[entry, _BELOW] = cost, queue.tops[estimate]
    queue.tops[estimate], queue.counters[_N_ENTRIES] = entry, entry + 1
    queue.counters[_HIGHEST] = max(queue.counters[_HIGHEST], estimate)


@inlined
def _align(
    net: PackedNet, graph: Graph, queue: Queue, pruning: Pruning, trace: Ints, bounds: Floats, patience: int
) -> int:
    """The cost of one trace. It is UNALIGNED if the search is STOPPED, or opens over `patience` pairs."""
    markings, status, places = graph.markings, graph.status, queue.places
    for stack in range(queue.counters[_HIGHEST] + 1):
        queue.tops[stack] = 0
    queue.counters[_N_ENTRIES], queue.counters[_HIGHEST] = 1, 0
    estimate = zero = widened(0)
    _push(queue, zero, widened(INITIAL), zero, estimate, status)
    while not status[STOPPED] and queue.counters[_N_ENTRIES] <= patience:
        while not queue.tops[estimate]:
            estimate += 1
            if estimate > queue.counters[_HIGHEST]:
                return IMPOSSIBLE
        entry = queue.entries[queue.tops[estimate]]
        position, marking = widened(entry[_POSITION]), widened(entry[_MARKING])
        cost, queue.tops[estimate] = widened(entry[_COST]), entry[_BELOW]
        if not _first_visit(queue, position, marking) or _cannot_finish(pruning, markings, marking):
            continue
        spend(status, 1)
        if position == len(trace) and marking == markings.counters[FINAL]:
            return cost
        goal = trace[position] if position < len(trace) else finishing_goal(net)
        sure = pruning.sure_matches[goal] if 0 <= goal < finishing_goal(net) else -1
        if position < len(trace):
            matched = sure >= 0 and lacking_place(net.needs, markings, marking, sure) < 0
            target = fire(net.effects, markings, marking, sure, status) if matched else marking
            spent = cost + (not matched)
            total = spent + _cost_to_go(bounds, markings, places, position + 1, target)
            _push(queue, position + 1, target, spent, max(total, estimate), status)
            if matched:
                continue
        first = NO_MOVES if goal < 0 else recall(graph.first_move, marking, goal)
        first = first or expand(net, graph, marking, goal)
        # Backwards, so that the goal's own transitions come off the stack first.
        for at in range(first + graph.moves[first], first, -1):
            target, kind = graph.moves[at] >> KIND_BITS, graph.moves[at] & KIND_MASK
            reached, spent = position + (kind == GOAL_MOVE), cost + (kind == MODEL_MOVE)
            total = spent + _cost_to_go(bounds, markings, places, reached, target)
            _push(queue, reached, target, spent, max(total, estimate), status)
    return UNALIGNED


@inner
def align(
    net: PackedNet,
    graph: Graph,
    queue: Queue,
    pruning: Pruning,
    traces: tuple[Ints, Ints],
    in_turn: Ints,
    costs: Ints,
    bounds: Floats,
    patience: int,
) -> int:
    """Fill in the UNALIGNED costs of some traces in turn, and return the first that gets none, or else -1.

    `traces` are events and offsets. `bounds` are those of `cost_to_go`, and have no rows for a blind search.
    `patience` counts per event.
    """
    events, offsets = traces
    for variant in in_turn:
        if costs[variant] == UNALIGNED:
            trace = events[offsets[variant] : offsets[variant + 1]]
            queue.counters[_FIRST_POSITION] += 1
            cost = _align(net, graph, queue, pruning, trace, bounds, patience * (len(trace) + 1))
            queue.counters[_FIRST_POSITION] += len(trace)
            costs[variant] = UNALIGNED if graph.status[STOPPED] else cost
            if costs[variant] < 0:
                return variant
    return -1

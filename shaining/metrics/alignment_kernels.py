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
from shaining.metrics.queue_kernels import (
    IMPOSSIBLE,
    N_ENTRIES,
    UNALIGNED,
    Queue,
    clear,
    lowest_stack,
    pop,
    push,
)
from shaining.metrics.table_kernels import STOPPED, TABLE_FULL, first_slot, recall, spend, widened
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import inlined, inner

_SOLVER_TOLERANCE = 1e-3


class NetFrontier(NamedTuple):
    queue: Queue  # a stack per estimate of the total cost
    visited: Ints  # a hash table of pairs, in which those of earlier searches count as empty slots
    offset: Ints  # one number, which the current search adds to each position in `visited`
    places: Ints  # room for the marked places of one marking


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
def _first_visit(search: NetFrontier, position: int, marking: int) -> bool:
    visited, first = search.visited, search.offset[0]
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
    if not push(queue, estimate, position, marking, cost):
        status[STOPPED] |= TABLE_FULL


@inlined
def _align(
    net: PackedNet,
    graph: Graph,
    search: NetFrontier,
    pruning: Pruning,
    trace: Ints,
    bounds: Floats,
    patience: int,
) -> int:
    """The cost of one trace. It is UNALIGNED if the search is STOPPED, or opens over `patience` pairs."""
    markings, status, queue, places = graph.markings, graph.status, search.queue, search.places
    clear(queue)
    zero = widened(0)
    _push(queue, zero, widened(INITIAL), zero, zero, status)
    while not status[STOPPED] and queue.counters[N_ENTRIES] <= patience:
        estimate = lowest_stack(queue)
        if estimate < 0:
            return IMPOSSIBLE
        position, marking, cost = pop(queue, estimate)
        if not _first_visit(search, position, marking) or _cannot_finish(pruning, markings, marking):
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
    search: NetFrontier,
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
            search.offset[0] += 1
            cost = _align(net, graph, search, pruning, trace, bounds, patience * (len(trace) + 1))
            search.offset[0] += len(trace)
            costs[variant] = UNALIGNED if graph.status[STOPPED] else cost
            if costs[variant] < 0:
                return variant
    return -1

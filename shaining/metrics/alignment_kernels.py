"""Optimal alignments: an A* search through pairs of a position in the trace and a marking.

From each pair the search either skips the next event, or makes the moves that this event may need. All
variants share one marking graph, so the moves from a marking toward a label are worked out once.
"""

from typing import NamedTuple

import numpy as np

from shaining.metrics.graph_kernels import TARGET, TRANSITION, Graph, expand, finishing_goal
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
    GOAL,
    IMPOSSIBLE,
    N_ENTRIES,
    NO_STEP,
    UNALIGNED,
    Queue,
    clear,
    finish,
    lowest_stack,
    pop,
    push,
    visit,
)
from shaining.metrics.table_kernels import STATES_LEFT, STOPPED, TABLE_FULL, recall, spend, widened
from shaining.metrics.tie_kernels import Ties, add_deviations, entries_for_ties
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import inlined, inner, kernel

_SOLVER_TOLERANCE = 1e-3


class NetFrontier(NamedTuple):
    queue: Queue  # a stack per estimate of the total cost
    places: Ints  # room for the marked places of one marking
    can_grow: bool  # whether a search that fills a table with its ties is better run again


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
def _cost_to_go(bounds: Floats, markings: Markings, places: Ints, position: int, marking: int) -> int:
    if not len(bounds):
        return 0
    total = bounds[position, -1]
    for at in range(marked_places(markings, marking, places)):
        total += bounds[position, places[at]] * tokens_in(markings, marking, places[at])
    # Costs are whole numbers.
    return max(int(np.ceil(total - _SOLVER_TOLERANCE)), 0)


@inner
def _search(
    net: PackedNet,
    graph: Graph,
    search: NetFrontier,
    pruning: Pruning,
    ties: Ties,
    trace: Ints,
    bounds: Floats,
    patience: int,
) -> int:
    """Return 0 if the queue then holds the trace's alignments, and else IMPOSSIBLE or UNALIGNED.

    The latter means that the search is STOPPED, or has opened over `patience` pairs. Events of activities
    that the net lacks cost nothing here, since every alignment inserts them.
    """
    markings, status, queue, places = graph.markings, graph.status, search.queue, search.places
    clear(queue)
    zero = optimum = n_entries = states_left = widened(0)
    has_room = push(queue, zero, zero, widened(INITIAL), zero, zero, widened(NO_STEP))
    while has_room and not status[STOPPED] and queue.counters[N_ENTRIES] <= patience:
        estimate = lowest_stack(queue)
        if estimate < 0 and not queue.counters[GOAL]:
            return IMPOSSIBLE
        if estimate < 0 or (queue.counters[GOAL] and estimate > optimum):
            break
        entry, position, marking, cost = pop(queue, estimate)
        if position == len(trace) and marking == markings.counters[FINAL]:
            if finish(queue, entry):
                optimum, n_entries, states_left = estimate, queue.counters[N_ENTRIES], status[STATES_LEFT]
                patience, status[STATES_LEFT] = entries_for_ties(queue, ties, len(trace)), 2**62
            continue
        if not visit(queue, entry) or _cannot_finish(pruning, markings, marking):
            continue
        spend(status, 1)
        goal = trace[position] if position < len(trace) else finishing_goal(net)
        sure = pruning.sure_matches[goal] if 0 <= goal < finishing_goal(net) else -1
        if position < len(trace):
            matched = sure >= 0 and lacking_place(net.needs, markings, marking, sure) < 0
            target = fire(net.effects, markings, marking, sure, status) if matched else marking
            spent, step = cost + (goal >= 0 and not matched), widened(sure if matched else NO_STEP)
            total = spent + _cost_to_go(bounds, markings, places, position + 1, target)
            has_room = push(queue, max(total, estimate), position + 1, target, spent, entry, step)
            if matched or goal < 0:
                continue
        first = recall(graph.first_move, marking, goal) or expand(net, graph, marking, goal)
        # Backwards, so that the goal's own transitions come off the stack first.
        for at in range(first + graph.moves[first, 0], first, -1):
            step, target = widened(graph.moves[at, TRANSITION]), widened(graph.moves[at, TARGET])
            matched = net.labels[step] == goal
            reached, spent = position + matched, cost + (step >= net.n_silent and not matched)
            total = spent + _cost_to_go(bounds, markings, places, reached, target)
            has_room &= push(queue, max(total, estimate), reached, target, spent, entry, step)
    status[STOPPED] |= 0 if has_room else TABLE_FULL
    if not queue.counters[GOAL]:
        return UNALIGNED
    status[STATES_LEFT] = states_left
    ties.allowance[0] -= queue.counters[N_ENTRIES] - n_entries
    return UNALIGNED if status[STOPPED] and search.can_grow else 0


@kernel
def align(
    net: PackedNet,
    graph: Graph,
    search: NetFrontier,
    pruning: Pruning,
    ties: Ties,
    traces: tuple[Ints, Ints],
    in_turn: Ints,
    costs: Ints,
    bounds: Floats,
    patience: int,
) -> tuple[int, Ints]:
    """Fill in the UNALIGNED costs of some traces in turn, until one gets none.

    Returns that trace or else -1, and the deviations of the others. `traces` are events and offsets. `bounds`
    are those of `cost_to_go`, and have no rows for a blind search. `patience` counts per event.
    """
    rows: Ints = np.empty((0, 3), np.int64)
    (events, offsets), n_rows = traces, widened(0)
    for variant in in_turn:
        if costs[variant] == UNALIGNED:
            trace = events[offsets[variant] : offsets[variant + 1]]
            outcome = _search(net, graph, search, pruning, ties, trace, bounds, patience * (len(trace) + 1))
            if outcome < 0:
                costs[variant] = outcome
                return variant, rows[:n_rows]
            rows, n_all = add_deviations(search.queue, ties, variant, rows, n_rows)
            costs[variant], n_rows = n_all - n_rows, n_all
    return -1, rows[:n_rows]

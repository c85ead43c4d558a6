"""Optimal alignments: an A* search through pairs of a position in the trace and a state."""

from typing import NamedTuple

import numpy as np

from shaining.metrics.inclusive.bound_kernels import EXTRA, HOPELESS, MAIN, Bounds, find_bounds
from shaining.metrics.inclusive.game_kernels import (
    AWAITED,
    FULL,
    MODEL_MOVE,
    NONE,
    RUNNER,
    TOKENS,
    UNUSED,
    Game,
    States,
    expand,
)
from shaining.metrics.queue_kernels import (
    COST,
    GOAL,
    IMPOSSIBLE,
    N_ENTRIES,
    NO_STEP,
    POSITION,
    STATE,
    UNALIGNED,
    Queue,
    clear,
    finish,
    lowest_stack,
    pop,
    push,
    visit,
)
from shaining.metrics.table_kernels import widened
from shaining.metrics.tie_kernels import Ties, add_deviations, entries_for_ties
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import inlined, inner, kernel

# Among equal estimates, fewer tokens come first: a cycle may make ever more at no estimated cost.
RANKS = 8
_ROUNDING = 1e-3
# Per effort: the rounds that improve the bounds, and the pairs per event that the search may then open.
_ROUNDS, _PATIENCE = (0, 6, 24, 96), (48, 128, 512, 2**32)
_VALUES_PER_STATE = 16


class Traces(NamedTuple):
    events: Ints
    offsets: Ints
    costs: Ints
    in_turn: Ints
    allowances: Ints  # per turn: the states that a trace and all before it may take


class Ahead(NamedTuple):
    """The parts of `Bounds` that a search reads, from the start of its trace on."""

    values: Floats
    rest: Floats


class DiagramFrontier(NamedTuple):
    queue: Queue  # a stack per estimate of the total cost and rank
    can_grow: bool  # whether a search that fills a table with its ties is better run again


@inlined
def _cost_to_go(states: States, bounds: Ahead, position: int, state: int) -> float:
    total, surplus = bounds.rest[position], -2 * HOPELESS
    for at in range(states.numbers.starts[state] + TOKENS, states.numbers.starts[state + 1]):
        place = states.numbers.items[at]
        total += bounds.values[position, place, EXTRA]
        surplus = max(surplus, bounds.values[position, place, MAIN] - bounds.values[position, place, EXTRA])
    return total + surplus


@inlined
def open_pair(
    states: States, ahead: Ahead, queue: Queue, position: int, state: int, cost: int, via: tuple[int, int]
) -> None:
    """Open a pair at a position in the trace. It is reached `via` an entry and a way out."""
    to_go = max(_cost_to_go(states, ahead, position, state), 0)
    if to_go > HOPELESS / 2:
        return
    n_tokens = states.numbers.starts[state + 1] - states.numbers.starts[state] - TOKENS
    stack = RANKS * widened(np.ceil(cost + to_go - _ROUNDING)) + min(n_tokens // 2, RANKS - 1)
    if not push(queue, stack, position, state, cost, via[0], via[1]):
        states.counters[FULL] = True


@inlined
def is_final(game: Game, states: States, state: int) -> bool:
    """Return whether the case is over. Several tokens may be in the sink only if they merge there."""
    starts, items = states.numbers
    first, last = starts[state] + TOKENS, starts[state + 1] - 1
    return bool(items[first] == items[last] == game.sink and (first == last or game.vanishes[game.sink]))


@inlined
def is_at_rest(states: States, state: int) -> bool:
    """Return whether no errand is under way, so that the next event may be taken."""
    at, items = states.numbers.starts[state], states.numbers.items
    return bool(items[at + RUNNER] == items[at + AWAITED] == NONE and not items[at + UNUSED])


@inlined
def open_next(game: Game, states: States, ahead: Ahead, queue: Queue, entry: int, events: Ints) -> None:
    """Open the pairs that one move of the log, of the model or of both leads to from an entry."""
    row = queue.entries[entry]
    position, state, cost = widened(row[POSITION]), widened(row[STATE]), widened(row[COST])
    goes_on = position < len(events)
    if goes_on and states.numbers.items[states.numbers.starts[state] + RUNNER] == game.sink:
        return
    if goes_on and is_at_rest(states, state):
        open_pair(states, ahead, queue, position + 1, state, cost + 1, (entry, widened(NO_STEP)))
    expand(game, states, state)
    moves = states.moves[states.spans[state, 0] : states.spans[state, 1]]
    for at in range(len(moves)):
        if moves[at, 0] < 0:
            paid, via = cost + (moves[at, 0] == MODEL_MOVE), (entry, widened(moves[at, 2]))
            open_pair(states, ahead, queue, position, widened(moves[at, 1]), paid, via)
    # The matches come off the stack first.
    for at in range(len(moves) if goes_on else 0):
        if moves[at, 0] == events[position]:
            via = (entry, widened(moves[at, 2]))
            open_pair(states, ahead, queue, position + 1, widened(moves[at, 1]), cost, via)


@inner
def _search(
    game: Game,
    states: States,
    bounds: Bounds,
    search: DiagramFrontier,
    ties: Ties,
    events: Ints,
    patience: int,
) -> tuple[int, int]:
    """Return 0 if the queue then holds the trace's alignments, and the pairs that it took to find the first.

    In place of 0 stands IMPOSSIBLE, or UNALIGNED if a table is FULL or it opens over `patience` pairs.
    """
    queue = search.queue
    first = len(bounds.rest) - 1 - len(events)  # a trace takes the last positions of the bounds
    ahead = Ahead(bounds.values[first:], bounds.rest[first:])
    clear(queue)
    zero = optimum = n_entries = widened(0)
    open_pair(states, ahead, queue, zero, zero, zero, (zero, widened(NO_STEP)))
    while not states.counters[FULL] and queue.counters[N_ENTRIES] <= patience:
        stack = lowest_stack(queue)
        if stack < 0 and not queue.counters[GOAL]:
            return IMPOSSIBLE, queue.counters[N_ENTRIES]
        if stack < 0 or (queue.counters[GOAL] and stack // RANKS > optimum):
            break
        entry, position, state, cost = pop(queue, stack)
        if position == len(events) and is_final(game, states, state):
            if finish(queue, entry):
                optimum, n_entries = cost, queue.counters[N_ENTRIES]
                patience = entries_for_ties(queue, ties, len(events))
        elif visit(queue, entry):
            open_next(game, states, ahead, queue, entry, events)
    if not queue.counters[GOAL]:
        return UNALIGNED, queue.counters[N_ENTRIES]
    ties.allowance[0] -= queue.counters[N_ENTRIES] - n_entries
    return UNALIGNED if states.counters[FULL] and search.can_grow else 0, n_entries


@kernel
def align(
    game: Game,
    states: States,
    bounds: Bounds,
    search: DiagramFrontier,
    ties: Ties,
    traces: Traces,
    spent: int,
) -> tuple[int, Ints]:
    """Fill in the UNALIGNED costs in turn, until one gets none.

    Returns the states `spent` so far, and the deviations of the traces that it has aligned. A search that
    takes too long starts again with better bounds, and the next trace gets the same effort.
    """
    rows: Ints = np.empty((0, 3), np.int64)
    effort, n_rows = 0, widened(0)
    for turn, trace in enumerate(traces.in_turn):
        events, goes_on = traces.events[traces.offsets[trace] : traces.offsets[trace + 1]], trace < 0
        while traces.costs[trace] == UNALIGNED:
            left = traces.allowances[turn] - spent
            if left <= 0 or states.counters[FULL]:
                return spent, rows[:n_rows]
            find_bounds(game, bounds, events, _ROUNDS[effort], goes_on)
            patience = min(_PATIENCE[effort] * (len(events) + 1), left)
            traces.costs[trace], n_opened = _search(game, states, bounds, search, ties, events, patience)
            spent += n_opened + _ROUNDS[effort] * len(events) * len(game.labels) // _VALUES_PER_STATE
            if traces.costs[trace] == 0:
                rows, n_all = add_deviations(search.queue, ties, trace, rows, n_rows)
                traces.costs[trace], n_rows = n_all - n_rows, n_all
            if not search.queue.counters[GOAL]:
                effort, goes_on = min(effort + 1, len(_ROUNDS) - 1), trace >= 0
            elif effort and 4 * n_opened < _PATIENCE[effort - 1] * (len(events) + 1):
                effort -= 1
        if traces.costs[trace] == IMPOSSIBLE:
            break
    return spent, rows[:n_rows]

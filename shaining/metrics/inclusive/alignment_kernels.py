"""The cost of an optimal alignment: an A* search through pairs of a position in the trace and a state."""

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
    IMPOSSIBLE,
    N_ENTRIES,
    UNALIGNED,
    Queue,
    clear,
    lowest_stack,
    pop,
    push,
)
from shaining.metrics.table_kernels import first_slot, widened
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner

# Among equal estimates, fewer tokens come first: a cycle may make ever more at no estimated cost.
_RANKS = 8
_ROUNDING = 1e-3
# Per effort: the rounds that improve the bounds, and the pairs per event that the search may then open.
_ROUNDS, _PATIENCE = (0, 6, 24, 96), (48, 128, 512, 2**32)
_VALUES_PER_STATE = 16


class Traces(NamedTuple):
    events: Ints
    starts: Ints
    ends: Ints
    costs: Ints
    allowances: Ints  # the states that a trace and all before it may take


class DiagramFrontier(NamedTuple):
    queue: Queue  # a stack per estimate of the total cost and rank
    visited: Ints  # a hash table of pairs and costs, in which those of earlier searches count as empty slots
    offset: Ints  # one number, which the current search adds to each position in `visited`


@inner
def _cost_to_go(states: States, bounds: Bounds, position: int, state: int) -> float:
    total, surplus = bounds.rest[position], -2 * HOPELESS
    for at in range(states.numbers.starts[state] + TOKENS, states.numbers.starts[state + 1]):
        place = states.numbers.items[at]
        total += bounds.values[position, place, EXTRA]
        surplus = max(surplus, bounds.values[position, place, MAIN] - bounds.values[position, place, EXTRA])
    return total + surplus


@inner
def _push(states: States, bounds: Bounds, queue: Queue, position: int, state: int, cost: int) -> None:
    ahead = max(_cost_to_go(states, bounds, position, state), 0)
    if ahead > HOPELESS / 2:
        return
    n_tokens = states.numbers.starts[state + 1] - states.numbers.starts[state] - TOKENS
    stack = _RANKS * widened(np.ceil(cost + ahead - _ROUNDING)) + min(n_tokens // 2, _RANKS - 1)
    if not push(queue, stack, position, state, cost):
        states.counters[FULL] = True


@inner
def _first_visit(search: DiagramFrontier, position: int, state: int, cost: int) -> bool:
    """Whether no earlier visit of the pair was as cheap."""
    visited, offset = search.visited, search.offset[0]
    pair = (offset + position) << 32 | state
    slot = first_slot(pair, len(visited))
    while visited[slot, 0] >= offset << 32 and visited[slot, 0] != pair:
        slot = (slot + 1) & (len(visited) - 1)
    if visited[slot, 0] == pair and visited[slot, 1] <= cost:
        return False
    visited[slot, 0], visited[slot, 1] = pair, cost
    return True


@inner
def _align(
    game: Game, states: States, bounds: Bounds, search: DiagramFrontier, events: Ints, patience: int
) -> int:
    """The cost of one trace. It is UNALIGNED if a table is FULL, or it opens over `patience` pairs."""
    last, starts, items = len(bounds.values) - 1, states.numbers.starts, states.numbers.items
    first, queue, zero = last - len(events), search.queue, widened(0)
    clear(queue)
    search.offset[0] += last + 1
    _push(states, bounds, queue, first, zero, zero)
    while not states.counters[FULL] and queue.counters[N_ENTRIES] <= patience:
        stack = lowest_stack(queue)
        if stack < 0:
            return IMPOSSIBLE
        position, state, cost = pop(queue, stack)
        if not _first_visit(search, position, state, cost):
            continue
        at, end = starts[state], starts[state + 1]
        if position == last and items[at + TOKENS] == items[end - 1] == game.sink:
            return cost
        if position < last and items[at + RUNNER] == game.sink:
            continue
        if position < last and items[at + RUNNER] == items[at + AWAITED] == NONE and not items[at + UNUSED]:
            _push(states, bounds, queue, position + 1, state, cost + 1)
        expand(game, states, state)
        moves = states.moves[states.spans[state, 0] : states.spans[state, 1]]
        for row in range(len(moves)):
            if moves[row, 0] < 0:
                paid = cost + (moves[row, 0] == MODEL_MOVE)
                _push(states, bounds, queue, position, widened(moves[row, 1]), paid)
        # The matches come off the stack first.
        for row in range(len(moves) if position < last else 0):
            if moves[row, 0] == events[position - first]:
                _push(states, bounds, queue, position + 1, widened(moves[row, 1]), cost)
    return UNALIGNED


@inner
def align(
    game: Game, states: States, bounds: Bounds, search: DiagramFrontier, traces: Traces, spent: int
) -> int:
    """Fill in the UNALIGNED costs in turn, until one gets none. Returns the states `spent` so far.

    A search that takes too long starts again with better bounds, and the next trace gets the same effort.
    """
    effort = 0
    for trace in range(len(traces.costs)):
        events, goes_on = traces.events[traces.starts[trace] : traces.ends[trace]], trace < 0
        while traces.costs[trace] == UNALIGNED:
            left = traces.allowances[trace] - spent
            if left <= 0 or states.counters[FULL]:
                return spent
            find_bounds(game, bounds, events, _ROUNDS[effort], goes_on)
            patience = min(_PATIENCE[effort] * (len(events) + 1), left)
            cost = _align(game, states, bounds, search, events, patience)
            n_opened = search.queue.counters[N_ENTRIES]
            traces.costs[trace] = UNALIGNED if states.counters[FULL] else cost
            spent += n_opened + _ROUNDS[effort] * len(events) * len(game.labels) // _VALUES_PER_STATE
            if cost == UNALIGNED:
                effort, goes_on = min(effort + 1, len(_ROUNDS) - 1), trace >= 0
            elif effort and 4 * n_opened < _PATIENCE[effort - 1] * (len(events) + 1):
                effort -= 1
        if traces.costs[trace] == IMPOSSIBLE:
            break
    return spent

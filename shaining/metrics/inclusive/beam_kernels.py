"""Good alignments in bounded time: an A* search that keeps only the best arrivals at each position.

Many states of an unsound model can never finish. So a quick search looks for an *ending* of each arrival: any
way to the final state. An arrival without one is dropped, and one that has one gives a real alignment at
once, in which the rest of the trace is inserted.
"""

from typing import NamedTuple

import numpy as np

from shaining.metrics.inclusive.alignment_kernels import (
    RANKS,
    Ahead,
    is_at_rest,
    is_final,
    open_next,
    open_pair,
)
from shaining.metrics.inclusive.bound_kernels import EXTRA, MAIN, Bounds, find_bounds
from shaining.metrics.inclusive.game_kernels import (
    FULL,
    MODEL_MOVE,
    N_MOVES,
    N_STATES,
    TOKENS,
    Game,
    States,
    expand,
)
from shaining.metrics.inclusive.relaxation_kernels import Relaxed, find_values
from shaining.metrics.queue_kernels import (
    COST,
    N_ENTRIES,
    NO_STEP,
    PARENT,
    POSITION,
    START,
    STATE,
    STEP,
    Queue,
    clear,
    finish,
    lowest_stack,
    pop,
    push,
    visit,
)
from shaining.metrics.table_kernels import widened
from shaining.metrics.tie_kernels import Ties, add_deviations
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inlined, inner, kernel

# In place of the cost of a state's ending: none was sought, none was found in time, or none exists.
UNKNOWN, GIVEN_UP, _DEAD = -1, -2, -3
# Positions in `Endings.counters`: the states that all work has taken, and how many more endings may take.
SPENT, CREDIT = 0, 1
_CREDIT_PER_PAIR = 8
# A position opens this many pairs per arrival that it may keep. The last one has no other way to go on.
_PAIRS_PER_ARRIVAL, _PAIRS_AT_THE_END = 32, 256
# So many of each take as long as one state: steps of `find_values`, and nodes and values of `find_bounds`.
STEPS_PER_STATE, _NODES_PER_STATE, _VALUES_PER_STATE = 100, 4, 64


class Endings(NamedTuple):
    """What is known about the ways from each state to the final one."""

    costs: Ints  # per state
    onward: Ints  # per state with an ending: the row of its first move, or 0 for the final state
    ahead: Ahead  # steers their search. It need not be a bound.
    cuts: Ints  # [cut, place]: weights whose sum over the tokens no move lowers
    queue: Queue
    counters: Ints


class Effort(NamedTuple):
    """How hard the search for one trace tries."""

    width: int  # the arrivals that a position keeps
    patience: int  # the entries that the search for one ending may take
    n_rounds: int = 0  # of `find_bounds`
    n_iterations: int = 0  # of `find_values`, whose bounds then stand in place of those
    ceiling: int = 2**31  # only cheaper alignments are sought


class Candidates(NamedTuple):
    """Traces, each with the cost of its best alignment so far and a proven least cost."""

    events: Ints
    offsets: Ints
    costs: Ints
    least: Ints


class Beam(NamedTuple):
    """The tables that the searches for all traces share."""

    states: States
    endings: Endings
    queue: Queue
    bounds: Bounds


@inlined
def _keep_ending(states: States, endings: Endings, entry: int) -> None:
    """Give an ending to the states on the way to an entry whose own state has one."""
    entries = endings.queue.entries
    while entry != START:
        row, earlier = entries[entry, STEP], entries[entries[entry, PARENT], STATE]
        endings.costs[earlier] = endings.costs[entries[entry, STATE]] + (states.moves[row, 0] >= 0)
        endings.onward[earlier], entry = row, widened(entries[entry, PARENT])


@inlined
def _classify(game: Game, states: States, endings: Endings, state: int) -> int:
    """Return the cost of a state's ending, or what stands in its place, as far as it needs no search."""
    starts, items = states.numbers
    if endings.costs[state] == UNKNOWN and is_final(game, states, state):
        endings.costs[state], endings.onward[state] = 0, 0
    for cut in range(len(endings.cuts) if endings.costs[state] == UNKNOWN else 0):
        total = 0
        for at in range(starts[state] + TOKENS, starts[state + 1]):
            total += endings.cuts[cut, items[at]]
        if total > endings.cuts[cut, game.sink]:
            endings.costs[state] = _DEAD
            break
    return widened(endings.costs[state])


@inner
def _seek_ending(game: Game, states: States, endings: Endings, start: int, patience: int) -> None:
    """Go greedily to any state that is known to finish. Every task ends an errand, as a match does."""
    queue, zero, outcome = endings.queue, widened(0), _DEAD
    clear(queue)
    open_pair(states, endings.ahead, queue, zero, start, zero, (zero, zero))
    while lowest_stack(queue) >= 0:
        entry, _, state, _ = pop(queue, lowest_stack(queue))
        known = _classify(game, states, endings, state)
        if known >= 0:
            _keep_ending(states, endings, entry)
            break
        if known == GIVEN_UP:
            outcome = GIVEN_UP
        elif known == UNKNOWN and visit(queue, entry):
            expand(game, states, state)
            if states.counters[FULL] or queue.counters[N_ENTRIES] > patience:
                endings.costs[start] = GIVEN_UP
                break
            for row in range(states.spans[state, 0], states.spans[state, 1]):
                if states.moves[row, 0] != MODEL_MOVE:
                    target = widened(states.moves[row, 1])
                    open_pair(states, endings.ahead, queue, zero, target, zero, (entry, widened(row)))
    # With nothing left to try, no state that it met does any better.
    if endings.costs[start] == UNKNOWN:
        endings.costs[start] = outcome = GIVEN_UP if states.counters[FULL] else outcome
        for entry in range(START, queue.counters[N_ENTRIES]):
            if endings.costs[queue.entries[entry, STATE]] == UNKNOWN:
                endings.costs[queue.entries[entry, STATE]] = outcome
    endings.counters[SPENT] += queue.counters[N_ENTRIES]
    endings.counters[CREDIT] -= queue.counters[N_ENTRIES]


@inlined
def _append(queue: Queue, position: int, state: int, parent: int, step: int) -> int:
    push(queue, widened(0), position, state, widened(queue.entries[parent, COST]), parent, step)
    return pop(queue, widened(0))[0]


@inner
def _complete(states: States, endings: Endings, queue: Queue, entry: int, last: int) -> None:
    """Finish the alignment at an entry, by inserting the rest of the trace and taking its state's ending."""
    state = widened(queue.entries[entry, STATE])
    for position in range(queue.entries[entry, POSITION] + 1, last + 1):
        entry = _append(queue, position, state, entry, widened(NO_STEP))
    while endings.onward[state]:
        row = endings.onward[state]
        state = widened(states.moves[row, 1])
        entry = _append(queue, last, state, entry, widened(states.moves[row, 2]))
    finish(queue, entry)


@kernel
def _search(game: Game, beam: Beam, ahead: Ahead, events: Ints, effort: Effort, best: int) -> tuple[int, int]:
    """Look for an alignment below the cost `best`, and leave it in the queue.

    Returns the best cost then, and a proven least one: the lowest estimate of any pair that it dropped.
    """
    (states, endings, queue, _), last, zero = beam, len(events), widened(0)
    closed, chosen, least = -1, zero, best
    n_arrivals, n_opened = np.zeros(last + 1, np.int64), np.zeros(last + 1, np.int64)
    # To complete an alignment takes an entry per event, and at most one per state.
    room = len(queue.entries) - last - len(states.spans)
    most_opened = min(_PAIRS_PER_ARRIVAL * effort.width, room // (4 * (last + 1)) + 1)
    clear(queue)
    open_pair(states, ahead, queue, zero, zero, zero, (zero, widened(NO_STEP)))
    estimate = zero
    while not states.counters[FULL] and queue.counters[N_ENTRIES] < room:
        stack = lowest_stack(queue)
        estimate = stack // RANKS if stack >= 0 else best
        if estimate >= best:
            break
        entry, position, state, cost = pop(queue, stack)
        arrives = is_at_rest(states, state) or (position == last and is_final(game, states, state))
        if position <= closed or (arrives and position < last and n_arrivals[position] >= effort.width):
            least = min(least, estimate)
            continue
        if not visit(queue, entry):
            continue
        if arrives:
            # Where only a perfect fit would be better, the beam is narrow by itself.
            if (
                _classify(game, states, endings, state) == UNKNOWN
                and best > 1
                and endings.counters[CREDIT] > 0
            ):
                _seek_ending(game, states, endings, state, effort.patience)
            ending = endings.costs[state]
            if ending == _DEAD or (ending == GIVEN_UP and best > 1 and endings.costs[0] >= 0):
                least = least if ending == _DEAD else min(least, estimate)
                continue
            if ending >= 0 and cost + last - position + ending < best:
                best, chosen = cost + last - position + ending, entry
            n_arrivals[position] += 1
            closed = position - 1 if n_arrivals[position] == effort.width else closed
        n_opened[position] += 1
        endings.counters[CREDIT] += _CREDIT_PER_PAIR
        if n_opened[position] >= (most_opened if position < last else _PAIRS_AT_THE_END * effort.width):
            closed = position
        open_next(game, states, ahead, queue, entry, events)
    endings.counters[SPENT] += queue.counters[N_ENTRIES]
    if chosen:
        _complete(states, endings, queue, chosen, last)
    return best, min(least, estimate, best)


@inner
def _make_room(game: Game, states: States, endings: Endings) -> None:
    """Empty tables that are half full, and make sure that the initial state has had a long search."""
    (starts, items), counters = states.numbers, states.counters
    n_states, n_moves = counters[N_STATES], counters[N_MOVES]
    share = max(n_states / len(states.spans), n_moves / len(states.moves), starts[n_states] / len(items))
    if counters[FULL] or share > 0.5:
        for state in range(n_states):
            states.spans[state, 0], endings.costs[state] = 0, UNKNOWN
        for slot in range(len(states.slots)):
            states.slots[slot] = 0
        counters[N_STATES], counters[N_MOVES], counters[FULL] = 1, 1, False
    if endings.costs[0] == UNKNOWN:
        _seek_ending(game, states, endings, widened(0), len(endings.queue.entries) // 2)


@kernel
def _look_ahead(game: Game, net: Relaxed, beam: Beam, events: Ints, effort: Effort) -> Ahead:
    """Work out the bounds for a trace, and count that work."""
    bounds, n = beam.bounds, len(events) + 1
    ahead = Ahead(bounds.values[len(bounds.rest) - n :], bounds.rest[len(bounds.rest) - n :])
    if effort.n_iterations:
        values, rest = find_values(net, events, effort.n_iterations)
        for position in range(n):
            ahead.rest[position] = rest[position]
            for place in range(len(game.taker)):
                ahead.values[position, place, EXTRA] = values[position, place]
                ahead.values[position, place, MAIN] = values[position, place]
        spent = effort.n_iterations * (n + 4) * (net.n_places + len(net.costs)) // STEPS_PER_STATE
    else:
        bounds.n_valued[0], bounds.rest[-1] = 0, 0
        find_bounds(game, bounds, events, effort.n_rounds, n < 0)
        n_values = (effort.n_rounds + 1) * n * len(game.taker)
        spent = bounds.n_valued[0] // _NODES_PER_STATE + n_values // _VALUES_PER_STATE
    beam.endings.counters[SPENT] += spent
    return ahead


@kernel
def improve(
    game: Game,
    net: Relaxed,
    beam: Beam,
    ties: Ties,
    traces: Candidates,
    in_turn: Ints,
    effort: Effort,
    allowance: int,
) -> Ints:
    """Search for some traces in turn, until the allowance is SPENT. Returns the better deviations found."""
    rows: Ints = np.empty((0, 3), np.int64)
    n_rows = widened(0)
    for trace in in_turn:
        if beam.endings.counters[SPENT] > allowance:
            break
        events = traces.events[traces.offsets[trace] : traces.offsets[trace + 1]]
        ahead, to_beat = (
            _look_ahead(game, net, beam, events, effort),
            min(traces.costs[trace], effort.ceiling),
        )
        _make_room(game, beam.states, beam.endings)
        cost, least = _search(game, beam, ahead, events, effort, to_beat)
        if cost < to_beat:
            rows, n_rows = add_deviations(beam.queue, ties, trace, rows, n_rows)
            traces.costs[trace] = cost
        traces.least[trace] = max(traces.least[trace], least)
    return rows[:n_rows]

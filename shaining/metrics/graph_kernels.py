"""A marking graph that is built only as far as a search needs it.

A search has a goal: to fire a transition with some label, or to reach the final marking. From a marking it
follows only a *stubborn set* of transitions: those that the goal may need, and those in conflict with them.
Every other transition commutes with these and can wait, so concurrent branches cost their sum and not their
product.
"""

from typing import NamedTuple

from shaining.metrics.marking_kernels import (
    FINAL,
    Lists,
    Markings,
    PackedNet,
    fire,
    lacking_place,
    tokens_in,
)
from shaining.metrics.table_kernels import STOPPED, TABLE_FULL, Memo, remember, spend
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inlined

# Columns of `Graph.moves`.
TRANSITION, TARGET = 0, 1
# Positions in `Agenda.counters`: the number of the current set, and which transitions may join it. Those are
# the first N_USABLE ones, if their `usable` is at least USABLE_FROM and their `useful` at least USEFUL_FROM.
ROUND, N_USABLE, USABLE_FROM, USEFUL_FROM = 0, 1, 2, 3
# In a large net a state takes longer, so this many transitions or words of markings count as another.
_WORK_PER_STATE = 64
# Columns of `Agenda.listed`: a place's lists of transitions.
_FILLERS, _DRAINERS, _READERS = 0, 1, 2


class Agenda(NamedTuple):
    """A stubborn set in the making. Entries hold the number of a round, so that nothing needs clearing."""

    transitions: Ints
    chosen: Ints  # per transition: the last round whose set holds it
    listed: Ints  # [place, list]: the last round that added this list
    usable: Ints  # per transition: the last silent closure that has it
    useful: Ints  # per transition: the last call of `trace_back` that reached it
    counters: Ints


class Graph(NamedTuple):
    """Tables of a fixed size. A search that fills one stops, and is run again with larger ones."""

    markings: Markings
    first_move: Memo  # per marking and goal: where its list starts in `moves`
    moves: Ints  # lists of a row with their length and then one per move; row 0 says where the next goes
    agenda: Agenda
    status: Ints


NO_MOVES = 1  # an empty list in `Graph.moves`


@inlined
def finishing_goal(net: PackedNet) -> int:
    """The goal of reaching the final marking. Every other goal is a label."""
    return len(net.labelled.starts) - 1


@inlined
def choose(agenda: Agenda, transition: int, n: int) -> int:
    """Add a transition to the `n` on the agenda, and return their new number."""
    if agenda.chosen[transition] == agenda.counters[ROUND]:
        return n
    agenda.chosen[transition], agenda.transitions[n] = agenda.counters[ROUND], transition
    return n + 1


@inlined
def _choose_usable(agenda: Agenda, lists: Lists, column: int, place: int, n: int) -> int:
    if agenda.listed[place, column] != agenda.counters[ROUND]:
        agenda.listed[place, column] = agenda.counters[ROUND]
        for at in range(lists.starts[place], lists.starts[place + 1]):
            transition = lists.items[at]
            if transition >= agenda.counters[N_USABLE]:
                break
            usable = agenda.usable[transition] >= agenda.counters[USABLE_FROM]
            if usable and agenda.useful[transition] >= agenda.counters[USEFUL_FROM]:
                n = choose(agenda, transition, n)
    return n


@inlined
def close_stubborn(
    net: PackedNet, markings: Markings, agenda: Agenda, marking: int, n: int, status: Ints
) -> int:
    """Grow the agenda to a stubborn set, keep its enabled transitions, and return their number."""
    done = n_enabled = 0
    while done < n:
        transition = agenda.transitions[done]
        done += 1
        place = lacking_place(net.needs, markings, marking, transition)
        if place >= 0:
            n = _choose_usable(agenda, net.fillers, _FILLERS, place, n)
            continue
        agenda.transitions[n_enabled] = transition
        n_enabled += 1
        # Those that can disable it, and those that it can disable.
        for arc in range(net.needs.starts[transition], net.needs.starts[transition + 1]):
            n = _choose_usable(agenda, net.drainers, _DRAINERS, net.needs.places[arc], n)
        for arc in range(net.effects.starts[transition], net.effects.starts[transition + 1]):
            if net.effects.weights[arc] < 0:
                n = _choose_usable(agenda, net.readers, _READERS, net.effects.places[arc], n)
    agenda.counters[ROUND] += 1
    spend(status, (n + n_enabled * markings.rows.shape[1]) // _WORK_PER_STATE)
    return n_enabled


@inlined
def _choose_for_goal(net: PackedNet, markings: Markings, agenda: Agenda, marking: int, goal: int) -> int:
    """Transitions of which every way to the goal has one."""
    if goal != finishing_goal(net):
        n = 0
        for at in range(net.labelled.starts[goal], net.labelled.starts[goal + 1]):
            n = choose(agenda, net.labelled.items[at], n)
        return n
    short = -1
    for place in range(len(agenda.listed)):
        excess = tokens_in(markings, marking, place) - tokens_in(markings, markings.counters[FINAL], place)
        if excess > 0:
            return _choose_usable(agenda, net.drainers, _DRAINERS, place, 0)
        if excess < 0:
            short = place
    return _choose_usable(agenda, net.fillers, _FILLERS, short, 0) if short >= 0 else 0


@inlined
def expand(net: PackedNet, graph: Graph, marking: int, goal: int) -> int:
    """Find the moves from a marking toward a goal, and return where their list starts in `graph.moves`."""
    markings, agenda, moves = graph.markings, graph.agenda, graph.moves
    n = _choose_for_goal(net, markings, agenda, marking, goal)
    n = close_stubborn(net, markings, agenda, marking, n, graph.status)
    first = moves[0, 0]
    if first + n >= len(moves):
        graph.status[STOPPED] |= TABLE_FULL
        return NO_MOVES
    moves[0, 0], moves[first, 0] = first + n + 1, n
    for at in range(n):
        transition = agenda.transitions[at]
        target = fire(net.effects, markings, marking, transition, graph.status)
        moves[first + 1 + at, TRANSITION], moves[first + 1 + at, TARGET] = transition, target
    remember(graph.first_move, marking, goal, first, graph.status)
    return first

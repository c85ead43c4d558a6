"""Decide the soundness of a workflow net on a reduced marking graph.

Stubborn sets keep every dead end. If all markings of the reduced graph can reach the final marking, so can
all of the full graph, and the same transitions fire in both.
"""

from typing import NamedTuple

from shaining.metrics.graph_kernels import Graph, choose, close_stubborn
from shaining.metrics.marking_kernels import (
    FINAL,
    INITIAL,
    N_MARKINGS,
    Markings,
    PackedNet,
    fire,
    lacking_place,
    marked_places,
    tokens_in,
)
from shaining.metrics.table_kernels import STOPPED, TABLE_FULL, widened
from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.jit import inlined, inner

# Columns of `Exploration.edges`: the edge's source, and the edge before it into the same marking, or 0.
_SOURCE, _PREVIOUS = 0, 1


class Exploration(NamedTuple):
    edges: Ints  # from row 1 on
    latest_into: Ints  # per marking: the latest edge into it, or 0
    parents: Ints  # per marking: the one from which it was first reached
    n_tokens: Ints  # per marking: its tokens, less those of the initial marking
    most_tokens: Ints  # per marking: the highest `n_tokens` of itself and its ancestors
    finishes: Bools  # per marking: whether it is known to reach the final marking
    stack: Ints
    fired: Bools  # per transition
    places: Ints  # room for the marked places of one marking


@inlined
def _smallest_stubborn(net: PackedNet, graph: Graph, places: Ints, marking: int) -> int:
    """Put the fewest enabled transitions that will do on the agenda, and return their number.

    That is 0 if none removes a token: the net is then stuck or unbounded.
    """
    markings, agenda, status = graph.markings, graph.agenda, graph.status
    best, fewest, empty = -1, len(net.labels) + 1, widened(0)
    for place in places[: marked_places(markings, marking, places)]:
        # Transitions that compete for a place are in each other's sets, so one of them stands for all.
        for at in range(net.drainers.starts[place], net.drainers.starts[place + 1]):
            transition = net.drainers.items[at]
            if lacking_place(net.needs, markings, marking, transition) < 0:
                n = close_stubborn(net, markings, agenda, marking, choose(agenda, transition, empty), status)
                if n == 1:
                    return n
                if n < fewest:
                    best, fewest = transition, n
                break
    return (
        close_stubborn(net, markings, agenda, marking, choose(agenda, best, empty), status)
        if best >= 0
        else 0
    )


@inner
def _covers_ancestor(markings: Markings, parents: Ints, n_places: int, marking: int) -> bool:
    """Whether the marking has all tokens of an ancestor, so that repeating the way there piles tokens up."""
    ancestor = marking
    while ancestor != INITIAL:
        ancestor, place = parents[ancestor], widened(0)
        while place < n_places and tokens_in(markings, marking, place) >= tokens_in(
            markings, ancestor, place
        ):
            place += 1
        if place == n_places:
            return True
    return False


@inner
def _all_finish(markings: Markings, found: Exploration) -> bool:
    found.stack[0], found.finishes[markings.counters[FINAL]] = markings.counters[FINAL], True
    n_open = n_finishing = 1
    while n_open:
        n_open -= 1
        edge = found.latest_into[found.stack[n_open]]
        while edge:
            source, edge = found.edges[edge, _SOURCE], found.edges[edge, _PREVIOUS]
            if not found.finishes[source]:
                found.finishes[source], found.stack[n_open] = True, source
                n_open, n_finishing = n_open + 1, n_finishing + 1
    return n_finishing == markings.counters[N_MARKINGS]


@inner
def can_always_finish(net: PackedNet, graph: Graph, found: Exploration, sink: int) -> bool:
    """Whether every case can finish, and leaves no token behind. Means nothing if the search is STOPPED."""
    markings, agenda, status = graph.markings, graph.agenda, graph.status
    found.stack[0] = INITIAL
    n_open = n_edges = 1
    while n_open and not status[STOPPED]:
        n_open -= 1
        marking = found.stack[n_open]
        if marking == markings.counters[FINAL]:
            continue
        n = _smallest_stubborn(net, graph, found.places, marking)
        if n == 0 or tokens_in(markings, marking, sink):
            return False
        if n_edges + n > len(found.edges):
            status[STOPPED] |= TABLE_FULL
            break
        for transition in agenda.transitions[:n]:
            new, found.fired[transition] = markings.counters[N_MARKINGS], True
            target = fire(net.effects, markings, marking, transition, status)
            found.edges[n_edges, _SOURCE], found.edges[n_edges, _PREVIOUS] = (
                marking,
                found.latest_into[target],
            )
            found.latest_into[target], n_edges = n_edges, n_edges + 1
            if target != new:
                continue
            tokens = found.n_tokens[marking]
            for arc in range(net.effects.starts[transition], net.effects.starts[transition + 1]):
                tokens += net.effects.weights[arc]
            found.parents[new], found.n_tokens[new] = marking, tokens
            found.most_tokens[new] = max(tokens, found.most_tokens[marking])
            # An endless way sets ever new records of tokens, so looking only at those misses none.
            record = tokens > found.most_tokens[marking]
            if record and _covers_ancestor(markings, found.parents, len(agenda.listed), new):
                return False
            found.stack[n_open] = new
            n_open += 1
    return _all_finish(markings, found)

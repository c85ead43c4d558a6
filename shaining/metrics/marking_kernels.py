"""A marking graph that is built only as far as a search needs it.

A search has a goal: to fire a transition with some label, or to reach the final marking. From a marking it
follows only a *stubborn set* of transitions: those that the goal may need, and their rivals. Every other
transition commutes with those and can wait, so concurrent branches cost their sum and not their product.
"""

from typing import NamedTuple

import numpy as np

from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.jit import inner

SILENT = -1
# A move is `target marking << 2 | kind`.
SILENT_MOVE, MODEL_MOVE, GOAL_MOVE = 0, 1, 2
# Positions in `Graph.used`.
MARKINGS, MOVES, FULL, STATES_LEFT = 0, 1, 2, 3
MAX_TOKENS = 2**31 - 1


class Lists(NamedTuple):
    """List `i` is `items[starts[i]:starts[i + 1]]`."""

    starts: Ints
    items: Ints
    weights: Ints


class PackedNet(NamedTuple):
    needs: Lists  # per transition: places, and the tokens that it takes from them
    effects: Lists  # per transition: places, and by how much it changes them
    readers: Lists  # per place: the transitions that need it
    fillers: Lists  # per place: the transitions that add to it
    drainers: Lists  # per place: the transitions that remove from it
    rivals: Lists  # per transition: those that it can disable, or that can disable it
    labelled: Lists  # per label: its transitions. The label after the last is the goal of finishing.
    labels: Ints
    initial: Ints
    final: Ints
    place_hashes: Ints
    effect_hashes: Ints


class Graph(NamedTuple):
    """Fixed-size tables. A search that fills one sets FULL, and is run again with larger ones."""

    markings: Ints  # [marking, place]; marking 0 is the initial one
    hashes: Ints
    slots: Ints  # the hash table: a marking's number plus 1
    first_move: Ints  # [marking, goal]: where its moves start, or 0 if they are not known yet
    moves: Ints  # per marking and goal, their number and then each
    used: Ints
    usable: Bools  # per transition: whether a search may fire it
    chosen: Bools  # scratch, per transition
    agenda: Ints  # scratch, per transition


@inner
def slot_of(key: np.uint64, slots: Ints) -> int:
    return int((key * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & (len(slots) - 1)


@inner
def _intern(graph: Graph, key: np.uint64) -> int:
    """The number of the marking that was just written to the first free row."""
    new = graph.used[MARKINGS]
    slot = slot_of(key, graph.slots)
    while graph.slots[slot]:
        old = graph.slots[slot] - 1
        if graph.hashes[old] == key and same(graph.markings[old], graph.markings[new]):
            return old
        slot = (slot + 1) & (len(graph.slots) - 1)
    if new + 1 == len(graph.markings):
        graph.used[FULL] = 1
        return 0
    graph.slots[slot], graph.hashes[new] = new + 1, key
    graph.used[MARKINGS] += 1
    return new


@inner
def same(first: Ints, second: Ints) -> bool:
    differences = 0
    for at in range(len(first)):
        differences |= first[at] ^ second[at]
    return differences == 0


@inner
def start(net: PackedNet, graph: Graph) -> None:
    key = np.uint64(0)
    for place in range(len(net.initial)):
        graph.markings[0, place] = net.initial[place]
        key += net.place_hashes[place] * np.uint64(net.initial[place])
    _intern(graph, key)
    graph.used[MOVES] = 1


@inner
def fire(net: PackedNet, graph: Graph, marking: int, transition: int) -> int:
    old, new = graph.markings[marking], graph.markings[graph.used[MARKINGS]]
    for place in range(len(old)):
        new[place] = old[place]
    for arc in range(net.effects.starts[transition], net.effects.starts[transition + 1]):
        tokens = old[net.effects.items[arc]] + net.effects.weights[arc]
        graph.used[FULL] |= tokens > MAX_TOKENS
        new[net.effects.items[arc]] = tokens
    return _intern(graph, graph.hashes[marking] + net.effect_hashes[transition])


@inner
def lacking_place(needs: Lists, tokens: Ints, transition: int) -> int:
    """A place that keeps the transition from firing, or -1."""
    for arc in range(needs.starts[transition], needs.starts[transition + 1]):
        if tokens[needs.items[arc]] < needs.weights[arc]:
            return needs.items[arc]
    return -1


@inner
def choose(lists: Lists, which: int, graph: Graph, n: int) -> int:
    """Add one list of transitions to the `n` on the agenda."""
    for at in range(lists.starts[which], lists.starts[which + 1]):
        transition = lists.items[at]
        if graph.usable[transition] and not graph.chosen[transition]:
            graph.chosen[transition], graph.agenda[n] = True, transition
            n += 1
    return n


@inner
def close_stubborn(net: PackedNet, graph: Graph, marking: int, n: int) -> int:
    """Grow the agenda to a stubborn set, keep its enabled transitions, and return their number."""
    tokens, done = graph.markings[marking], 0
    while done < n:
        transition = graph.agenda[done]
        place = lacking_place(net.needs, tokens, transition)
        if place < 0:
            n = choose(net.rivals, transition, graph, n)
        else:
            n = choose(net.fillers, place, graph, n)
            graph.agenda[done] = ~transition
        done += 1
    enabled = 0
    for at in range(n):
        transition = graph.agenda[at]
        graph.chosen[max(transition, ~transition)] = False
        if transition >= 0:
            graph.agenda[enabled] = transition
            enabled += 1
    return enabled


@inner
def _choose_for_goal(net: PackedNet, graph: Graph, marking: int, goal: int) -> int:
    """Transitions of which every way to the goal has one."""
    if goal < len(net.labelled.starts) - 1:
        n = 0
        for at in range(net.labelled.starts[goal], net.labelled.starts[goal + 1]):
            graph.chosen[net.labelled.items[at]], graph.agenda[n] = True, net.labelled.items[at]
            n += 1
        return n
    tokens, short = graph.markings[marking], -1
    for place in range(len(tokens)):
        if tokens[place] > net.final[place]:
            return choose(net.drainers, place, graph, 0)
        if tokens[place] < net.final[place]:
            short = place
    return choose(net.fillers, short, graph, 0) if short >= 0 else 0


@inner
def expand(net: PackedNet, graph: Graph, marking: int, goal: int) -> int:
    """Find the moves from a marking toward a goal, and return where they start in `graph.moves`."""
    n = close_stubborn(net, graph, marking, _choose_for_goal(net, graph, marking, goal))
    first = graph.used[MOVES]
    if first + n >= len(graph.moves):
        graph.used[FULL] = 1
        return 0  # an empty list
    graph.moves[first] = n
    for at in range(n):
        label = net.labels[graph.agenda[at]]
        kind = GOAL_MOVE if label == goal else SILENT_MOVE if label == SILENT else MODEL_MOVE
        graph.moves[first + 1 + at] = fire(net, graph, marking, graph.agenda[at]) << 2 | kind
    graph.used[MOVES] += n + 1
    graph.first_move[marking, goal] = first
    return first

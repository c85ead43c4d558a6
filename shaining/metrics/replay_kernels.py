"""Replay a log's prefixes on a net, firing silent transitions only when a label needs them.

After a prefix the net is in a *state*: a set of markings, from which silent transitions lead to all that the
prefix can reach. States and their steps are remembered, so that most events cost one look-up.
"""

from typing import NamedTuple

import numpy as np

from shaining.metrics.marking_kernels import (
    FULL,
    GOAL_MOVE,
    SILENT,
    STATES_LEFT,
    Graph,
    PackedNet,
    expand,
    lacking_place,
    same,
    slot_of,
)
from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.jit import inner, kernel

_STUCK = -1  # the state after a prefix that cannot be replayed
_NO, _MAYBE, _YES = 0, 1, 2


class States(NamedTuple):
    """State `s` is the markings `members[starts[s]:starts[s + 1]]`. State 0 is not used."""

    starts: Ints
    members: Ints
    hashes: Ints
    slots: Ints
    steps: Ints  # [state, goal]: the next state, _STUCK, or 0 if not known yet
    n_allowed: Ints  # per state: 1 + the number of labels that it allows, or 0 if not known yet
    seen: Ints  # per marking: the last search that visited it, and the last whose result holds it
    stack: Ints
    counters: Ints  # states, and searches
    marked: Bools  # scratch, per place
    missing: Ints  # scratch, per transition
    allowed: Ints  # scratch, per label


@kernel
def _new_states(net: PackedNet, graph: Graph) -> States:
    size, n_goals = graph.first_move.shape
    states = States(
        np.zeros(size + 2, np.int64),
        np.empty(17 * size, np.int32),
        np.empty(size + 1, np.uint64),
        np.zeros(len(graph.slots), np.int32),
        np.empty((size + 1, n_goals), np.int32),
        np.zeros(size + 1, np.int32),
        np.zeros((size, 2), np.int64),
        np.empty(size, np.int32),
        np.array([1, 0]),
        np.zeros(len(net.initial), np.bool_),
        np.zeros(len(net.labels), np.int64),
        np.zeros(n_goals, np.int64),
    )
    states.members[0] = 0
    _intern_state(graph, states, 1)
    return states


@inner
def _intern_state(graph: Graph, states: States, n: int) -> int:
    """The state of the `n` markings that the latest search wrote after the last state's."""
    new = states.counters[0]
    key, first = np.uint64(n), states.starts[new]
    for marking in states.members[first : first + n]:
        key += graph.hashes[marking] ^ (graph.hashes[marking] >> np.uint64(31))
    slot = slot_of(key, states.slots)
    while states.slots[slot]:
        old = states.slots[slot]
        equal = states.hashes[old] == key and states.starts[old + 1] - states.starts[old] == n
        for at in range(states.starts[old], states.starts[old] + n * equal):
            equal &= states.seen[states.members[at], 1] == states.counters[1]
        if equal:
            return old
        slot = (slot + 1) & (len(states.slots) - 1)
    if new == len(states.hashes) or first + n + len(graph.markings) > len(states.members):
        graph.used[FULL] = 1
        return _STUCK
    states.slots[slot], states.hashes[new], states.starts[new + 1] = new, key, first + n
    for goal in range(states.steps.shape[1]):
        states.steps[new, goal] = 0
    states.counters[0] += 1
    return new


@inner
def _foresee(net: PackedNet, graph: Graph, states: States, marking: int) -> None:
    """Set `states.missing` to 0 for each transition that silent ones could enable, if tokens never ran out.

    Other silent transitions cannot fire before the next label, so searches need not consider them.
    """
    tokens, n = graph.markings[marking], 0
    for place in range(len(tokens)):
        states.marked[place] = tokens[place] > 0
    for transition in range(len(net.labels)):
        missing = 0
        for arc in range(net.needs.starts[transition], net.needs.starts[transition + 1]):
            missing += not states.marked[net.needs.items[arc]]
        states.missing[transition] = missing
        graph.usable[transition] = missing == 0 and net.labels[transition] == SILENT
        graph.agenda[n] = transition
        n += graph.usable[transition]
    while n:
        n -= 1
        transition = graph.agenda[n]
        for arc in range(net.effects.starts[transition], net.effects.starts[transition + 1]):
            place = net.effects.items[arc]
            if states.marked[place]:
                continue
            states.marked[place] = True
            for reader in net.readers.items[net.readers.starts[place] : net.readers.starts[place + 1]]:
                states.missing[reader] -= 1
                if states.missing[reader] == 0 and net.labels[reader] == SILENT:
                    graph.usable[reader], graph.agenda[n] = True, reader
                    n += 1


@inner
def _search(net: PackedNet, graph: Graph, states: States, state: int, goal: int, any_will_do: bool) -> int:
    """Write the markings just after the goal behind the last state's, and return their number."""
    states.counters[1] += 1
    search, result = states.counters[1], states.starts[states.counters[0]]
    finishing = goal == states.steps.shape[1] - 1
    n_open = n_found = 0
    for marking in states.members[states.starts[state] : states.starts[state + 1]]:
        states.seen[marking, 0], states.stack[n_open] = search, marking
        n_open += 1
    while n_open and not (graph.used[FULL] or (any_will_do and n_found)):
        n_open -= 1
        marking = states.stack[n_open]
        graph.used[STATES_LEFT] -= 1
        graph.used[FULL] |= graph.used[STATES_LEFT] < 0
        if finishing and same(graph.markings[marking], net.final):
            return 1
        first = graph.first_move[marking, goal]
        if not first:
            _foresee(net, graph, states, marking)
            first = expand(net, graph, marking, goal)
        for move in graph.moves[first + 1 : first + 1 + graph.moves[first]]:
            target, arrived = move >> 2, int(move & 3 == GOAL_MOVE)
            if states.seen[target, arrived] == search:
                continue
            states.seen[target, arrived] = search
            if arrived:
                states.members[result + n_found] = target
                n_found += 1
            else:
                states.stack[n_open] = target
                n_open += 1
    return n_found


@inner
def _step(net: PackedNet, graph: Graph, states: States, state: int, goal: int) -> int:
    if states.steps[state, goal] == 0:
        finishing = goal == states.steps.shape[1] - 1
        n = _search(net, graph, states, state, goal, finishing)
        states.steps[state, goal] = (
            _STUCK if n == 0 else state if finishing else _intern_state(graph, states, n)
        )
    return states.steps[state, goal]


@inner
def _count_allowed(net: PackedNet, graph: Graph, states: States, state: int, from_tree: bool) -> int:
    """In the net of a tree, no two silent ways to one transition compete for a token: foreseeing is exact."""
    if states.n_allowed[state]:
        return states.n_allowed[state] - 1
    for label in range(len(states.allowed)):
        states.allowed[label] = _NO
    for marking in states.members[states.starts[state] : states.starts[state + 1]]:
        _foresee(net, graph, states, marking)
        for transition in range(len(net.labels)):
            label = net.labels[transition]
            if label != SILENT and states.missing[transition] == 0:
                sure = from_tree or lacking_place(net.needs, graph.markings[marking], transition) < 0
                states.allowed[label] = max(states.allowed[label], _YES if sure else _MAYBE)
    n = 0
    for label in range(len(states.allowed)):
        if states.allowed[label] == _MAYBE:
            n += _search(net, graph, states, state, label, True) > 0
        n += states.allowed[label] == _YES
    states.n_allowed[state] = n + 1
    return n


@inner
def _shared_prefix(events: Ints, offsets: Ints, variant: int) -> int:
    """How many events a variant has in common with the one before it."""
    n = 0
    if variant:
        longest = min(offsets[variant] - offsets[variant - 1], offsets[variant + 1] - offsets[variant])
        while n < longest and events[offsets[variant - 1] + n] == events[offsets[variant] + n]:
            n += 1
    return n


@inner
def _fire_first(net: PackedNet, tokens: Ints, transitions: Ints) -> bool:
    for transition in transitions:
        if lacking_place(net.needs, tokens, transition) < 0:
            for arc in range(net.effects.starts[transition], net.effects.starts[transition + 1]):
                tokens[net.effects.items[arc]] += net.effects.weights[arc]
            return True
    return False


@inner
def _fits_outright(net: PackedNet, trace: Ints, tokens: Ints, silent: Ints) -> bool:
    """Whether firing whatever comes first is a complete run. Without silent steps, that needs no graph."""
    for place in range(len(tokens)):
        tokens[place] = net.initial[place]
    starts, transitions, _ = net.labelled
    for label in trace:
        if label < 0 or not _fire_first(net, tokens, transitions[starts[label] : starts[label + 1]]):
            return False
    return same(tokens, net.final) or (_fire_first(net, tokens, silent) and same(tokens, net.final))


@kernel
def fitting(net: PackedNet, graph: Graph, events: Ints, offsets: Ints) -> Bools:
    """Which variants are complete runs of the net. Once the graph is FULL, the rest are False."""
    states = _new_states(net, graph)
    fits = np.zeros(len(offsets) - 1, np.bool_)
    tokens, silent = np.empty(len(net.initial), np.int64), np.flatnonzero(net.labels == SILENT)
    for variant in range(len(fits)):
        state, trace = 1, events[offsets[variant] : offsets[variant + 1]]
        if _fits_outright(net, trace, tokens, silent):
            fits[variant] = True
            continue
        for label in trace:
            state = _STUCK if state == _STUCK or label < 0 else _step(net, graph, states, state, label)
        fits[variant] = (
            state != _STUCK and _step(net, graph, states, state, len(states.allowed) - 1) != _STUCK
        )
        if graph.used[FULL]:
            fits[variant] = False
            break
    return fits


@kernel
def escaping(net: PackedNet, graph: Graph, log: tuple[Ints, Ints, Ints], from_tree: bool) -> tuple[int, int]:
    """The labels that the net allows after each proper prefix of each trace, and those that never follow it.

    Variants are sorted, so those with a common prefix are neighbours, and `path` walks the log's trie.
    """
    events, offsets, counts = log
    states = _new_states(net, graph)
    longest = np.diff(offsets).max()
    path = np.ones(longest + 1, np.int64)  # per depth: the state,
    traces = np.zeros(longest + 1, np.int64)  # the traces that go on from there,
    taken = np.zeros(longest + 1, np.int64)  # and the allowed labels that some trace takes
    allowed = unused = depth = 0
    for variant in range(len(counts) + 1):
        shared = _shared_prefix(events, offsets, variant) if variant < len(counts) else -1
        for left in range(depth, shared, -1):
            if traces[left] and path[left] != _STUCK:
                n = _count_allowed(net, graph, states, path[left], from_tree)
                allowed, unused = allowed + traces[left] * n, unused + traces[left] * (n - taken[left])
            traces[left] = taken[left] = 0
        if shared < 0 or graph.used[FULL]:
            break
        depth = offsets[variant + 1] - offsets[variant]
        for at in range(shared, depth):
            label = events[offsets[variant] + at]
            stuck = path[at] == _STUCK or label < 0
            path[at + 1] = _STUCK if stuck else _step(net, graph, states, path[at], label)
            taken[at] += path[at + 1] != _STUCK
        traces[: max(depth, 1)] += counts[variant]
    return allowed, unused

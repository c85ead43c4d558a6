"""Replay a log's prefixes on a net, firing silent transitions only when a label needs them.

After a prefix the net is in a *state*: a set of markings, from which silent transitions lead to all that the
prefix can reach. States and their steps are remembered, so that most events cost one look-up.
"""

from typing import NamedTuple

from shaining.metrics.closure_kernels import MAYBE, NO, YES, Closure, can_enable, close_silently, trace_back
from shaining.metrics.graph_kernels import TARGET, TRANSITION, Graph, expand, finishing_goal
from shaining.metrics.marking_kernels import FINAL, INITIAL, PackedNet
from shaining.metrics.table_kernels import (
    STOPPED,
    TABLE_FULL,
    Memo,
    first_slot,
    recall,
    remember,
    scrambled,
    spend,
    widened,
)
from shaining.metrics.trie_kernels import Walk, prefix_index, shared_prefix
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inlined, inner

# Finding a marking's moves takes as long as this many visits to one whose moves are known.
_STATES_PER_EXPANSION = 4
_STUCK = -1  # the state after a prefix that cannot be replayed
# Positions in `States.counters`: the number of the latest state, and of the latest search.
_LATEST_STATE, _SEARCH = 0, 1
# Columns of `States.seen`.
_BEFORE_GOAL, _AFTER_GOAL = 0, 1


class States(NamedTuple):
    """State `s` is the markings `members[starts[s]:starts[s + 1]]`. States are numbered from 1."""

    starts: Ints
    members: Ints
    slots: Ints  # a hash table of states
    steps: Memo  # per state and goal: the next state, or _STUCK
    n_allowed: Ints  # per state: how many labels it allows, or -1 if that is not known yet
    seen: Ints  # per marking: the last search that met it before the goal, and the last that met it after
    stack: Ints  # the markings that the search has yet to go on from
    answers: Ints  # per label: NO, MAYBE or YES
    path: Ints  # per prefix of the current variant: the state after it
    counters: Ints


@inlined
def _number_of_new(states: States, n: int, status: Ints) -> int:
    """The state of the `n` markings that the latest search wrote after the latest state's."""
    new = states.counters[_LATEST_STATE] + 1
    key, first = n, states.starts[new]
    for at in range(first, first + n):
        key += scrambled(states.members[at] + 1)
    slot = first_slot(key, len(states.slots))
    while states.slots[slot]:
        old = states.slots[slot]
        at, end = states.starts[old], states.starts[old + 1]
        if end - at == n:
            while at < end and states.seen[states.members[at], _AFTER_GOAL] == states.counters[_SEARCH]:
                at += 1
            if at == end:
                return old
        slot = (slot + 1) & (len(states.slots) - 1)
    # The next search may write every marking.
    if new == len(states.n_allowed) or first + n + len(states.seen) > len(states.members):
        status[STOPPED] |= TABLE_FULL
        return _STUCK
    states.slots[slot], states.starts[new + 1], states.n_allowed[new] = new, first + n, -1
    states.counters[_LATEST_STATE] = new
    return new


@inner
def _search(
    net: PackedNet, graph: Graph, closure: Closure, states: States, state: int, goal: int, enough: int
) -> int:
    """Write the markings just after the goal behind the latest state's, and return their number.

    It stops once it has `enough` of them.
    """
    states.counters[_SEARCH] += 1
    search, result = states.counters[_SEARCH], states.starts[states.counters[_LATEST_STATE] + 1]
    n_open = n_found = 0
    for at in range(states.starts[state], states.starts[state + 1]):
        states.seen[states.members[at], _BEFORE_GOAL], states.stack[n_open] = search, states.members[at]
        n_open += 1
    while n_open and n_found < enough and not graph.status[STOPPED]:
        n_open -= 1
        marking = states.stack[n_open]
        spend(graph.status, 1)
        if goal == finishing_goal(net) and marking == graph.markings.counters[FINAL]:
            return 1
        first = recall(graph.first_move, marking, goal)
        if not first:
            close_silently(net, graph.markings, graph.agenda, closure, marking)
            trace_back(net, graph.agenda, closure, goal)
            first = expand(net, graph, marking, goal)
            spend(graph.status, widened(_STATES_PER_EXPANSION))
        for at in range(first + 1, first + 1 + graph.moves[first, 0]):
            target = graph.moves[at, TARGET]
            side = _AFTER_GOAL if net.labels[graph.moves[at, TRANSITION]] == goal else _BEFORE_GOAL
            if states.seen[target, side] == search:
                continue
            states.seen[target, side] = search
            if side == _AFTER_GOAL:
                states.members[result + n_found] = target
                n_found += 1
            else:
                states.stack[n_open] = target
                n_open += 1
    return n_found


@inlined
def _step(net: PackedNet, graph: Graph, closure: Closure, states: States, state: int, goal: int) -> int:
    """The state after a goal that is not remembered yet. After finishing, that is any but _STUCK."""
    n = _search(net, graph, closure, states, state, goal, len(states.seen))
    after = _STUCK if n == 0 else state
    if n and goal != finishing_goal(net):
        after = _number_of_new(states, n, graph.status)
    remember(states.steps, state, goal, after, graph.status)
    return after


@inner
def _count_allowed(
    net: PackedNet, graph: Graph, closure: Closure, states: States, state: int, from_tree: bool
) -> None:
    """Count the labels that a state allows.

    In the net of a tree, no two silent ways to one transition compete for a token, so MAYBE is YES.
    """
    for label in range(len(states.answers)):
        states.answers[label] = NO
    for at in range(states.starts[state], states.starts[state + 1]):
        close_silently(net, graph.markings, graph.agenda, closure, states.members[at])
        for transition in range(net.n_silent, len(net.labels)):
            label = net.labels[transition]
            if states.answers[label] != YES:
                answer = can_enable(net.needs, graph.markings, graph.agenda, closure, transition)
                answer = YES if from_tree and answer == MAYBE else answer
                states.answers[label] = max(states.answers[label], answer)
    n = 0
    for label in range(len(states.answers)):
        if states.answers[label] == MAYBE:
            n += _search(net, graph, closure, states, state, label, widened(1)) > 0
        n += states.answers[label] == YES
    states.n_allowed[state] = n


@inner
def replay_on_net(
    net: PackedNet,
    graph: Graph,
    closure: Closure,
    states: States,
    traces: tuple[Ints, Ints, Ints],
    walk: Walk,
    from_tree: bool,
    finds_fits: bool,
) -> None:
    """Fill in the walk for events, their labels, and offsets, until the search is STOPPED."""
    (events, labels, offsets), path = traces, states.path
    states.members[0] = INITIAL
    path[0] = _number_of_new(states, widened(1), graph.status)
    replayed = 0
    for variant in range(len(walk.fits)):
        shared, length = shared_prefix(events, offsets, variant), offsets[variant + 1] - offsets[variant]
        # If the last variant got stuck within the shared prefix, so does this one.
        for depth in range(shared, length + 1 if shared <= replayed else 0):
            state, replayed = path[depth], depth
            if depth < max(length, 1) and states.n_allowed[state] < 0:
                _count_allowed(net, graph, closure, states, state, from_tree)
            goal = finishing_goal(net) if finds_fits else -1
            goal = labels[offsets[variant] + depth] if depth < length else goal
            after = _STUCK if goal < 0 else recall(states.steps, state, goal)
            after = after or _step(net, graph, closure, states, state, goal)
            if graph.status[STOPPED]:
                return
            walk.n_allowed[prefix_index(offsets, variant, depth)] = states.n_allowed[state]
            if after == _STUCK:
                break
            path[depth + 1], walk.fits[variant] = after, depth == length
        walk.n_replayed[variant] = replayed

"""Replay a log's prefixes on a net, firing silent transitions only when a label needs them.

After a prefix the net is in a *state*: a set of markings, from which silent transitions lead to all that the
prefix can reach. States and their steps are remembered, so that most events cost one look-up.
"""

from typing import NamedTuple

from shaining.metrics.closure_kernels import MAYBE, NO, YES, Closure, can_enable, close_silently
from shaining.metrics.graph_kernels import GOAL_MOVE, KIND_BITS, KIND_MASK, Graph, expand, finishing_goal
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
from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.jit import inner

_STUCK = -1  # the state after a prefix that cannot be replayed
# Positions in `States.counters`: the number of the latest state, and of the latest search.
_LATEST_STATE, _SEARCH = 0, 1
# Columns of `States.seen`.
_BEFORE_GOAL, _AFTER_GOAL = 0, 1
# Columns of `Walk.prefixes`: the state after a prefix, the traces that go on from it, and how many of the
# allowed labels some trace takes next.
_STATE, _TRACES, _TAKEN = 0, 1, 2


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
    counters: Ints


class Walk(NamedTuple):
    """A walk through the log's trie. Variants are sorted, so those with a common prefix are neighbours."""

    events: Ints
    offsets: Ints
    counts: Ints
    prefixes: Ints  # a row per prefix of the current variant
    fits: Bools  # per variant: whether it is known to be a complete run


@inner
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
            first = expand(net, graph, marking, goal)
        for at in range(first + 1, first + 1 + graph.moves[first]):
            target = graph.moves[at] >> KIND_BITS
            side = _AFTER_GOAL if graph.moves[at] & KIND_MASK == GOAL_MOVE else _BEFORE_GOAL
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


@inner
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
    """In the net of a tree, no two silent ways to one transition compete for a token, so MAYBE is YES."""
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
def _shared_prefix(events: Ints, offsets: Ints, variant: int) -> int:
    """How many events a variant has in common with the one before it."""
    n = 0
    if variant:
        longest = min(offsets[variant] - offsets[variant - 1], offsets[variant + 1] - offsets[variant])
        while n < longest and events[offsets[variant - 1] + n] == events[offsets[variant] + n]:
            n += 1
    return n


@inner
def replay(
    net: PackedNet, graph: Graph, closure: Closure, states: States, walk: Walk, from_tree: bool
) -> tuple[int, int]:
    """The labels that the net allows after each proper prefix of each trace, and those that never follow it.

    The counts mean nothing if the search is STOPPED. What it has set in `walk.fits` holds even then.
    """
    prefixes, status = walk.prefixes, graph.status
    states.members[0] = INITIAL
    prefixes[0, _STATE] = _number_of_new(states, widened(1), status)
    allowed = unused = length = 0
    for variant in range(len(walk.counts) + 1):
        shared = _shared_prefix(walk.events, walk.offsets, variant) if variant < len(walk.counts) else -1
        # No later variant has the longer prefixes of the last one, so their counts are complete.
        for depth in range(length, shared, -1):
            state, traces = prefixes[depth, _STATE], prefixes[depth, _TRACES]
            if traces and state != _STUCK:
                allowed += traces * states.n_allowed[state]
                unused += traces * (states.n_allowed[state] - prefixes[depth, _TAKEN])
            prefixes[depth, _TRACES] = prefixes[depth, _TAKEN] = 0
        if shared < 0:
            break
        length = walk.offsets[variant + 1] - walk.offsets[variant]
        for depth in range(max(length, 1)):
            prefixes[depth, _TRACES] += walk.counts[variant]
        for depth in range(shared, length + 1):
            state, after = prefixes[depth, _STATE], _STUCK
            goal = walk.events[walk.offsets[variant] + depth] if depth < length else finishing_goal(net)
            if state != _STUCK and prefixes[depth, _TRACES] and states.n_allowed[state] < 0:
                _count_allowed(net, graph, closure, states, state, from_tree)
            if state != _STUCK and goal >= 0:
                after = recall(states.steps, state, goal) or _step(net, graph, closure, states, state, goal)
            if status[STOPPED]:
                return allowed, unused
            if depth < length:
                prefixes[depth + 1, _STATE] = after
                prefixes[depth, _TAKEN] += after != _STUCK
            else:
                walk.fits[variant] = after != _STUCK
    return allowed, unused

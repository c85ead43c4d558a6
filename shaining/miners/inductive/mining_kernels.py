"""The miner's main loop, its filter of infrequent edges, and its fall-throughs."""

from typing import NamedTuple

import numpy as np

from shaining.miners.inductive.cut_kernels import (
    CHOICE,
    FLOWER,
    PARALLEL,
    STRICT_TAU_LOOP,
    TAU_LOOP,
    Cut,
    find_cut,
)
from shaining.miners.inductive.graph_kernels import (
    BORDER,
    NONE,
    Graph,
    Groups,
    connect,
    empty_graph,
    first_common,
    has,
    members,
    remove,
)
from shaining.miners.inductive.sublog_kernels import Sublog, split
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel

SILENT = -1


class Occurrences(NamedTuple):
    """The positions of each activity in a sublog's events, as linked lists that end in NONE."""

    first: Ints  # per activity
    next: Ints  # per position


@kernel
def mine(whole: Sublog, noise: float) -> list[tuple[int, int]]:
    """The tree, as two numbers per node: its rule and how many children it has, or its activity and 0.

    A node comes before its children, and those come last to first.
    """
    nodes = []
    pending = [whole]
    while pending:
        log = pending.pop()
        n_cases = log.n_empty
        for count in log.counts:
            n_cases += count
        if n_cases == log.n_empty:
            nodes.append((SILENT, 0))
            continue
        if log.n_empty > noise * n_cases:
            nodes.append((CHOICE, 2))
            nodes.append((SILENT, 0))
        if len(log.counts) == 1 and log.borders[1] == 2:
            nodes.append((log.names[log.events[1]], 0))
            continue
        graph = _directly_follows(log)
        cut = find_cut(graph)
        filtered = cut.groups.n < 2
        if filtered:
            occurrences = find_occurrences(log)
            if noise > 0:
                cut = find_cut(_frequent_edges(log, graph, occurrences, noise))
            if cut.groups.n < 2:
                cut = fall_through(log, graph, occurrences)
        nodes.append((cut.rule, cut.groups.n))
        for sublog in split(log, graph, cut, filtered):
            pending.append(sublog)
    return nodes


@kernel
def _directly_follows(log: Sublog) -> Graph:
    graph = empty_graph(len(log.names))
    _connect_neighbours(graph, log.events)
    return graph


@inner
def _connect_neighbours(graph: Graph, events: Ints) -> None:
    for at in range(len(events) - 1):
        source, target = events[at], events[at + 1]
        if not has(graph.after[source], target):
            connect(graph, source, target)


@kernel
def find_occurrences(log: Sublog) -> Occurrences:
    first, following = np.full(len(log.names), NONE), np.empty(len(log.events), np.int64)
    for at in range(len(log.events) - 2, -1, -1):
        following[at] = first[log.events[at]]
        first[log.events[at]] = at
    return Occurrences(first=first, next=following)


@kernel
def _frequent_edges(log: Sublog, graph: Graph, occurrences: Occurrences, noise: float) -> Graph:
    """The graph without edges that are rare beside their activity's most frequent one. Ends all stay."""
    weights = np.empty(len(log.events), np.int64)
    for trace in range(len(log.counts)):
        for at in range(log.borders[trace], log.borders[trace + 1]):
            weights[at] = log.counts[trace]
    frequent, tally = empty_graph(len(log.names)), np.zeros(len(log.names), np.int64)
    for source in range(len(log.names)):
        at = occurrences.first[source]
        while at != NONE:
            tally[log.events[at + 1]] += weights[at]
            at = occurrences.next[at]
        targets, most = members(graph.after[source]), 0
        for target in targets:
            most = max(most, tally[target])
        for target in targets:
            enough = tally[target] >= noise * most if source == BORDER else tally[target] > noise * most
            if enough or target == BORDER:
                connect(frequent, source, target)
            tally[target] = 0
    return frequent


@kernel
def fall_through(log: Sublog, graph: Graph, occurrences: Occurrences) -> Cut:
    """Divide a sublog that has no cut: one activity in parallel with the rest, or else a silent loop."""
    activities = members(graph.activities)
    apart = _once_per_trace(log, activities)
    if apart == NONE:
        apart = _concurrent_activity(log, graph, occurrences, activities)
    rule = PARALLEL if apart != NONE else _loop_rule(graph, activities)
    group_of = np.full(len(log.names), NONE)
    for activity in activities:
        group_of[activity] = activity == apart or rule == FLOWER
    return Cut(rule=rule, groups=Groups(of=group_of, n=2))


@kernel
def _once_per_trace(log: Sublog, activities: Ints) -> int:
    """The first activity that every trace has exactly once, or NONE."""
    streaks = np.zeros(len(log.names), np.int64)  # how many traces in a row, from the first, had it once
    for trace in range(len(log.counts)):
        any_left = False
        for at in range(log.borders[trace] + 1, log.borders[trace + 1]):
            goes_on = streaks[log.events[at]] == trace
            streaks[log.events[at]] = trace + 1 if goes_on else NONE
            any_left |= goes_on
        if not any_left:
            return NONE
    for activity in activities:
        if streaks[activity] == len(log.counts):
            return activity
    return NONE


@kernel
def _concurrent_activity(log: Sublog, graph: Graph, occurrences: Occurrences, activities: Ints) -> int:
    """The first activity without which the rest has a cut, or NONE."""
    rest = empty_graph(len(log.names))
    for activity in activities:
        _leave_out(log, graph, occurrences, activity, rest)
        if find_cut(rest).groups.n > 1:
            return activity
    return NONE


@inner
def _leave_out(log: Sublog, graph: Graph, occurrences: Occurrences, activity: int, rest: Graph) -> None:
    """Makes `rest` the graph of the sublog without an activity: what surrounds it becomes adjacent."""
    for word in range(len(graph.activities)):
        rest.activities[word] = graph.activities[word]
    for row in range(len(graph.after)):
        for word in range(len(graph.activities)):
            rest.after[row, word], rest.before[row, word] = graph.after[row, word], graph.before[row, word]
    at, previous = occurrences.first[activity], BORDER
    while at != NONE:
        if log.events[at - 1] != activity:
            previous = log.events[at - 1]
        connect(rest, previous, log.events[at + 1])
        at = occurrences.next[at]
    remove(rest.activities, activity)


@inner
def _loop_rule(graph: Graph, activities: Ints) -> int:
    """A round begins where a start activity follows an end, else at any start activity, else anywhere."""
    rule = FLOWER
    for activity in activities:
        if first_common(graph.after[activity], graph.after[BORDER]) != NONE:
            if has(graph.before[BORDER], activity):
                return STRICT_TAU_LOOP
            rule = TAU_LOOP
    return rule

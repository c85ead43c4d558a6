"""The four cuts of a directly-follows graph. Each gives fewer than two groups where it does not hold."""

from typing import NamedTuple

import numpy as np

from shaining.miners.inductive.graph_kernels import (
    BACKWARD,
    BORDER,
    EITHER_WAY,
    NONE,
    NOT_BOTH_WAYS,
    Bits,
    Graph,
    Groups,
    add,
    components,
    constants,
    first_common,
    has,
    last_finished_first,
    members,
    remove,
)
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel

# The rules by which a sublog is split: the cuts, then the three fall-throughs that make a loop.
CHOICE, SEQUENCE, PARALLEL, LOOP, STRICT_TAU_LOOP, TAU_LOOP, FLOWER = constants(*range(7))


class Cut(NamedTuple):
    rule: int
    groups: Groups


@kernel
def find_cut(graph: Graph) -> Cut:
    """The first cut that holds."""
    activities = members(graph.activities)
    groups = components(graph, EITHER_WAY, activities, graph.activities)
    if groups.n > 1:
        return Cut(rule=CHOICE, groups=groups)
    groups = _sequence(graph, activities)
    if groups.n > 1:
        groups = _join_skipped_together(graph, activities, groups)
    if groups.n > 1:
        return Cut(rule=SEQUENCE, groups=groups)
    groups = _parallel(graph, activities)
    if groups.n > 1:
        return Cut(rule=PARALLEL, groups=groups)
    return Cut(rule=LOOP, groups=_loop(graph, activities))


@inner
def _renumber(group_of: Ints, activities: Ints, new_numbers: Ints) -> None:
    for activity in activities:
        group_of[activity] = new_numbers[group_of[activity]]


@kernel
def _sequence(graph: Graph, activities: Ints) -> Groups:
    """The most groups such that each activity reaches all of the later groups, and none of the earlier."""
    # Kosaraju's algorithm: the strongly connected parts, in an order that all edges follow.
    parts = components(graph, BACKWARD, last_finished_first(graph, activities), graph.activities)
    if parts.n < 2:
        return parts
    reach = _later_parts_reached(graph, activities, parts)
    group_of_part, n_groups = np.empty(parts.n, np.int64), 0
    unreached = np.zeros(reach.shape[1], np.int64)  # the later parts that some part so far does not reach
    later = np.zeros(reach.shape[1], np.int64)
    for part in range(parts.n):
        add(later, part)
    for part in range(parts.n):
        group_of_part[part] = n_groups
        remove(later, part)
        for word in range(len(later)):
            unreached[word] |= ~reach[part, word]
        n_groups += first_common(unreached, later) == NONE
    _renumber(parts.of, activities, group_of_part)
    return Groups(of=parts.of, n=n_groups)


@kernel
def _later_parts_reached(graph: Graph, activities: Ints, parts: Groups) -> Bits:
    """A row per strongly connected part: the set of parts that it reaches."""
    n_words = len(graph.activities)
    following = np.zeros((parts.n, n_words), np.int64)
    for activity in activities:
        for word in range(n_words):
            following[parts.of[activity], word] |= graph.after[activity, word] & graph.activities[word]
    reach = np.zeros((parts.n, (parts.n + 63) >> 6), np.int64)
    for part in range(parts.n - 1, -1, -1):
        add(reach[part], part)
        for activity in members(following[part]):
            other = parts.of[activity]
            if not has(reach[part], other):
                for word in range(reach.shape[1]):
                    reach[part, word] |= reach[other, word]
    return reach


@kernel
def _edge_spans(graph: Graph, activities: Ints, groups: Groups) -> tuple[Ints, Ints]:
    """Find for each group of a sequence the first group with an edge to it, and the last that it leads to.

    The start of a trace lies before all groups, and the end after them.
    """
    entered_from, left_to = np.full(groups.n, groups.n), np.full(groups.n, NONE)
    for activity in activities:
        group = groups.of[activity]
        if has(graph.after[BORDER], activity):
            entered_from[group] = NONE
        for target in members(graph.after[activity]):
            other = groups.of[target]
            if target == BORDER:
                left_to[group] = groups.n
            elif other != NONE:
                left_to[group] = max(left_to[group], other)
                entered_from[other] = min(entered_from[other], group)
    return entered_from, left_to


@kernel
def _join_skipped_together(graph: Graph, activities: Ints, groups: Groups) -> Groups:
    """The strict sequence cut: a group that can be skipped takes in the neighbours that occur only with it.

    Each group is the pivot in turn. The groups up to `last` form runs, each held by the pivot that last
    took it in, and a later pivot takes in a run when it comes to the run's holder.
    """
    entered_from, left_to = _edge_spans(graph, activities, groups)
    last_start = NONE
    for group in range(groups.n):
        if entered_from[group] == NONE:
            last_start = group
    holders, firsts = np.empty(groups.n, np.int64), np.empty(groups.n + 1, np.int64)
    n_runs, last, furthest = 0, NONE, NONE  # `furthest`: the last group that the runs have an edge to
    for pivot in range(groups.n):
        first = last + 1
        last = max(last, pivot)
        if max(furthest, last_start) > last:
            while last + 1 < groups.n and entered_from[last + 1] >= pivot:
                last += 1
            for group in range(first, last + 1):
                furthest = max(furthest, left_to[group])
            earlier = pivot - 1
            while earlier >= 0 and left_to[earlier] <= pivot:
                if n_runs and holders[n_runs - 1] == earlier:
                    n_runs -= 1
                    first = firsts[n_runs]
                earlier -= 1
        furthest = max(furthest, left_to[pivot])
        if first <= last:
            holders[n_runs], firsts[n_runs] = pivot, first
            n_runs += 1
    firsts[n_runs] = groups.n
    run_of_group = np.empty(groups.n, np.int64)
    for run in range(n_runs):
        for group in range(firsts[run], firsts[run + 1]):
            run_of_group[group] = run
    _renumber(groups.of, activities, run_of_group)
    return Groups(of=groups.of, n=n_runs)


@kernel
def _parallel(graph: Graph, activities: Ints) -> Groups:
    """Groups with all edges between them, both ways, and each with a start and an end activity.

    They are taken by rising size. One that lacks a start or an end joins the one before it, or at the
    front the one after it.
    """
    parts = components(graph, NOT_BOTH_WAYS, activities, graph.activities)
    if parts.n < 2:
        return parts
    sizes, starts, ends = (
        np.zeros(parts.n, np.int64),
        np.zeros(parts.n, np.int64),
        np.zeros(parts.n, np.int64),
    )
    for activity in activities:
        sizes[parts.of[activity]] += 1
        starts[parts.of[activity]] += has(graph.after[BORDER], activity)
        ends[parts.of[activity]] += has(graph.before[BORDER], activity)
    group_of_part, n_groups = np.empty(parts.n, np.int64), 0
    front_starts = front_ends = 0
    for size in range(1, len(activities)):
        for part in range(parts.n):
            if sizes[part] != size:
                continue
            if n_groups == 0:
                front_starts += starts[part]
                front_ends += ends[part]
                n_groups += front_starts > 0 and front_ends > 0
            else:
                n_groups += starts[part] > 0 and ends[part] > 0
            group_of_part[part] = max(n_groups - 1, 0)
    _renumber(parts.of, activities, group_of_part)
    return Groups(of=parts.of, n=n_groups)


@inner
def _all_or_none(neighbours: Bits, required: Bits, allowed: Bits) -> bool:
    """Whether the neighbours include all of `required` or none of it, and nothing else but `allowed`."""
    present = absent = forbidden = 0
    for word in range(len(neighbours)):
        present |= neighbours[word] & required[word]
        absent |= ~neighbours[word] & required[word]
        forbidden |= neighbours[word] & ~(required[word] | allowed[word])
    return not forbidden and not (present and absent)


@kernel
def _loop(graph: Graph, activities: Ints) -> Groups:
    """The body, and a redo part that is entered from every end activity and leads to every start activity."""
    starts, ends = graph.activities.copy(), graph.activities.copy()
    between, allowed = graph.activities.copy(), graph.activities.copy()
    for word in range(len(between)):
        starts[word] &= graph.after[BORDER, word]
        ends[word] &= graph.before[BORDER, word]
        between[word] &= ~(starts[word] | ends[word])
        allowed[word] = ~(starts[word] | ends[word])
    in_body, n_in_body = np.empty(len(activities), np.int64), 0
    for activity in activities:
        if has(between, activity) and not (
            _all_or_none(graph.after[activity], starts, allowed)
            and _all_or_none(graph.before[activity], ends, allowed)
        ):
            in_body[n_in_body] = activity
            n_in_body += 1
    group_of = components(graph, EITHER_WAY, in_body[:n_in_body], between).of
    n_groups = 1
    for activity in activities:
        group_of[activity] = has(between, activity) and group_of[activity] == NONE
        n_groups = max(n_groups, group_of[activity] + 1)
    return Groups(of=group_of, n=n_groups)

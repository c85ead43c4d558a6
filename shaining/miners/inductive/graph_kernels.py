"""A directly-follows graph as bit sets, and the searches on it."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel

# A set of activities: bit `a % 64` of word `a // 64` stands for activity a.
Bits = Ints


def constants(*values: int) -> list[int]:
    """The values as numpy's integers. With Python's, numba would compile a kernel anew for each value."""
    return list(np.array(values, np.int64))


# Activities count from 1. The border stands before and after each trace, so the start activities are
# those after it, and the end activities those before it.
BORDER, NONE = constants(0, -1)

# What ties an activity to another: an edge from it, an edge either way, or the lack of one of the two.
BACKWARD, EITHER_WAY, NOT_BOTH_WAYS = constants(*range(3))


class Graph(NamedTuple):
    activities: Bits  # edges to and from all others are ignored
    after: Bits  # a row per activity
    before: Bits


class Groups(NamedTuple):
    of: Ints  # per activity: its group, or NONE
    n: int


@inner
def has(bits: Bits, activity: int) -> bool:
    return (bits[activity >> 6] >> (activity & 63)) & 1 != 0


@inner
def add(bits: Bits, activity: int) -> None:
    bits[activity >> 6] |= 1 << (activity & 63)


@inner
def remove(bits: Bits, activity: int) -> None:
    bits[activity >> 6] &= ~(1 << (activity & 63))


@inner
def first_common(some: Bits, others: Bits) -> int:
    """The first activity that is in both sets, or NONE."""
    for word in range(len(some)):
        common = some[word] & others[word]
        if common:
            return 64 * word + trailing_zeros(common)  # type: ignore[call-arg]
    return NONE


@inner
def _append(word: int, bits: int, found: Ints, n_found: int) -> int:
    """Lists the activities of one word after the first `n_found`, and returns the new length."""
    while bits:
        found[n_found] = 64 * word + trailing_zeros(bits)  # type: ignore[call-arg]
        n_found += 1
        bits &= bits - 1
    return n_found


@kernel
def members(bits: Bits) -> Ints:
    found, n_found = np.empty(64 * len(bits), np.int64), 0
    for word in range(len(bits)):
        n_found = _append(word, bits[word], found, n_found)
    return found[:n_found]


@kernel
def empty_graph(n_codes: int) -> Graph:
    n_words = (n_codes + 63) >> 6
    return Graph(
        activities=np.zeros(n_words, np.int64),
        after=np.zeros((n_codes, n_words), np.int64),
        before=np.zeros((n_codes, n_words), np.int64),
    )


@inner
def connect(graph: Graph, source: int, target: int) -> None:
    if not has(graph.after[source], target):
        add(graph.after[source], target)
        add(graph.before[target], source)
        add(graph.activities, source)
        add(graph.activities, target)
        remove(graph.activities, BORDER)


@inner
def _tied(graph: Graph, tie: int, activity: int, word: int) -> int:
    after, before = graph.after[activity, word], graph.before[activity, word]
    if tie == BACKWARD:
        return before
    return after | before if tie == EITHER_WAY else ~(after & before)


@inner
def _spread(graph: Graph, tie: int, seed: int, free: Bits, found: Ints) -> int:
    """Moves the seed, and all that a chain of ties leads to, from `free` to `found`. Returns how many."""
    remove(free, seed)
    found[0] = seed
    n_found, n_done, any_free = 1, 0, True
    while n_done < n_found and any_free:
        any_free = False
        for word in range(len(free)):
            reached = _tied(graph, tie, found[n_done], word) & free[word]
            free[word] ^= reached
            any_free |= free[word] != 0
            n_found = _append(word, reached, found, n_found)
        n_done += 1
    return n_found


@kernel
def components(graph: Graph, tie: int, seeds: Ints, within: Bits) -> Groups:
    """Group the activities into connected components, by spreading from each seed that has no group yet."""
    group_of, n_groups = np.full(len(graph.after), NONE), 0
    free, found = within.copy(), np.empty(len(graph.after), np.int64)
    for seed in seeds:
        if has(free, seed):
            for at in range(_spread(graph, tie, seed, free, found)):
                group_of[found[at]] = n_groups
            n_groups += 1
    return Groups(of=group_of, n=n_groups)


@kernel
def last_finished_first(graph: Graph, activities: Ints) -> Ints:
    """The activities in the reverse of the order in which a depth-first search finishes them."""
    unseen = graph.activities.copy()
    order, path = np.empty(len(activities), np.int64), np.empty(len(activities), np.int64)
    n_unfinished = len(activities)
    for root in activities:
        depth, step = 0, root if has(unseen, root) else NONE
        while step != NONE or depth:
            if step != NONE:
                remove(unseen, step)
                path[depth] = step
                depth += 1
            else:
                depth -= 1
                n_unfinished -= 1
                order[n_unfinished] = path[depth]
            step = first_common(graph.after[path[depth - 1]], unseen) if depth else NONE
    return order

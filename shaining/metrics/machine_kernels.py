"""State machines as arrays, the searches of their graphs, and the replay of a log by sets of places."""

from typing import NamedTuple

import numpy as np

from shaining.metrics.marking_kernels import SILENT, Lists
from shaining.metrics.table_kernels import widened
from shaining.metrics.trie_kernels import Walk, prefix_index, shared_prefix
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inlined, kernel

# The distance from a place from which no way leads to the final one.
NO_WAY = 1 << 40


class PackedMachine(NamedTuple):
    """Place 0 is the initial one, and only a step that closes a cycle leads to an earlier place.

    The steps are sorted by their source, and then by their label.
    """

    starts: Ints  # per place: its first step
    sources: Ints
    labels: Ints
    targets: Ints
    labelled: Lists  # per label: its steps
    distances: Ints  # per place: the fewest labels on a way to the final place
    final: int


@kernel
def in_order(leaving: Lists, targets: Ints, initial: int) -> Ints:
    """The places that can be reached. The one that a depth-first search leaves last comes first."""
    n = len(leaving.starts) - 1
    order, stack, tried = np.empty(n, np.int64), np.empty(n, np.int64), np.full(n, -1)
    stack[0], tried[initial], depth = initial, leaving.starts[initial], 1
    while depth:
        place = stack[depth - 1]
        if tried[place] == leaving.starts[place + 1]:
            depth, n = depth - 1, n - 1
            order[n] = place
            continue
        target = targets[leaving.items[tried[place]]]
        tried[place] += 1
        if tried[target] < 0:
            stack[depth], tried[target], depth = target, leaving.starts[target], depth + 1
    return order[n:]


@kernel
def distances_to(entering: Lists, sources: Ints, labels: Ints, final: int) -> Ints:
    """Per place, the fewest labels on a way to `final`. A silent step puts its source first in the queue."""
    distances, queue = np.full(len(entering.starts) - 1, NO_WAY), np.empty(2 * len(sources) + 1, np.int64)
    first, last = len(sources), len(sources) + 1
    distances[final], queue[first] = 0, final
    while first < last:
        place, first = queue[first], first + 1
        for step in entering.items[entering.starts[place] : entering.starts[place + 1]]:
            source, distance = sources[step], distances[place] + (labels[step] != SILENT)
            if distance < distances[source]:
                distances[source] = distance
                if labels[step] == SILENT:
                    queue[first - 1], first = source, first - 1
                else:
                    queue[last], last = source, last + 1
    return distances


@kernel
def pass_idle_places(machine: PackedMachine) -> None:
    """Lead each step past the places whose only way on is silent."""
    for step in range(len(machine.targets) - 1, -1, -1):
        target = machine.targets[step]
        only = machine.starts[target]
        if (
            target != machine.final
            and machine.starts[target + 1] == only + 1
            and machine.labels[only] == SILENT
        ):
            machine.targets[step] = machine.targets[only]


@inlined
def _follow(
    machine: PackedMachine, place: int, label: int, found: Ints, n: int, seen: Ints, stamp: int
) -> int:
    """Add to the `n` places in `found` the new ones that a place's steps with a label lead to. Return n."""
    step, high = machine.starts[place], machine.starts[place + 1]
    while step < high:
        middle = (step + high) // 2
        step, high = (middle + 1, high) if machine.labels[middle] < label else (step, middle)
    while step < machine.starts[place + 1] and machine.labels[step] == label:
        target, step = machine.targets[step], step + 1
        if seen[target] != stamp:
            seen[target], found[n], n = stamp, target, n + 1
    return n


@inlined
def _count_labels(machine: PackedMachine, places: Ints, counted: Ints, stamp: int) -> int:
    n = 0
    for place in places:
        for label in machine.labels[machine.starts[place] : machine.starts[place + 1]]:
            if label != SILENT and counted[label] != stamp:
                counted[label], n = stamp, n + 1
    return n


@kernel
def replay_on_machine(machine: PackedMachine, events: Ints, labels: Ints, offsets: Ints, walk: Walk) -> None:
    """Replay each variant into `walk`. `labels` are the log's `events` as the machine's, or negative."""
    n_places, stamp = len(machine.distances), 0
    places, after = np.empty(n_places, np.int64), np.empty(n_places, np.int64)
    seen, counted = np.zeros(n_places, np.int64), np.zeros(len(machine.labelled.starts), np.int64)
    # What is allowed where an event leads to a single place is counted once.
    allowed_from = np.full(n_places, -1)
    for variant in range(len(offsets) - 1):
        trace, shared = (
            labels[offsets[variant] : offsets[variant + 1]],
            shared_prefix(events, offsets, variant),
        )
        stamp += 1
        places[0], seen[0], n = 0, stamp, 1
        for length in range(len(trace) + 1):
            is_single, at = n == 1, 0
            while at < n:
                n, at = _follow(machine, places[at], widened(SILENT), places, n, seen, stamp), at + 1
            if length >= shared:
                n_allowed = allowed_from[places[0]] if is_single else -1
                if n_allowed < 0:
                    n_allowed = _count_labels(machine, places[:n], counted, stamp)
                if is_single:
                    allowed_from[places[0]] = n_allowed
                walk.n_allowed[prefix_index(offsets, variant, length)] = n_allowed
            walk.n_replayed[variant] = length
            if length == len(trace):
                walk.fits[variant] = machine.final >= 0 and seen[machine.final] == stamp
                break
            n_after, stamp = widened(0), stamp + 1
            for place in places[: n if trace[length] >= 0 else 0]:
                n_after = _follow(machine, place, trace[length], after, n_after, seen, stamp)
            places, after, n = after, places, n_after
            if not n:
                break

"""Kernels for the features that look at whole cases: their histories, and the activities that they share."""

import numpy as np

from shaining.features.formulas import MOST_COUNTED_ACTIVITIES, MOST_PAIRED_ACTIVITIES, CaseFeature
from shaining.features.graph_kernels import MIX
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import kernel

_CASES_PER_RARE_ACTIVITY = 20
_PRIME = 2**31 - 1


@kernel
def _occurrences(events: Ints, offsets: Ints, counts: Ints, n_activities: int) -> tuple[Ints, Ints]:
    """Count each activity's events, and the cases in which it occurs."""
    n_events, n_cases = np.zeros(n_activities, np.int64), np.zeros(n_activities, np.int64)
    last_trace = np.full(n_activities, -1, np.int64)
    for trace in range(len(counts)):
        for activity in events[offsets[trace] : offsets[trace + 1]]:
            n_events[activity] += counts[trace]
            n_cases[activity] += counts[trace] * (last_trace[activity] != trace)
            last_trace[activity] = trace
    return n_events, n_cases


@kernel
def _continuations(events: Ints, offsets: Ints, counts: Ints, n_activities: int) -> float:
    """Summed over all events: the activities that follow the event's history somewhere in the log."""
    bits = 4
    while 1 << bits < 2 * len(events):
        bits += 1
    # The prefix tree. A node's key is its parent and its activity, and a hash table finds it by that.
    slots, keys = np.zeros(1 << bits, np.int32), np.empty(len(events) + 1, np.int64)
    n_children, n_passing = np.zeros(len(keys), np.int32), np.zeros(len(keys), np.int64)
    n_nodes = 1
    for trace in range(len(counts)):
        node = 0
        for at in range(offsets[trace], offsets[trace + 1] if counts[trace] else 0):
            key = node * n_activities + events[at]
            slot = np.int64((np.uint64(key) * MIX) >> np.uint64(64 - bits))
            while slots[slot] and keys[slots[slot]] != key:
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                slots[slot], keys[n_nodes], n_nodes = n_nodes, key, n_nodes + 1
                n_children[node] += 1
            n_passing[node] += counts[trace]
            node = slots[slot]
    total = 0.0
    for node in range(n_nodes):
        total += n_children[node] * n_passing[node]
    return total


@kernel
def _later(events: Ints, offsets: Ints, counts: Ints, n_activities: int) -> Ints:
    """[activity, word]: a bit for each activity that comes after it in some case."""
    later = np.zeros((n_activities, (n_activities + 63) // 64), np.int64)
    rest = np.zeros(later.shape[1], np.int64)
    for trace in range(len(counts)):
        rest[:] = 0
        for at in range(offsets[trace + 1] - 1 if counts[trace] else -1, offsets[trace] - 1, -1):
            for word in range(len(rest)):
                later[events[at], word] |= rest[word]
            rest[events[at] >> 6] |= 1 << (events[at] & 63)
    return later


@kernel
def _orders(later: Ints, n_events: Ints) -> tuple[float, float]:
    """The pairs of activities that occur in both orders, and the later activities summed over all events."""
    n_pairs = n_later = 0.0
    for one in range(len(later)):
        for other in range(len(later)):
            if later[one, other >> 6] >> (other & 63) & 1:
                n_later += n_events[one]
                n_pairs += other < one and later[other, one >> 6] >> (one & 63) & 1 == 1
    return n_pairs, n_later


@kernel
def _ties(events: Ints, offsets: Ints, counts: Ints, n_events: Ints) -> tuple[int, int]:
    """The independent linear equations between activities' counts that all cases meet, and their activities.

    It starts from the equations `count = 0` and `1 = 0`. Each trace uses one that it breaks to mend the
    others, and drops that one. The numbers are whole, modulo a prime.
    """
    constant = len(n_events)
    equations, n = np.zeros((constant + 1, constant + 1), np.int64), 0  # [term, equation]
    for term in range(constant + 1):
        if term == constant or n_events[term]:
            equations[term, n], n = 1, n + 1
    sums = np.empty(n, np.int64)
    for trace in range(len(counts)):
        for equation in range(n):
            sums[equation] = equations[constant, equation]
        for activity in events[offsets[trace] : offsets[trace + 1] if n else 0]:
            for equation in range(n):
                sums[equation] += equations[activity, equation]
        broken = -1
        for equation in range(n if counts[trace] else 0):
            sums[equation] %= _PRIME
            if sums[equation] and broken < 0:
                broken = equation
            elif sums[equation]:
                for row in equations:
                    row[equation] = (row[equation] * sums[broken] - row[broken] * sums[equation]) % _PRIME
        if broken >= 0:
            n -= 1
            for row in equations:
                row[broken], row[n] = row[n], 0
    n_tied = 0
    for term in range(constant):
        n_tied += equations[term].max() > 0
    return n, n_tied


@kernel
def measure_cases(events: Ints, offsets: Ints, counts: Ints, n_activities: int, wanted: Ints) -> Floats:
    """The value of each `CaseFeature`: NaN if it is costly and not `wanted`, or if the log has no events."""
    values = np.full(len(wanted), np.nan)
    n_events, n_cases = _occurrences(events, offsets, counts, n_activities)
    all_events, all_cases, n = n_events.sum(), counts.sum(), 0
    n_rare = n_mandatory = 0
    for cases in n_cases:
        n, n_mandatory = n + (cases > 0), n_mandatory + (cases == all_cases)
        n_rare += 0 < cases * _CASES_PER_RARE_ACTIVITY < all_cases
    if not n:
        return values
    values[CaseFeature.RARE_ACTIVITY_SHARE.value] = n_rare / n
    values[CaseFeature.MANDATORY_ACTIVITY_SHARE.value] = n_mandatory / n
    values[CaseFeature.REWORK_SHARE.value] = (all_events - n_cases.sum()) / all_events
    if wanted[CaseFeature.MEAN_BRANCHING.value]:
        values[CaseFeature.MEAN_BRANCHING.value] = (
            _continuations(events, offsets, counts, n_activities) / all_events
        )
    either, onward = CaseFeature.EITHER_ORDER_SHARE.value, CaseFeature.MEAN_LATER_ACTIVITIES.value
    if (wanted[either] or wanted[onward]) and n_activities <= MOST_PAIRED_ACTIVITIES:
        n_pairs, n_later = _orders(_later(events, offsets, counts, n_activities), n_events)
        values[either], values[onward] = n_pairs / max(n * (n - 1) // 2, 1), n_later / all_events
    derived, tied = CaseFeature.DERIVED_ACTIVITY_SHARE.value, CaseFeature.UNTIED_ACTIVITY_SHARE.value
    if (wanted[derived] or wanted[tied]) and n_activities <= MOST_COUNTED_ACTIVITIES:
        n_equations, n_tied = _ties(events, offsets, counts, n_events)
        values[derived], values[tied] = n_equations / n, (n - n_tied) / n
    return values

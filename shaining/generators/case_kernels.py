"""Kernels that play the cases of a `realistic` process, and record them with deviations.

Cases travel together until a decision parts them, so the work grows with the variants, and not with the
cases. Those that part wait, and later replay the decisions that they shared.

Stored studies hold settings and seeds instead of logs, so what `play_cases` returns must never change.
"""

from typing import NamedTuple

import numpy as np

from shaining.generators.process_kernels import DECIDE, END, JOIN, SKIP, START, Process
from shaining.generators.random_kernels import between, binomial, scramble, uniform
from shaining.generators.settings import Settings
from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.jit import inlined, inner, kernel

MAX_LENGTH = 5_000  # events of a trace
_MAX_DECISIONS = 20 * MAX_LENGTH
_MOST_REDONE = 3  # events
_TOO_LONG = -1


class _Group(NamedTuple):
    """The cases in play, and the groups that parted from them. The first four are one number each."""

    n_cases: Ints
    n_decided: Ints
    n_shared: Ints  # the decisions that are replayed
    n_waiting: Ints
    outcomes: Bools  # per decision
    waiting: Ints  # [group]: the decision at which it parted, and its cases
    rng: Ints


class _Variants(NamedTuple):
    size: Ints  # one number: the variants so far
    events: Ints
    offsets: Ints
    counts: Ints
    slots: Ints  # a hash table of variants plus 1
    digests: Ints


@inlined
def _decide(group: _Group, chance: float) -> bool:
    at = min(group.n_decided[0], _MAX_DECISIONS - 1)
    group.n_decided[0] += 1
    if at >= group.n_shared[0]:
        n_cases = group.n_cases[0]
        n_yes = binomial(group.rng, n_cases, chance)
        group.outcomes[at] = n_yes == n_cases
        if 0 < n_yes < n_cases and group.n_waiting[0] < _MAX_DECISIONS:
            group.waiting[group.n_waiting[0], 0], group.waiting[group.n_waiting[0], 1] = at, n_yes
            group.n_waiting[0] += 1
            group.n_cases[0] -= n_yes
    return bool(group.outcomes[at])


@inlined
def _interleave(group: _Group, trace: Ints, start: int, middle: int, stop: int, bias: float) -> None:
    """Shuffle two adjacent parts of a trace into each other, keeping the order within each.

    With a bias of 1/2, all interleavings are equally likely. The end of `trace` is work space.
    """
    n_first, at, second = middle - start, start, middle
    for taken in range(n_first):
        trace[MAX_LENGTH + taken] = trace[start + taken]
    while at < second:
        first, other = bias * (second - at), (1 - bias) * (stop - second)
        if second < stop and _decide(group, other / (first + other)):
            trace[at], second = trace[second], second + 1
        else:
            trace[at] = trace[MAX_LENGTH + n_first - (second - at)]
        at += 1


@inner
def _play_trace(process: Process, group: _Group, trace: Ints, marks: Ints) -> int:
    """Play one case into `trace`, and return its length or `_TOO_LONG`. `marks` holds the open branches."""
    step, length, n_marks = START, 0, 0
    while process.does[step] != END:
        does, following = process.does[step], process.following[step]
        if does >= 0:
            trace[length], length = does, length + 1
        elif does in (DECIDE, SKIP):
            if (length or does == DECIDE) and _decide(group, process.chance[step]):
                following = process.otherwise[step]
        elif does == JOIN:
            n_marks -= 2
            _interleave(group, trace, marks[n_marks], marks[n_marks + 1], length, process.chance[step])
        else:
            marks[n_marks], n_marks = length, n_marks + 1
        if length >= MAX_LENGTH - _MOST_REDONE or group.n_decided[0] >= _MAX_DECISIONS:
            return _TOO_LONG
        step = following
    return length


@inner
def _record(variants: _Variants, trace: Ints, length: int, count: int) -> bool:
    """Whether there was room."""
    digest = np.uint64(length)
    for at in range(length):
        digest = scramble(digest + np.uint64(trace[at] + 1))
    slot = np.int64(digest >> np.uint64(1)) % len(variants.slots)
    while variants.slots[slot] and variants.digests[variants.slots[slot] - 1] != digest:
        slot = (slot + 1) % len(variants.slots)
    if count and not variants.slots[slot]:
        new = variants.size[0]
        start = variants.offsets[new]
        if start + length > len(variants.events):
            return False
        for at in range(length):
            variants.events[start + at] = trace[at]
        variants.offsets[new + 1], variants.digests[new], variants.counts[new] = start + length, digest, 0
        variants.slots[slot] = variants.size[0] = new + 1
    if count:
        variants.counts[variants.slots[slot] - 1] += count
    return True


@inner
def _deviate(trace: Ints, length: int, changed: Ints, settings: Settings, rng: Ints) -> int:
    """Write the trace with one deviation, and return its length. A lone event is not dropped or swapped."""
    at, n_removed, n_added = between(rng, 0, length - 1), 0, 0
    kind = uniform(rng) * (settings.dropped + settings.inserted + settings.swapped + settings.redone)
    if kind < settings.dropped:
        n_removed = int(length > 1)
    elif kind < settings.dropped + settings.inserted:
        changed[at], n_added = between(rng, 0, int(settings.activities) - 1), 1
    elif kind < settings.dropped + settings.inserted + settings.swapped:
        if length > 1:
            at, n_removed, n_added = min(at, length - 2), 2, 2
            changed[at], changed[at + 1] = trace[at + 1], trace[at]
    else:
        at += 1
        n_added = between(rng, 1, min(at, _MOST_REDONE))
        for redone in range(n_added):
            changed[at + redone] = trace[at - n_added + redone]
    for before in range(at):
        changed[before] = trace[before]
    for after in range(at + n_removed, length):
        changed[after - n_removed + n_added] = trace[after]
    return length - n_removed + n_added


@inner
def _record_cases(
    variants: _Variants, trace: Ints, length: int, n_cases: int, settings: Settings, rng: Ints
) -> bool:
    """Cases with one trace: some deviate, some of the others are cut off. Whether there was room."""
    changed, fits = trace[MAX_LENGTH:], True
    n_deviating = binomial(rng, n_cases, settings.noise)
    for _ in range(n_deviating):
        fits &= _record(variants, changed, _deviate(trace, length, changed, settings, rng), 1)
    n_cut = binomial(rng, n_cases - n_deviating, settings.cut_off) if length > 1 else 0
    fits &= _record(variants, trace, length, n_cases - n_deviating - n_cut)
    while n_cut:
        length -= 1
        n_here = binomial(rng, n_cut, 1 / length)
        fits &= not n_here or _record(variants, trace, length, n_here)
        n_cut -= n_here
    return fits


@kernel
def play_cases(
    process: Process, settings: Settings, n_cases: int, seed: int, max_events: int
) -> tuple[Ints, Ints, Ints]:
    """The events, offsets and counts of the variants. There are none if their events pass `max_events`."""
    most = min(n_cases, max_events + 1)
    variants = _Variants(
        size=np.zeros(1, np.int64),
        events=np.empty(min(max_events, n_cases * MAX_LENGTH), np.int32),
        offsets=np.zeros(most + 1, np.int64),
        counts=np.empty(most, np.int64),
        slots=np.zeros(2 * most + 1, np.int32),
        digests=np.empty(most, np.uint64),
    )
    group = _Group(
        n_cases=np.full(1, n_cases, np.int64),
        n_decided=np.zeros(1, np.int64),
        n_shared=np.zeros(1, np.int64),
        n_waiting=np.zeros(1, np.int64),
        outcomes=np.empty(_MAX_DECISIONS, np.bool_),
        waiting=np.empty((_MAX_DECISIONS, 2), np.int32),
        rng=np.full(1, seed, np.uint64),
    )
    trace, marks = np.empty(2 * MAX_LENGTH, np.int32), np.empty(len(process.does), np.int64)
    recording = np.full(1, scramble(np.uint64(seed)), np.uint64)
    while True:
        length = _play_trace(process, group, trace, marks)
        if length == _TOO_LONG or not _record_cases(
            variants, trace, length, group.n_cases[0], settings, recording
        ):
            return variants.events[:0], variants.offsets[:0], variants.counts[:0]
        if not group.n_waiting[0]:
            n = variants.size[0]
            return variants.events[: variants.offsets[n]], variants.offsets[: n + 1], variants.counts[:n]
        group.n_waiting[0] -= 1
        parted, group.n_cases[0] = group.waiting[group.n_waiting[0], 0], group.waiting[group.n_waiting[0], 1]
        group.outcomes[parted], group.n_shared[0], group.n_decided[0] = True, parted + 1, 0

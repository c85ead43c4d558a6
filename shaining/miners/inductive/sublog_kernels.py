"""Sublogs, and how a cut divides one among its groups."""

from typing import NamedTuple

import numpy as np

from shaining.miners.inductive.cut_kernels import CHOICE, FLOWER, LOOP, PARALLEL, SEQUENCE, TAU_LOOP, Cut
from shaining.miners.inductive.graph_kernels import BORDER, NONE, Graph, Groups, has
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inner, kernel

_HASH_FACTOR = 0x5851F42D4C957F2D


class Sublog(NamedTuple):
    """Distinct traces that are not empty, over codes of their own that keep the order of the log's."""

    names: Ints  # per code: the log's code
    events: Ints  # with BORDER before and after each trace
    borders: Ints  # where those are
    counts: Ints
    n_empty: int


class Pieces(NamedTuple):
    """Ranges of a sublog's events. One with a count of 0 is left out."""

    starts: Ints
    stops: Ints
    counts: Ints


@kernel
def split(log: Sublog, graph: Graph, cut: Cut, filtered: bool) -> list[Sublog]:
    """A sublog per group. A cut of a `filtered` graph may not fit all events, and those are dropped."""
    groups = cut.groups
    pieces = _traces(log) if cut.rule < LOOP else _rounds(log, graph, cut)
    counts, owners = pieces.counts.copy(), _owners(log, pieces, cut)
    sublogs = []
    for group in range(groups.n):
        if cut.rule == SEQUENCE:
            _next_stage(log, groups, group, filtered, pieces)
        elif cut.rule != PARALLEL:
            for piece in range(len(counts)):
                pieces.counts[piece] = counts[piece] if owners[piece] == group else 0
        sublogs.append(_project(log, pieces, groups.of, group))
    return sublogs


@kernel
def _traces(log: Sublog) -> Pieces:
    starts = log.borders[:-1].copy()
    for trace in range(len(starts)):
        starts[trace] += 1
    return Pieces(starts=starts, stops=log.borders[1:].copy(), counts=log.counts.copy())


@inner
def _new_round(graph: Graph, cut: Cut, previous: int, activity: int) -> bool:
    if cut.rule == LOOP:
        return cut.groups.of[previous] != cut.groups.of[activity]
    if cut.rule == FLOWER:
        return True
    return has(graph.after[BORDER], activity) and (
        cut.rule == TAU_LOOP or has(graph.before[BORDER], previous)
    )


@kernel
def _rounds(log: Sublog, graph: Graph, cut: Cut) -> Pieces:
    """The traces, cut into the runs of a loop's body and of its redo part."""
    most = len(log.events)
    starts, stops, counts = np.empty(most, np.int64), np.empty(most, np.int64), np.empty(most, np.int64)
    n = 0
    for trace in range(len(log.counts)):
        start, end = log.borders[trace] + 1, log.borders[trace + 1]
        for at in range(start + 1, end + 1):
            if at == end or _new_round(graph, cut, log.events[at - 1], log.events[at]):
                starts[n], stops[n], counts[n] = start, at, log.counts[trace]
                start = at
                n += 1
    return Pieces(starts=starts[:n], stops=stops[:n], counts=counts[:n])


@kernel
def _owners(log: Sublog, pieces: Pieces, cut: Cut) -> Ints:
    """Give each piece its first event's group, or in a choice the last group with most of its events."""
    owners, votes = np.empty(len(pieces.starts), np.int64), np.zeros(cut.groups.n, np.int64)
    for piece in range(len(owners)):
        owner = cut.groups.of[log.events[pieces.starts[piece]]]
        if cut.rule == CHOICE:
            for at in range(pieces.starts[piece], pieces.stops[piece]):
                group = cut.groups.of[log.events[at]]
                if group != NONE:
                    votes[group] += 1
            most = 0
            for group in range(len(votes)):
                if votes[group] >= most:
                    owner, most = group, votes[group]
                votes[group] = 0
        owners[piece] = owner
    return owners


@inner
def _next_stage(log: Sublog, groups: Groups, group: int, filtered: bool, pieces: Pieces) -> None:
    """Moves each piece on to the next group of a sequence.

    It stops at the first point where the group's events outnumber those of later groups the most.
    """
    for trace in range(len(log.counts)):
        if group > 0:
            pieces.starts[trace] = pieces.stops[trace]
        stop, end = pieces.starts[trace], log.borders[trace + 1]
        if group == groups.n - 1:
            stop = end
        lead = best_lead = 0
        for at in range(stop, end):
            other = groups.of[log.events[at]]
            if other > group and not filtered:
                break
            lead += (other == group) - (other > group)
            if lead > best_lead:
                best_lead, stop = lead, at + 1
        pieces.stops[trace] = stop


@kernel
def _project(log: Sublog, pieces: Pieces, group_of: Ints, group: int) -> Sublog:
    """The pieces, with only the events of one group."""
    codes, names, n_codes = np.zeros(len(log.names), np.int64), np.zeros(len(log.names), np.int64), 1
    for activity in range(len(log.names)):
        if group_of[activity] == group:
            codes[activity], names[n_codes] = n_codes, log.names[activity]
            n_codes += 1
    n_pieces, n_events = 0, 0
    for piece in range(len(pieces.counts)):
        if pieces.counts[piece]:
            n_pieces += 1
            n_events += pieces.stops[piece] - pieces.starts[piece]
    events = np.empty(n_events + n_pieces + 1, np.uint32)
    borders, counts = np.zeros(n_pieces + 1, np.int64), np.zeros(n_pieces, np.int64)
    n_slots = 2
    while n_slots < 2 * n_pieces:
        n_slots *= 2
    slots = np.full(n_slots, NONE)
    events[0], n_traces, n_empty = BORDER, 0, 0
    for piece in range(len(pieces.counts)):
        if not pieces.counts[piece]:
            continue
        start = borders[n_traces] + 1
        length, digest = _recode(
            log.events[pieces.starts[piece] : pieces.stops[piece]], codes, events[start:]
        )
        if length == 0:
            n_empty += pieces.counts[piece]
            continue
        slot = _find_slot(events, borders, slots, events[start : start + length], digest)
        if slots[slot] == NONE:
            slots[slot] = n_traces
            n_traces += 1
            borders[n_traces], events[start + length] = start + length, BORDER
        counts[slots[slot]] += pieces.counts[piece]
    return Sublog(
        names=names[:n_codes].copy(),
        events=events[: borders[n_traces] + 1].copy(),
        borders=borders[: n_traces + 1].copy(),
        counts=counts[:n_traces].copy(),
        n_empty=n_empty,
    )


@inner
def _recode(piece: Ints, codes: Ints, trace: Ints) -> tuple[int, int]:
    """Writes the codes of those events that have one to `trace`. Returns their number and their hash."""
    length = digest = 0
    for activity in piece:
        code = codes[activity]
        trace[np.uint64(length)] = code
        length += code != BORDER
        digest = (digest + code) * _HASH_FACTOR if code != BORDER else digest
    return length, digest


@inner
def _find_slot(events: Ints, borders: Ints, slots: Ints, trace: Ints, digest: int) -> int:
    """The slot of this trace in the hash table of distinct traces, or the free slot where it belongs."""
    slot = (digest >> 32) & (len(slots) - 1)
    while slots[slot] != NONE:
        known = events[borders[slots[slot]] + 1 : borders[slots[slot] + 1]]
        if len(known) == len(trace):
            at = 0
            while at < len(trace) and known[at] == trace[at]:
                at += 1
            if at == len(trace):
                break
        slot = (slot + 1) & (len(slots) - 1)
    return slot

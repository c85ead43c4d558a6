"""Optimal alignments with a state machine, by dynamic programming over positions and places.

A place's *gain* is the most that a run to it can get from the events so far: for each event that it matches,
what inserting that event would cost, less the cost of the activities that it skips. An inserted event changes
no gain. So an event only raises the places that its steps lead to, and those that skips reach from there.

Runs that must cost more than a limit are left out, and the limit rises until a run is complete.
"""

from typing import NamedTuple

from numba.cpython.unsafe.numbers import trailing_zeros

from shaining.metrics.machine_kernels import PackedMachine
from shaining.metrics.marking_kernels import SILENT
from shaining.metrics.table_kernels import widened
from shaining.metrics.tie_kernels import INSERTED, UNIT_BITS
from shaining.numerics.arrays import Ints
from shaining.numerics.jit import inlined, inner

_UNREACHED = -(2**62)
# Columns of `Runs.moves`. A move is the position of a matched event, or the complement of a skipped label.
_BEFORE, _MOVE, _LENGTH, _NEW_ROW = 0, 1, 2, 3
_FIRST_SLACK, _GROWTH = 2, 3
_NO_ROOM = -1


class Runs(NamedTuple):
    """The best run to each place. Runs share their beginnings, and row 0 of `moves` is the empty one."""

    inserted: Ints  # per position: the cost of inserting its event
    skipped: Ints  # per label: the cost of skipping it
    gains: Ints  # per place
    lasts: Ints  # per place: the row of its last move
    raised: Ints  # a bit per place whose steps are yet to be followed
    matches: Ints  # rows for one event: a place, a gain and a last move
    moves: Ints  # it has only row 0 if just the costs are wanted
    n_moves: Ints  # one number


@inlined
def _add_move(runs: Runs, before: int, move: int) -> int:
    if len(runs.moves) == 1:
        return 0
    row = runs.n_moves[0]
    runs.moves[row, _BEFORE], runs.moves[row, _MOVE] = before, move
    runs.moves[row, _LENGTH], runs.n_moves[0] = runs.moves[before, _LENGTH] + 1, row + 1
    return row


@inner
def _drop_unused_moves(runs: Runs) -> bool:
    """Keep only the moves of the places' runs, and return whether these take at most half the rows."""
    moves, n = runs.moves, 1
    moves[: runs.n_moves[0], _NEW_ROW] = 0
    for place in range(len(runs.gains)):
        row = runs.lasts[place] if runs.gains[place] > _UNREACHED else 0
        while row and not moves[row, _NEW_ROW]:
            moves[row, _NEW_ROW], row = 1, moves[row, _BEFORE]
    for row in range(1, runs.n_moves[0]):
        if moves[row, _NEW_ROW]:
            moves[n, _BEFORE], moves[n, _MOVE] = moves[moves[row, _BEFORE], _NEW_ROW], moves[row, _MOVE]
            moves[n, _LENGTH], moves[row, _NEW_ROW], n = moves[row, _LENGTH], n, n + 1
    for place in range(len(runs.gains)):
        if runs.gains[place] > _UNREACHED:
            runs.lasts[place] = moves[runs.lasts[place], _NEW_ROW]
    runs.n_moves[0] = n
    return 2 * n <= len(moves)


@inlined
def _has_room(runs: Runs, n_moves: int) -> bool:
    """`Runs.moves` has at least twice as many rows as the machine has steps."""
    return len(runs.moves) == 1 or runs.n_moves[0] + n_moves <= len(runs.moves) or _drop_unused_moves(runs)


@inlined
def _wins_tie(runs: Runs, one: int, other: int) -> bool:
    """Whether one run has its skips later than another with the same gain, or else in a better order."""
    moves, lateness, order = runs.moves, 0, 0
    if moves[one, _LENGTH] != moves[other, _LENGTH]:
        return moves[one, _LENGTH] < moves[other, _LENGTH]
    while one != other:
        move, rival = moves[one, _MOVE], moves[other, _MOVE]
        lateness += moves[one, _LENGTH] * (widened(move < 0) - widened(rival < 0))
        if move != rival:
            order = runs.skipped[~rival] - runs.skipped[~move] if max(move, rival) < 0 else move - rival
        one, other = moves[one, _BEFORE], moves[other, _BEFORE]
    return lateness > 0 or (lateness == 0 and order > 0)


@inlined
def _offer(runs: Runs, place: int, gain: int, last: int) -> None:
    if gain > runs.gains[place] or (gain == runs.gains[place] and _wins_tie(runs, last, runs.lasts[place])):
        runs.gains[place], runs.lasts[place] = gain, last
        runs.raised[place >> 6] |= 1 << (place & 63)


@inlined
def _is_promising(machine: PackedMachine, runs: Runs, place: int, gain: int, least: int, n_left: int) -> bool:
    """Whether a run is no worse than the place's own, and gains `least` after the skips that it will need."""
    return gain >= runs.gains[place] and gain >= least + (
        min(max(machine.distances[place] - n_left, 0), 1 << 17) << UNIT_BITS
    )


@inlined
def _skip_on(machine: PackedMachine, runs: Runs, least: int, n_left: int) -> bool:
    """Follow the steps from the raised places without an event. Return whether there was room."""
    raised, is_done = runs.raised, False
    while not is_done:
        is_done = True
        for word in range(len(raised)):
            bits = raised[word]
            while bits:
                bit = widened(trailing_zeros(bits))  # type: ignore[call-arg]
                place, is_done = 64 * word + bit, False
                raised[word] ^= 1 << bit
                if not _has_room(runs, machine.starts[place + 1] - machine.starts[place]):
                    return False
                before, last = runs.gains[place], runs.lasts[place]
                for step in range(machine.starts[place], machine.starts[place + 1]):
                    label, target = machine.labels[step], machine.targets[step]
                    gain = before if label == SILENT else before - runs.skipped[label]
                    if _is_promising(machine, runs, target, gain, least, n_left):
                        _offer(runs, target, gain, last if label == SILENT else _add_move(runs, last, ~label))
                bits = raised[word] & (-2 << bit)
    return True


@inner
def _search(machine: PackedMachine, runs: Runs, trace: Ints, n_left: int, limit: int) -> int:
    """The cost of a trace with `n_left` events of known labels, if those cost at most `limit`.

    Otherwise it is more than the limit, or _NO_ROOM.
    """
    runs.gains[:], runs.raised[:], runs.n_moves[0] = _UNREACHED, 0, 1
    _offer(runs, widened(0), widened(0), widened(0))
    # A run that gains less than `least` has cost more than the limit.
    least, most, position = 1 - ((limit + 1) << UNIT_BITS), 0, -1
    while most >= least:
        if not _skip_on(machine, runs, least, n_left):
            return _NO_ROOM
        if not n_left:
            return limit - ((max(runs.gains[machine.final], least - 1) - least) >> UNIT_BITS)
        position, n_left, n_matches = position + 1, n_left - 1, 0
        while trace[position] < 0:
            position += 1
        first, end = machine.labelled.starts[trace[position]], machine.labelled.starts[trace[position] + 1]
        if not _has_room(runs, end - first):
            return _NO_ROOM
        least += runs.inserted[position]
        for step in machine.labelled.items[first:end]:
            source, target = machine.sources[step], machine.targets[step]
            gain = runs.gains[source] + runs.inserted[position]
            if gain >= least and _is_promising(machine, runs, target, gain, least, n_left):
                match, n_matches, most = runs.matches[n_matches], n_matches + 1, max(most, gain)
                match[0], match[1], match[2] = target, gain, _add_move(runs, runs.lasts[source], position)
        for at in range(n_matches):
            _offer(runs, runs.matches[at, 0], runs.matches[at, 1], runs.matches[at, 2])
    return limit + 1


@inlined
def _write(runs: Runs, last: int, number: int, length: int, rows: Ints) -> None:
    """Fill `rows` with the deviations of the run that ends with the move `last`."""
    at, following = len(rows), length
    while at:
        # The events that are inserted in a gap come before its skips.
        move = runs.moves[last, _MOVE] if last else -1
        if last and move < 0:
            at -= 1
            rows[at, 0], rows[at, 1], rows[at, 2] = number, following, ~move
        else:
            for position in range(following - 1, move, -1):
                at -= 1
                rows[at, 0], rows[at, 1], rows[at, 2] = number, position, INSERTED
            following = widened(move)
        last = widened(runs.moves[last, _BEFORE])


@inner
def align_with_machine(
    machine: PackedMachine, runs: Runs, traces: tuple[Ints, Ints], in_turn: Ints, costs: Ints, rows: Ints
) -> int:
    """Align some traces, given as labels and offsets, until the moves lack room. Return the rows written.

    A row has a trace, a position, and a skipped label or INSERTED. The machine must have a complete run.
    """
    labels, offsets = traces
    n_rows = 0
    for number in in_turn:
        trace, n_known = labels[offsets[number] : offsets[number + 1]], 0
        for label in trace:
            n_known += label >= 0
        fewest, slack = max(machine.distances[0] - n_known, 0), _FIRST_SLACK
        while True:
            limit = min(fewest + slack, n_known + machine.distances[0])
            cost, slack = _search(machine, runs, trace, n_known, limit), slack * _GROWTH
            if cost == _NO_ROOM:
                return n_rows
            if cost <= limit:
                break
        costs[number] = cost = cost + len(trace) - n_known
        if len(runs.moves) > 1:
            _write(runs, runs.lasts[machine.final], number, len(trace), rows[n_rows : n_rows + cost])
            n_rows += cost
    return n_rows

"""Optimal alignments with a process tree: their costs, and the way back through the tables of gains.

The way back hands each subtree its interval of the trace, from the last to the first. So the next event that
is matched is always known, and an activity is skipped just before it.
"""

from typing import NamedTuple

from shaining.metrics.table_kernels import STOPPED, widened
from shaining.metrics.tie_kernels import INSERTED, UNIT_BITS
from shaining.metrics.tree_gain_kernels import Gains, fill_gains, gain, own_events
from shaining.metrics.tree_kernels import CHOICE, LEAF, LOOP, PARALLEL, SEQUENCE, PackedTree
from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.jit import inlined, inner

_RANK_BITS = 32
# What a task does: align a subtree, turn to the other branch of a parallel block, or merge the two.
_ALIGN, _TURN, _MERGE = 0, 1, 2


class WayBack(NamedTuple):
    ranks: Ints  # per leaf: its place among the activities, ordered by their extra costs
    tasks: Ints  # a stack of rows: what to do, a node, and three numbers
    skips: Ints  # from the last to the first: a position, with a rank in the low bits
    merged: Ints
    is_matched: Bools  # per position
    rows: Ints  # the deviations: a trace, a position, and a rank or INSERTED; empty if none are wanted


@inlined
def _push(tasks: Ints, n_tasks: int, step: int, node: int, first: int, second: int, third: int) -> int:
    task = tasks[n_tasks]
    task[0], task[1], task[2], task[3], task[4] = step, node, first, second, third
    return n_tasks + 1


@inner
def _n_before(events: Ints, position: int) -> int:
    low, high = 0, len(events)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if events[middle] < position else (low, middle)
    return low


@inner
def _gain_between(gains: Gains, node: int, start: int, end: int) -> int:
    events = gains.cells[own_events(gains, node)]
    return gain(gains, node, _n_before(events, start), _n_before(events, end))


@inner
def _cut(gains: Gains, node: int, rest: int, start: int, end: int, total: int) -> int:
    """The latest cut with which `node` and then `rest` gain `total`, or -1."""
    events = gains.cells[own_events(gains, node)]
    first = _n_before(events, start)
    for at in range(_n_before(events, end), first - 1, -1):
        gained = gain(gains, node, first, at)
        if at == first or gained > gain(gains, node, first, at - 1):
            cut = events[at - 1] + 1 if at > first else start
            if gained + _gain_between(gains, rest, cut, end) == total:
                return cut
    return -1


@inner
def _first_round(gains: Gains, loop: int, body: int, back: int, start: int, end: int) -> tuple[int, int]:
    """Where the body and the way back end, in the longest first round of a loop that has several."""
    events, total = gains.cells[own_events(gains, body)], _gain_between(gains, loop, start, end)
    first = _n_before(events, start)
    for at in range(_n_before(events, end), first, -1):
        gained, cut = gain(gains, body, first, at), events[at - 1] + 1
        if gained > gain(gains, body, first, at - 1):
            again = _cut(gains, back, loop, cut, end, total - gained)
            if again >= 0:
                return cut, again
    return start, _cut(gains, back, loop, start, end, total - gains.on_nothing[body])


@inlined
def _merge(way: WayBack, bottom: int, middle: int, top: int) -> None:
    """Interleave the skips of two parallel branches: by position, and at one position by rank."""
    skips, one, other = way.skips, middle - 1, top - 1
    for at in range(top - 1, bottom - 1, -1):
        if other < middle or (one >= bottom and skips[one] < skips[other]):
            way.merged[at], one = skips[one], one - 1
        else:
            way.merged[at], other = skips[other], other - 1
    for at in range(bottom, top):
        skips[at] = way.merged[at]


@inner
def _go_back(tree: PackedTree, gains: Gains, way: WayBack, trace: Ints, status: Ints) -> int:
    """Mark the matched events of a trace whose gains are filled, list its skips, and return their number."""
    tasks, following, n_skips, n_fills = way.tasks, len(trace), 0, 0
    way.is_matched[: len(trace)] = False
    n_tasks = _push(tasks, 0, _ALIGN, len(tree.kinds) - 1, 0, len(trace), n_fills)
    while n_tasks:
        n_tasks -= 1
        task = tasks[n_tasks]
        step, node, start, end, fill = task[0], task[1], task[2], task[3], task[4]
        if step == _TURN:
            # The branch starts from the same following event as the other did, which `_MERGE` holds.
            merge = tasks[n_tasks - 1]
            merge[2], merge[4], following = following, n_skips, merge[2]
        elif step == _MERGE:
            following = min(following, task[2])
            _merge(way, task[3], task[4], n_skips)
            continue
        if fill != n_fills or gains.is_alone[node]:
            fill_gains(tree, gains, trace, node, start, end, status)
            n_fills += 1
            if status[STOPPED]:
                break
        kind, left, right = tree.kinds[node], tree.lefts[node], tree.rights[node]
        events = gains.cells[own_events(gains, node)]
        events = events[_n_before(events, start) : _n_before(events, end)]
        total, most = _gain_between(gains, node, start, end), 0
        for position in events:
            most += gains.inserted[position]
        if total == most or (kind == LEAF and len(events)):
            for position in events[:1] if kind == LEAF else events:
                way.is_matched[position], following = True, min(following, position)
        elif kind == LEAF:
            way.skips[n_skips], n_skips = following << _RANK_BITS | way.ranks[node], n_skips + 1
        elif kind == PARALLEL:
            n_tasks = _push(tasks, n_tasks, _MERGE, node, following, n_skips, n_skips)
            n_tasks = _push(tasks, n_tasks, _TURN, left, start, end, n_fills)
            n_tasks = _push(tasks, n_tasks, _ALIGN, right, start, end, n_fills)
        elif kind == CHOICE:
            chosen = left if _gain_between(gains, left, start, end) == total else right
            n_tasks = _push(tasks, n_tasks, _ALIGN, chosen, start, end, n_fills)
        elif kind == SEQUENCE:
            cut = _cut(gains, left, right, start, end, total)
            n_tasks = _push(tasks, n_tasks, _ALIGN, left, start, cut, n_fills)
            n_tasks = _push(tasks, n_tasks, _ALIGN, right, cut, end, n_fills)
        else:
            while _gain_between(gains, left, start, end) < _gain_between(gains, node, start, end):
                cut, again = _first_round(gains, node, left, right, start, end)
                n_tasks = _push(tasks, n_tasks, _ALIGN, left, start, cut, n_fills)
                n_tasks = _push(tasks, n_tasks, _ALIGN, right, cut, again, n_fills)
                start = again
            n_tasks = _push(tasks, n_tasks, _ALIGN, left, start, end, n_fills)
    return n_skips


@inlined
def _write(way: WayBack, n_rows: int, trace: int, length: int, n_skips: int) -> int:
    """Add a trace's deviations to the rows, and return how many these are now."""
    for position in range(length + 1):
        while n_skips and way.skips[n_skips - 1] >> _RANK_BITS == position:
            row, n_rows, n_skips = way.rows[n_rows], n_rows + 1, n_skips - 1
            row[0], row[1], row[2] = trace, position, way.skips[n_skips] - (position << _RANK_BITS)
        if position < length and not way.is_matched[position]:
            row, n_rows = way.rows[n_rows], n_rows + 1
            row[0], row[1], row[2] = trace, position, INSERTED
    return n_rows


@inner
def align_with_tree(
    tree: PackedTree,
    gains: Gains,
    way: WayBack,
    traces: tuple[Ints, Ints],
    in_turn: Ints,
    costs: Ints,
    status: Ints,
) -> int:
    """Align some traces, given as leaves and offsets, until the search is STOPPED. Return the rows written.

    At first `gains.on_nothing` needs to hold only for the leaves.
    """
    leaves, offsets = traces
    root, on_nothing, n_rows = len(tree.kinds) - 1, gains.on_nothing, widened(0)
    for node in range(root + 1):
        kind, first, second = tree.kinds[node], on_nothing[tree.lefts[node]], on_nothing[tree.rights[node]]
        if kind != LEAF:
            on_nothing[node] = max(first, second) if kind == CHOICE else first + second * (kind != LOOP)
    for number in in_turn:
        trace = leaves[offsets[number] : offsets[number + 1]]
        fill_gains(tree, gains, trace, root, widened(0), len(trace), status)
        if status[STOPPED]:
            break
        cost = gains.inserted[: len(trace)].sum() - _gain_between(gains, root, widened(0), len(trace))
        if len(way.rows):
            n_skips = _go_back(tree, gains, way, trace, status)
            if status[STOPPED]:
                break
            n_rows = _write(way, n_rows, number, len(trace), n_skips)
        costs[number] = cost >> UNIT_BITS
    return n_rows

"""The cost of an optimal alignment with a process tree, by dynamic programming over intervals of the trace.

The *gain* of a subtree on an interval is the most that one of its runs can get: 1 for each event that it
matches, less 1 for each model move. A trace costs its length less the root's gain on all of it. No label
occurs twice, so two subtrees never want the same event, and the gains of parallel branches add up.

A table holds a subtree's gain on each interval `[start, end)`. A wider interval never gains less.
"""

from typing import NamedTuple

import numpy as np

from shaining.metrics.table_kernels import STOPPED, spend, widened
from shaining.metrics.tree_kernels import CHOICE, LEAF, LOOP, PARALLEL, SEQUENCE, PackedTree
from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.jit import inner

# Gains are 16-bit numbers. Neither a trace's length nor a tree's labels may pass this.
MAX_GAIN = 10_000
_LOWEST = -(2**15)
_CELLS_PER_STATE = 4096
_NO_TABLE = -1


class Gains(NamedTuple):
    """A node gains `max(its table + offset, floor)`. Without events of its own it needs no table."""

    cells: Ints  # [table, start, end]
    in_use: Bools  # per table
    tables: Ints  # per node
    offsets: Ints  # per node
    floors: Ints  # per node
    occurs: Bools  # per node: whether it is a leaf with an event in the trace
    spare_row: Ints


@inner
def _raise_to(row: Ints, other: Ints, offset: int) -> None:
    for at in range(len(other)):
        row[at] = max(row[at], np.int16(other[at] + offset))


@inner
def _new_table(gains: Gains, trace: Ints, node: int, without_event: int) -> None:
    """The table of a leaf, or of any node that has no events."""
    table = 0
    while gains.in_use[table]:
        table += 1
    gains.in_use[table], gains.tables[node] = True, table
    width = next_event = len(trace) + 1
    for start in range(len(trace), -1, -1):
        if start < len(trace) and trace[start] == node:
            next_event = start
        row = gains.cells[table, start, start:width]
        row[: next_event - start + 1] = without_event
        row[next_event - start + 1 :] = 1


@inner
def _settled(tree: PackedTree, gains: Gains, trace: Ints, node: int) -> int:
    """The number of a node's table, once its offset and floor are applied."""
    if gains.tables[node] == _NO_TABLE:
        _new_table(gains, trace, node, -tree.shortest[node])
    cells = gains.cells[gains.tables[node]]
    offset, floor = gains.offsets[node], gains.floors[node]
    if offset or floor > _LOWEST:
        for start in range(len(trace) + 1):
            row = cells[start, start : len(trace) + 1]
            for at in range(len(row)):
                row[at] = max(np.int16(row[at] + offset), np.int16(floor))
    gains.offsets[node], gains.floors[node] = 0, _LOWEST
    return gains.tables[node]


@inner
def _append(first: Ints, second: Ints, spare: Ints, trace: Ints, lowest: int, highest: int) -> int:
    """Make `first` the table of itself and then `second`, whose leaves are within the given nodes.

    The best cut of an interval is at its end, or at the first event of `second` after `first` gains more.
    Returns the cells visited.
    """
    width, work, on_nothing = len(trace) + 1, 0, second[0, 0]
    for start in range(width):
        row, tried = first[start, start:width], _LOWEST
        before = spare[: len(row)]
        for at in range(len(row)):
            before[at], row[at] = row[at], row[at] + on_nothing
        for at in range(len(row) - 1):
            if before[at] > tried and lowest <= trace[start + at] <= highest:
                tried = widened(before[at])
                _raise_to(row[at:], second[start + at, start + at : width], tried)
                work += len(row) - at
    return work


@inner
def _repeat(cells: Ints, spare: Ints, width: int) -> int:
    """Make a table that of one or more rounds, and return the cells visited.

    A first round ends only where it gains more than a shorter one, and more than several rounds do.
    """
    work = 0
    for start in range(width - 1, -1, -1):
        row = cells[start, start:width]
        several = spare[: len(row)]
        several[:] = _LOWEST
        for at in range(1, len(row)):
            if row[at] > row[at - 1] and row[at] > several[at]:
                _raise_to(several[at:], cells[start + at, start + at : width], widened(row[at]))
                work += len(row) - at
        _raise_to(row, several, widened(0))
    return work


@inner
def _combine(tree: PackedTree, gains: Gains, trace: Ints, node: int) -> int:
    """Compute a node's table from those of both children, and return the cells visited."""
    kind, left, right, width = tree.kinds[node], tree.lefts[node], tree.rights[node], len(trace) + 1
    first, second = (
        gains.cells[_settled(tree, gains, trace, left)],
        gains.cells[_settled(tree, gains, trace, right)],
    )
    spare, work = gains.spare_row, 2 * width * width
    if kind == SEQUENCE:
        work += _append(first, second, spare, trace, tree.lowest[right], right)
    elif kind == LOOP:
        # The body, and then any number of rounds of the way back and the body.
        work += _append(second, first, spare, trace, tree.lowest[left], left) + _repeat(second, spare, width)
        gains.floors[right] = 0
        work += _append(
            first, gains.cells[_settled(tree, gains, trace, right)], spare, trace, tree.lowest[node], node
        )
    else:
        for start in range(width):
            row, other = first[start, start:width], second[start, start:width]
            if kind == PARALLEL:
                for at in range(len(row)):
                    row[at] += other[at]
            else:
                _raise_to(row, other, widened(0))
    gains.tables[node], gains.in_use[gains.tables[right]] = gains.tables[left], False
    return work


@inner
def _pass_up(tree: PackedTree, gains: Gains, trace: Ints, node: int, child: int, other: int) -> int:
    """Give a node the table of its only child with events, and return the cells visited."""
    gain, work = -tree.shortest[other], 0
    if tree.kinds[node] == LOOP:
        # Each round pays for the way back, which the last one gets back below.
        gains.offsets[child] += gain
        gains.floors[child] += gain * (gains.floors[child] > _LOWEST)
        width = len(trace) + 1
        cells = gains.cells[_settled(tree, gains, trace, child)]
        work, gain = width * width + _repeat(cells, gains.spare_row, width), -gain
    offset, floor = gains.offsets[child], gains.floors[child]
    if tree.kinds[node] == CHOICE:
        floor = max(floor, gain)
    else:
        offset, floor = offset + gain, floor + gain * (floor > _LOWEST)
    gains.tables[node], gains.offsets[node], gains.floors[node] = gains.tables[child], offset, floor
    return work


@inner
def _cost(tree: PackedTree, gains: Gains, trace: Ints, status: Ints) -> int:
    root, work = len(tree.kinds) - 1, 0
    gains.in_use[:], gains.tables[:], gains.offsets[:], gains.floors[:] = False, _NO_TABLE, 0, _LOWEST
    gains.occurs[:] = False
    for leaf in trace:
        if leaf >= 0:
            gains.occurs[leaf] = True
    for node in range(root + 1):
        left, right = tree.lefts[node], tree.rights[node]
        if tree.kinds[node] == LEAF:
            if gains.occurs[node]:
                _new_table(gains, trace, node, -tree.shortest[node])
        elif gains.tables[right] == _NO_TABLE:
            if gains.tables[left] != _NO_TABLE:
                work += _pass_up(tree, gains, trace, node, left, right)
        elif gains.tables[left] == _NO_TABLE and tree.kinds[node] != LOOP:
            work += _pass_up(tree, gains, trace, node, right, left)
        else:
            work += _combine(tree, gains, trace, node)
        if work >= _CELLS_PER_STATE:
            spend(status, work // _CELLS_PER_STATE)
            work %= _CELLS_PER_STATE
            if status[STOPPED]:
                return 0
    return len(trace) - gains.cells[_settled(tree, gains, trace, root), 0, len(trace)]


@inner
def align_with_tree(
    tree: PackedTree, gains: Gains, traces: tuple[Ints, Ints], chosen: Ints, costs: Ints, status: Ints
) -> None:
    """Fill in the costs of the `chosen` traces, given as leaves and offsets, until the search is STOPPED."""
    leaves, offsets = traces
    for variant in chosen:
        cost = _cost(tree, gains, leaves[offsets[variant] : offsets[variant + 1]], status)
        if status[STOPPED]:
            return
        costs[variant] = cost

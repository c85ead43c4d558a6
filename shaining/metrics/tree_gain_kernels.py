"""What each subtree of a process tree can gain on each interval of a trace, by dynamic programming.

The *gain* of a subtree on an interval is the most that one of its runs can get: for each event that it
matches, what inserting that event would cost, less the cost of the activities that it skips. No label occurs
twice, so two subtrees never want the same event, and the gains of parallel branches add up.

A node's table has its gain on each interval of the events of its own leaves, so most tables are small. Rows
are filled from the last start to the first. A wider interval never gains less.
"""

from typing import NamedTuple

import numpy as np

from shaining.metrics.table_kernels import STOPPED, spend, widened
from shaining.metrics.tree_kernels import CHOICE, LEAF, LOOP, PARALLEL, PackedTree
from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.jit import inlined, inner

_LOWEST = -(2**62)
_CELLS_PER_STATE = 4096
# Rows of `Gains.spare`. Per child: its events before each of the parent's, and its row in the parent's terms.
_COUNTS, _ROWS = 0, 2
# In a sequence: the best gain per end in the second child, and what the first child gave each cut so far.
_BEST, _TRIED = 4, 5
_ROUND, N_SPARE_ROWS = 6, 7


class Gains(NamedTuple):
    """A node's *block* holds the positions of its events, and then the rows of its triangular table."""

    cells: Ints  # the blocks; it has room for three of the largest beyond `n_kept`
    n_kept: int  # past this many cells, a node's block takes the place of all those in its subtree
    inserted: Ints  # per position: the cost of inserting its event
    on_nothing: Ints  # per node: its gain without events, which is also the least that it gains
    sizes: Ints  # per node: its events
    blocks: Ints  # per node: where its block starts
    offsets: Ints  # per node: what to add to its table, which is its child's if the other has no events
    bases: Ints  # per node: where the blocks of its subtree start
    is_alone: Bools  # per node: whether the blocks of its children are gone
    spare: Ints


@inlined
def block_size(n_events: int) -> int:
    return n_events + (n_events + 1) * (n_events + 2) // 2


@inlined
def own_events(gains: Gains, node: int) -> slice:
    """The cells with the positions of a node's events."""
    return slice(gains.blocks[node], gains.blocks[node] + gains.sizes[node])


@inlined
def _row(block: int, size: int, start: int) -> slice:
    """A table's cells for the ends from `start` on."""
    first = block + size + start * (size + 1) - start * (start - 1) // 2
    return slice(first, first + size + 1 - start)


@inlined
def gain(gains: Gains, node: int, start: int, end: int) -> int:
    """A node's gain on its own events from `start` to just before `end`."""
    if start == end:
        return gains.on_nothing[node]
    row = gains.cells[_row(gains.blocks[node], gains.sizes[node], start)]
    return max(row[end - start] + gains.offsets[node], gains.on_nothing[node])


@inlined
def _raise_to(row: Ints, other: Ints, offset: int) -> None:
    for at in range(len(other)):
        row[at] = max(row[at], other[at] + offset)


@inner
def _fill_leaf(gains: Gains, trace: Ints, node: int, start: int) -> None:
    """A leaf matches the first of its events, as no later one costs more to insert."""
    events, position = gains.cells[own_events(gains, node)], start
    for at in range(len(events)):
        while trace[position] != node:
            position += 1
        events[at], position = position, position + 1
        row = gains.cells[_row(gains.blocks[node], len(events), at)]
        row[:] = gains.inserted[events[at]]
        row[0] = gains.on_nothing[node]
    gains.cells[gains.blocks[node] + block_size(len(events)) - 1] = gains.on_nothing[node]


@inlined
def _merge_events(gains: Gains, node: int, left: int, right: int) -> None:
    events = gains.cells[own_events(gains, node)]
    first, second = gains.cells[own_events(gains, left)], gains.cells[own_events(gains, right)]
    i = j = gains.spare[_COUNTS, 0] = gains.spare[_COUNTS + 1, 0] = 0
    for at in range(len(events)):
        if j == len(second) or (i < len(first) and first[i] < second[j]):
            events[at], i = first[i], i + 1
        else:
            events[at], j = second[j], j + 1
        gains.spare[_COUNTS, at + 1], gains.spare[_COUNTS + 1, at + 1] = i, j


@inlined
def _child_row(gains: Gains, child: int, side: int, start: int, size: int) -> None:
    """Turn a child's gains on its parent's events from the next start into those from `start`."""
    counts, row = gains.spare[_COUNTS + side, start : size + 1], gains.spare[_ROWS + side, start : size + 1]
    row[0] = least = gains.on_nothing[child]
    if start < size and counts[1] > counts[0]:
        first, offset = counts[0], gains.offsets[child]
        own = gains.cells[_row(gains.blocks[child], gains.sizes[child], first)]
        for at in range(len(row)):
            row[at] = max(own[np.uint64(counts[at] - first)] + offset, least)


@inlined
def _append(gains: Gains, row: Ints, first: Ints, second: int, start: int) -> int:
    """Make `row` the gains of the row `first` and then the node `second`, and return the cells visited.

    The best cut is at the end, or at the first event of `second` after `first` gains more. What the cuts
    gave for later starts still holds.
    """
    counts, best = gains.spare[_COUNTS + 1, start : start + len(row)], gains.spare[_BEST]
    tried, most, work = gains.spare[_TRIED, start:], _LOWEST, 0
    best[counts[0]], tried[0] = _LOWEST, _LOWEST
    for at in range(len(row) - 1):
        if counts[at + 1] > counts[at]:
            most = max(most, tried[at])
            if first[at] > most:
                most = tried[at] = first[at]
                own = gains.cells[_row(gains.blocks[second], gains.sizes[second], counts[at])]
                _raise_to(best[counts[at] + 1 :], own[1:], most + gains.offsets[second])
                work += len(own)
            if at == 0:
                break  # `first` has no new event
    least = gains.on_nothing[second]
    for at in range(len(row)):
        row[at] = max(best[np.uint64(counts[at])], first[at] + least)
    return work


@inlined
def _repeat(cells: Ints, block: int, size: int, start: int, body: Ints, one_round: Ints) -> int:
    """Fill a row of a loop's table, and return the cells visited. A round is the body and the way back.

    The gains of any number of rounds are in a second table. A first round needs trying only where it gains
    more than several do.
    """
    beyond, work = block + block_size(size), 0
    row, rounds = cells[_row(block, size, start)], cells[_row(beyond, size, start)]
    for at in range(len(row)):
        row[at], rounds[at] = body[at], 0
    for at in range(1, len(row)):
        if at == 1 or one_round[at] > rounds[at]:
            # The first event can also be inserted, in place of a round.
            gained = max(one_round[at], 0)
            _raise_to(rounds[at:], cells[_row(beyond, size, start + at)], gained)
            _raise_to(row[at:], cells[_row(block, size, start + at)], gained)
            work += len(row) - at
    return work


@inner
def _combine(gains: Gains, kind: int, node: int, left: int, right: int) -> int:
    """Fill a node's block from those of its children, and return the cells visited."""
    block, size, work = gains.blocks[node], gains.sizes[node], 0
    _merge_events(gains, node, left, right)
    for start in range(size, -1, -1):
        row, first = gains.cells[_row(block, size, start)], gains.spare[_ROWS, start:]
        _child_row(gains, left, widened(0), start, size)
        if kind in (PARALLEL, CHOICE):
            _child_row(gains, right, widened(1), start, size)
            second = gains.spare[_ROWS + 1, start:]
            for at in range(len(row)):
                row[at] = first[at] + second[at] if kind == PARALLEL else max(first[at], second[at])
        else:
            both = gains.spare[_ROUND, : len(row)] if kind == LOOP else row
            work += _append(gains, both, first, right, start)
            if kind == LOOP:
                work += _repeat(gains.cells, block, size, start, first, both)
    return work + 2 * block_size(size)


@inner
def fill_gains(
    tree: PackedTree, gains: Gains, trace: Ints, root: int, start: int, end: int, status: Ints
) -> None:
    """Fill the blocks of a subtree for an interval of a trace of leaves, unless the search is STOPPED."""
    sizes, blocks, offsets, lowest = gains.sizes, gains.blocks, gains.offsets, tree.lowest[root]
    sizes[lowest : root + 1], gains.is_alone[lowest : root + 1] = 0, False
    for leaf in trace[start:end]:
        if lowest <= leaf <= root:
            sizes[leaf] += 1
    top = work = 0
    for node in range(lowest, root + 1):
        kind, left, right = tree.kinds[node], tree.lefts[node], tree.rights[node]
        gains.bases[node], blocks[node], offsets[node] = top, top, 0
        if kind != LEAF:
            sizes[node] = sizes[left] + sizes[right]
        if not sizes[node]:
            continue
        if kind == LEAF:
            _fill_leaf(gains, trace, node, start)
        elif kind == LOOP or (sizes[left] and sizes[right]):
            work += _combine(gains, kind, node, left, right)
        else:
            child, other = (left, right) if sizes[left] else (right, left)
            blocks[node] = blocks[child]
            offsets[node] = offsets[child] + (0 if kind == CHOICE else gains.on_nothing[other])
            continue
        n_cells = block_size(sizes[node])
        if top + n_cells > gains.n_kept and kind != LEAF and node != root:
            blocks[node], gains.is_alone[node] = gains.bases[tree.lowest[node]], True
            for at in range(n_cells):
                gains.cells[blocks[node] + at] = gains.cells[top + at]
        top = blocks[node] + n_cells
        spend(status, work // _CELLS_PER_STATE)
        work %= _CELLS_PER_STATE
        if status[STOPPED]:
            return

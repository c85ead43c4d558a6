"""Replay and alignments on a model's process tree, where it has one and the budget holds their tables."""

from typing import TypeVar

import numpy as np

from shaining.metrics.aligned import Alignments
from shaining.metrics.base import Run
from shaining.metrics.queue_kernels import UNALIGNED
from shaining.metrics.table_kernels import STATES_LEFT, STOPPED, new_status
from shaining.metrics.tie_kernels import INSERTED, MOST_MOVES
from shaining.metrics.tree_alignment_kernels import WayBack, align_with_tree
from shaining.metrics.tree_gain_kernels import N_SPARE_ROWS, Gains
from shaining.metrics.tree_kernels import NO_NODE
from shaining.metrics.tree_packing import packed_tree
from shaining.metrics.tree_replay_kernels import Positions, Stops, replay_on_tree
from shaining.metrics.trie_kernels import Walk
from shaining.numerics.arrays import Ints

Length = TypeVar("Length", int, Ints)

# The tables of a replay take at most this many bytes per state of the budget.
_BYTES_PER_STATE = 32
# Those of an alignment take this many 64-bit cells, and some more to keep what the way back would fill again.
_WORKING_CELLS_PER_STATE, _KEPT_CELLS_PER_STATE, _MOST_KEPT_CELLS = 6, 2, 1 << 22


def replay_tree(run: Run, walk: Walk) -> bool:
    """Replay the log on the model's tree into `walk`, and return whether that was possible."""
    if (packed := run.shared(packed_tree)) is None:
        return False
    longest, n_nodes = int(run.log.lengths.max(initial=0)), len(packed.tree.kinds)
    n_words, n_stops = longest // 64 + 1, longest * packed.loop_depth + n_nodes
    if 8 * n_words * (3 * n_nodes + 2 * n_stops) > _BYTES_PER_STATE * run.max_states:
        return False
    sets = Positions(
        begun=np.empty((n_nodes, n_words), np.int64),
        complete=np.empty((n_nodes, n_words), np.int64),
        starts=np.empty((n_nodes, n_words), np.int64),
        last=np.empty(n_nodes, np.int64),
        overtaken=np.empty(n_nodes, np.int64),
        stack=np.empty(n_nodes, np.int64),
    )
    stops = Stops(
        latest=np.empty(n_nodes, np.int64),
        earlier=np.empty(n_stops, np.int64),
        position=np.empty(n_stops, np.int64),
        before_body=np.empty((n_stops, n_words), np.int64),
        after_body=np.empty((n_stops, n_words), np.int64),
        n_stops=np.zeros(1, np.int64),
    )
    status = new_status(run.max_states)
    replay_on_tree(packed.tree, sets, stops, (run.log.events, packed.leaves, run.log.offsets), walk, status)
    return not status[STOPPED]


def align_tree(run: Run, found: Alignments) -> int:
    """Align the UNALIGNED traces, the shortest first, and return the states that it spent.

    The work is quadratic in a trace's length, so half the budget is left for a search of the longest ones.
    """
    packed = run.shared(packed_tree)
    if packed is None or packed.tree.n_labels[-1] > MOST_MOVES:
        return 0
    lengths = np.diff(found.offsets)
    small = (lengths <= MOST_MOVES) & (_working_cells(lengths) <= _WORKING_CELLS_PER_STATE * run.max_states)
    chosen = np.flatnonzero((found.costs == UNALIGNED) & small)
    in_turn, longest = chosen[np.argsort(lengths[chosen], kind="stable")], int(lengths[chosen].max(initial=0))
    leaves = np.array([packed.leaf_of.get(name, NO_NODE) for name in found.activities], np.int64)
    by_rank, n_nodes = found.extras.skipped.argsort(), len(packed.tree.kinds)
    # The extra entries take the activities that the tree lacks.
    ranks, on_nothing = np.zeros((2, n_nodes + 1), np.int64)
    ranks[leaves[by_rank]] = np.arange(len(by_rank))
    inserted, skipped = found.weights()
    on_nothing[leaves] = -skipped
    n_kept = min(_KEPT_CELLS_PER_STATE * run.max_states, n_nodes * _working_cells(longest), _MOST_KEPT_CELLS)
    gains = Gains(
        cells=np.empty(n_kept + _working_cells(longest), np.int64),
        n_kept=n_kept,
        inserted=inserted,
        on_nothing=on_nothing,
        sizes=np.empty(n_nodes, np.int64),
        blocks=np.empty(n_nodes, np.int64),
        offsets=np.empty(n_nodes, np.int64),
        bases=np.empty(n_nodes, np.int64),
        is_alone=np.empty(n_nodes, bool),
        spare=np.empty((N_SPARE_ROWS, longest + 1), np.int64),
    )
    # No optimal alignment has more deviations than the trace and the shortest run have steps.
    most_deviations = lengths[chosen] + packed.tree.shortest[-1] + 1
    way = WayBack(
        ranks=ranks,
        tasks=np.empty((2 * (longest + n_nodes) + 1, 5), np.int64),
        skips=np.empty(most_deviations.max(initial=0), np.int64),
        merged=np.empty(most_deviations.max(initial=0), np.int64),
        is_matched=np.empty(longest, bool),
        rows=np.empty((most_deviations.sum() * found.settles_ties, 3), np.int64),
    )
    status, traces = new_status(run.max_states // 2), (packed.leaves, found.offsets)
    allowed = int(status[STATES_LEFT])
    rows = way.rows[: align_with_tree(packed.tree, gains, way, traces, in_turn, found.costs, status)].copy()
    rows[:, 2] = np.append(by_rank, INSERTED)[rows[:, 2]]
    found.record(rows)
    return allowed - max(int(status[STATES_LEFT]), 0)


def _working_cells(length: Length) -> Length:
    """Return the room for a trace's largest block, those of its children, and the second table of a loop."""
    return 3 * ((length + 4) ** 2 // 2)

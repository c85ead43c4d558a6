"""Replay and alignments on a model's process tree, where it has one and the budget holds their tables."""

import numpy as np

from shaining.metrics.base import Run
from shaining.metrics.queue_kernels import UNALIGNED
from shaining.metrics.table_kernels import STATES_LEFT, STOPPED, new_status
from shaining.metrics.tree_alignment_kernels import MAX_GAIN, Gains, align_with_tree
from shaining.metrics.tree_packing import packed_tree
from shaining.metrics.tree_replay_kernels import Positions, Stops, replay_on_tree
from shaining.metrics.trie_kernels import Walk
from shaining.numerics.arrays import Ints

# The tables take at most this many bytes per state of the budget.
_BYTES_PER_STATE = 32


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


def align_tree(run: Run, offsets: Ints, costs: Ints) -> int:
    """Fill in UNALIGNED costs, the shortest traces first, and return the states that it spent.

    The work is quadratic in a trace's length, so half the budget is left for a search of the longest ones.
    """
    packed = run.shared(packed_tree)
    if packed is None or packed.tree.n_labels[-1] > MAX_GAIN:
        return 0
    # With the larger child first, a table waits only at a node where the rest is less than half.
    n_nodes = len(packed.tree.kinds)
    n_tables, lengths = n_nodes.bit_length() + 1, np.diff(offsets)
    small = (lengths <= MAX_GAIN) & (2 * n_tables * (lengths + 1) ** 2 <= _BYTES_PER_STATE * run.max_states)
    chosen = np.flatnonzero((costs == UNALIGNED) & small)
    width = lengths[chosen].max(initial=0) + 1
    gains = Gains(
        cells=np.empty((n_tables, width, width), np.int16),
        in_use=np.empty(n_tables, bool),
        tables=np.empty(n_nodes, np.int64),
        offsets=np.empty(n_nodes, np.int64),
        floors=np.empty(n_nodes, np.int64),
        occurs=np.empty(n_nodes, bool),
        spare_row=np.empty(width, np.int16),
    )
    status = new_status(run.max_states // 2)
    allowed = int(status[STATES_LEFT])
    in_turn = chosen[np.argsort(lengths[chosen], kind="stable")]
    align_with_tree(packed.tree, gains, (packed.leaves, offsets), in_turn, costs, status)
    return allowed - max(int(status[STATES_LEFT]), 0)

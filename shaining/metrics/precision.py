"""Escaping-edges precision."""

from contextlib import suppress

import numpy as np

from shaining.errors import LimitError
from shaining.metrics.alignments import alignments
from shaining.metrics.base import Absent, Run
from shaining.metrics.inclusive.game import has_game
from shaining.metrics.inclusive.replay import game_walk
from shaining.metrics.replay import complete_walk
from shaining.metrics.trie_kernels import Walk, count_escapes

# The net of a larger diagram with inclusive joins takes longer to build than its game takes to search.
_MOST_NODES_FOR_NET = 400


def _walk(run: Run) -> Walk:
    """A diagram's game is quicker where few tokens move at once, and its net where many do."""
    if has_game(run):
        with suppress(Absent):
            return game_walk(run, quickly=True)
        if len(run.model.diagram.nodes) <= _MOST_NODES_FOR_NET:
            with suppress(Absent, LimitError):
                return complete_walk(run)
        return game_walk(run)
    return complete_walk(run)


def precision(run: Run) -> float:
    """Precision is the prefix precision of the aligned log, in which each case is a run of the model."""
    found = run.shared(alignments)
    if not found.costs[1:].any():
        return prefix_precision(run)
    return prefix_precision(run.on(found.aligned_log()))


def prefix_precision(run: Run) -> float:
    """Return the share of what the model allows after the log's prefixes that the log also shows there."""
    log, walk = run.log, _walk(run)
    prefixes = np.zeros((log.lengths.max(initial=0) + 1, 3), np.int64)
    allowed, unused = count_escapes(log.events, log.offsets, log.counts, walk, prefixes)
    return 1 - unused / allowed if allowed else 1.0

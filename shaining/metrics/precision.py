"""Escaping-edges precision."""

import numpy as np

from shaining.metrics.base import Run
from shaining.metrics.replay import complete_walk
from shaining.metrics.trie_kernels import count_escapes


def precision(run: Run) -> float:
    """Of the activities that the model allows after the log's prefixes, the share that the log shows."""
    log, walk = run.log, complete_walk(run)
    prefixes = np.zeros((log.lengths.max(initial=0) + 1, 3), np.int64)
    allowed, unused = count_escapes(log.events, log.offsets, log.counts, walk, prefixes)
    return 1 - unused / allowed if allowed else 1.0

"""Escaping-edges precision."""

from shaining.metrics.base import Run
from shaining.metrics.replay import complete_replay


def precision(run: Run) -> float:
    """Of the activities that the model allows after the log's prefixes, the share that the log shows."""
    replay = complete_replay(run)
    return 1 - replay.unused / replay.allowed if replay.allowed else 1.0

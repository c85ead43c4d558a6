"""Alignment fitness."""

import numpy as np

from shaining.metrics.alignments import alignment_costs
from shaining.metrics.base import Run
from shaining.metrics.inclusive.alignments import game_costs
from shaining.metrics.inclusive.game import has_game
from shaining.metrics.queue_kernels import UNALIGNED
from shaining.metrics.replay import first_replay
from shaining.numerics.arrays import Ints


def fitness(run: Run) -> float:
    """Fitness is 1 minus the cost of all optimal alignments, over their cost with no synchronous move."""
    log, (cheapest_run, costs) = run.log, run.shared(_costs)
    worst = log.n_events + log.n_cases * cheapest_run
    return 1 - int(costs @ log.counts) / worst if worst else 1.0


def share_fitting(run: Run) -> float:
    """The share of the cases that the model replays without a deviation."""
    _, costs = run.shared(_costs)
    return int(run.log.counts[costs == 0].sum()) / run.log.n_cases


def _costs(run: Run) -> tuple[int, Ints]:
    """The cost of the model's cheapest run (0 if all variants fit), and each variant's alignment cost."""
    if has_game(run):
        return game_costs(run)
    if (fits := run.shared(first_replay).walk.fits).all():
        return 0, np.zeros(len(fits), np.int64)
    return alignment_costs(run, np.where(fits, 0, UNALIGNED))

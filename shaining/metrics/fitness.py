"""Alignment fitness."""

import numpy as np

from shaining.metrics.alignments import alignment_costs
from shaining.metrics.base import Run
from shaining.metrics.inclusive.alignments import game_costs
from shaining.metrics.inclusive.game import has_game
from shaining.metrics.queue_kernels import UNALIGNED
from shaining.metrics.replay import first_replay


def fitness(run: Run) -> float:
    """1 - the optimal alignment costs / the costs of aligning with no synchronous move, over all traces."""
    log = run.log
    if has_game(run):
        cheapest_run, costs = game_costs(run)
    elif (fits := run.shared(first_replay).walk.fits).all():
        return 1.0
    else:
        cheapest_run, costs = alignment_costs(run, np.where(fits, 0, UNALIGNED))
    worst = log.n_events + log.n_cases * cheapest_run
    return 1 - int(costs @ log.counts) / worst if worst else 1.0

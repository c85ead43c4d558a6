"""Alignment fitness."""

from shaining.metrics.aligned import Alignments
from shaining.metrics.alignments import alignments
from shaining.metrics.base import Run


def fitness(run: Run) -> float:
    """Fitness is 1 minus the cost of all optimal alignments, over their cost with no synchronous move."""
    return fitness_of(run.shared(alignments))


def fitness_of(found: Alignments) -> float:
    worst = found.log.n_events + found.log.n_cases * int(found.costs[0])
    return 1 - int(found.costs[1:] @ found.log.counts) / worst if worst else 1.0


def share_fitting(run: Run) -> float:
    """The share of the cases that the model replays without a deviation."""
    return int(run.log.counts[run.shared(alignments).costs[1:] == 0].sum()) / run.log.n_cases

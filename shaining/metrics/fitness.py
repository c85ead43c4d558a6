"""Alignment fitness."""

from shaining.metrics.aligned import Alignments
from shaining.metrics.alignments import alignments
from shaining.metrics.base import Absent, Cause, Run
from shaining.numerics.arrays import Ints
from shaining.specs.estimates import Estimate


def fitness(run: Run) -> float:
    """Fitness is 1 minus the cost of all optimal alignments, over their cost with no synchronous move."""
    return fitness_of(run.shared(alignments))


def fitness_of(found: Alignments) -> float:
    """Return the fitness of these alignments, with bounds on that of optimal ones unless they are optimal."""

    def by(costs: Ints, cheapest_run: int) -> float:
        worst = found.log.n_events + found.log.n_cases * int(cheapest_run)
        return max(1 - int(costs[1:] @ found.log.counts) / worst, 0.0) if worst else float(not costs.any())

    value = by(found.costs, found.costs[0])
    if found.is_optimal:
        return value
    low, high = by(found.costs, found.least[0]), by(found.least, found.costs[0])
    return value if low == high else Estimate(value, low, high)


def share_fitting(run: Run) -> float:
    """The share of the cases that the model replays without a deviation. It is never an estimate."""
    found = run.shared(alignments)
    fits = found.costs[1:] == 0
    if not found.is_optimal and not (fits | (found.least[1:] > 0)).all():
        raise Absent(Cause.BUDGET)
    return int(run.log.counts[fits].sum()) / run.log.n_cases

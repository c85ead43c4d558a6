"""Generalization: fitness on cases that the miner has not seen, by cross-validation."""

from statistics import fmean

import numpy as np

from shaining.logs import Log
from shaining.metrics.alignments import alignments
from shaining.metrics.base import Absent, Cause, Metric, Run
from shaining.metrics.fitness import fitness_of
from shaining.numerics.arrays import Ints
from shaining.specs.estimates import Estimate

N_FOLDS = 3


def generalization(run: Run) -> float:
    """The mean, over the folds, of a fold's fitness on the model that is mined from the other folds."""
    return _mean([fitness_of(alignments(part, settles_ties=False)) for part in run.shared(_held_back)])


def on_unseen_cases(metric: Metric, run: Run) -> float:
    """The same mean for any metric."""
    return _mean([part.value(metric) for part in run.shared(_held_back)])


def _mean(values: list[float]) -> float:
    """The mean of estimates is one, and so are the means of their bounds."""
    if not any(isinstance(one, Estimate) for one in values):
        return fmean(values)
    lows, highs = zip(*(one.ends if isinstance(one, Estimate) else (one, one) for one in values), strict=True)
    return Estimate(fmean(values), fmean(lows), fmean(highs))


def _held_back(run: Run) -> list[Run]:
    """Return a run per fold, whose model is mined from the other folds."""
    log = run.log
    if run.rediscover is None or log.n_cases < N_FOLDS:
        raise Absent(Cause.NOT_MEASURED)
    parts = ((_part(log, fold), run.rediscover(_part(log, log.counts - fold))) for fold in folds(log))
    return [Run(part, output, None, run.max_states, precision=run.precision) for part, output in parts]


def folds(log: Log) -> list[Ints]:
    """Deal the log's cases into folds, seeded by its id, and return each fold's count of every variant."""
    random, left = np.random.default_rng(int(log.id, 16)), log.counts
    dealt: list[Ints] = []
    for n_open in range(N_FOLDS, 0, -1):
        dealt.append(random.multivariate_hypergeometric(left, left.sum() // n_open))
        left = left - dealt[-1]
    return dealt


def _part(log: Log, counts: Ints) -> Log:
    kept = counts > 0
    offsets = np.append(0, np.cumsum(log.lengths[kept]))
    return Log.from_codes(log.activities, log.events[np.repeat(kept, log.lengths)], offsets, counts[kept])

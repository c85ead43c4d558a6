"""Quality: the one number by which evaluations and advice rank models, unless they are given weights."""

from functools import partial
from math import exp

from shaining.metrics import METRICS
from shaining.metrics.base import Absent, Run
from shaining.specs.estimates import Estimate

# A node must pay for reading it, and for the case that it may only memorise. `benchmarks.objectives`
# compares other choices by how well they recover known processes.
_COST_PER_NODE, _CASES_PER_NODE = 0.0004, 0.4
# Without these, a log of a handful of cases could not pay for a model of its own activities.
_SPARE_CASES = 30


def quality_of(fscore: float, separation: float, size: float, n_cases: int, top_share: float) -> float:
    """The mean of the F-score and of how well real cases are told from altered ones, discounted per node.

    Up to the `top_share` of the most frequent variant, `separation` makes no difference. That much takes no
    mining, and would let that variant, followed by a loop that allows everything, beat a real model.
    """
    per_node = _COST_PER_NODE + _CASES_PER_NODE / (n_cases + _SPARE_CASES)
    return (fscore + max(separation, top_share)) / 2 * exp(-per_node * size)


def quality(run: Run) -> float:
    """The model's quality. Where it is too hard to say which cases fit, it is an estimate that none does."""
    fscore, size = run.value(METRICS["fscore"]), run.value(METRICS["size"])
    n_cases = run.log.n_cases
    top_share = int(run.log.counts.max()) / n_cases
    rate = partial(quality_of, fscore, size=size, n_cases=n_cases, top_share=top_share)
    try:
        fitting = run.value(METRICS["fitting"])
        separation = fitting - (1 - run.value(METRICS["rejecting"])) if fitting > top_share else 0
    except Absent:
        return Estimate(rate(0))
    return Estimate(rate(separation)) if isinstance(fscore, Estimate) else rate(separation)

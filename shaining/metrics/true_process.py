"""Fitness and precision against fresh, noise-free traces of the process behind a generated log."""

from shaining.metrics import METRICS
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.fitness import fitness


def true_fitness(run: Run) -> float:
    return fitness(run.shared(_on_fresh_traces))


def true_precision(run: Run) -> float:
    return run.shared(_on_fresh_traces).value(METRICS["precision"])


def _on_fresh_traces(run: Run) -> Run:
    if run.fresh_log is None:
        raise Absent(Cause.NOT_MEASURED)
    return run.on(run.fresh_log())

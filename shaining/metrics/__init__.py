"""What is measured of a miner's result. Each implementation is imported only when it runs."""

from shaining.metrics.base import Absent, Cause, Metric, Run
from shaining.registry import Registry


def _fscore(run: Run) -> float:
    fitness, precision = run.value(METRICS["fitness"]), run.value(METRICS["precision"])
    return 2 * fitness * precision / (fitness + precision) if fitness + precision else 0.0


def _exec_time(run: Run) -> float:
    if run.seconds is None:
        raise Absent(Cause.NOT_MEASURED)
    return run.seconds


_BUILT_IN = [
    Metric(
        "fitness",
        "shaining.metrics.fitness:fitness",
        "How much of the log the model can replay, by optimal alignments: 1 is all of it.",
    ),
    Metric(
        "precision",
        "shaining.metrics.precision:precision",
        "How little the model allows that the log never shows: 1 is nothing.",
    ),
    Metric("fscore", _fscore, "The harmonic mean of fitness and precision."),
    Metric("size", "shaining.metrics.complexity:size", "The nodes of the BPMN model.", False),
    Metric(
        "cfc",
        "shaining.metrics.complexity:cfc",
        "Control-flow complexity: how many ways the gateways of the BPMN model can branch.",
        False,
    ),
    Metric("exec_time", _exec_time, "The CPU seconds of discovery.", False),
    Metric(
        "soundness",
        "shaining.metrics.soundness:soundness",
        "1 if every case can finish cleanly and every step can occur (a sound workflow net), else 0.",
    ),
]
DEFAULT_METRICS = tuple(metric.name for metric in _BUILT_IN)
METRICS = Registry("metric", _BUILT_IN, Metric)

__all__ = ["DEFAULT_METRICS", "METRICS", "Absent", "Cause", "Metric", "Run"]

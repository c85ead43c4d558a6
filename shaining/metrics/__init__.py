"""What is measured of a miner's result. Each implementation is imported only when it runs."""

from collections.abc import Iterable
from functools import partial

from shaining.metrics.base import Absent, Metric, Run
from shaining.registry import Registry, call
from shaining.specs.causes import Cause
from shaining.specs.parts import Scale
from shaining.specs.precision import PREFIXES

QUALITY = "model_quality"


def _precision(run: Run) -> float:
    if run.precision == PREFIXES:
        return run.value(METRICS["prefix_precision"])
    over_whole_cases: float = call("shaining.metrics.precision:precision", run)
    return over_whole_cases


def _fscore(run: Run, of: tuple[str, str] = ("fitness", "precision")) -> float:
    fitness, precision = (run.value(METRICS[name]) for name in of)
    return 2 * fitness * precision / (fitness + precision) if fitness + precision else 0.0


def _exec_time(run: Run) -> float:
    if run.seconds is None:
        raise Absent(Cause.NOT_MEASURED)
    return run.seconds


_share = partial(Metric, low=0, high=1, rediscovers=False)
_cost = partial(Metric, higher_is_better=False, low=0, rediscovers=False)
_DEFAULT = [
    _share(
        "fitness",
        "shaining.metrics.fitness:fitness",
        "How much of the log the model can replay, by optimal alignments: 1 is all of it.",
    ),
    _share(
        "fitting",
        "shaining.metrics.fitness:share_fitting",
        "The share of cases that the model replays without any deviation.",
    ),
    _share("precision", _precision, "How little the model allows that the log never shows: 1 is nothing."),
    _share("fscore", _fscore, "The harmonic mean of fitness and precision."),
    _cost("size", "shaining.metrics.complexity:size", "The nodes of the BPMN model."),
    _cost(
        "cfc",
        "shaining.metrics.complexity:cfc",
        "Control-flow complexity: how many ways the gateways of the BPMN model can branch.",
    ),
    _cost("exec_time", _exec_time, "The CPU seconds of discovery."),
    _share(
        "soundness",
        "shaining.metrics.soundness:soundness",
        "1 if every case can finish cleanly and every step can occur (a sound workflow net), else 0.",
    ),
]
_ON_REQUEST = [
    _share(
        QUALITY,
        "shaining.metrics.quality:quality",
        "The F-score, and how much more often real cases fit than altered ones, less a little for each "
        "node. Evaluations and advice rank by it.",
    ),
    _share(
        "rejecting",
        "shaining.metrics.accuracy:rejecting",
        "The share of cases that the model rejects once each is altered by one random edit.",
    ),
    _share(
        "prefix_precision",
        "shaining.metrics.precision:prefix_precision",
        "Precision that sees each case only up to its first deviation, as in pm4py and the paper. It "
        "flatters a model that few cases fit.",
    ),
    _share(
        "prefix_fscore",
        partial(_fscore, of=("fitness", "prefix_precision")),
        "The harmonic mean of fitness and prefix precision.",
    ),
    _share(
        "generalization",
        "shaining.metrics.generalization:generalization",
        "How well the model fits cases that the miner has not seen: the mean fitness of each third of the "
        "cases on the model of the other two.",
        rediscovers=True,
    ),
    _share(
        "true_fitness",
        "shaining.metrics.true_process:true_fitness",
        "How much of the true process the model can replay: its fitness on 1,000 fresh, noise-free traces "
        "of the process behind a generated log.",
        needs_process=True,
    ),
    _share(
        "true_precision",
        "shaining.metrics.true_process:true_precision",
        "How little the model allows that the true process does not show: its precision on 1,000 fresh, "
        "noise-free traces of the process behind a generated log.",
        needs_process=True,
    ),
    _share(
        "true_fscore",
        partial(_fscore, of=("true_fitness", "true_precision")),
        "The harmonic mean of true fitness and true precision.",
        needs_process=True,
    ),
    _share(
        "true_accuracy",
        "shaining.metrics.accuracy:true_accuracy",
        "How well the model tells the true process from near misses: the harmonic mean of the shares of "
        "fresh traces that it accepts, and of illegal traces, one edit away from those, that it rejects.",
        needs_process=True,
    ),
]
DEFAULT_METRICS = tuple(metric.name for metric in _DEFAULT)
BUILT_IN_METRICS = tuple(metric.name for metric in _DEFAULT + _ON_REQUEST)
METRICS = Registry("metric", _DEFAULT + _ON_REQUEST, Metric)


def scales_of(names: Iterable[str]) -> dict[str, Scale]:
    """The direction and range of each of these metrics that is registered, for a study to store."""
    return {name: METRICS[name].scale for name in names if name in METRICS}


__all__ = [
    "BUILT_IN_METRICS",
    "DEFAULT_METRICS",
    "METRICS",
    "QUALITY",
    "Absent",
    "Cause",
    "Metric",
    "Run",
    "scales_of",
]

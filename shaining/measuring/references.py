"""What no mining achieves: the scores of the three trivial miners, and what it takes to beat each."""

from collections.abc import Collection, Mapping, Sequence
from statistics import harmonic_mean
from typing import NamedTuple

from shaining.execution import Limits, Worker
from shaining.logs import Log
from shaining.measuring.scoring import worst_and_best
from shaining.measuring.trials import Measurement, Trial, measure
from shaining.metrics import METRICS, QUALITY, Cause
from shaining.miners import TRIVIAL_MINERS
from shaining.specs.estimates import MARK, Estimate
from shaining.specs.precision import HeldPrecision
from shaining.specs.sample import LogSource

# The metrics that are quick for every reference.
_CONFORMANCE = ("fitness", "fitting", "precision", "fscore", "prefix_precision", "prefix_fscore", QUALITY)
_COMPLEXITY = ("size", "cfc")
# A reference is only an aid, so nobody should wait long for one.
_MOST_SECONDS = 10
_LONGEST_TRACE, _MOST_EVENTS_IN_TREE = 20_000, 1_000_000
_ROUNDING = 1e-12


class Contest(NamedTuple):
    """The metric by which a miner beats a reference, and the words for both."""

    metric: str
    measure: str
    reference: str


# The top variant has a perfect precision and the flower a perfect fitness, so it takes both to beat either.
# The prefix tree is perfect in both on its own log, so there only its size can be beaten.
CONTESTS = {
    "top-variant": Contest("fscore", "F-score", "the most frequent variant alone"),
    "flower": Contest("fscore", "F-score", "the flower, which allows everything"),
    "prefix-tree": Contest("size", "size", "the prefix tree, which only copies the log"),
}


def reference_metrics(asked: Collection[str]) -> list[str]:
    """Return the metrics of the references. There are none unless an `asked` metric suits them."""
    shared = [name for name in asked if name in _CONFORMANCE + _COMPLEXITY and METRICS.is_built_in(name)]
    return list(dict.fromkeys([*shared, "size"])) if shared else []


def measure_references(
    log: LogSource, names: Sequence[str], limits: Limits, precision: HeldPrecision, worker: Worker
) -> dict[str, Measurement]:
    """Measure each of the `TRIVIAL_MINERS` on the whole log, and return the results by name."""
    short = limits.model_copy(update={"seconds": min(limits.seconds, _MOST_SECONDS)})
    metrics, found = [METRICS[name] for name in names], {}
    for miner in TRIVIAL_MINERS:
        if _is_too_large(miner.name, log):
            found[miner.name] = Measurement(dict.fromkeys(names, Cause.BUDGET))
        else:
            found[miner.name] = measure(Trial(log, miner, metrics, limits=short, precision=precision), worker)
    return found


def _is_too_large(reference: str, log: LogSource) -> bool:
    """Return whether the model, which may have a node for each event, would take seconds to build."""
    if reference == "flower" or not isinstance(log, Log):
        return False
    too_long = bool(log.lengths.max(initial=0) > _LONGEST_TRACE)
    return too_long or (reference == "prefix-tree" and len(log.events) > _MOST_EVENTS_IN_TREE)


def shortfalls(measured: Measurement, references: Mapping[str, Measurement]) -> dict[str, str]:
    """Return a sentence for each reference that a model does not clearly beat, where both have a value."""
    found = {}
    for name, reference in references.items():
        # A model that would rank below a reference has not beaten it either.
        contests = CONTESTS[name], CONTESTS[name]._replace(metric=QUALITY, measure="quality")
        if sentences := [said for contest in contests if (said := _shortfall(measured, reference, contest))]:
            found[name] = sentences[0]
    return found


def _shortfall(measured: Measurement, reference: Measurement, contest: Contest) -> str | None:
    metric, called, opponent = contest
    own, other = (_standing(side.metrics, metric) for side in (measured, reference))
    sign = 1 if METRICS[metric].higher_is_better else -1
    if own is None or other is None or sign * (own.worst - other.best) > _ROUNDING:
        return None
    values = f"its {called} is {own.text} against {other.text}"
    if sign * (own.best - other.worst) > _ROUNDING:
        return f"It is unclear whether it beats {opponent}: {values}, and the estimate is too rough to tell."
    return f"It does not beat {opponent}: {values}."


def as_text(metric: str, value: float, is_estimate: bool) -> str:
    return MARK * is_estimate + (f"{value:,.0f}" if metric in _COMPLEXITY else f"{value:.3f}")


class _Standing(NamedTuple):
    text: str
    worst: float
    best: float


def _standing(metrics: Mapping[str, float | None], metric: str) -> _Standing | None:
    """Return a metric's value and span. An F-score that was not asked for follows from its two parts."""
    parts = ["fitness", "precision"] if metric == "fscore" and metric not in metrics else [metric]
    values = [value for name in parts if (value := metrics.get(name)) is not None]
    if len(values) < len(parts):
        return None
    (worst,), (best,) = worst_and_best([metrics], parts)
    value, low, high = (harmonic_mean(map(float, ends)) for ends in (values, worst, best))
    return _Standing(as_text(metric, value, any(isinstance(one, Estimate) for one in values)), low, high)

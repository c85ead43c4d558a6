"""The contract of a metric: it is exact, an estimate, or absent with a cause."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from typing import TYPE_CHECKING, Any, TypeVar

from shaining.defaults import none_as_default
from shaining.errors import InputError
from shaining.logs import Log
from shaining.registry import Function, load
from shaining.specs.causes import Cause
from shaining.specs.estimates import Estimate
from shaining.specs.parts import Scale
from shaining.specs.precision import WHOLE_CASES, HeldPrecision

if TYPE_CHECKING:
    from shaining.models import Model

Shared = TypeVar("Shared")


class Absent(Exception):
    """Raised by a metric that has no value."""

    def __init__(self, cause: Cause) -> None:
        super().__init__(cause)
        self.cause = cause


@none_as_default
@dataclass(frozen=True)
class Metric:
    """A number that rates what a miner made of a log. `compute(run)` returns it or raises `Absent`.

    `low` and `high` are the ends of its range, where it has them. One that `needs_process` has a value only
    on a generated log of a study. One that never calls `run.rediscover` can say so with `rediscovers=False`,
    and masks that leave the same log are then measured only once. `version` is as that of a `Miner`.
    """

    name: str
    compute: Function
    description: str = ""
    higher_is_better: bool = True
    low: float | None = None
    high: float | None = None
    needs_process: bool = False
    rediscovers: bool = True
    version: str | int | None = None

    def __post_init__(self) -> None:
        if self.low is not None and self.high is not None and not self.low < self.high:
            raise InputError(f"The metric {self.name!r} needs 'low' below 'high'.")

    @property
    def scale(self) -> Scale:
        return Scale(higher_is_better=self.higher_is_better, low=self.low, high=self.high)


@dataclass
class Run:
    """What a metric sees: the log to score on, the miner's `output`, and the CPU `seconds` that it took.

    `rediscover(part)` is the output that a part of `log` would have led to. A given model has none.
    `fresh_log()` has new, noise-free traces of the process behind `log`, where that is known, and
    `true_model()` is that process as a model.
    `precision` says which measure the metric of that name is in this study, evaluation or advice.
    """

    log: Log
    output: Any
    seconds: float | None = None
    max_states: int = 20_000_000
    outcomes: dict[str, float | Cause] = field(default_factory=dict)
    rediscover: Callable[[Log], Any] | None = None
    fresh_log: Callable[[], Log] | None = None
    precision: HeldPrecision = WHOLE_CASES
    true_model: Callable[[], "Model"] | None = None
    _shared: dict[object, Any] = field(default_factory=dict)
    _of_model: dict[object, Any] = field(default_factory=dict)
    _n_estimates_read: int = 0

    @cached_property
    def model(self) -> "Model":
        """The output as a process model."""
        from shaining.models import as_model

        return as_model(self.output)

    def on(self, log: Log) -> "Run":
        """Return a run of the same model on another log, which keeps what is known `of_model`."""
        return Run(log, self.model, None, self.max_states, precision=self.precision, _of_model=self._of_model)

    def shared(self, compute: Callable[["Run"], Shared]) -> Shared:
        """`compute(run)`, done once for all the metrics that need it, even if it raises `Absent`."""
        if compute not in self._shared:
            try:
                self._shared[compute] = compute(self)
            except Absent as absent:
                self._shared[compute] = absent.cause
        if isinstance(self._shared[compute], Cause):
            raise Absent(self._shared[compute])
        result: Shared = self._shared[compute]
        return result

    def of_model(self, compute: Callable[["Model"], Shared]) -> Shared:
        """`compute(model)`, done once for all the logs that the model is scored `on`."""
        if compute not in self._of_model:
            self._of_model[compute] = compute(self.model)
        result: Shared = self._of_model[compute]
        return result

    def value(self, metric: Metric) -> float:
        """The value of a metric, computed once. If it reads an estimate here, it is one. Raises `Absent`."""
        if metric.name not in self.outcomes:
            try:
                n_estimates, found = self._n_estimates_read, load(metric.compute)(self)
                value = found if isinstance(found, Estimate) else float(found)
                if self._n_estimates_read > n_estimates and isfinite(value):
                    value = value if isinstance(value, Estimate) else Estimate(value)
                self.outcomes[metric.name] = value if isfinite(value) else Cause.METRIC_ERROR
            except Absent as absent:
                self.outcomes[metric.name] = absent.cause
        outcome = self.outcomes[metric.name]
        if isinstance(outcome, Cause):
            raise Absent(outcome)
        self._n_estimates_read += isinstance(outcome, Estimate)
        return outcome

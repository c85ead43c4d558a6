"""Run one miner on one log and measure the result, each step under its own limits."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from shaining.execution import Batch, Limits, Worker, WorkerFailure, calling
from shaining.generators import build_fresh_log, build_log, build_true_model
from shaining.logs import Log
from shaining.metrics import BUILT_IN_METRICS, Absent, Cause, Metric, Run
from shaining.miners import Miner
from shaining.miners.clock import cpu_seconds
from shaining.models import Model
from shaining.models.labels import spelt_like
from shaining.registry import call, load
from shaining.specs.precision import WHOLE_CASES, HeldPrecision
from shaining.specs.sample import Buildable, LogSource, Recipe

_WARMING = "shaining.measuring.warming"


@dataclass(frozen=True)
class Trial:
    """What to measure. `miner` may be a finished model, which is then only scored."""

    log: Buildable
    miner: Miner | Model
    metrics: Sequence[Metric]
    params: Mapping[str, Any] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    scored_on: LogSource | None = None  # the log that the metrics see, if not the one that is mined
    keep_model: bool = False
    masking: Callable[[Log], Log] | None = None  # what made `log` of `scored_on`
    process: Recipe | None = None  # of `log`, where a study has generated it
    precision: HeldPrecision = WHOLE_CASES


class _MinerFailure(Exception):
    """Holds the error of a miner that a metric ran again."""


@dataclass
class Measurement:
    """The result of a trial: each metric's value or cause of absence, the first error, and any kept model."""

    outcomes: dict[str, float | Cause] = field(default_factory=dict)
    error: str | None = None
    model: Model | None = None
    mined: bool = False  # whether the discovery ended, so that a limit that was passed is the scoring's

    @property
    def metrics(self) -> dict[str, float | None]:
        return {name: None if isinstance(value, Cause) else value for name, value in self.outcomes.items()}

    @property
    def causes(self) -> dict[str, Cause]:
        return {name: value for name, value in self.outcomes.items() if isinstance(value, Cause)}


def measure(trial: Trial, worker: Worker) -> Measurement:
    """Run a trial in the worker. A failed discovery costs all metrics, and a failed metric only itself."""
    result = Measurement()
    while missing := [metric.name for metric in trial.metrics if metric.name not in result.outcomes]:
        discovered = False
        try:
            steps = partial(_steps, trial, dict(result.outcomes))
            for step in worker.stream(steps, trial.limits, _warm_ups(trial)):
                discovered = True
                result.outcomes |= step.outcomes
                result.mined |= step.mined
                result.error = result.error or step.error
                result.model = result.model or step.model
        except WorkerFailure as failure:
            crash = Cause.METRIC_ERROR if discovered else Cause.MINER_ERROR
            lost = [name for name in missing if name not in result.outcomes]
            cause = crash if failure.cause == "crash" else Cause(failure.cause)
            result.outcomes |= dict.fromkeys(lost[:1] if discovered else lost, cause)
            result.error = result.error or str(failure)
    return result


def built_logs(sources: Mapping[str, LogSource], batch: Batch) -> dict[str, Log]:
    """The logs under the same keys. Workers build those that are recipes."""
    logs = {key: source for key, source in sources.items() if isinstance(source, Log)}
    recipes = {key: source for key, source in sources.items() if key not in logs}
    built = batch.map((calling(partial(build_log, recipe)) for recipe in recipes.values()), ordered=True)
    return logs | dict(zip(recipes, built, strict=True))


def _steps(trial: Trial, known: dict[str, float | Cause]) -> Iterator[Measurement]:
    """Run the discovery and then each metric that is not `known`, and yield a measurement after each."""
    missing = [metric for metric in trial.metrics if metric.name not in known]
    try:
        run = _discover(trial)
    except Exception as error:
        yield _failed(missing, error, Cause.MINER_ERROR)
        return
    run.outcomes |= known
    run.precision = trial.precision
    if trial.process:
        run.fresh_log, run.true_model = (
            partial(_fresh_log, trial.process),
            partial(_true_model, trial.process),
        )
    yield Measurement(model=_model_of(run) if trial.keep_model else None, mined=True)
    for metric in missing:
        try:
            step = Measurement({metric.name: run.value(metric)})
        except Absent as absent:
            step = Measurement({metric.name: absent.cause})
        except _MinerFailure as failure:
            step = _failed([metric], failure.args[0], Cause.MINER_ERROR)
        except Exception as error:
            step = _failed([metric], error, Cause.METRIC_ERROR)
        run.outcomes |= step.outcomes
        yield step


def _discover(trial: Trial) -> Run:
    log = build_log(trial.log)
    scored_on = log if trial.scored_on is None else build_log(trial.scored_on)
    if isinstance(trial.miner, Model):
        return Run(scored_on, spelt_like(trial.miner, scored_on.activities), None, trial.limits.states)
    discover = partial(load(trial.miner.discover), **trial.params)
    started = cpu_seconds()
    output = discover(log)
    run = Run(scored_on, output, cpu_seconds() - started, trial.limits.states)
    # Without the masking, nothing says which cases of the mined log stand for which of the scored one.
    if trial.masking or trial.scored_on is None or scored_on == log:
        run.rediscover = partial(_rediscover, discover, trial.masking)
    return run


def _rediscover(discover: Callable[[Log], Any], masking: Callable[[Log], Log] | None, part: Log) -> Any:
    if masking and part.n_events:
        part = masking(part)
    if not part.n_events:
        raise Absent(Cause.NOT_MEASURED)
    try:
        return discover(part)
    except Exception as error:
        raise _MinerFailure(error) from error


def _fresh_log(process: Recipe) -> Log:
    if (log := build_fresh_log(process)) is None:
        raise Absent(Cause.BUDGET)
    return log


def _true_model(process: Recipe) -> Model:
    if (model := build_true_model(process)) is None:
        raise Absent(Cause.NOT_MEASURED)
    return model


def _model_of(run: Run) -> Model | None:
    """Return the miner's output as a model, or None if it is no process model."""
    with suppress(Exception):
        return replace(run.model)  # without the forms that it has cached
    return None


def _failed(metrics: Sequence[Metric], error: Exception, cause: Cause) -> Measurement:
    cause = Cause.MEMORY if isinstance(error, MemoryError) else cause
    return Measurement({metric.name: cause for metric in metrics}, f"{type(error).__name__}: {error}"[:500])


def _warm_ups(trial: Trial) -> dict[Any, Any]:
    """List the imports and compiling that a trial needs, which count neither as `exec_time` nor as work."""
    steps: dict[Any, Any] = {}
    for source in (trial.log, trial.scored_on):
        if isinstance(source, Recipe):
            steps["generator", source.generator] = partial(
                call, f"{_WARMING}:warm_generator", source.generator
            )
    if any(metric.name in BUILT_IN_METRICS for metric in trial.metrics):
        steps["metrics"] = partial(call, f"{_WARMING}:warm_metrics")
    if isinstance(trial.miner, Miner) and isinstance(trial.miner.discover, str):
        steps[trial.miner.discover] = partial(call, f"{_WARMING}:warm_miner", trial.miner)
    return steps

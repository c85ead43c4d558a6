"""What a library call stands on: its workers, and the caller's own parts."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from shaining.errors import InputError
from shaining.execution import Batch, Executor, LocalExecutor
from shaining.features import FEATURES, Feature
from shaining.generators.base import GeneratorContext
from shaining.logs import Log
from shaining.measuring.warming import kernels_compiled, warm_all
from shaining.metrics import METRICS, Metric
from shaining.miners import MINERS, Miner
from shaining.progress import Progress, Reporting, reporter
from shaining.registry import Registry
from shaining.specs.sample import Sample
from shaining.specs.study import PENDING, Study
from shaining.studies.runner import generate, measure_pending
from shaining.studies.spec import StudySpec

Workers = int | Executor | None

_PARTS: dict[str, tuple[Registry[Any], type]] = {
    "features": (FEATURES, Feature),
    "miners": (MINERS, Miner),
    "metrics": (METRICS, Metric),
}
# They stay registered, since results look up a metric's direction long after the call.
_passed: set[tuple[str, str]] = set()


def by_name(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with each function or part among them registered and replaced by its name."""
    named = dict(options)
    for key in _PARTS.keys() & {key for key, value in options.items() if value is not None}:
        given = options[key]
        if key == "features" and isinstance(given, Mapping):
            named[key] = {_register(key, part): targets for part, targets in given.items()}
        else:
            named[key] = [
                _register(key, part) for part in (given if isinstance(given, list | tuple) else [given])
            ]
    return named


def _register(key: str, part: Any) -> Any:
    registry, kind = _PARTS[key]
    if not (callable(part) or isinstance(part, kind)):
        return part
    name = getattr(part, "__name__", None) if callable(part) else part.name
    if name in (None, "<lambda>"):
        raise InputError(f"This {registry.kind} has no name. Pass it as {kind.__name__}('name', function).")
    if name in registry and (key, name) not in _passed:
        if registry[name] != part:
            raise InputError(f"There is a {registry.kind} named {name!r} already. Give yours another name.")
        return name
    _passed.add((key, name))
    return registry.register(part).name


class Session:
    def __init__(self, batch: Batch, report: Callable[[Progress], object]) -> None:
        self.batch = batch
        self.report = report

    def run(self, spec: StudySpec, logs: Mapping[str, Log]) -> Study:
        for step in generate(GeneratorContext(spec, self.batch, None, logs)):
            if isinstance(step, Sample):
                sample = step
            else:
                self.report(step)
        return self.finish(Study.unmeasured(spec, sample))

    def finish(self, study: Study) -> Study:
        """Measure what is pending. A miner's first error becomes a warning: tables hold only its cause."""
        own = [at for at, miner in enumerate(study.spec.miners) if not miner.external]
        done, total = 0, int((study.states[:, own] == PENDING).any(axis=2).sum())
        errors: dict[str, str] = {}
        self.report(Progress("measuring", done, total))
        for measured in measure_pending(study, self.batch):
            done += len(measured.logs)
            self.report(Progress("measuring", done, total))
            if measured.measurement.error:
                errors.setdefault(study.spec.labels[measured.miner], measured.measurement.error)
        for miner, error in errors.items():
            warnings.warn(f"Some measurements of {miner!r} are absent. The first: {error}", stacklevel=2)
        return study


@contextmanager
def session(workers: Workers, progress: Reporting) -> Iterator[Session]:
    """An executor that is given stays open. Otherwise the workers end with the call."""
    with ExitStack() as stack:
        report = stack.enter_context(reporter(progress))
        if isinstance(workers, int) and workers < 1:
            raise InputError("Set workers to 1 or more, or leave it out for one per core.")
        executor = stack.enter_context(LocalExecutor(workers)) if isinstance(workers, int | None) else workers
        batch = Batch(executor)
        if isinstance(executor, LocalExecutor) and not kernels_compiled():
            stage = "compiling kernels, once after installing"
            report(Progress(stage, 0, 1))
            batch.run(lambda worker: worker.call(warm_all))
            report(Progress(stage, 1, 1))
        yield Session(batch, report)

"""Studies and evaluations without a server, for scripts and notebooks.

In each call, `workers` is a number of processes (by default one per core) or an executor, and `progress` is
True for a bar, False for none, or a function that gets each `Progress`. Wherever a request names a miner, a
metric or a feature, a function or a `Miner`, `Metric` or `Feature` may stand.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from shaining.analyses import Results
from shaining.errors import InputError, unknown_name
from shaining.evaluation import EvaluationRequest, rank, trials
from shaining.features import compute_features, find_feature
from shaining.frames import contributions_frame, scores_frame
from shaining.logs.reading import read_log
from shaining.measuring.trials import measure
from shaining.models import Model
from shaining.models.files import model_from
from shaining.progress import Progress, Reporting
from shaining.session import Workers, by_name, session
from shaining.specs.study import Study
from shaining.studies.explain import Explanation, explanation, features_needed, resolve_for_log
from shaining.studies.external import add_miners
from shaining.studies.request import FeaturesRequest, MasksRequest, MeasuringRequest, parse, resolve


class Explained(Results):
    """The results of a study of one log."""

    @cached_property
    def explanation(self) -> Explanation:
        return explanation(self.study)

    def contributions(self) -> pd.DataFrame:
        """Per miner and metric: the value on the log itself, then what each player adds."""
        return contributions_frame(self.explanation)


def run_study(
    spec: str | Mapping[str, Any] | None = None,
    *,
    logs: Iterable[Any] | None = None,
    workers: Workers = None,
    progress: Reporting = True,
    **options: Any,
) -> Results:
    """Run a grid study: a preset's name or a request, whose keys `options` override.

    With `logs`, each anything that `read_log` takes, it runs on those in place of generated ones.
    """
    request = by_name({**({"preset": spec} if isinstance(spec, str) else spec or {}), **options})
    if isinstance(logs, str | PathLike | pd.DataFrame):
        raise InputError("'logs' is a list of logs. To study a single one, call explain(log).")
    given = {log.id: log for log in map(read_log, logs or [])}
    if logs is not None:
        if request.get("generator", {}) not in ({}, {"name": "stored"}):
            raise InputError("A study runs on 'logs' or on those of a 'generator'. Leave one of them out.")
        request["generator"] = {"name": "stored", "log_ids": list(given)}
    resolved = resolve(request)
    if set(resolved.input_logs) - set(given):
        raise InputError("Only a server knows logs by their ids. Pass the logs themselves as 'logs'.")
    with session(workers, progress) as running:
        return Results(running.run(resolved, given))


def extend_study(
    study: Results | Study, miners: Sequence[Any], *, workers: Workers = None, progress: Reporting = True
) -> Results:
    """The study with more miners, which run on its logs. Nothing else is generated or measured again."""
    choices = parse(MeasuringRequest, by_name({"miners": miners})).miners or []
    grown = add_miners(study.study if isinstance(study, Results) else study, choices)
    with session(workers, progress) as running:
        return (Explained if grown.spec.log_id else Results)(running.finish(grown))


def explain(
    log: Any,
    kind: Literal["masks", "features"] = "masks",
    *,
    workers: Workers = None,
    progress: Reporting = True,
    **options: Any,
) -> Explained:
    """Why miners do as they do on this log. `options` are the keys of a request of that kind."""
    if kind not in ("masks", "features"):
        raise unknown_name("kind", kind, ("masks", "features"))
    log = read_log(log)
    given = by_name(options) | {"kind": kind, "log_id": log.id}
    request = parse(MasksRequest, given) if kind == "masks" else parse(FeaturesRequest, given)
    profile = partial(compute_features, log, [find_feature(name) for name in features_needed(request)])
    with session(workers, progress) as running:
        features = running.batch.run(lambda worker: worker.call(profile)) if kind == "features" else {}
        return Explained(running.run(resolve_for_log(request, log, features), {log.id: log}))


def evaluate(
    log: Any,
    miners: Sequence[Any] | None = None,
    *,
    models: Sequence[Any] | Mapping[str, Any] = (),
    workers: Workers = None,
    progress: Reporting = True,
    **options: Any,
) -> pd.DataFrame:
    """Score miners, or finished models, on a log: one row each, the best first.

    A model is a PNML or BPMN file, a `Model` or one of pm4py's. `options` are `metrics`, `weights` and
    `limits`. The columns are the metrics, then `score`, `rank`, `pareto`, `causes`, `error` and `model`.
    """
    log, named = read_log(log), _named_models(models)
    given = by_name({"miners": miners, **options}) | {"log_id": log.id, "model_ids": list(named)}
    request = parse(EvaluationRequest, given).resolved()
    work, measurements = trials(request, log, named), []
    with session(workers, progress) as running:
        running.report(Progress("measuring", 0, len(work)))
        for measurement in running.batch.map((partial(measure, trial) for trial in work), ordered=True):
            measurements.append(measurement)
            running.report(Progress("measuring", len(measurements), len(work)))
    results = rank(request, measurements)
    names = [result.miner or result.model_id for result in results]
    found = [m.model or named.get(name or "") for name, m in zip(names, measurements, strict=True)]
    return scores_frame(results, names, model=found)


def _named_models(models: Sequence[Any] | Mapping[str, Any]) -> dict[str, Model]:
    if isinstance(models, Mapping):
        return {name: model_from(model) for name, model in models.items()}
    listed = models if isinstance(models, list | tuple) else [models]
    names = [Path(m).name if isinstance(m, str | PathLike) else f"model {n}" for n, m in enumerate(listed, 1)]
    if len(set(names)) < len(names):
        raise InputError("Two model files have the same name. Pass them as {'name': path}.")
    return {name: model_from(model) for name, model in zip(names, listed, strict=True)}

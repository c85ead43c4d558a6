"""The references of a joined study, which are measured on the logs that its miners are compared on."""

from collections.abc import Callable
from functools import partial

import numpy as np

from shaining.execution import Batch, Worker
from shaining.measuring.references import measure_references, reference_metrics
from shaining.miners import TRIVIAL_MINERS
from shaining.progress import Progress
from shaining.specs.causes import Cause
from shaining.specs.references import ReferenceScores
from shaining.specs.sample import LogSource
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study

# About the base sample of a default join. More would cost time and change no verdict.
_MOST_LOGS = 500


def reference_logs(study: Study) -> dict[str, LogSource]:
    """Return by id the logs on which the references are still to be measured: those of the base sample."""
    spec, sample = study.spec, study.sample
    if not spec.cut or study.references or not reference_metrics(spec.metrics):
        return {}
    base = np.random.default_rng(spec.seed).permutation(sample.log_of[sample.coalition_of == 0])
    logs = {log.log_id: log.source for at in base if (log := sample.logs[at]).source is not None}
    return dict(list(logs.items())[:_MOST_LOGS])


def score_references(
    spec: StudySpec, logs: dict[str, LogSource], batch: Batch, report: Callable[[Progress], object]
) -> ReferenceScores:
    by_log = {}
    tasks = (partial(references_on, spec, source) for source in logs.values())
    for log_id, outcomes in zip(logs, batch.map(tasks, ordered=True), strict=True):
        by_log[log_id] = outcomes
        report(Progress("measuring references", len(by_log), len(logs)))
    names = [miner.name for miner in TRIVIAL_MINERS]
    return ReferenceScores(miners=names, metrics=reference_metrics(spec.metrics), by_log=by_log)


def references_on(spec: StudySpec, log: LogSource, worker: Worker) -> list[list[float | Cause]]:
    """Return the references' outcomes on one log, as [miner][metric]."""
    names = reference_metrics(spec.metrics)
    measured = measure_references(log, names, spec.limits, spec.precision, worker)
    return [[measurement.outcomes[name] for name in names] for measurement in measured.values()]

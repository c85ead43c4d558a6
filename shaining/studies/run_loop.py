"""The one run loop: generate a study's logs and measure them, going on from what its store has."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import compress

import numpy as np

from shaining.errors import InputError
from shaining.execution import Batch, Task, Worker
from shaining.generators import generate, process_of
from shaining.measuring.choices import miner_of
from shaining.measuring.trials import Trial, built_logs, measure
from shaining.metrics import METRICS, Metric
from shaining.progress import Progress
from shaining.specs.kinds import GeneratedSpec
from shaining.specs.provenance import continued_here
from shaining.specs.sample import LogSource, Sample
from shaining.specs.spec import StudySpec
from shaining.specs.study import PENDING, Study
from shaining.studies.kinds import kind_of
from shaining.studies.references import reference_logs, score_references
from shaining.studies.store import Measured, Store

Report = Callable[[Progress], object]


def run(store: Store, batch: Batch, report: Report) -> Study:
    """Generate and measure all that the store lacks, except the results of external miners.

    However often a run is interrupted and taken up again, the values are the same.
    """
    while not isinstance(saved := store.load(), Study):
        assert isinstance(saved, GeneratedSpec)
        _generate(saved, store, batch, report)
    _measure(saved, store, batch, report)
    if logs := reference_logs(saved):
        saved.references = score_references(saved.spec, logs, batch, report)
        store.save_references(saved.references)
    return saved


def _generate(spec: GeneratedSpec, store: Store, batch: Batch, report: Report) -> None:
    logs = built_logs(store.input_logs(spec.input_logs), batch)
    for step in generate(spec, batch, store.checkpoint(), logs):
        if isinstance(step, Sample):
            for log in kind_of(spec).extra_logs(logs, batch):
                step.add(log)
            store.save_sample(step)
            return
        report(step)
        if step.checkpoint:
            store.save_checkpoint(step.checkpoint)
    raise InputError(f"The generator {spec.generator.name!r} ended without a Sample. It must yield one last.")


def _measure(study: Study, store: Store, batch: Batch, report: Report) -> None:
    """Measure what is pending. Progress counts pairs of a log and a miner that has work left."""
    runs_here = np.array([not miner.external for miner in study.spec.miners])
    pending = (study.states == PENDING).any(axis=2) & runs_here
    total = pending[:, pending.any(axis=0) if pending.any() else runs_here].size
    done = total - int(pending.sum())
    unmeasured = (study.states == PENDING).all(axis=(0, 2))
    provenance = continued_here(study.provenance, list(compress(study.spec.labels, unmeasured)))
    if pending.any() and provenance != study.provenance:
        study.provenance = provenance
        store.save_provenance(provenance)
    report(Progress("measuring", done, total))
    for measured in batch.map(pending_tasks(study), bundled=True):
        store.save_measured(measured.record_in(study))
        done += len(measured.logs)
        report(Progress("measuring", done, total))


def pending_tasks(study: Study) -> Iterator[Task[Measured]]:
    """Yield a task for each measurement that is to be made here. They share all they can, to travel light."""
    spec, sample, kind = study.spec, study.sample, kind_of(study.spec)
    pending = study.states == PENDING
    miners = [(at, miner) for at, miner in enumerate(spec.miners) if not miner.external]

    @cache
    def metrics_where(waiting: bytes) -> list[Metric]:
        return metrics_of(spec, list(compress(spec.metrics, waiting)))

    for together, masking in kind.measured_together(sample):
        for equal in scored_alike(study, together):
            if (source := kind.source_of(sample, equal[0])) is None:
                continue
            process, scored_on = process_of(source), kind.scored_on(sample, equal[0])
            for at, miner in miners:
                for logs, params in kind.by_params(equal, miner):
                    waiting = pending[logs[0], at] if len(logs) == 1 else pending[logs, at].any(axis=0)
                    if metrics := metrics_where(waiting.tobytes()):
                        trial = Trial(
                            source,
                            miner_of(miner),
                            metrics,
                            params,
                            spec.limits,
                            scored_on,
                            masking=masking,
                            process=process,
                            precision=spec.precision,
                        )
                        yield partial(measure_at, logs, at, trial)


def scored_alike(study: Study, equal: list[int]) -> list[list[int]]:
    """Group the positions of equal logs by what their models are scored against.

    That may be another log, or the process behind a generated one if a metric looks at it.
    """
    if len(equal) == 1:
        return [equal]
    by_process = any(METRICS[name].needs_process for name in study.spec.metrics if name in METRICS)
    sample, kind = study.sample, kind_of(study.spec)
    groups: dict[tuple[LogSource | None, ...], list[int]] = {}
    for log in equal:
        process = sample.logs[log].source if by_process else None
        groups.setdefault((process, kind.scored_on(sample, log)), []).append(log)
    return list(groups.values())


def metrics_of(spec: StudySpec, names: list[str]) -> list[Metric]:
    """Look metrics up by name. One whose direction is no longer the study's is an `InputError`."""
    metrics = [METRICS[name] for name in names]
    for metric in metrics:
        if (
            metric.name in spec.scales
            and spec.scales[metric.name].higher_is_better != metric.higher_is_better
        ):
            raise InputError(
                f"The metric {metric.name!r} has changed its direction since the study was made. "
                "Register the earlier one again, or start a new study."
            )
    return metrics


def measure_at(logs: list[int], miner: int, trial: Trial, worker: Worker) -> Measured:
    return Measured(logs, miner, measure(trial, worker))

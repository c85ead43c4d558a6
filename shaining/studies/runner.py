"""The two stages of a study, as iterators, so that a caller can store each step and resume after it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from shaining.execution import Batch, Worker
from shaining.generators import GENERATORS
from shaining.generators.base import GeneratorContext
from shaining.measuring.trials import Measurement, Trial, measure
from shaining.metrics import METRICS
from shaining.miners import MINERS
from shaining.progress import Progress
from shaining.registry import load
from shaining.specs.sample import Sample, SampledLog
from shaining.specs.study import PENDING, Study


class Measured(NamedTuple):
    """One miner's measurement of one log, which stands at these positions of the sample."""

    logs: list[int]
    miner: int
    measurement: Measurement


def generate(context: GeneratorContext) -> Iterator[Progress | Sample]:
    """Progress as the logs are made, and last the sample."""
    spec = context.spec
    for step in load(GENERATORS[spec.generator.name].generate)(context):
        if isinstance(step, Sample) and spec.kind == "features" and spec.log_id:
            # The log to explain is measured with the others, but stands for no coalition.
            log = context.logs[spec.log_id]
            step.logs.append(SampledLog(log.id, "given", log))
        yield step


def count_measurements(study: Study) -> tuple[int, int]:
    """How many pairs of a log and a miner are measured, and how many there are."""
    pending = (study.states == PENDING).any(axis=2)
    return int((~pending).sum()), pending.size


def measure_pending(study: Study, batch: Batch) -> Iterator[Measured]:
    """Measure what is pending, external miners aside, and record each result in the study."""
    for measured in batch.map(partial(measure_at, *work) for work in _trials(study)):
        record(study, measured)
        yield measured


def record(study: Study, measured: Measured) -> None:
    for log in measured.logs:
        study.record(log, measured.miner, measured.measurement.outcomes)


def positions_by_id(sample: Sample) -> dict[str, list[int]]:
    """Where each distinct log stands in the sample."""
    positions = defaultdict(list)
    for position, log in enumerate(sample.logs):
        positions[log.log_id].append(position)
    return dict(positions)


def _trials(study: Study) -> Iterator[tuple[list[int], int, Trial]]:
    spec, sample = study.spec, study.sample
    for logs in positions_by_id(sample).values():
        source = sample.logs[logs[0]].source
        for at, miner in enumerate(spec.miners):
            pending = (study.states[logs, at] == PENDING).any(axis=0)
            metrics = [
                METRICS[name]
                for name, waits in zip(spec.metrics, pending, strict=True)
                if waits and not miner.external
            ]
            if metrics and source is not None:
                yield (
                    logs,
                    at,
                    Trial(source, MINERS[miner.name], metrics, miner.params, spec.limits, sample.scored_on),
                )


def measure_at(logs: list[int], miner: int, trial: Trial, worker: Worker) -> Measured:
    return Measured(logs, miner, measure(trial, worker))

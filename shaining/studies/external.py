"""Miners that join a study later, or that run elsewhere and send their results."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from pydantic import Field

from shaining import limits
from shaining.errors import InputError, LimitError, unknown_name
from shaining.execution import Batch, Worker
from shaining.generators import build_log
from shaining.measuring.trials import Measurement, Trial
from shaining.metrics import METRICS, Cause
from shaining.models import Model
from shaining.specs.sample import LogSource
from shaining.specs.study import PENDING, Study
from shaining.studies.request import refuse_repeats, resolve_miners
from shaining.studies.runner import Measured, measure_at, positions_by_id, record
from shaining.studies.spec import Id, MinerSpec, Strict, StudySpec


class ExternalResult(Strict):
    """An external miner's own numbers for one log."""

    log_id: Id
    metrics: dict[str, float | None] = Field({}, description="Null or left out: not measured.")
    cause: Cause | None = Field(None, description="Why the other metrics are absent, if the miner failed.")


def with_miners(spec: StudySpec, choices: Sequence[str | MinerSpec]) -> StudySpec:
    """The spec with more miners at the end. Adding one that it has already changes nothing."""
    miners = spec.miners + [miner for miner in resolve_miners(choices) if miner not in spec.miners]
    refuse_repeats("miner", [miner.label for miner in miners], "Give the new one its own 'label'.")
    if len(miners) > limits.MAX_MINERS:
        raise LimitError(f"A study has at most {limits.MAX_MINERS} miners. Start another study for the rest.")
    if spec.kind == "table":
        raise InputError("An imported table has no logs to mine. Add the miner's rows and import it again.")
    return spec.model_copy(update={"miners": miners})


def add_miners(study: Study, choices: Sequence[str | MinerSpec]) -> Study:
    """A copy with the same logs and measurements, in which only the new miners are pending."""
    grown = Study.unmeasured(with_miners(study.spec, choices), study.sample)
    grown.values[:, : len(study.spec.miners)] = study.values
    grown.states[:, : len(study.spec.miners)] = study.states
    return grown


def archive_logs(study: Study, batch: Batch) -> Iterator[bytes]:
    """A zip archive with one `<log_id>.xes` for each distinct log, in pieces. The workers write the XES."""
    sources = {log.log_id: log.source for log in study.sample.logs if log.source is not None}
    if not sources:
        raise InputError("The study has no logs to download: it is still generating them, or was imported.")
    tasks = (partial(_xes_task, source) for source in sources.values())
    return _zipped(zip(sources, batch.map(tasks, ordered=True), strict=True))


def take_numbers(study: Study, miner: str, results: Sequence[ExternalResult]) -> list[Measured]:
    """Check all the results, then record them. A number replaces an earlier one, and a gap never does."""
    at, positions = _checked(study, miner, [result.log_id for result in results])
    for name in {name for result in results for name in result.metrics} - set(study.spec.metrics):
        raise unknown_name("metric", name, study.spec.metrics)
    for result in results:
        if any(abs(value or 0) > limits.MAX_NUMBER for value in result.metrics.values()):
            raise InputError(
                f"A number for the log {result.log_id!r} is beyond {limits.MAX_NUMBER:g}. If it stands "
                "for a failure, send null and a 'cause'."
            )
    taken = []
    for result in results:
        outcomes = {
            name: (result.cause or Cause.NOT_MEASURED)
            if (value := result.metrics.get(name)) is None
            else value
            for name in study.spec.metrics
        }
        measured = Measured(positions[result.log_id], at, Measurement(outcomes))
        taken.append(_recorded(study, measured, result.cause or Cause.NOT_MEASURED))
    return taken


def score_models(study: Study, miner: str, models: Mapping[str, Model], batch: Batch) -> Iterator[Measured]:
    """Check at once that these logs are the study's. Iterating scores each one's model, and records it."""
    at, positions = _checked(study, miner, list(models))
    metrics = [METRICS[name] for name in study.spec.metrics]

    def tasks() -> Iterator[partial[Measured]]:
        for log_id, model in models.items():
            source = study.sample.logs[positions[log_id][0]].source
            assert source is not None
            trial = Trial(source, model, metrics, {}, study.spec.limits, study.sample.scored_on)
            yield partial(measure_at, positions[log_id], at, trial)

    return (_recorded(study, measured, Cause.NOT_MEASURED) for measured in batch.map(tasks()))


def _checked(study: Study, miner: str, log_ids: list[str]) -> tuple[int, dict[str, list[int]]]:
    external = [spec.label for spec in study.spec.miners if spec.external]
    if miner not in external:
        has = f"It has: {', '.join(external)}." if external else "Add one with 'external': true."
        raise InputError(f"The study has no external miner {miner[:100]!r}. {has}")
    refuse_repeats("log", log_ids)
    positions = positions_by_id(study.sample)
    for log_id in log_ids:
        if log_id not in positions:
            raise InputError(
                f"The study has no log {log_id[:100]!r}. Use a file name from its archive, without '.xes'."
            )
    return study.spec.labels.index(miner), positions


def _recorded(study: Study, measured: Measured, gap: Cause) -> Measured:
    """Models and numbers may come apart, as with an own `exec_time`, so a gap leaves a known value alone."""
    at = measured.logs[0], measured.miner
    kept = study.states[at] != PENDING if gap == Cause.NOT_MEASURED else ~np.isnan(study.values[at])
    for name, keep in zip(study.spec.metrics, kept, strict=True):
        if keep and measured.measurement.outcomes[name] is gap:
            del measured.measurement.outcomes[name]
    record(study, measured)
    return measured


def _xes_task(source: LogSource, worker: Worker) -> bytes:
    return worker.call(partial(_xes, source))


def _xes(source: LogSource) -> bytes:
    from shaining.logs.xes import write_xes

    return b"".join(write_xes(build_log(source)))


class _Pipe(io.RawIOBase):
    """Cannot seek, so that zipfile writes each byte once and in order."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: bytes) -> int:  # type: ignore[override]
        self._pieces.append(bytes(piece))
        return len(piece)

    def drain(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _zipped(files: Iterator[tuple[str, bytes]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for log_id, xes in files:
            archive.writestr(f"{log_id}.xes", xes)
            yield pipe.drain()
    yield pipe.drain()

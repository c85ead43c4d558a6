"""Miners that join a study later, or that run elsewhere and send their results."""

import io
import zipfile
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import partial

from pydantic import Field

from shaining import limits
from shaining.errors import InputError, LimitError, unknown_name
from shaining.execution import Batch, calling
from shaining.generators import build_log, process_of
from shaining.measuring.choices import resolve_miners
from shaining.measuring.trials import Measurement, Trial
from shaining.metrics import Cause
from shaining.models import Model
from shaining.specs.parts import MinerSpec
from shaining.specs.sample import LogSource
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.specs.validation import Id, Strict, refuse_repeats
from shaining.studies.running import by_process, measure_at, metrics_of
from shaining.studies.store import Measured

_PIECE_BYTES = 1 << 17


class ExternalResult(Strict):
    """An external miner's own numbers for one log."""

    log_id: Id
    metrics: dict[str, float | None] = Field({}, description="Null or left out: not measured.")
    cause: Cause | None = Field(
        None, description="If the miner failed: why. It replaces every number that is not given with it."
    )


def with_miners(spec: StudySpec, choices: Sequence[str | MinerSpec]) -> StudySpec:
    """The spec with more miners at the end. Adding one that it has already changes nothing."""
    miners = spec.miners + [
        miner for miner in resolve_miners(choices, spec.miners) if miner not in spec.miners
    ]
    refuse_repeats("miner", [miner.label for miner in miners], "Give the new one its own 'label'.")
    if len(miners) > limits.MAX_MINERS:
        raise LimitError(f"A study has at most {limits.MAX_MINERS} miners. Start another study for the rest.")
    if not spec.has_logs:
        raise InputError("An imported table has no logs to mine. Add the miner's rows and import it again.")
    grown = spec.model_copy(update={"miners": miners})
    grown.check_size()
    return grown


def add_miners(study: Study, choices: Sequence[str | MinerSpec]) -> Study:
    """A copy with the same logs and measurements, in which only the new miners are pending."""
    grown = Study.unmeasured(with_miners(study.spec, choices), study.sample)
    grown.values[:, : len(study.spec.miners)] = study.values
    grown.states[:, : len(study.spec.miners)] = study.states
    grown.provenance, grown.notes, grown.failures = study.provenance, study.notes, study.failures
    return grown


def archive_logs(study: Study, batch: Batch) -> Iterator[bytes]:
    """A zip archive with one `<log_id>.xes` for each distinct log, in pieces. The workers write the XES."""
    sources = log_sources(study)
    tasks = (calling(partial(_xes, source)) for source in sources.values())
    return zipped(zip(sources, batch.map(tasks, ordered=True), strict=True))


def log_sources(study: Study) -> dict[str, LogSource]:
    sources = {log.log_id: log.source for log in study.sample.logs if log.source is not None}
    if not sources:
        raise InputError("The study has no logs to download: it is still generating them, or was imported.")
    return sources


def take_numbers(study: Study, miner: str, results: Sequence[ExternalResult]) -> list[Measured]:
    """Check all the results, then record them. A number or a cause replaces what is there; a gap does not."""
    checked = checked_numbers(study.spec, study.sample.positions_by_id(), miner, results)
    return [measured.record_in(study) for measured in checked]


def checked_numbers(
    spec: StudySpec, positions: Mapping[str, list[int]], miner: str, results: Sequence[ExternalResult]
) -> list[Measured]:
    """`positions` says where each log stands in the study's sample. Raises `InputError`."""
    at = check_batch(spec, positions, miner, [result.log_id for result in results])
    checked = []
    for result in results:
        for name, value in result.metrics.items():
            check_number(spec, result.log_id, name, value)
        numbers = {name: value for name, value in result.metrics.items() if value is not None}
        outcomes = {name: numbers.get(name, result.cause or Cause.NOT_MEASURED) for name in spec.metrics}
        checked.append(Measured(positions[result.log_id], at, Measurement(outcomes)))
    return checked


def score_models(study: Study, miner: str, models: Mapping[str, Model], batch: Batch) -> Iterator[Measured]:
    """Check at once that these logs are the study's. Iterating scores each one's model, and records it."""
    spec, positions = study.spec, study.sample.positions_by_id()
    at, metrics = check_batch(spec, positions, miner, list(models)), metrics_of(spec, spec.metrics)

    def tasks() -> Iterator[partial[Measured]]:
        for log_id, model in models.items():
            for logs in by_process(study, positions[log_id]):
                source = study.sample.logs[logs[0]].source
                assert source is not None
                trial = Trial(
                    source,
                    model,
                    metrics,
                    {},
                    spec.limits,
                    study.sample.scored_on,
                    process=process_of(source),
                )
                yield partial(measure_at, logs, at, trial)

    return (measured.record_in(study) for measured in batch.map(tasks()))


def check_batch(spec: StudySpec, known: Container[str], miner: str, log_ids: list[str]) -> int:
    """The position of the external miner, if the study has it and each of these logs is `known`."""
    check_external(spec, miner)
    refuse_repeats("log", log_ids)
    for log_id in log_ids:
        check_log(known, log_id)
    return spec.labels.index(miner)


def check_external(spec: StudySpec, miner: str) -> None:
    external = [own.label for own in spec.miners if own.external]
    if miner not in external:
        has = f"It has: {', '.join(external)}." if external else "Add one with 'external': true."
        raise InputError(f"The study has no external miner {miner[:100]!r}. {has}")


def check_log(known: Container[str], log_id: str) -> None:
    if log_id not in known:
        raise InputError(
            f"The study has no log {log_id[:100]!r}. Use a file name from its archive, without '.xes'."
        )


def check_number(spec: StudySpec, log_id: str, metric: str, value: float | None) -> None:
    if metric not in spec.metrics:
        raise unknown_name("metric", metric, spec.metrics)
    if abs(value or 0) > limits.MAX_NUMBER:
        raise InputError(
            f"A number for the log {log_id!r} is beyond {limits.MAX_NUMBER:g}. If it stands "
            "for a failure, send null and a 'cause'."
        )


def _xes(source: LogSource) -> list[bytes]:
    from shaining.logs.xes import write_xes

    return [b"".join(write_xes(build_log(source)))]


class _Pipe(io.RawIOBase):
    """Cannot seek, so that zipfile writes each byte once and in order."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, piece: bytes) -> int:  # type: ignore[override]
        self.held += piece
        return len(piece)

    def drain(self) -> bytes:
        piece, self.held = bytes(self.held), bytearray()
        return piece


def zipped(files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    """A zip archive in pieces, from each log's id and the pieces of its XES."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for log_id, pieces in files:
            with archive.open(f"{log_id}.xes", "w", force_zip64=True) as file:
                for piece in pieces:
                    file.write(piece)
                    if len(pipe.held) >= _PIECE_BYTES:
                        yield pipe.drain()
    yield pipe.drain()

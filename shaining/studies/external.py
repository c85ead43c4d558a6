"""Miners that join a study later, or that run elsewhere and send their results."""

import io
import zipfile
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Annotated

from pydantic import Field

from shaining import limits
from shaining.errors import InputError, LimitError, unknown_name
from shaining.execution import Batch, calling
from shaining.generators import build_log, process_of
from shaining.measuring.choices import resolve_miners
from shaining.measuring.trials import Measurement, Trial
from shaining.metrics import Cause
from shaining.models import Model
from shaining.specs.fields import Context, MinerChoice, checked
from shaining.specs.parts import MinerSpec
from shaining.specs.sample import Buildable
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.specs.validation import Id, Mistakes, Strict, parse, refuse_repeats
from shaining.studies.kinds import kind_of
from shaining.studies.run_loop import measure_at, metrics_of, scored_alike
from shaining.studies.store import Measured

_PIECE_BYTES = 1 << 17


def _check_new_miners(miners: Sequence[str | MinerSpec], context: Context) -> None:
    if context.study:
        with_miners(context.study, miners)


def check_external(label: str, context: Context) -> None:
    external = [miner.label for miner in context.study.miners if miner.external] if context.study else [label]
    if label not in external:
        has = f"It has: {', '.join(external)}." if external else "Add one with 'external': true."
        raise InputError(f"The study has no external miner {label[:100]!r}. {has}")


def check_log(log_id: str, context: Context) -> None:
    context.refuse_repeat("log", log_id)
    if context.study and log_id not in context.logs_of_study:
        raise InputError(
            f"The study has no log {log_id[:100]!r}. Use a file name from its archive, without '.xes'."
        )


def _check_metric(name: str, context: Context) -> None:
    if context.study and name not in context.study.metrics:
        raise unknown_name("metric", name, context.study.metrics)


def _check_number(value: float, _: Context) -> None:
    if abs(value) > limits.MAX_NUMBER:
        raise InputError(
            f"It is beyond {limits.MAX_NUMBER:g}. If it stands for a failure, send null and a 'cause'."
        )


AddedMiners = Annotated[
    list[MinerChoice],
    Field(min_length=1, max_length=limits.MAX_MINERS, examples=[["heuristics"]]),
    checked(_check_new_miners),
]
_LogOfStudy = Annotated[Id, checked(check_log)]
_Numbers = dict[Annotated[str, checked(_check_metric)], Annotated[float, checked(_check_number)] | None]


class NewMiners(Strict):
    miners: AddedMiners


class ExternalResult(Strict):
    """An external miner's own numbers for one log."""

    log_id: _LogOfStudy
    metrics: _Numbers = Field({}, description="Null or left out: not measured.")
    cause: Cause | None = Field(
        None, description="If the miner failed: why. It replaces every number that is not given with it."
    )


def with_miners(spec: StudySpec, choices: Sequence[str | MinerSpec]) -> StudySpec:
    """Return the spec with more miners at the end. Adding one that it has already changes nothing."""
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
    """Return a copy of the study with more miners, in which only the new ones are pending."""
    grown = Study.unmeasured(with_miners(study.spec, choices), study.sample)
    grown.take_over((slice(None), slice(len(study.spec.miners))), study, slice(None))
    grown.provenance, grown.notes, grown.failures = study.provenance, study.notes, study.failures
    grown.references = study.references
    return grown


def archive_logs(study: Study, batch: Batch) -> Iterator[bytes]:
    """Yield the pieces of a zip archive with a `<log_id>.xes` for each distinct log, written by workers."""
    sources = log_sources(study)
    tasks = (calling(partial(_xes, source)) for source in sources.values())
    return zipped(zip(sources, batch.map(tasks, ordered=True), strict=True))


def log_sources(study: Study) -> dict[str, Buildable]:
    kind, sample = kind_of(study.spec), study.sample
    sources = {
        log.log_id: source for at, log in enumerate(sample.logs) if (source := kind.source_of(sample, at))
    }
    if not sources:
        raise InputError("The study has no logs to download: it is still generating them, or was imported.")
    return sources


def take_numbers(study: Study, miner: str, results: Sequence[ExternalResult]) -> list[Measured]:
    """Check all the results, then record them. A number or a cause replaces what is there; a gap does not."""
    positions = study.sample.positions_by_id()
    _check_batch(study.spec, positions, miner, list[ExternalResult], [one.model_dump() for one in results])
    return [measured.record_in(study) for measured in as_measured(study.spec, positions, miner, results)]


def as_measured(
    spec: StudySpec, positions: Mapping[str, list[int]], miner: str, results: Sequence[ExternalResult]
) -> Iterator[Measured]:
    """Turn checked results into measurements. `positions` says where each log stands in the sample."""
    for result in results:
        numbers = {name: value for name, value in result.metrics.items() if value is not None}
        outcomes = {name: numbers.get(name, result.cause or Cause.NOT_MEASURED) for name in spec.metrics}
        yield Measured(positions[result.log_id], spec.labels.index(miner), Measurement(outcomes))


def score_models(study: Study, miner: str, models: Mapping[str, Model], batch: Batch) -> Iterator[Measured]:
    """Check at once that these logs are the study's. Iterating scores each one's model, and records it."""
    spec, positions = study.spec, study.sample.positions_by_id()
    _check_batch(spec, positions, miner, list[_LogOfStudy], list(models))
    at, metrics = spec.labels.index(miner), metrics_of(spec, spec.metrics)

    def tasks() -> Iterator[partial[Measured]]:
        for log_id, model in models.items():
            for logs in scored_alike(study, positions[log_id]):
                source = kind_of(spec).source_of(study.sample, logs[0])
                assert source is not None
                trial = Trial(
                    source,
                    model,
                    metrics,
                    {},
                    spec.limits,
                    kind_of(spec).scored_on(study.sample, logs[0]),
                    process=process_of(source),
                    precision=spec.precision,
                )
                yield partial(measure_at, logs, at, trial)

    return (measured.record_in(study) for measured in batch.map(tasks()))


def _check_batch(spec: StudySpec, logs: Container[str], miner: str, kind: type, batch: object) -> None:
    context = Context({})
    context.study, context.logs_of_study = spec, logs
    with Mistakes() as mistakes:
        with mistakes.at("miner"):
            check_external(miner, context)
        with mistakes.at("results"):
            parse(kind, batch, context)


def _xes(source: Buildable) -> list[bytes]:
    from shaining.logs.xes import write_xes

    return [b"".join(write_xes(build_log(source)))]


class _Pipe(io.RawIOBase):
    """A file that cannot seek, so that zipfile writes each byte once and in order."""

    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, piece: bytes) -> int:  # type: ignore[override]
        self.held += piece
        return len(piece)

    def drain(self) -> bytes:
        piece, self.held = bytes(self.held), bytearray()
        return piece


def zipped(files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    """Yield the pieces of a zip archive, given each log's id and the pieces of its XES."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for log_id, pieces in files:
            with archive.open(f"{log_id}.xes", "w", force_zip64=True) as file:
                for piece in pieces:
                    file.write(piece)
                    if len(pipe.held) >= _PIECE_BYTES:
                        yield pipe.drain()
    yield pipe.drain()

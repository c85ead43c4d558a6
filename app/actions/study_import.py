"""Importing a study from a file, which is a table of utilities or an archive."""

from functools import partial
from pathlib import Path

from app.actions.files import SentFile
from app.service import Service
from app.storage.jobs import Attempt
from app.storage.logs import as_source, digests_of
from app.storage.studies import FinishedStudy, finished_job, store_finished
from app.storage.tables import JobRow
from shaining.archive.foreign import is_archive, outdated_miners, read_archive
from shaining.errors import InputError, Mistake
from shaining.files.options import ReadLimits, ReadOptions
from shaining.specs.kinds import GeneratedSpec
from shaining.specs.sample import LogSource
from shaining.specs.spec import StudySpec
from shaining.studies.importing import read_utilities
from shaining.studies.subsample import changed
from shaining.studies.table_forms import Features


def import_study(
    service: Service,
    file: SentFile,
    features: Features | None,
    options: ReadOptions,
    name: str | None,
    key: str | None,
) -> JobRow:
    """Store the file's study. One with measurements still to make is cancelled, so nothing runs unasked."""
    asked = {"import": file.digest()} | options.model_dump(exclude_none=True)
    sent = Attempt.of(key, sorted(asked.items()), features, name)
    if job := service.earlier(sent):
        return job
    with file.on_disk(service.database.scratch) as path:
        shipped = [study.source.path for study in service.shipped.values()]
        reading = partial(_read, path, file.name, features, options, service.settings.read_limits, shipped)
        study = service.workers.inputs.call(reading)
    spec, inputs = _with_local_inputs(service, study)
    if (allowed := spec.limits.within(service.settings.max_limits)) != spec.limits:
        before = f"{spec.limits.seconds:g} s and {spec.limits.memory_mb} MB"
        study.record.notes.append(f"It was measured with limits of {before}, lowered here to the server's.")
        spec = changed(spec, limits=allowed)
    row = finished_job(spec, study.sample.n_logs, name or file.name)
    if not study.sample.n_logs:
        row.set_result(study.record)
        row.status, row.stage = "cancelled", "queued"
        return service.submit(row, sent, {})
    if owed := sum(study.utilities.awaiting.get(one.label, 0) for one in spec.miners if not one.external):
        row.status, row.stage, row.done = "cancelled", "measuring", row.total - owed
    return service.submit(row, sent, inputs, partial(store_finished, study=study))


def _read(
    path: Path,
    name: str,
    features: Features | None,
    options: ReadOptions,
    limits: ReadLimits,
    shipped: list[Path],
) -> FinishedStudy:
    if not is_archive(path):
        study, how = read_utilities(path, name, features, options, limits)
        study.notes = how.notes + [f"Left out {n:,}: {reason}." for reason, n in how.left_out.items()]
        return FinishedStudy.of(study)
    mistakes = [
        Mistake((key,), f"{key} is for a table, and this file is a study archive. Remove it.")
        for key, value in (("features", features), *options)
        if value is not None
    ]
    if mistakes:
        raise InputError(" ".join(mistake.detail for mistake in mistakes)).of(mistakes)
    study = read_archive(path, name, limits, shipped)
    finished = FinishedStudy.of(study)
    finished.record.outdated, finished.record.validation = outdated_miners(path, study), study.validation
    return finished


def _with_local_inputs(service: Service, study: FinishedStudy) -> tuple[StudySpec, dict[str, LogSource]]:
    """Return the spec and its input logs, with digests for the ids of uploads that this server lacks."""
    spec = study.spec
    if not (isinstance(spec, GeneratedSpec) and spec.input_logs):
        return spec, {}
    with service.database.read() as session:
        known = dict(zip(spec.input_logs, digests_of(session, map(str, spec.input_logs)), strict=True))
    if spec.explained_log:
        given = next(log_id for log_id, origin in study.sample.listed if origin == "given")
        spec = spec if known[spec.explained_log] == given else changed(spec, log_id=given)
    assert isinstance(spec, GeneratedSpec)
    base = {log_id for log_id, origin in study.sample.listed if origin == "base"}
    if spec.generator.log_ids and {known[log_id] for log_id in spec.generator.log_ids} != base:
        spec = changed(spec, generator=spec.generator.model_dump() | {"log_ids": sorted(base)})
    inputs = {log_id: study.sample.logs[known.get(log_id, log_id)] for log_id in spec.input_logs}
    return spec, {log_id: as_source(log.is_recipe, log.content) for log_id, log in inputs.items()}

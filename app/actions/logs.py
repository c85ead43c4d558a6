"""Uploading, listing and deleting logs, and computing their features."""

from collections.abc import Sequence
from functools import partial

from sqlmodel import select

from app.actions.files import SentFile
from app.errors import Conflict
from app.jobs.extraction import ExtractionJob, ResolvedExtraction
from app.service import Service
from app.storage.jobs import Attempt
from app.storage.logs import PackedLog, digests_of, list_uploads, store_logs
from app.storage.tables import JobRow, UploadRow
from shaining import schemas
from shaining.errors import InputError
from shaining.features import Feature, find_feature
from shaining.features.worker_tasks import feature_values
from shaining.files.options import ReadOptions
from shaining.logs import Log
from shaining.logs.reading import options_of, read_file
from shaining.specs.validation import Mistakes
from shaining.studies.arguments import split_names


def upload(service: Service, file: SentFile, options: ReadOptions, key: str | None) -> schemas.LogInfo:
    """Store the file's log. The first rows of the file are in this answer, and are stored nowhere."""
    with file.on_disk(service.database.scratch) as path:
        read = partial(read_file, path, options, service.settings.read_limits, file.name)
        log, reading = service.workers.inputs.call(read)
    # A key must give the same id in every release, so the id rests on no wording.
    attempt = Attempt.of(key, log.id, file.name, sorted(options_of(reading).items()), reading.columns)
    summary = _counts(log) | {
        "reading": reading.model_dump(mode="json", exclude={"preview"}),
        "options": options.model_dump(exclude_none=True),
    }
    new = UploadRow(id=attempt.upload_id(), digest=log.id, name=file.name, summary=summary)
    packed = PackedLog.of(log.id, log)
    with service.database.write() as session:
        twins = session.exec(select(UploadRow).filter_by(digest=log.id, name=file.name)).all() if key else []
        row = next((twin for twin in twins if _is_repeated(twin, new, key, reading.preview)), new)
        store_logs(session, [packed])
        session.add(row)
    return _info(row).model_copy(update={"reading": reading})


def _is_repeated(stored: UploadRow, new: UploadRow, key: str | None, first_rows: list[list[str]]) -> bool:
    """Tell whether an upload is a retry of a stored one. Database format 0002 derived ids differently."""
    read = stored.summary | {"reading": stored.summary["reading"] | {"preview": first_rows}}
    read["reading"].pop("time_candidates", None)
    has_same_options = read.pop("options", new.summary["options"]) == new.summary["options"]
    earlier_id = Attempt.of(key, stored.digest, stored.name, read).upload_id()
    return stored.id == new.id or (stored.id == earlier_id and has_same_options)


def listed(service: Service, window: slice) -> tuple[list[schemas.LogInfo], int]:
    with service.database.read() as session:
        rows, total = list_uploads(session, window)
    return [_info(row) for row in rows], total


def describe(service: Service, log_id: str) -> schemas.LogInfo:
    with service.database.read() as session:
        if row := session.get(UploadRow, log_id):
            return _info(row)
    log = built(service, log_id)
    return schemas.LogInfo.model_validate({"id": log_id, "digest": log.id} | _counts(log))


def upload_options(service: Service, log_id: str) -> dict[str, str]:
    """Return the options that a log was uploaded with. Earlier releases kept only those that it chose."""
    with service.database.read() as session:
        row = session.get(UploadRow, log_id)
    if row and "options" not in row.summary and (reading := _info(row).reading):
        return options_of(reading)
    return row.summary.get("options", {}) if row else {}


def delete(service: Service, log_id: str) -> None:
    with service.database.write(makes_room=True) as session:
        if row := session.get(UploadRow, log_id):
            session.delete(row)
    if row is None:
        service.log(log_id)
        raise Conflict(
            "This is not the id of an upload, but a log's digest or that of a job's log. "
            "Delete the uploads and jobs that have it."
        )
    service.after_deletion()


def built(service: Service, log_id: str) -> Log:
    return service.workers.built(service.log(log_id))


def check_fast_features(joined: list[str], _: object) -> None:
    """Refuse slow features, since a GET computes its features while the client waits."""
    names = split_names(joined)
    with Mistakes() as mistakes:
        for name in names if names != ["all"] else ():
            with mistakes.at():
                if not (feature := find_feature(name)).fast:
                    raise InputError(
                        f'The feature {feature.name} can be slow, so it runs as a job. POST {{"features": '
                        f'["{feature.name}"]}} to this path.'
                    )


def features(service: Service, log_id: str, chosen: Sequence[Feature]) -> dict[str, float | None]:
    pool = service.workers.inputs
    return pool.run(partial(feature_values, built(service, log_id), chosen, pool.limits))


def start_extraction(
    service: Service, log_id: str, request: schemas.ExtractionRequest, key: str | None
) -> JobRow:
    with service.database.read() as session:
        sent = Attempt.of(key, "extraction", *digests_of(session, [log_id]), request)
    if job := service.earlier(sent):
        return job
    names = list(dict.fromkeys(find_feature(name).name for name in request.features))
    resolved = ResolvedExtraction(log_id=log_id, features=names, limits=service.limited(request).limits)
    return service.submit(ExtractionJob.new_row(resolved, None), sent, service.logs([log_id]))


def _counts(log: Log) -> dict[str, int]:
    sizes = log.n_cases, log.n_events, len(log.activities), log.n_variants
    return dict(zip(("cases", "events", "activities", "variants"), sizes, strict=True))


def _info(row: UploadRow) -> schemas.LogInfo:
    return schemas.LogInfo.model_validate(row.model_dump() | row.summary)

"""Uploading logs, and what is asked of one."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from pydantic import Field

from app import schemas
from app.actions.files import SentFile
from app.errors import Conflict
from app.service import Service
from app.storage.jobs import Attempt
from app.storage.logs import digests_of, drop_unused, list_uploads, store_logs
from app.storage.tables import JobRow, UploadRow
from shaining.errors import InputError
from shaining.execution import Limits
from shaining.features import Feature, choose_features, find_feature
from shaining.features.limited import feature_values
from shaining.files.options import ReadOptions
from shaining.logs import Log
from shaining.logs.reading import options_of, read_file
from shaining.specs.validation import Strict


class ExtractionRequest(Strict):
    features: list[str] = Field(min_length=1, max_length=1000, examples=[["average_edit_distance", "tlv"]])
    limits: Limits = Field(Limits(), description="For each feature.")


def upload(service: Service, file: SentFile, options: ReadOptions, key: str | None) -> schemas.LogInfo:
    with file.on_disk(service.database.scratch) as path:
        reading = partial(read_file, path, options, service.settings.read_limits, file.name)
        log, how = service.workers.inputs.call(reading)
    # A key must give the same id in every release, and what could have been chosen changes no reading.
    read = _counts(log) | {"reading": how.model_dump(mode="json", exclude={"time_candidates"})}
    upload_id = Attempt.of(key, log.id, file.name, read).upload_id()
    summary = read | {
        "reading": how.model_dump(mode="json"),
        "options": options.model_dump(exclude_none=True),
    }
    with service.database.write() as session:
        store_logs(session, {log.id: log})
        new = UploadRow(id=upload_id, digest=log.id, name=file.name, summary=summary)
        session.add(row := session.get(UploadRow, upload_id) or new)
    return _info(row)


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
    """Those that it was uploaded with. Earlier releases kept only the choices of the reading."""
    with service.database.read() as session:
        row = session.get(UploadRow, log_id)
    if row and "options" not in row.summary and (reading := _info(row).reading):
        return options_of(reading)
    return row.summary.get("options", {}) if row else {}


def delete(service: Service, log_id: str) -> None:
    with service.database.write() as session:
        if row := session.get(UploadRow, log_id):
            session.delete(row)
            drop_unused(session)
    if row is None:
        service.log(log_id)
        raise Conflict(
            "This is not the id of an upload, but a log's digest or that of a job's log. "
            "Delete the uploads and jobs that have it."
        )
    service.database.shrink()


def built(service: Service, log_id: str) -> Log:
    return service.workers.built(service.log(log_id))


def variants(service: Service, log_id: str, window: slice) -> tuple[list[schemas.Variant], int]:
    """Those in the window, the most frequent first, and how many there are."""
    log = built(service, log_id)
    names = np.array(log.activities, object)
    chosen = [
        schemas.Variant(
            activities=names[log.events[log.offsets[at] : log.offsets[at + 1]]].tolist(),
            count=int(log.counts[at]),
        )
        for at in np.argsort(-log.counts, kind="stable")[window]
    ]
    return chosen, log.n_variants


def fast_features(service: Service, log_id: str, names: list[str]) -> dict[str, float | None]:
    chosen = choose_features(names)
    for feature in chosen:
        refuse_slow(feature)
    return features(service, log_id, chosen)


def refuse_slow(feature: Feature) -> None:
    if not feature.fast:
        raise InputError(
            f'The feature {feature.name} can be slow, so it runs as a job. POST {{"features": '
            f'["{feature.name}"]}} to this path.'
        )


def features(service: Service, log_id: str, chosen: Sequence[Feature]) -> dict[str, float | None]:
    pool = service.workers.inputs
    return pool.run(partial(feature_values, built(service, log_id), chosen, pool.limits))


def start_extraction(service: Service, log_id: str, request: ExtractionRequest, key: str | None) -> JobRow:
    with service.database.read() as session:
        sent = Attempt.of(key, "extraction", *digests_of(session, [log_id]), request)
    if job := service.earlier(sent):
        return job
    request = service.limited(request)
    names = list(dict.fromkeys(find_feature(name).name for name in request.features))
    stored = {"log_id": log_id, "features": names, "limits": request.limits.model_dump()}
    return service.submit(JobRow(type="extraction", request=stored), sent, service.logs([log_id]))


def _counts(log: Log) -> dict[str, int]:
    sizes = log.n_cases, log.n_events, len(log.activities), log.n_variants
    return dict(zip(("cases", "events", "activities", "variants"), sizes, strict=True))


def _info(row: UploadRow) -> schemas.LogInfo:
    return schemas.LogInfo.model_validate(row.model_dump() | row.summary)

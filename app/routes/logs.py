"""Event logs: uploaded ones, and by its id any log of any study."""

from functools import partial
from typing import Annotated

import numpy as np
from fastapi import Form, Query, Response, UploadFile
from pydantic import Field
from sqlmodel import Session, col, func, select

from app import schemas
from app.errors import Conflict
from app.http.paging import Paged, download, listing, offers
from app.http.route import new_router
from app.http.uploads import IdempotencyKey, attempt, name_of, on_disk, split_names
from app.routes.jobs import add_job_routes, common_fields, created
from app.service import Service, TheService
from app.storage.logs import drop_unused, store_logs
from app.storage.tables import JobRow, UploadRow
from shaining.errors import InputError
from shaining.execution import Limits
from shaining.features import Feature, choose_features, compute_features, find_feature
from shaining.generators import build_log
from shaining.logs import Log
from shaining.logs.reading import ReadOptions, read_file
from shaining.logs.xes import write_xes
from shaining.specs.sample import LogSource
from shaining.studies.spec import Strict

router = new_router("/v1/logs", "logs")
extractions = new_router("/v1/extractions", "logs")


class LogUpload(ReadOptions):
    file: UploadFile = Field(description="XES, CSV or TSV (each also gzipped), Parquet or xlsx.")


class ExtractionRequest(Strict):
    features: list[str] = Field(min_length=1, max_length=1000, examples=[["average_edit_distance", "tlv"]])
    limits: Limits = Field(Limits(), description="For each feature.")


def _counts(log: Log) -> dict[str, int]:
    sizes = log.n_cases, log.n_events, len(log.activities), log.n_variants
    return dict(zip(("cases", "events", "activities", "variants"), sizes, strict=True))


def _info(row: UploadRow) -> schemas.LogInfo:
    return schemas.LogInfo.model_validate(row.model_dump() | row.summary | {"id": row.log_id})


@router.post("", status_code=201)
def upload_log(
    service: TheService,
    response: Response,
    form: Annotated[LogUpload, Form(media_type="multipart/form-data")],
) -> schemas.LogInfo:
    """Read a log and keep its variants. The same traces always get the same id, so a repeat is harmless."""
    options, name = ReadOptions(**form.model_dump(exclude={"file"})), name_of(form.file)
    with on_disk(form.file, service.database.scratch) as path:
        log, reading = service.workers.call(
            partial(read_file, path, options, service.settings.read_limits, name)
        )
    summary = _counts(log) | {"reading": reading.model_dump(mode="json")}
    with service.database.write() as session:
        store_logs(session, {log.id: log})
        row = session.merge(UploadRow(log_id=log.id, name=name, summary=summary))
    response.headers["Location"] = f"{router.prefix}/{log.id}"
    return _info(row)


@router.get("", response_model=schemas.Items[schemas.LogInfo], responses=offers("text/csv"))
def list_logs(service: TheService, paging: Paged) -> Response:
    """The uploaded logs, the newest first. A study lists its own."""
    with service.database.read() as session:
        total = session.exec(select(func.count()).select_from(UploadRow)).one()
        newest = select(UploadRow).order_by(col(UploadRow.created_at).desc())
        rows = session.exec(newest.slice(*paging.window.indices(total)[:2]))
        return listing([_info(row) for row in rows], total, paging, schemas.LogInfo)


@router.get("/{id}")
def get_log(service: TheService, id: str) -> schemas.LogInfo:
    with service.database.read() as session:
        if row := session.get(UploadRow, id):
            return _info(row)
    return schemas.LogInfo.model_validate({"id": id} | _counts(service.workers.built(service.log(id))))


@router.delete("/{id}", status_code=204)
def delete_log(service: TheService, id: str) -> None:
    """Remove an upload. A study or evaluation that uses the log keeps it until that is deleted too."""
    with service.database.write() as session:
        if row := session.get(UploadRow, id):
            session.delete(row)
            drop_unused(session)
    if row is None:
        service.log(id)
        raise Conflict("This log is no upload, but belongs to a study or an evaluation. Delete that.")
    service.database.shrink()


@router.get("/{id}/variants", response_model=schemas.Items[schemas.Variant], responses=offers("text/csv"))
def list_variants(service: TheService, id: str, paging: Paged) -> Response:
    """The distinct sequences of activities, the most frequent first."""
    log = service.workers.built(service.log(id))
    names = np.array(log.activities, object)
    variants = [
        schemas.Variant(
            activities=names[log.events[log.offsets[at] : log.offsets[at + 1]]].tolist(),
            count=int(log.counts[at]),
        )
        for at in np.argsort(-log.counts, kind="stable")[paging.window]
    ]
    return listing(variants, log.n_variants, paging, schemas.Variant)


@router.get("/{id}/file", response_class=Response, responses=offers("application/xml"))
def download_log(service: TheService, id: str) -> Response:
    """The log as XES, with its activities in order and nothing else."""
    return download(write_xes(service.workers.built(service.log(id))), f"{id}.xes", "application/xml")


@router.get("/{id}/features")
def get_features(
    service: TheService,
    id: str,
    feature: Annotated[
        list[str], Query(description="Names, repeated or joined by commas. `all` is every fast feature.")
    ] = [],  # noqa: B006
) -> dict[str, float | None]:
    """By default the paper's eight. An undefined feature is null. For a slow one, POST to this path."""
    features = choose_features(split_names(feature))
    if slow := [f.name for f in features if not f.fast]:
        raise InputError(
            f'The feature {slow[0]} can be slow, so it runs as a job. POST {{"features": ["{slow[0]}"]}} '
            "to this path."
        )
    return features_of(service, service.log(id), features)


def features_of(service: Service, source: LogSource, features: list[Feature]) -> dict[str, float | None]:
    return service.workers.call(lambda: compute_features(build_log(source), features)) if features else {}


@router.post("/{id}/features", status_code=202, response_model=schemas.Extraction)
def extract_features(
    service: TheService, id: str, request: ExtractionRequest, idempotency_key: IdempotencyKey = None
) -> Response:
    """Compute any features, FEEED's slow ones too, as a job."""
    sent = attempt(idempotency_key, "extraction", id, request)
    if not (job := service.earlier(sent)):
        request = service.limited(request)
        names = list(dict.fromkeys(find_feature(name).name for name in request.features))
        stored = {"log_id": id, "features": names, "limits": request.limits.model_dump()}
        job = service.submit(JobRow(type="extraction", request=stored), sent, service.logs([id]))
    return created(service, job, _view)


def _view(service: Service, session: Session, job: JobRow) -> schemas.Extraction:
    outcomes = {name: job.summary[name] for name in job.request["features"] if name in job.summary}
    causes = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)}
    return schemas.Extraction(
        **common_fields(service, job),
        log_id=job.request["log_id"],
        features=outcomes | dict.fromkeys(causes),
        causes=causes,
    )


add_job_routes(extractions, "extraction", schemas.Extraction, _view)

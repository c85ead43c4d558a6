"""The routes for event logs. They take the id of an upload, or of any log of a study."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from typing import Annotated, Any

from fastapi import Form, Query, Request, Response, UploadFile
from pydantic import Field
from starlette.datastructures import FormData

from app.actions import download_names, logs
from app.http.answer_cache import cached_answer
from app.http.downloads import file_name, offers, streamed
from app.http.paging import Paged, listing, page_of
from app.http.problems import is_multipart
from app.http.route import Route, TheService, checked_in_request, new_router
from app.http.uploads import IdempotencyKey, sent_file
from app.results import variants
from app.routes.jobs import Name, add_job_routes, created
from app.service import Service
from shaining import schemas
from shaining.features import choose_features
from shaining.logs.reading import ReadOptions
from shaining.studies.arguments import split_names

router = new_router("/v1/logs", "logs")
extractions = new_router("/v1/extractions", "logs")
KnownLog = Annotated[str, checked_in_request(lambda id, context: context.find("log", id))]


class LogUpload(ReadOptions):
    file: UploadFile = Field(description="XES, CSV, TSV or JSON (each also gzipped), Parquet or xlsx.")


class _LogRoute(Route):
    """A route that takes a body which is no form as the uploaded file."""

    async def prepare(self, request: Request) -> None:
        if not is_multipart(request):
            file = UploadFile(BytesIO(await request.body()), filename="log.json")
            request._form = FormData([("file", file)])


def upload_log(
    service: TheService,
    response: Response,
    form: Annotated[LogUpload, Form(media_type="multipart/form-data")],
    name: Name = None,
    idempotency_key: IdempotencyKey = None,
) -> schemas.LogInfo:
    """Read a log and keep its variants. Each upload gets an id of its own.

    The log is the form's `file`, or a body of JSON with its name in `name`. The answer says how it was read.
    If columns have to be named, the error's `reading` has them and the first rows.
    """
    options = ReadOptions(**form.model_dump(exclude={"file"}))
    file = sent_file(form.file)
    log = logs.upload(service, file._replace(name=name or file.name), options, idempotency_key)
    response.headers["Location"] = service.url(f"{router.prefix}/{log.id}")
    return log


router.add_api_route("", upload_log, methods=["POST"], status_code=201, route_class_override=_LogRoute)


@router.get("", response_model=schemas.Items[schemas.LogInfo], responses=offers("text/csv"))
@cached_answer
def list_logs(service: TheService, paging: Paged) -> Response:
    """List the uploaded logs, the newest first. A study's logs are listed under that study."""
    return listing(*logs.listed(service, paging.window), paging, schemas.LogInfo, "logs")


@router.get("/{id}")
def get_log(service: TheService, id: str) -> schemas.LogInfo:
    return logs.describe(service, id)


@router.delete("/{id}", status_code=204)
def delete_log(service: TheService, id: str) -> None:
    """Remove an upload. A study or evaluation that uses the log keeps it until that is deleted too."""
    logs.delete(service, id)


@router.get("/{id}/variants", response_model=schemas.Items[schemas.Variant], responses=offers("text/csv"))
@cached_answer
def list_variants(service: TheService, id: str, paging: Paged) -> Response:
    """List the log's distinct sequences of activities, the most frequent first.

    A page has at most 32 MiB, so it may have fewer items than `limit`: go on at `offset` plus their number.
    A variant that is larger than that on its own is only in the CSV.
    """
    source = service.log(id)
    if paging.format == "csv":
        name = file_name("csv", *download_names.of_log(service, id), "variants")
        return from_worker(service, partial(variants.csv_steps, source), name, "text/csv")
    page = service.workers.inputs.call(partial(variants.page, source, paging.window))
    return Response(page, media_type="application/json")


@router.get("/{id}/activities", response_model=schemas.Items[schemas.Activity], responses=offers("text/csv"))
def list_activities(service: TheService, id: str, paging: Paged) -> Response:
    """List the log's activities by name, as the masks `keep_activities` and `drop_activities` take them."""
    rows = service.workers.inputs.call(partial(variants.activities, service.log(id)))
    return page_of(rows, paging, schemas.Activity, *download_names.of_log(service, id), "activities")


@router.get("/{id}/file", response_class=Response, responses=offers("application/xml"))
def download_log(service: TheService, id: str) -> Response:
    """Download the log as XES, with its activities in order and nothing else."""
    name = file_name("xes", *download_names.of_log(service, id))
    return from_worker(service, partial(variants.xes_steps, service.log(id)), name, "application/xml")


def from_worker(service: Service, steps: Callable[[], Iterator[Any]], name: str, media_type: str) -> Response:
    return service.workers.downloads.wait(streamed, service.workers.downloads.stream(steps), name, media_type)


@router.get("/{id}/features")
def get_features(
    service: TheService,
    id: str,
    feature: Annotated[
        list[str],
        Query(description="Names, repeated or joined by commas. `all` is every fast feature."),
        checked_in_request(logs.check_fast_features),
    ] = [],  # noqa: B006
) -> dict[str, float | None]:
    """Compute fast features, by default the paper's eight. An undefined one is null. POST for slow ones."""
    return logs.features(service, id, choose_features(split_names(feature)))


@router.post("/{id}/features", status_code=202, response_model=schemas.Extraction)
def extract_features(
    service: TheService, id: str, request: schemas.ExtractionRequest, idempotency_key: IdempotencyKey = None
) -> Response:
    """Compute any features, FEEED's slow ones too, as a job."""
    return created(service, logs.start_extraction(service, id, request, idempotency_key))


add_job_routes(extractions, "extraction", schemas.Extraction)

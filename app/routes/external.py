"""Miners that run elsewhere: they download a study's logs, and post models or numbers back."""

from typing import Annotated

from fastapi import Depends, File, Form, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from app.actions import download_names, external
from app.http.downloads import file_name, offers, streamed
from app.http.route import TheService, checked_in_request, new_router, request_context
from app.http.uploads import Pool, sent_file
from app.results import tasks
from app.service import Service
from app.storage.tables import JobRow
from shaining import schemas
from shaining.specs.fields import Context, checked
from shaining.specs.validation import Strict
from shaining.studies.external import ExternalResult, check_external, check_log

router = new_router("/v1/studies", "external miners")


class ExternalNumbers(Strict):
    miner: Annotated[str, checked(check_external)] = Field(
        description="The label of one of the study's external miners.", examples=["mine"]
    )
    results: list[ExternalResult] = Field(min_length=1, max_length=100_000)


def _receipt(service: Service, job: JobRow, accepted: int, response: Response) -> schemas.Receipt:
    study = service.answer(job)
    response.headers["Location"] = study.url
    return schemas.Receipt(accepted=accepted, study=study)


@router.get("/{id}/logs.zip", response_class=Response, responses=offers("application/zip"))
async def download_study_logs(service: TheService, id: str) -> Response:
    """Download a zip file that has each distinct log of the study as `<log_id>.xes`."""
    await run_in_threadpool(external.generated_study, service, id)
    name = file_name("zip", *await run_in_threadpool(download_names.of_study, service, id, "logs"))
    return await streamed(service.answers.stream(id, tasks.logs_archive), name, "application/zip")


@router.post("/{id}/results", status_code=202)
def post_numbers(
    service: TheService, id: str, request: ExternalNumbers, response: Response
) -> schemas.Receipt:
    """Store a batch of the miner's own numbers, all or none. A later result replaces an earlier one.

    A metric that is left out keeps what it has, unless the result has the `cause` of a failure, which then
    replaces it. `not_measured` is no failure.
    """
    job = external.take_numbers(service, id, request.miner, request.results)
    return _receipt(service, job, len(request.results), response)


def _check_model_file(file: UploadFile, context: Context) -> None:
    check_log(external.log_id_of(sent_file(file).name), context)


def _load_logs() -> object:
    """Load the study's log ids in a thread, so that checking the form need not wait for the database."""
    return request_context.get().logs_of_study


@router.post("/{id}/models", status_code=202, dependencies=[Depends(_load_logs)])
def post_models(
    service: TheService,
    id: str,
    miner: Annotated[
        str,
        Form(description="The label of one of the study's external miners."),
        checked_in_request(check_external),
    ],
    files: Annotated[
        list[Annotated[UploadFile, checked_in_request(_check_model_file)]],
        File(description="Up to 1,000 of `<log_id>.pnml`, `.bpmn` or `.ptml`."),
    ],
    response: Response,
    pool: Pool = None,
) -> schemas.Receipt:
    """Store a batch of models, all or none, which the study then scores. A later one replaces an earlier.

    A model counts from when it is scored, which in a cancelled study is after it is resumed. `pool` holds
    for all of them.
    """
    job = external.take_models(service, id, miner, [sent_file(file) for file in files], pool)
    return _receipt(service, job, len(files), response)

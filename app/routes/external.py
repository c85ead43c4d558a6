"""Miners that run elsewhere: they download a study's logs, and post models or numbers back."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from fastapi import File, Form, Response, UploadFile
from pydantic import Field
from sqlmodel import Session

from app import schemas
from app.errors import Conflict
from app.http.paging import download, offers
from app.http.route import new_router
from app.http.uploads import name_of, on_disk
from app.routes.studies import view
from app.service import Service, TheService
from app.storage.jobs import reopen
from app.storage.studies import store_measured
from app.storage.tables import JobRow, SubmissionRow
from shaining.execution import Batch
from shaining.models import Model
from shaining.models.files import read_model
from shaining.specs.study import Study
from shaining.studies.external import ExternalResult, archive_logs, score_models, take_numbers
from shaining.studies.request import refuse_repeats
from shaining.studies.spec import Strict

router = new_router("/v1/studies", "external miners")


class ExternalNumbers(Strict):
    miner: str = Field(description="The label of one of the study's external miners.", examples=["mine"])
    results: list[ExternalResult] = Field(min_length=1, max_length=100_000)


def _with_logs(service: Service, study_id: str) -> Study:
    study = service.shelf.results(study_id).study
    if not study.sample.logs:
        raise Conflict("The study's logs are not generated yet. Wait until its `n_logs` is set.")
    return study


def _receipt(service: Service, job: JobRow, accepted: int, response: Response) -> schemas.Receipt:
    with service.database.read() as session:
        study = view(service, session, job)
    response.headers["Location"] = study.url
    return schemas.Receipt(accepted=accepted, study=study)


@router.get("/{id}/logs.zip", response_class=Response, responses=offers("application/zip"))
def download_study_logs(service: TheService, id: str) -> Response:
    """Each distinct log of the study as `<log_id>.xes`."""
    pieces = archive_logs(_with_logs(service, id), Batch(service.workers.desk))
    return download(pieces, f"{id}-logs.zip", "application/zip")


@router.post("/{id}/results", status_code=202)
def post_numbers(
    service: TheService, id: str, request: ExternalNumbers, response: Response
) -> schemas.Receipt:
    """Store a batch of the miner's own numbers, all or none. A later number replaces an earlier one."""
    service.refuse_paper("study", id)
    shared = _with_logs(service, id)
    study = replace(shared, values=shared.values.copy(), states=shared.states.copy())
    taken = take_numbers(study, request.miner, request.results)

    def store(session: Session, job: JobRow) -> None:
        for measured in taken:
            store_measured(job.key, study.spec, measured, session)
        reopen(session, job)

    return _receipt(service, service.change("study", id, store), len(taken), response)


@router.post("/{id}/models", status_code=202)
def post_models(
    service: TheService,
    id: str,
    miner: Annotated[str, Form(description="The label of one of the study's external miners.")],
    files: Annotated[
        list[UploadFile], File(description="Up to 1,000 of `<log_id>.pnml` or `<log_id>.bpmn`.")
    ],
    response: Response,
) -> schemas.Receipt:
    """Store a batch of models, all or none, which the study then scores. A later one replaces an earlier."""
    service.refuse_paper("study", id)
    study, names = _with_logs(service, id), [name_of(file) for file in files]
    log_ids = [name.partition(".")[0] for name in names]
    refuse_repeats("log", log_ids)
    models: dict[str, Model] = {}
    for log_id, name, file in zip(log_ids, names, files, strict=True):
        with on_disk(file, service.database.scratch) as path:
            models[log_id] = service.workers.call(partial(read_model, path, name))
    # This only checks the miner and the logs. The job does the scoring, so that a crash loses nothing.
    score_models(study, miner, models, Batch(service.workers.desk))

    def store(session: Session, job: JobRow) -> None:
        for log_id, model in models.items():
            session.merge(SubmissionRow(job=job.key, miner=miner, log_id=log_id, content=model.to_bytes()))
        reopen(session, job)

    return _receipt(service, service.change("study", id, store), len(models), response)

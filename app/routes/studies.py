"""Studies: asking for one, importing one, copying one, and adding miners to one."""

import time
from functools import partial
from typing import Annotated, Any

from fastapi import Body, Form, Query, Request, Response, UploadFile
from pydantic import Field, Json
from sqlmodel import Session, select

from app import schemas
from app.errors import Conflict
from app.http.paging import as_json
from app.http.route import Route, new_router
from app.http.uploads import IdempotencyKey, TableUpload, attempt, digest, name_of, on_disk
from app.routes import examples
from app.routes.jobs import Name, add_job_routes, common_fields, created
from app.routes.logs import features_of
from app.service import Service, TheService
from app.shelf import PAPER
from app.storage.jobs import Attempt, check_queue, reopen
from app.storage.studies import spec_of, store_study
from app.storage.tables import JobRow, UploadRow
from shaining.errors import InputError
from shaining.features import find_feature
from shaining.games.lattice import count_coalitions
from shaining.limits import MAX_MINERS
from shaining.specs.study import Study
from shaining.studies.authors import read_request
from shaining.studies.explain import features_needed, resolve_for_log
from shaining.studies.external import with_miners
from shaining.studies.importing import read_utilities
from shaining.studies.planning import Plan, plan
from shaining.studies.request import AnyStudyRequest, MinerChoice, StudyRequest, parse, resolve
from shaining.studies.spec import Strict, StudySpec

router = new_router("/v1/studies", "studies")
_QUERY = ("dry_run", "name")


class NewMiners(Strict):
    miners: list[MinerChoice] = Field(min_length=1, max_length=MAX_MINERS, examples=[["heuristics"]])


class DryRun(Plan):
    spec: StudySpec
    notes: list[str] = Field(description="What was mapped or ignored in the authors' config.")


class _SpecRoute(Route):
    """Its body is a spec file as the command line takes it, so it may be the authors' config."""

    def parse(self, request: Request, body: bytes) -> Any:
        content, request.state.notes = read_request(body)
        return content


def create_study(
    service: TheService,
    http: Request,
    request: Annotated[AnyStudyRequest, Body(openapi_examples=examples.STUDIES)],
    name: Name = None,
    dry_run: Annotated[bool, Query(description="Only check the study, and estimate its size.")] = False,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Start a study of a grid of feature values, or one that explains a log.

    The config file of the paper's authors is taken as it is, and `notes` says how it was read.
    """
    for key in http.query_params.keys() - _QUERY:
        # Ignoring `dryrun=true` or `seed=7` would start a study that was not asked for.
        raise InputError(
            f"The URL takes only {' and '.join(_QUERY)}, not {key[:100]!r}. A spec's keys go in the body."
        )
    sent = attempt(idempotency_key, "study", request, name)
    if dry_run or not (job := service.earlier(sent)):
        spec = _resolved(service, request)
        logs, planned = service.logs(spec.input_logs), plan(spec, service.workers.executor.workers)
        if dry_run:
            return as_json(DryRun(**dict(planned), spec=spec, notes=http.state.notes))
        summary = {"notes": http.state.notes + planned.warnings}
        row = JobRow(type="study", name=name, request=spec.model_dump(mode="json"), summary=summary)
        job = service.submit(row, sent, logs)
    return created(service, job, view)


router.add_api_route(
    "",
    create_study,
    methods=["POST"],
    status_code=202,
    response_model=schemas.Study,
    responses={200: {"model": DryRun, "description": "A dry run. Nothing was started."}},
    route_class_override=_SpecRoute,
)


def _resolved(service: Service, request: AnyStudyRequest) -> StudySpec:
    request = service.limited(request)
    if isinstance(request, StudyRequest):
        return resolve(_with_uploads(service, request))
    log = service.workers.built(service.log(request.log_id))
    features = features_of(service, log, [find_feature(name) for name in features_needed(request)])
    return resolve_for_log(request, log, features)


def _with_uploads(service: Service, request: StudyRequest) -> StudyRequest:
    """The generator `stored` takes every uploaded log, unless the request lists some."""
    if request.generator.name != "stored" or "log_ids" in request.generator.model_fields_set:
        return request
    with service.database.read() as session:
        uploads = list(session.exec(select(UploadRow.log_id)))
    return request.model_copy(update={"generator": request.generator.model_copy(update={"log_ids": uploads})})


class _Columns(Strict):
    features: Json[dict[str, list[float]] | list[str]] | None


class UtilitiesUpload(TableUpload):
    file: UploadFile = Field(description="A row per coalition and miner, or this service's own export.")
    features: str | None = Field(
        None,
        description="JSON. A list names feature columns that FEEED does not know. The authors' benchmark "
        "table needs an object of each feature's values, in the order of its log names.",
    )


@router.post("/import", status_code=201, response_model=schemas.Study)
def import_study(
    service: TheService,
    form: Annotated[UtilitiesUpload, Form(media_type="multipart/form-data")],
    name: Name = None,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """A finished study from a table of utilities. A coalition that is given twice counts as replicates."""
    sent = attempt(idempotency_key, "import", digest(form.file), form.options, form.features, name)
    if not (job := service.earlier(sent)):
        features = parse(_Columns, {"features": form.features or None}).features
        file_name, limits = name_of(form.file), service.settings.read_limits
        with on_disk(form.file, service.database.scratch) as path:
            reading = partial(read_utilities, path, file_name, features, form.options, limits)
            study, how = service.workers.call(reading)
        notes = how.notes + [f"Left out {n:,}: {reason}." for reason, n in how.left_out.items()]
        job = _store_finished(service, study, name or file_name, notes, sent)
    return created(service, job, view, 201)


@router.post("/{id}/copy", status_code=201, response_model=schemas.Study)
def copy_study(
    service: TheService, id: str, name: Name = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """A new study with the same logs and measurements, which can be extended. `paper` can be copied too."""
    sent = attempt(idempotency_key, "copy", id, name)
    if not (job := service.earlier(sent)):
        with service.database.read() as session:
            original = service.job(session, "study", id)
        if original.status != "succeeded":
            raise Conflict(f"The study is {original.status}. Only one that has succeeded can be copied.")
        study, name = service.shelf.results(id).study, name or f"Copy of {original.name or id}"[:200]
        job = _store_finished(service, study, name, original.summary.get("notes", []), sent)
    return created(service, job, view, 201)


def _store_finished(service: Service, study: Study, name: str, notes: list[str], sent: Attempt) -> JobRow:
    total = len(study.sample.logs) * len(study.spec.miners)
    row = JobRow(
        type="study",
        name=name,
        status="succeeded",
        stage="done",
        done=total,
        total=total,
        finished_at=time.time(),
        request=study.spec.model_dump(mode="json"),
        summary={"notes": notes, "provenance": study.provenance},
    )
    return service.submit(row, sent, service.logs(study.spec.input_logs), partial(store_study, study=study))


@router.post("/{id}/miners", status_code=202, response_model=schemas.Study)
def add_miners(service: TheService, id: str, request: NewMiners) -> Response:
    """Measure more miners on the study's logs. Only the new work is done, and a repeat changes nothing."""

    def add(session: Session, job: JobRow) -> None:
        before = spec_of(job)
        spec = with_miners(before, request.miners)
        if spec.miners != before.miners:
            check_queue(session, service.settings.max_queued_jobs)
            job.request = spec.model_dump(mode="json")
            reopen(session, job)

    return created(service, service.change("study", id, add), view)


def view(service: Service, session: Session, job: JobRow) -> schemas.Study:
    spec = spec_of(job)
    unknown: dict[str, Any] = {"notes": [], "n_logs": None, "awaiting": {}, "provenance": {}}
    return schemas.Study(
        **common_fields(service, job),
        **(unknown | job.summary),
        spec=spec,
        n_coalitions=count_coalitions([len(values) for values in spec.features.values()], spec.max_players),
        read_only=job.id == PAPER,
    )


add_job_routes(router, "study", schemas.Study, view)

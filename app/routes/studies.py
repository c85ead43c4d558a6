"""Studies: asking for one, importing one, copying one, joining one, and changing its miners."""

from typing import Annotated, Any

from fastapi import Body, Form, Query, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, FiniteFloat, TypeAdapter

from app.actions import joins, studies, study_import
from app.http.paging import as_json
from app.http.route import Route, TheService, new_router, request_context
from app.http.uploads import IdempotencyKey, TableUpload, json_text, sent_file
from app.routes import examples
from app.routes.jobs import Name, add_job_routes, created
from shaining import schemas
from shaining.limits import MAX_MINERS
from shaining.measuring.choices import CATALOGUES
from shaining.specs.fields import Context
from shaining.studies.authors import read_request
from shaining.studies.external import NewMiners
from shaining.studies.join import JoinRequest
from shaining.studies.join_plan import JoinPlan
from shaining.studies.request import AnyStudyRequest, check_study

router = new_router("/v1/studies", "studies")
_FEATURES = TypeAdapter[dict[str, list[float]] | list[str]](dict[str, list[FiniteFloat]] | list[str])


class _SpecRoute(Route):
    """A route that reads its body as the command line reads a spec file, so also the authors' config."""

    def read(self, request: Request, body: bytes) -> Any:
        asked, request.state.notes = read_request(body, Context(CATALOGUES))
        return check_study(asked, request_context.get())


def create_study(
    service: TheService,
    http: Request,
    request: Annotated[AnyStudyRequest, Body(openapi_examples=examples.STUDIES)],
    name: Name = None,
    dry_run: Annotated[bool, Query(description="Only check the study, and estimate its size.")] = False,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Start a study of a grid of feature values, one that sets factors, or one that explains a log.

    The answer's `spec` has every default filled in. That of a grid, or of factors, can be posted as it is.
    Other keys override a preset's. The generator `stored` without `log_ids` takes all uploads.

    The config file of the paper's authors is taken as it is, and `notes` says how it was read. Pointers to
    its mistakes lead into the config. An unknown `kind` is checked as the kind that fits best.
    """
    if dry_run:
        return as_json(studies.dry_run(service, request, http.state.notes))
    return created(service, studies.start(service, request, http.state.notes, name, idempotency_key))


router.add_api_route(
    "",
    create_study,
    methods=["POST"],
    status_code=202,
    response_model=schemas.Study,
    responses={200: {"model": schemas.DryRun, "description": "A dry run. Nothing was started."}},
    route_class_override=_SpecRoute,
)


class UtilitiesUpload(TableUpload):
    file: UploadFile = Field(description="A study's archive, or a table with a row per coalition and miner.")
    features: Annotated[str, json_text(_FEATURES, '["size"] or {"nusa": [1, 2]}')] | None = Field(
        None,
        description="JSON. A list names feature columns that FEEED does not know. The authors' benchmark "
        "table needs an object of each feature's values, in the order of its log names.",
    )


@router.post("/import", status_code=201, response_model=schemas.Study)
async def import_study(
    service: TheService,
    form: Annotated[UtilitiesUpload, Form(media_type="multipart/form-data")],
    name: Name = None,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Import a study's archive, or a table of utilities, in which a repeated coalition is a replicate.

    An archive is under the limits of uploads and of specs. Each log is built once, to check its size and its
    id, unless a shipped study has it. Recipes of a plug-in generator need that plug-in on the server.

    Stored summaries are dropped and worked out again, for up to 20 s each: a table's before the answer,
    and others after it. Where the spec names an upload that this server lacks, the log's digest replaces
    the id. A study of uploads that was saved before it had logs is refused, since its archive lacks them.
    """
    features = _FEATURES.validate_json(form.features) if form.features else None
    job = await run_in_threadpool(
        study_import.import_study,
        service,
        sent_file(form.file),
        features,
        form.options,
        name,
        idempotency_key,
    )
    if job.status == "succeeded":
        await service.answers.summarise(job.id)
    return created(service, job, 201)


@router.post("/{id}/copy", status_code=201, response_model=schemas.Study)
def copy_study(
    service: TheService, id: str, name: Name = None, idempotency_key: IdempotencyKey = None
) -> Response:
    """Copy a study with its logs and measurements. The copy can be extended, also that of a shipped study.

    The original must have succeeded. Its errors come along.
    """
    return created(service, studies.copy(service, id, name, idempotency_key), 201)


@router.post("/{id}/miners", status_code=202, response_model=schemas.Study)
def add_miners(service: TheService, id: str, request: NewMiners) -> Response:
    """Measure more miners on the study's logs. Only the new work is done, and a repeat changes nothing."""
    return created(service, studies.add_miners(service, id, request.miners))


@router.delete("/{id}/miners", status_code=202, response_model=schemas.Study)
def remove_miners(
    service: TheService,
    id: str,
    miner: Annotated[
        list[str], Query(min_length=1, max_length=MAX_MINERS, description="A label. It can be repeated.")
    ],
) -> Response:
    """Remove miners with their measurements. The study keeps all else, and renews its summaries.

    While it is queued or running, that is a 409.
    """
    return created(service, studies.remove_miners(service, id, miner))


@router.post(
    "/{id}/join",
    status_code=202,
    response_model=schemas.Study,
    responses={200: {"model": JoinPlan, "description": "A dry run. Nothing was started."}},
)
def join_study(
    service: TheService,
    id: str,
    request: JoinRequest,
    name: Name = None,
    dry_run: Annotated[bool, Query(description="Only time the miners on a few logs, and estimate.")] = False,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Start a new study, which compares new miners with those of this one, on a sample of its logs.

    A miner may be external.
    """
    if dry_run:
        return as_json(joins.plan(service, id, request))
    return created(service, joins.join(service, id, request, name, idempotency_key))


add_job_routes(router, "study", schemas.Study)

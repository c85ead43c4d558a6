"""Evaluations: miners and models, scored on one log and ranked."""

from typing import Annotated

from fastapi import Body, Response
from sqlmodel import Session

from app import schemas
from app.http.route import new_router
from app.http.uploads import IdempotencyKey, attempt
from app.routes import examples
from app.routes.jobs import Name, add_job_routes, common_fields, created
from app.service import Service, TheService
from app.storage.logs import find_model
from app.storage.tables import JobRow, ScoreRow
from shaining.evaluation import EvaluationRequest

router = new_router("/v1/evaluations", "evaluations")


@router.post("", status_code=202, response_model=schemas.Evaluation)
def create_evaluation(
    service: TheService,
    request: Annotated[EvaluationRequest, Body(openapi_examples=examples.EVALUATIONS)],
    name: Name = None,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Score miners, or uploaded models, on a log. It goes ahead of the work of studies."""
    sent = attempt(idempotency_key, "evaluation", request, name)
    if not (job := service.earlier(sent)):
        resolved = service.limited(request).resolved()
        models = [None] * len(resolved.miner_specs()) + resolved.model_ids

        def add_scores(session: Session, key: int) -> None:
            for position, model_id in enumerate(models):
                held = find_model(session, model_id).id if model_id else None
                session.add(ScoreRow(job=key, position=position, model_id=held))

        row = JobRow(
            type="evaluation", name=name, request=resolved.model_dump(mode="json"), total=len(models)
        )
        job = service.submit(row, sent, service.logs([request.log_id]), add_scores)
    return created(service, job, _view)


def _view(service: Service, session: Session, job: JobRow) -> schemas.Evaluation:
    shown = {"request": job.request, "results": job.summary.get("results")}
    return schemas.Evaluation.model_validate(common_fields(service, job) | shown)


add_job_routes(router, "evaluation", schemas.Evaluation, _view)

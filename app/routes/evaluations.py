"""Evaluations: miners and models, scored on one log and ranked."""

from typing import Annotated

from fastapi import Body, Response

from app.actions import evaluations
from app.http.route import TheService, new_router
from app.http.uploads import IdempotencyKey
from app.routes import examples
from app.routes.jobs import Name, add_job_routes, created
from shaining import schemas
from shaining.measuring.evaluation import EvaluationRequest

router = new_router("/v1/evaluations", "evaluations")


@router.post("", status_code=202, response_model=schemas.Evaluation)
def create_evaluation(
    service: TheService,
    request: Annotated[EvaluationRequest, Body(openapi_examples=examples.EVALUATIONS)],
    name: Name = None,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Score miners, or uploaded models, on a log. It goes ahead of the work of studies.

    The miners get the log under `masks`. Until `results` has them all, `finished` lists those that are
    scored, also after a cancel.
    """
    return created(service, evaluations.start(service, request, name, idempotency_key))


add_job_routes(router, "evaluation", schemas.Evaluation)

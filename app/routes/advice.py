"""Advice: which miner, parameters and masks to use on one log."""

from typing import Annotated

from fastapi import Body, Response

from app.actions import advice
from app.http.route import TheService, new_router
from app.http.uploads import IdempotencyKey
from app.routes import examples
from app.routes.jobs import Name, add_job_routes, created
from shaining import schemas
from shaining.advice.request import AdviceRequest

router = new_router("/v1/advice", "advice")


@router.post("", status_code=202, response_model=schemas.Advice)
def create_advice(
    service: TheService,
    request: Annotated[AdviceRequest, Body(openapi_examples=examples.ADVICE)],
    name: Name = None,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Search miners, their parameters and masks for the best model of a log. It shows the best so far."""
    return created(service, advice.start(service, request, name, idempotency_key))


add_job_routes(router, "advice", schemas.Advice)

"""Every error is an RFC 9457 problem, whose `detail` names the cause and the mend."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException

from app.errors import DISK_FULL, QueueFull, Refusal, is_disk_full
from app.json_logging import request_id
from shaining.errors import InputError, LimitError
from shaining.files.options import Reading
from shaining.specs.validation import SHAPES

MEDIA_TYPE = "application/problem+json"
_HINTS = {
    404: "There is nothing at this path. The routes are listed at /docs.",
    405: "This path does not take this method. The Allow header names one that it takes.",
}

logger = logging.getLogger("shaining.http")


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["Unknown miner 'indutive'. Did you mean 'inductive'?"])
    request_id: str | None = Field(None, description="What the server's log calls this request.")
    reading: Reading | None = Field(
        None,
        description="Only for a table whose columns have to be named: its columns and first rows.",
        exclude_if=lambda reading: reading is None,
    )


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, reading: Reading | None = None
) -> Response:
    text = detail.encode(errors="replace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=text, request_id=request_id.get())
    body.reading = reading
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def documented(description: str) -> dict[str, Any]:
    """An error response, for OpenAPI."""
    schema = {"$ref": "#/components/schemas/Problem"}
    return {"description": description, "content": {MEDIA_TYPE: {"schema": schema}}}


async def _answer(request: Request, error: Exception) -> Response:
    if is_disk_full(error):
        logger.error("disk full", extra={"error": str(error)})
        return problem(507, DISK_FULL)
    match error:
        case Refusal():
            return problem(
                error.status, str(error), {"Retry-After": "10"} if type(error) is QueueFull else None
            )
        case InputError():
            uploaded = request.headers.get("content-type", "").startswith("multipart/")
            status = 413 if uploaded and isinstance(error, LimitError) else 422
            return problem(status, str(error), reading=getattr(error, "reading", None))
        case RequestValidationError():
            by_kind = request.scope["route"].name == "create_study"
            return problem(422, " ".join(_sentence(mistake, by_kind) for mistake in error.errors()[:10]))
        case HTTPException(__cause__=Refusal() | InputError() as cause):
            # FastAPI wraps whatever is raised while it reads the body.
            return await _answer(request, cause)
        case HTTPException():
            return problem(error.status_code, _HINTS.get(error.status_code, error.detail), error.headers)
    raise error


def _sentence(mistake: Mapping[str, Any], by_kind: bool) -> str:
    place, *path = mistake["loc"]
    # It names the form of each union on the way, such as a study's kind. The sender wrote none.
    path = [part for part in path[int(by_kind and place == "body") :] if part not in SHAPES]
    name = ".".join(map(str, path))[:200] or place
    if mistake["type"] == "extra_forbidden" and place == "body" and name in ("dry_run", "name"):
        return f"{name}: This goes in the URL's query, as ?{name}=..., and not in the body."
    if mistake["type"] == "extra_forbidden":
        return f"{name}: Unknown key. Remove it, or see /docs for those that this request takes."
    return f"{name}: {mistake['msg'].removeprefix('Value error, ').rstrip('.')}."


def answer_with_problems(app: FastAPI) -> None:
    for kind in (Refusal, InputError, RequestValidationError, HTTPException, OSError, DBAPIError):
        app.add_exception_handler(kind, _answer)

"""Every error is sent as an RFC 9457 problem, whose `detail` names the cause and what to do."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy.exc import DBAPIError
from starlette.exceptions import HTTPException
from starlette.routing import Match

from app.errors import DISK_FULL, QueueFull, Refusal, is_disk_full
from app.json_logging import request_id
from shaining.errors import InputError, LimitError, Mistake, UnknownId
from shaining.files.options import Reading
from shaining.specs.validation import MAX_MISTAKES, Mistakes, message_of

MEDIA_TYPE = "application/problem+json"
# Programs rely on these names, so none may change.
TYPES = {
    400: "malformed-form",
    401: "key-needed",
    403: "foreign-request",
    404: "not-found",
    405: "method-not-allowed",
    408: "abandoned",
    409: "conflict",
    413: "past-limit",
    422: "invalid-request",
    429: "busy",
    500: "server-error",
    503: "not-ready",
    507: "disk-full",
}
_METHODS = "GET", "HEAD", "POST", "DELETE"

logger = logging.getLogger("shaining.http")


class WrongField(BaseModel):
    pointer: str = Field(
        description="A JSON pointer into the body or the form. It is empty for the request as a whole.",
        examples=["/features/activities_q1/max"],
    )
    detail: str
    place: Literal["path", "query", "header"] | None = Field(
        None,
        alias="in",
        description="Only for a field outside the body: what the pointer points into.",
        exclude_if=lambda place: place is None,
    )


class Problem(BaseModel):
    type: str = Field(description="It never changes.", examples=["urn:shaining:problem:invalid-request"])
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["Unknown miner 'indutive'. Did you mean 'inductive'?"])
    errors: list[WrongField] = Field(description="Each wrong field. Empty if no field is the cause.")
    request_id: str | None = Field(None, description="What the server's log calls this request.")
    reading: Reading | None = Field(
        None,
        description="Only for a table whose columns have to be named: its columns and first rows.",
        exclude_if=lambda reading: reading is None,
    )


def problem(
    status: int,
    detail: str,
    headers: Mapping[str, str] | None = None,
    errors: Sequence[WrongField] = (),
    cause: Exception | None = None,
) -> Response:
    reading = getattr(cause, "reading", None)
    name = "columns-needed" if reading else TYPES.get(413 if isinstance(cause, LimitError) else status)
    body = Problem(
        type=f"urn:shaining:problem:{name}" if name else "about:blank",
        title=HTTPStatus(status).phrase,
        status=status,
        detail=_encodable(detail),
        errors=list(errors),
        request_id=request_id.get(),
        reading=reading,
    )
    return Response(body.model_dump_json(by_alias=True), status, headers, MEDIA_TYPE)


def refusal(request: Request, mistakes: Mistakes, cause: InputError | None = None) -> Response:
    """Build the problem that lists a request's mistakes. Each path starts with a place, such as body."""
    fields, shown = [], []
    for (place, *path), detail in list(dict.fromkeys(mistakes.found))[:MAX_MISTAKES]:
        path = path if place == "body" else path[:1]
        pointer = "".join("/" + str(part)[:1000].replace("~", "~0").replace("/", "~1") for part in path)
        field = {"pointer": _encodable(pointer), "detail": _encodable(detail)}
        fields.append(WrongField.model_validate(field if place == "body" else field | {"in": place}))
        shown.append(Mistake(tuple(path or [place]), detail))
    detail, cause = (str(cause), cause) if cause else (message_of(shown), mistakes.error())
    return problem(_status(request, cause), detail, None, fields, cause)


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def is_multipart(request: Request) -> bool:
    return request.headers.get("content-type", "").startswith("multipart/")


def documented(description: str) -> dict[str, Any]:
    """Describe an error response for OpenAPI."""
    schema = {"$ref": "#/components/schemas/Problem"}
    return {"description": description, "content": {MEDIA_TYPE: {"schema": schema}}}


async def _answer(request: Request, error: Exception) -> Response:
    if is_disk_full(error):
        logger.error("disk full", extra={"error": str(error)})
        return problem(507, DISK_FULL)
    match error:
        case Refusal() | InputError():
            headers = {"Retry-After": "10"} if type(error) is QueueFull else None
            return problem(_status(request, error), str(error), headers, cause=error)
        case HTTPException(__cause__=Refusal() | InputError() as cause):
            # FastAPI wraps whatever is raised while it reads the body.
            return await _answer(request, cause)
        case HTTPException(status_code=404):
            docs = request.app.state.service.url("/docs")
            return problem(404, f"There is nothing at this path. The routes are listed at {docs}.")
        case HTTPException(status_code=405):
            allowed = ", ".join(_allowed_methods(request))
            return problem(405, f"This path does not take this method, only {allowed}.", {"Allow": allowed})
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
    raise error


def _status(request: Request, error: Exception) -> int:
    if isinstance(error, Refusal):
        return error.status
    if isinstance(error, UnknownId):
        return 404
    uploaded = is_multipart(request) or request.scope["route"].name == "upload_log"
    return 413 if uploaded and isinstance(error, LimitError) else 422


def _allowed_methods(request: Request) -> list[str]:
    """List the methods of all routes with this path. Starlette names only those of the first."""
    if "app_root_path" in request.scope:  # a folder of static files has taken the request
        return ["GET", "HEAD"]

    def takes(method: str) -> bool:
        return any(
            one.matches({**request.scope, "method": method})[0] is Match.FULL for one in request.app.routes
        )

    # FastAPI answers a HEAD with the route for GET.
    return [method for method in _METHODS if takes("GET" if method == "HEAD" else method)]


def answer_with_problems(app: FastAPI) -> None:
    for kind in (Refusal, InputError, HTTPException, OSError, DBAPIError):
        app.add_exception_handler(kind, _answer)

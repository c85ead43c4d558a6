"""How every route reads its request: no unknown key in the query, and no body past the limit."""

from collections import Counter
from collections.abc import Callable, Coroutine, Mapping, Sequence
from functools import cached_property
from inspect import signature
from typing import Annotated, Any, get_origin

from fastapi import APIRouter, Depends, Request, Response, params
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.datastructures import FormData, MutableHeaders, QueryParams
from starlette.types import Message

from app.errors import NotFound, TooLarge, is_disk_full
from app.http.fields import SentBody, with_wrong_fields
from app.service import Service
from app.workers.requests import client_gone
from shaining.errors import InputError

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class _LimitedRequest(Request):
    def __init__(self, request: Request, route: "Route", setting: str) -> None:
        self._route = route
        limit = getattr(request.app.state.settings, setting)
        announced, received = int(request.headers.get("content-length", 0)), 0

        def check(size: int) -> None:
            if size > limit:
                raise TooLarge(
                    f"The body is past the limit of {limit:,} bytes (SHAINING_{setting.upper()}). "
                    "Send less: a log can be gzipped, and results go in several batches."
                )

        async def receive() -> Message:
            nonlocal received
            check(announced)
            message = await request.receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        super().__init__(request.scope, receive)

    async def gone(self) -> None:
        """Returns once the client has closed the connection. The body must have been read."""
        while (await self.receive())["type"] != "http.disconnect":
            pass

    async def json(self) -> Any:
        if not hasattr(self.state, "sent"):
            self.state.sent = self._route.parse(self, await self.body())
        return self.state.sent


class Route(APIRoute):
    def parse(self, request: Request, body: bytes) -> Any:
        # Unlike the standard library's, this parser refuses deep nesting and halves of characters.
        try:
            return from_json(body.removeprefix(b"\xef\xbb\xbf"))
        except ValueError as error:
            raise InputError(f"The body is not valid JSON: {error}.") from None

    async def prepare(self, request: Request) -> None:
        """Read the body before FastAPI does, which would wrap the errors."""
        if self._takes_json and await request.body():
            await request.json()

    @property
    def _takes_json(self) -> bool:
        return self.body_field is not None and not isinstance(self.body_field.field_info, params.Form)

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        takes_json = self._takes_json
        repeatable = _query_keys(self.dependant)

        async def handle_limited(request: Request) -> Response:
            headers = MutableHeaders(scope=request.scope)
            if takes_json:
                # `curl -d` calls its body a form. The guard keeps other sites out, whatever they call theirs.
                headers["content-type"] = "application/json"
            uploads = headers.get("content-type", "").startswith("multipart/")
            setting = "max_upload_bytes" if uploads else "max_json_bytes"
            limited = _LimitedRequest(request, self, setting)
            client_gone.set(limited.gone)
            errors = _query_errors(request.query_params, repeatable)
            try:
                await self._prepare_beside(limited, errors)
                return await (self._refusing if errors else handle)(limited)
            except (RequestValidationError, InputError, NotFound) as error:
                if is_disk_full(error):
                    raise
                errors += _further(error, errors)
                # Beside a wrong key, an unknown id is one more wrong field, whichever was met first.
                cause = RequestValidationError([]) if errors and isinstance(error, NotFound) else error
                body = self.sent_body(limited)
                raise await run_in_threadpool(with_wrong_fields, cause, errors, limited, body) from None

        return handle_limited

    async def _prepare_beside(self, request: Request, errors: list[Any]) -> None:
        """If the body cannot be read, what is wrong beside it is added to `errors`."""
        try:
            await self.prepare(request)
        except InputError:
            request.state.sent = {}
            try:
                await self._refusing(request)
            except RequestValidationError as error:
                errors += [own for own in _further(error, errors) if own["loc"][0] != "body"]
            raise

    @cached_property
    def _refusing(self) -> Handler:
        """Checks a request as this route does, and then refuses it in place of acting on it."""

        async def refuse(**_: Any) -> None:
            raise RequestValidationError([])

        refuse.__signature__ = signature(self.endpoint).replace(return_annotation=None)  # type: ignore[attr-defined]
        return APIRoute(self.path, refuse, methods=self.methods).get_route_handler()

    def sent_body(self, request: Request) -> SentBody:
        model = self.body_field.field_info.annotation if self.body_field else None
        if not (isinstance(model, type) and issubclass(model, BaseModel)):
            return SentBody(getattr(request.state, "sent", None), [])
        form = request._form or FormData()  # as it was parsed: the stream cannot be read again
        lists = {key for key, field in model.model_fields.items() if get_origin(field.annotation) is list}
        fields = {key: form.getlist(key) if key in lists else form[key] for key in form if form[key] != ""}
        return SentBody(getattr(request.state, "sent", fields), [model])


def _further(error: Exception, known: Sequence[Any]) -> list[Any]:
    """pydantic's errors in other fields than these."""
    named = {own["loc"] for own in known}
    errors = error.errors() if isinstance(error, RequestValidationError) else []
    return [own for own in errors if own["loc"][:2] not in named]


def _query_keys(dependant: Dependant) -> dict[str, bool]:
    """Those that a route takes, each with whether it takes several values."""
    keys = {key: many for inner in dependant.dependencies for key, many in _query_keys(inner).items()}
    for parameter in dependant.query_params:
        kind = parameter.field_info.annotation
        is_model = isinstance(kind, type) and issubclass(kind, BaseModel)
        fields = kind.model_fields if is_model else {parameter.alias: parameter.field_info}  # type: ignore[union-attr]
        keys |= {key: get_origin(field.annotation) is list for key, field in fields.items()}
    return keys


def _query_errors(query: QueryParams, repeatable: Mapping[str, bool]) -> list[dict[str, Any]]:
    """Ignoring `dry_run=true`, a misspelt filter or a second value would answer another request than this."""
    wrong = {}
    for key, n in Counter(key for key, _ in query.multi_items()).items():
        if key not in repeatable:
            *others, last = sorted(repeatable) or [""]
            known = f"only {' and '.join(filter(None, [', '.join(others), last]))}" if last else "no query"
            wrong[key] = f"This URL takes {known}, not {key[:100]!r}. Remove it, or see /docs."
        elif n > 1 and not repeatable[key]:
            wrong[key] = f"It is given {n} times, and takes one value. Give it once."
    return [{"type": "value_error", "loc": ("query", key), "msg": text} for key, text in wrong.items()]


async def _of_request(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_of_request)]


def new_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route)

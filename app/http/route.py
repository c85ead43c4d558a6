"""How every route reads and checks its request, and how it answers one that has mistakes."""

from collections import Counter
from collections.abc import Callable, Coroutine, Mapping
from contextvars import ContextVar
from functools import cached_property
from inspect import signature
from typing import Annotated, Any, get_origin

from fastapi import APIRouter, Depends, Request, Response, params
from fastapi.concurrency import run_in_threadpool
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import AfterValidator, BaseModel, ValidationInfo
from pydantic_core import from_json
from starlette.datastructures import MutableHeaders, QueryParams
from starlette.types import Message

from app.actions.context import ServerContext
from app.errors import NotFound, TooLarge, is_disk_full
from app.http.problems import is_multipart, refusal
from app.service import Service
from app.workers.request_pool import client_gone
from shaining.errors import FieldPath, InputError, Mistake
from shaining.specs.fields import Check
from shaining.specs.validation import Mistakes, cause_of, parse
from shaining.studies.kinds.words import enumerated

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

request_context = ContextVar[ServerContext]("request_context")


def checked_in_request(check: Check) -> AfterValidator:
    """Make a validator like `checked` for paths, queries and forms, to which FastAPI gives no context."""

    def validate(value: Any, info: ValidationInfo) -> Any:
        request_context.get().run(check, value, info)
        return value

    return AfterValidator(validate)


def json_of(body: bytes) -> Any:
    # Unlike the standard library's, this parser refuses deep nesting and halves of characters.
    try:
        return from_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise InputError(f"The body is not valid JSON: {error}.") from None


class _LimitedRequest(Request):
    def __init__(self, request: Request, setting: str) -> None:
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
        """Return once the client has closed the connection. The body must have been read."""
        while (await self.receive())["type"] != "http.disconnect":
            pass

    async def json(self) -> Any:
        """Give FastAPI the body that `Route.prepare` has already parsed and checked."""
        return getattr(self.state, "checked", {})


class Route(APIRoute):
    """A route that limits the size of a request, and reports all of its mistakes in one answer."""

    def read(self, request: Request, body: bytes) -> Any:
        return parse(self._body_model, json_of(body), request_context.get())

    async def prepare(self, request: Request) -> None:
        """Check a JSON body in a thread, since its ids are looked up in the database."""
        if self._takes_json and (body := await request.body()):
            request.state.checked = await run_in_threadpool(self.read, request, body)

    @property
    def _takes_json(self) -> bool:
        return self.body_field is not None and not isinstance(self.body_field.field_info, params.Form)

    @property
    def _body_model(self) -> Any:
        return self.body_field and self.body_field.field_info.annotation

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        takes_json = self._takes_json
        repeatable = _query_keys(self.dependant)

        async def handle_limited(request: Request) -> Response:
            if takes_json:
                # `curl -d` calls its body a form. The guard keeps other sites out, whatever they call theirs.
                MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            setting = "max_upload_bytes" if is_multipart(request) else "max_json_bytes"
            limited = _LimitedRequest(request, setting)
            client_gone.set(limited.gone)
            request_context.set(ServerContext(request.app.state.service, self.path, request.path_params))
            mistakes = _query_mistakes(request.query_params, repeatable)
            try:
                await self.prepare(limited)
            except InputError as error:
                mistakes.add(_with_misplaced_keys(error, repeatable), "body")
            try:
                return await (self._refusing if mistakes.found else handle)(limited)
            except RequestValidationError as error:
                _add_further(mistakes, error)
                return await _refuse(limited, mistakes)
            except InputError as error:
                if is_disk_full(error):
                    raise
                alone = None if mistakes.found else error
                mistakes.found += self._placed(error, limited)
                return await _refuse(limited, mistakes, alone)

        return handle_limited

    def _placed(self, error: InputError, request: Request) -> list[Mistake]:
        """Assign the mistakes of an endpoint's error to the query, the uploaded file or the body."""
        fields = getattr(self._body_model, "model_fields", {})
        file = [key for key in ("file", "files") if key in fields and is_multipart(request)]
        whole = [] if isinstance(error, NotFound) else [Mistake((), str(error))]
        placed = []
        for mistake in error.mistakes or whole:
            key = mistake.path[0] if mistake.path else None
            if key not in fields and key in request.query_params:
                placed.append(Mistake(("query", *mistake.path), mistake.detail))
            elif key not in fields and file:
                # No pointer leads into a file, so the path there becomes part of the detail.
                placed.append(Mistake(("body", *file), str(mistake)))
            elif self.body_field:
                placed.append(Mistake(("body", *mistake.path), mistake.detail))
        return placed

    @cached_property
    def _refusing(self) -> Handler:
        """A handler that validates a request as this route does, but never calls the endpoint."""

        async def refuse(**_: Any) -> None:
            raise RequestValidationError([])

        refuse.__signature__ = signature(self.endpoint).replace(return_annotation=None)  # type: ignore[attr-defined]
        return APIRoute(self.path, refuse, methods=self.methods).get_route_handler()


async def _refuse(request: Request, mistakes: Mistakes, cause: InputError | None = None) -> Response:
    try:
        await run_in_threadpool(request_context.get().check_id_in_path)
    except NotFound as error:
        mistakes.add(error, "path", "id")
    return refusal(request, mistakes, cause)


def _add_further(mistakes: Mistakes, error: RequestValidationError) -> None:
    """Add FastAPI's errors, except for a query key or a body that has a mistake already."""
    known = {mistake.path[:2] if mistake.path[0] == "query" else ("body",) for mistake in mistakes.found}
    for each in error.errors():
        if known.isdisjoint([each["loc"][:1], each["loc"][:2]]):
            mistakes.add(cause_of(each), *each["loc"])


def _with_misplaced_keys(error: InputError, query_keys: Mapping[str, bool]) -> InputError:
    """Reword the mistakes about keys that were sent in the body but belong in the query."""
    hints: dict[FieldPath, str] = {
        (key,): f"This goes in the URL's query, as ?{key}=..., and not in the body." for key in query_keys
    }
    return error.of(Mistake(path, hints.get(path, detail)) for path, detail in error.mistakes)


def _query_keys(dependant: Dependant) -> dict[str, bool]:
    """Map each key that a route takes in its query to whether it may be repeated."""
    keys = {key: many for inner in dependant.dependencies for key, many in _query_keys(inner).items()}
    for parameter in dependant.query_params:
        kind = parameter.field_info.annotation
        is_model = isinstance(kind, type) and issubclass(kind, BaseModel)
        fields = kind.model_fields if is_model else {parameter.alias: parameter.field_info}  # type: ignore[union-attr]
        keys |= {key: get_origin(field.annotation) is list for key, field in fields.items()}
    return keys


def _query_mistakes(query: QueryParams, repeatable: Mapping[str, bool]) -> Mistakes:
    """Find unknown and wrongly repeated keys. Ignoring a misspelt `dry_run` would start a job."""
    mistakes = Mistakes()
    for key, n in Counter(key for key, _ in query.multi_items()).items():
        if key not in repeatable:
            known = f"only {enumerated(sorted(repeatable))}" if repeatable else "no query"
            unknown = InputError(f"This URL takes {known}, not {key[:100]!r}. Remove it, or see /docs.")
            mistakes.add(unknown, "query", key)
        elif n > 1 and not repeatable[key]:
            repeated = InputError(f"It is given {n} times, and takes one value. Give it once.")
            mistakes.add(repeated, "query", key)
    return mistakes


async def _of_request(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_of_request)]


def new_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route)

"""How every route reads its request: no unknown key in the query, and no body past the limit."""

from collections import Counter
from collections.abc import Callable, Coroutine, Mapping
from typing import Annotated, Any, get_origin

from fastapi import APIRouter, Depends, Request, Response, params
from fastapi.dependencies.models import Dependant
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.datastructures import MutableHeaders, QueryParams
from starlette.types import Message

from app.errors import NotFound, TooLarge, is_disk_full
from app.http.fields import with_wrong_fields
from app.service import Service
from app.workers.requests import client_gone
from shaining.errors import InputError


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

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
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
            try:
                await self.prepare(limited)
                if errors := _query_errors(request.query_params, repeatable):
                    # The route must not run, so the body's shape is checked here.
                    raise RequestValidationError(
                        errors + (await self._body_errors(limited) if takes_json else [])
                    )
                return await handle(limited)
            except (RequestValidationError, InputError, NotFound) as error:
                if is_disk_full(error):
                    raise
                raise await with_wrong_fields(error, limited, self.request_model(limited)) from None

        return handle_limited

    async def _body_errors(self, request: Request) -> list[dict[str, Any]]:
        assert self.body_field
        try:
            return self.body_field.validate(await request.json(), loc=("body",))[1]
        except InputError:
            return []

    def request_model(self, request: Request) -> type[BaseModel] | None:
        """What the body is checked against."""
        kind = self.body_field.field_info.annotation if self.body_field else None
        return kind if isinstance(kind, type) and issubclass(kind, BaseModel) else None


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

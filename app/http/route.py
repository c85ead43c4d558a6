"""How every route reads its request: no unknown key in the query, and no body past the limit."""

from collections import Counter
from collections.abc import Callable, Coroutine, Mapping
from typing import Annotated, Any, get_origin

from fastapi import APIRouter, Depends, Request, Response, params
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.datastructures import MutableHeaders, QueryParams
from starlette.types import Message

from app.errors import TooLarge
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
        return self._route.parse(self, await self.body())


class Route(APIRoute):
    def parse(self, request: Request, body: bytes) -> Any:
        # Unlike the standard library's, this parser refuses deep nesting and halves of characters.
        try:
            return from_json(body.removeprefix(b"\xef\xbb\xbf"))
        except ValueError as error:
            raise InputError(f"The body is not valid JSON: {error}.") from None

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        takes_json = self.body_field is not None and not isinstance(self.body_field.field_info, params.Form)

        repeatable = _query_keys(self.dependant)

        async def handle_limited(request: Request) -> Response:
            _check_query(request.query_params, repeatable)
            headers = MutableHeaders(scope=request.scope)
            if takes_json:
                # `curl -d` calls its body a form. The guard keeps other sites out, whatever they call theirs.
                headers["content-type"] = "application/json"
            uploads = headers.get("content-type", "").startswith("multipart/")
            setting = "max_upload_bytes" if uploads else "max_json_bytes"
            limited = _LimitedRequest(request, self, setting)
            client_gone.set(limited.gone)
            return await handle(limited)

        return handle_limited


def _query_keys(dependant: Dependant) -> dict[str, bool]:
    """Those that a route takes, each with whether it takes several values."""
    keys = {key: many for inner in dependant.dependencies for key, many in _query_keys(inner).items()}
    for parameter in dependant.query_params:
        kind = parameter.field_info.annotation
        is_model = isinstance(kind, type) and issubclass(kind, BaseModel)
        fields = kind.model_fields if is_model else {parameter.alias: parameter.field_info}  # type: ignore[union-attr]
        keys |= {key: get_origin(field.annotation) is list for key, field in fields.items()}
    return keys


def _check_query(query: QueryParams, repeatable: Mapping[str, bool]) -> None:
    """Ignoring `dry_run=true`, a misspelt filter or a second value would answer another request than this."""
    for key, n in Counter(key for key, _ in query.multi_items()).items():
        if key not in repeatable:
            *others, last = sorted(repeatable) or [""]
            known = f"only {' and '.join(filter(None, [', '.join(others), last]))}" if last else "no query"
            raise InputError(f"This URL takes {known}, not {key[:100]!r}. Remove it, or see /docs.")
        if n > 1 and not repeatable[key]:
            raise InputError(f"{key} is given {n} times, and takes one value. Give it once.")


async def _of_request(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_of_request)]


def new_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route)

"""How every route reads its body: never past the limit, and as JSON unless it is a form."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response, params
from fastapi.routing import APIRoute
from pydantic_core import from_json
from starlette.datastructures import MutableHeaders
from starlette.types import Message

from app.errors import TooLarge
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

        async def handle_limited(request: Request) -> Response:
            headers = MutableHeaders(scope=request.scope)
            if takes_json:
                # `curl -d` calls its body a form. The guard keeps other sites out, whatever they call theirs.
                headers["content-type"] = "application/json"
            uploads = headers.get("content-type", "").startswith("multipart/")
            setting = "max_upload_bytes" if uploads else "max_json_bytes"
            return await handle(_LimitedRequest(request, self, setting))

        return handle_limited


def new_router(prefix: str, tag: str) -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=Route)

"""The middleware that gives each request an id, logs it, and times it for Prometheus."""

import logging
import re
import time
from uuid import uuid4

from prometheus_client import CollectorRegistry, Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.http.problems import problem
from app.json_logging import request_id

_PLAIN_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_METHODS = ("GET", "HEAD", "POST", "DELETE", "OPTIONS")

logger = logging.getLogger("shaining.http")


class Observer:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "shaining_request_seconds",
            "The time to answer a request.",
            ["method", "route", "status"],
            buckets=(0.01, 0.05, 0.1, 0.25, 1, 5, 30),
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        id = given if _PLAIN_ID.fullmatch(given) else uuid4().hex[:16]
        token, started, status = request_id.set(id), time.perf_counter(), 0

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers.update({"X-Request-ID": id, "X-Content-Type-Options": "nosniff"})
                headers.setdefault("X-Frame-Options", "SAMEORIGIN")
            await send(message)

        try:
            await self._app(scope, receive, send_marked)
        except Exception:
            logger.exception("request failed")
            if status:
                raise
            failed = problem(500, "The server failed. Its log has the cause, under this request's id.")
            await failed(scope, receive, send_marked)
        finally:
            seconds, method = time.perf_counter() - started, scope["method"]
            route = getattr(scope.get("route"), "path", "other")
            self._seconds.labels(method if method in _METHODS else "other", route, status).observe(seconds)
            fields = {"method": method, "path": scope["path"], "status": status, "seconds": round(seconds, 4)}
            logger.log(logging.DEBUG if route == "/healthz" else logging.INFO, "request", extra=fields)
            request_id.reset(token)

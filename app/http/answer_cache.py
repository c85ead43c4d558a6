"""A cache for responses that depend only on the database. Any write to the database outdates it."""

from collections.abc import Awaitable, Callable, Hashable
from functools import wraps
from typing import Any

from cachetools import LRUCache
from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from app.service import Service

_LARGEST_BYTES = 1 << 17


def cached_answer(route: Callable[..., Response]) -> Callable[..., Awaitable[Response]]:
    """Cache the answers of a route that many clients poll, so that most need no thread and no query."""
    bodies = LRUCache[Hashable, bytes](32)

    @wraps(route)
    async def answer(service: Service, **given: Any) -> Response:
        key = service.database.state, service.runner.obstacle, repr(given)
        if key in bodies:
            return Response(bodies[key], media_type="application/json")
        response = await run_in_threadpool(route, service, **given)
        if response.media_type == "application/json" and len(response.body) <= _LARGEST_BYTES:
            bodies[key] = bytes(response.body)
        return response

    return answer

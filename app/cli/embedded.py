"""The service inside this process, on no socket: a local run is then as durable as one on a server."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import httpx
from anyio.from_thread import BlockingPortal, start_blocking_portal
from fastapi import FastAPI

from app.cli.operating import settings_with
from app.main import create_app
from app.storage.database import Database
from shaining.client import Client
from shaining.progress import Reporting
from shaining.session import session


class _InProcess(httpx.BaseTransport):
    def __init__(self, app: FastAPI, portal: BlockingPortal) -> None:
        self._app = httpx.ASGITransport(app)
        self._portal = portal

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        response = self._portal.call(self._app.handle_async_request, request)
        content = self._portal.call(response.aread)
        return httpx.Response(response.status_code, headers=response.headers, content=content)


@contextmanager
def embedded(data_dir: Path, workers: int | None, progress: Reporting) -> Iterator[Client]:
    """Unfinished jobs in the directory go on at once. Leaving stores what they have."""
    # The user is the operator here, so a request may set any limits. Workers start as they are needed.
    settings = settings_with(
        data_dir=data_dir,
        workers=workers,
        api_keys=[],
        warm_up=False,
        max_seconds=7 * 86400,
        max_memory_mb=1 << 20,
    )
    if not settings.dask_scheduler:
        with session(1, progress):
            pass  # It has compiled the kernels, which each worker would otherwise do for itself.
    with closing(Database(data_dir)) as database, start_blocking_portal() as portal:
        app = create_app(settings, database)
        http = httpx.Client(base_url="http://localhost", transport=_InProcess(app, portal))
        with (
            portal.wrap_async_context_manager(app.router.lifespan_context(app)),
            Client(api_key="", http=http) as client,
        ):
            yield client

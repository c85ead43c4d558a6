"""The routes for operators: health, readiness, Prometheus metrics, and the source code."""

import shutil
from typing import Literal

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import Field

import shaining
from app.errors import DISK_FULL
from app.http.downloads import download, offers
from app.http.problems import documented, problem
from app.http.route import TheService, new_router
from app.source_code import source_archive
from shaining.schemas import Answer

router = new_router("", "operations")

_LEAST_FREE_BYTES = 16 << 20


class Health(Answer):
    status: Literal["ok"] = "ok"
    version: str = shaining.__version__
    source: str = Field("/source", description="Where this server's source code is (AGPL-3.0-or-later).")


class Readiness(Answer):
    status: Literal["ready"] = "ready"
    workers: int = Field(description="How many tasks run at once.", examples=[2])
    warm: bool = Field(description="The workers have loaded their code, so that jobs start at full speed.")


@router.get("/healthz")
async def check_health(service: TheService) -> Health:
    """Check that the process is alive. Of the API's routes, only this one needs no key."""
    return Health(source=service.url("/source"))


@router.get("/readyz", response_model=Readiness, responses={503: documented("Jobs would have to wait.")})
async def check_readiness(service: TheService) -> Readiness | Response:
    """Check that jobs can run: the kernels are compiled, there are workers, and the disk has room."""
    crowded = shutil.disk_usage(service.database.scratch).free < _LEAST_FREE_BYTES
    if obstacle := DISK_FULL if crowded else service.runner.obstacle:
        return problem(503, obstacle, {"Retry-After": "5"})
    return Readiness(workers=service.workers.executor.workers, warm=service.workers.warm.is_set())


@router.get("/metrics", response_class=Response, responses=offers("text/plain"))
def scrape_metrics(request: Request) -> Response:
    """Return the server's metrics in the format of Prometheus.

    It has `shaining_request_seconds` by method, route and status, `shaining_jobs` by type and status,
    `shaining_steps_left`, `shaining_workers`, `shaining_database_bytes`, `shaining_disk_free_bytes`, and the
    process's own.
    """
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)


@router.get(
    "/source",
    response_class=Response,
    responses=offers("application/gzip") | {307: {"description": "To SHAINING_SOURCE_URL, if that is set."}},
)
def download_source(service: TheService) -> Response:
    """Download the source code that this server runs, under the GNU Affero General Public License."""
    if service.settings.source_url:
        return RedirectResponse(service.settings.source_url)
    return download([source_archive()], f"shaining-{shaining.__version__}.tar.gz", "application/gzip")

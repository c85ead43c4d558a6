"""For those who run the service: health, readiness, metrics, and its source."""

import io
import shutil
import tarfile
from collections.abc import Iterator
from functools import cache
from importlib.metadata import files
from pathlib import Path
from typing import Literal, get_args

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from pydantic import Field
from sqlmodel import func, select

import app
import shaining
from app.errors import DISK_FULL
from app.http.paging import download, offers
from app.http.problems import documented, problem
from app.http.route import new_router
from app.schemas import Answer
from app.service import Service, TheService
from app.storage.database import MIGRATIONS
from app.storage.jobs import COLLECTIONS, Status
from app.storage.tables import JobRow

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
async def check_health() -> Health:
    """The process is alive. This alone needs no key."""
    return Health()


@router.get("/readyz", response_model=Readiness, responses={503: documented("Jobs would have to wait.")})
def check_readiness(service: TheService) -> Readiness | Response:
    """Jobs can run: the kernels are compiled, there are workers, and the disk has room."""
    crowded = shutil.disk_usage(service.database.scratch).free < _LEAST_FREE_BYTES
    if obstacle := DISK_FULL if crowded else service.runner.obstacle:
        return problem(503, obstacle, {"Retry-After": "5"})
    return Readiness(workers=service.workers.executor.workers, warm=service.workers.warm.is_set())


@router.get("/metrics", response_class=Response, responses=offers("text/plain"))
def scrape_metrics(request: Request) -> Response:
    """For Prometheus."""
    return Response(generate_latest(request.app.state.registry), media_type=CONTENT_TYPE_LATEST)


@router.get(
    "/source",
    response_class=Response,
    responses=offers("application/gzip") | {307: {"description": "To SHAINING_SOURCE_URL, if that is set."}},
)
def download_source(service: TheService) -> Response:
    """The source code that this server runs, under the GNU Affero General Public License."""
    if service.settings.source_url:
        return RedirectResponse(service.settings.source_url)
    return download([_source_archive()], f"shaining-{shaining.__version__}.tar.gz", "application/gzip")


@cache
def _source_archive() -> bytes:
    package = Path(app.__file__).resolve().parent
    # A checkout has these beside the packages, and an install in its metadata.
    beside = [package.parent / name for name in ("LICENSE", "README.md", "pyproject.toml", "constraints.txt")]
    listed = [Path(file.locate()) for file in files("shaining") or [] if file.name in ("LICENSE", "METADATA")]
    described = listed if MIGRATIONS.parent == package else [path for path in beside if path.exists()]
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for path in (Path(shaining.__file__).parent, package, MIGRATIONS, *described):
            archive.add(path, f"shaining-{shaining.__version__}/{path.name}", filter=_as_source)
    return packed.getvalue()


def _as_source(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Without what is compiled or hidden, and without the name of the user who installed it."""
    if any(part == "__pycache__" or part.startswith(".") for part in entry.name.split("/")):
        return None
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


class ServiceCollector(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[GaugeMetricFamily]:
        service = self._service
        with service.database.read() as session:
            counted = select(JobRow.type, JobRow.status, func.count()).group_by(JobRow.type, JobRow.status)
            counts = {(kind, status): n for kind, status, n in session.exec(counted)}
            left = session.exec(
                select(func.sum(JobRow.total - JobRow.done)).filter_by(status="running")
            ).one()
        jobs = GaugeMetricFamily("shaining_jobs", "The stored jobs.", labels=["type", "status"])
        for kind in COLLECTIONS:
            for status in get_args(Status):
                jobs.add_metric([kind, status], counts.get((kind, status), 0))
        yield jobs
        for name, meaning, value in (
            ("steps_left", "What running jobs have left of their present stage.", left or 0),
            ("workers", "How many tasks run at once.", service.workers.executor.workers),
            ("database_bytes", "The size of the database.", service.database.path.stat().st_size),
            ("disk_free_bytes", "The room left for it.", shutil.disk_usage(service.database.scratch).free),
        ):
            yield GaugeMetricFamily(f"shaining_{name}", meaning, value)

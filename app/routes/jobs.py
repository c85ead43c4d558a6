"""What all jobs share: each can be listed, read, followed, cancelled, resumed and deleted."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse
from pydantic import Field
from sqlmodel import Session, col, func, select

from app import schemas
from app.errors import NotFound
from app.http.paging import Paging, as_json, listing, offers
from app.service import Service, TheService
from app.storage import jobs
from app.storage.jobs import COLLECTIONS, UNFINISHED, JobType, Status
from app.storage.tables import InputRow, JobRow

Shown = TypeVar("Shown", bound=schemas.Job)
View = Callable[[Service, Session, JobRow], Shown]

Name = Annotated[str | None, Query(max_length=200, description="What lists should call it.")]
_POLL_SECONDS = 0.25


class JobFilter(Paging):
    status: Status | None = None
    log_id: str | None = Field(None, description="Only those that were given this log.")


def common_fields(service: Service, job: JobRow) -> dict[str, Any]:
    progress = schemas.Progress(
        stage=job.stage, done=job.done, total=job.total, seconds_left=job.seconds_left
    )
    stored = ("id", "name", "status", "error", "created_at", "started_at", "finished_at")
    return {name: getattr(job, name) for name in stored} | {
        "url": f"{COLLECTIONS[job.type]}/{job.id}",
        "progress": progress,
        "waiting": service.runner.obstacle if job.status in UNFINISHED else None,
    }


def created(service: Service, job: JobRow, view: View[Shown], status: int = 202) -> Response:
    with service.database.read() as session:
        shown = view(service, session, job)
    response = as_json(shown)
    response.status_code, response.headers["Location"] = status, shown.url
    return response


def add_job_routes(router: APIRouter, kind: JobType, schema: type[Shown], view: View[Shown]) -> None:
    def show(service: TheService, id: str) -> Any:
        with service.database.read() as session:
            return view(service, session, service.job(session, kind, id))

    @router.get(
        "",
        name=f"list_{router.prefix.removeprefix('/v1/')}",
        response_model=schemas.Items[schema],  # type: ignore[valid-type]
        responses=offers("text/csv"),
    )
    def list_jobs(service: TheService, query: Annotated[JobFilter, Query()]) -> Response:
        """The newest first. Among studies, `paper` comes before them."""
        with service.database.read() as session:
            found, total = _listed(service, session, kind, query)
            return listing([view(service, session, job) for job in found], total, query, schema)

    @router.get("/{id}", name=f"get_{kind}", response_model=schema)
    def get_job(service: TheService, id: str) -> Response:
        return as_json(show(service, id))

    @router.get("/{id}/events", name=f"follow_{kind}", response_class=EventSourceResponse)
    async def follow_job(
        request: Request, service: TheService, id: str, job: Annotated[Any, Depends(show)]
    ) -> AsyncIterator[schema]:  # type: ignore[valid-type]
        """Server-sent events: the job now, and again at each change. The stream ends when the job does."""
        yield job
        while job.status in UNFINISHED and not request.app.state.stopping:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                before, job = job, await run_in_threadpool(show, service, id)
            except NotFound:
                return
            if job != before:
                yield job

    @router.post("/{id}/cancel", name=f"cancel_{kind}", response_model=schema)
    def cancel_job(service: TheService, id: str) -> Response:
        """Stop it, and keep what it has. A job that has ended stays as it is."""
        if service.change(kind, id, lambda _, job: jobs.cancel(job)).status == "cancelled":
            service.runner.interrupt(id)
        return as_json(show(service, id))

    @router.post("/{id}/resume", name=f"resume_{kind}", response_model=schema, status_code=202)
    def resume_job(service: TheService, id: str) -> Response:
        """Go on with a job that was cancelled or has failed. Any other stays as it is."""

        def resume(session: Session, job: JobRow) -> None:
            if job.status in ("cancelled", "failed"):
                jobs.check_queue(session, service.settings.max_queued_jobs)
                jobs.enqueue(job)

        return created(service, service.change(kind, id, resume), view)

    @router.delete("/{id}", name=f"delete_{kind}", status_code=204)
    def delete_job(service: TheService, id: str) -> None:
        """Stop it, and remove it with the logs and models that nothing else uses."""
        service.change(kind, id, jobs.remove)
        service.runner.interrupt(id)
        service.shelf.forget(id)
        service.database.shrink()


def _listed(service: Service, session: Session, kind: JobType, query: JobFilter) -> tuple[list[JobRow], int]:
    wanted = [col(JobRow.type) == kind]
    if query.status:
        wanted.append(col(JobRow.status) == query.status)
    if query.log_id is not None:
        wanted.append(col(JobRow.key).in_(select(InputRow.job).filter_by(log_id=query.log_id)))
    with_paper = kind == "study" and query.status in (None, "succeeded") and query.log_id is None
    first = [service.shelf.paper.job] if with_paper and service.shelf.paper else []
    total = len(first) + session.exec(select(func.count()).where(*wanted)).one()
    start, stop, _ = query.window.indices(total)
    newest = select(JobRow).where(*wanted).order_by(col(JobRow.key).desc())
    stored = session.exec(newest.slice(max(start - len(first), 0), max(stop - len(first), 0)))
    return [*first[start:stop], *stored], total

"""What all jobs share: each can be listed, read, followed, cancelled, resumed and deleted."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse
from pydantic import Field

from app.actions import jobs
from app.errors import NotFound
from app.http.answer_cache import cached_answer
from app.http.downloads import offers
from app.http.paging import Paging, as_json, listing
from app.http.route import TheService
from app.service import Service
from app.storage.jobs import UNFINISHED, JobType
from app.storage.tables import JobRow
from shaining import schemas
from shaining.schemas import Status

Name = Annotated[str | None, Query(max_length=200, description="The name under which it is listed.")]
_POLL_SECONDS = 0.25


class JobFilter(Paging):
    status: list[Status] = Field([])
    log_id: list[str] = Field([], description="List only the jobs that were given this log, by id or digest.")


def created(service: Service, job: JobRow, status: int = 202) -> Response:
    shown = service.answer(job)
    response = as_json(shown)
    response.status_code, response.headers["Location"] = status, shown.url
    return response


def add_job_routes(router: APIRouter, kind: JobType, schema: type[schemas.Job]) -> None:
    collection = router.prefix.removeprefix("/v1/")

    def show(service: TheService, id: str) -> Any:
        return service.answer(service.job(kind, id))

    @router.get(
        "",
        name=f"list_{collection}",
        response_model=schemas.Items[schema],  # type: ignore[valid-type]
        responses=offers("text/csv"),
    )
    @cached_answer
    def list_jobs(service: TheService, query: Annotated[JobFilter, Query()]) -> Response:
        """List the jobs, the newest first. Among studies, `paper` and `real-life` come before them."""
        found, total = jobs.listed(service, kind, query.status, query.log_id, query.window)
        return listing(list(map(service.answer, found)), total, query, schema, collection, *query.status)

    @router.get("/{id}", name=f"get_{kind}", response_model=schema)
    @cached_answer
    def get_job(service: TheService, id: str) -> Response:
        return as_json(show(service, id))

    @router.get("/{id}/events", name=f"follow_{kind}", response_class=EventSourceResponse)
    async def follow_job(
        request: Request, service: TheService, id: str, job: Annotated[Any, Depends(show)]
    ) -> AsyncIterator[schema]:  # type: ignore[valid-type]
        """Follow the job by server-sent events: one now, and one at each change, until the job ends.

        The stream also ends when the server stops.
        """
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
        """Stop the job, and keep its results so far. A job that has ended stays as it is."""
        return as_json(service.answer(jobs.cancel(service, kind, id)))

    @router.post("/{id}/resume", name=f"resume_{kind}", response_model=schema, status_code=202)
    def resume_job(service: TheService, id: str) -> Response:
        """Go on with a job that was cancelled or has failed. Any other stays as it is."""
        return created(service, jobs.resume(service, kind, id))

    @router.delete("/{id}", name=f"delete_{kind}", status_code=204)
    def delete_job(service: TheService, id: str) -> None:
        """Stop the job, and remove it with the logs and models that nothing else uses."""
        jobs.delete(service, kind, id)

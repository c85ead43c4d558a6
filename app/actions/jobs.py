"""Listing, cancelling, resuming and deleting jobs of any kind."""

from collections.abc import Sequence

from sqlmodel import Session

from app.service import Service
from app.storage import jobs
from app.storage.jobs import JobType
from app.storage.tables import JobRow
from shaining.schemas import Status


def listed(
    service: Service, kind: JobType, statuses: Sequence[Status], log_ids: Sequence[str], window: slice
) -> tuple[list[JobRow], int]:
    """Return the jobs in the window, and their total. The shipped studies come first, then the newest."""
    with_shipped = kind == "study" and "succeeded" in (statuses or ["succeeded"]) and not log_ids
    first = [study.job for study in service.shipped.values() if with_shipped]
    start, stop = (None if end is None else max(end - len(first), 0) for end in (window.start, window.stop))
    with service.database.read() as session:
        stored, total = jobs.list_jobs(session, kind, statuses, log_ids, slice(start, stop))
    return [*first[window], *stored], len(first) + total


def cancel(service: Service, kind: JobType, job_id: str) -> JobRow:
    if service.change(kind, job_id, lambda _, job: jobs.cancel(job), makes_room=True).status == "cancelled":
        service.runner.interrupt(job_id)
    return service.job(kind, job_id)


def resume(service: Service, kind: JobType, job_id: str) -> JobRow:
    def enqueue(session: Session, job: JobRow) -> None:
        if job.status in ("cancelled", "failed"):
            jobs.check_queue(session, service.settings.max_queued_jobs)
            jobs.enqueue(job)

    return service.change(kind, job_id, enqueue)


def delete(service: Service, kind: JobType, job_id: str) -> None:
    service.change(kind, job_id, Session.delete, makes_room=True)
    service.runner.interrupt(job_id)
    service.after_deletion()

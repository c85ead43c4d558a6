"""The life of a job, as changes to its row."""

import time
from typing import Literal, NamedTuple

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from app.errors import NotFound, QueueFull
from app.storage.logs import drop_unused
from app.storage.tables import JobRow, UtilityRow
from shaining.errors import InputError

JobType = Literal["study", "evaluation", "extraction"]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]

UNFINISHED = ("queued", "running")
COLLECTIONS = {"study": "/v1/studies", "evaluation": "/v1/evaluations", "extraction": "/v1/extractions"}


class Attempt(NamedTuple):
    """A request's `Idempotency-Key`, if it has one, and a digest of what it asks for."""

    key: str | None
    fingerprint: str


def find_job(session: Session, kind: JobType, job_id: str) -> JobRow:
    job = session.exec(select(JobRow).where(JobRow.id == job_id)).first()
    if job is None or job.type != kind:
        raise NotFound(kind, job_id, COLLECTIONS[kind])
    return job


def earlier_job(session: Session, attempt: Attempt) -> JobRow | None:
    """The job that an earlier request with this key made."""
    if attempt.key is None:
        return None
    job = session.exec(select(JobRow).where(JobRow.idempotency_key == attempt.key)).first()
    if job and job.fingerprint != attempt.fingerprint:
        raise InputError("This Idempotency-Key was used for a different request. Send a new key.")
    return job


def check_queue(session: Session, limit: int) -> None:
    if session.exec(select(func.count()).where(JobRow.status == "queued")).one() >= limit:
        raise QueueFull(
            f"The limit of {limit:,} queued jobs (SHAINING_MAX_QUEUED_JOBS) is reached. "
            "Wait for some to start, or cancel some."
        )


def cancel(job: JobRow) -> None:
    if job.status in UNFINISHED:
        job.status, job.finished_at, job.seconds_left = "cancelled", time.time(), None


def enqueue(job: JobRow) -> None:
    job.revision += 1
    job.status, job.stage = "queued", "queued"
    job.error = job.finished_at = job.seconds_left = None


def reopen(session: Session, job: JobRow) -> None:
    """Note that a study was given more. One that was cancelled or failed waits to be resumed."""
    session.connection().execute(delete(UtilityRow).where(col(UtilityRow.job) == job.key))
    if job.status == "succeeded":
        enqueue(job)
    else:
        job.revision += 1


def remove(session: Session, job: JobRow) -> None:
    session.delete(job)
    drop_unused(session)

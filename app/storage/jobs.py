"""Finding and counting jobs, and the changes of status in a job's row."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Self
from uuid import uuid4

from pydantic_core import to_json
from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from app.errors import NotFound, QueueFull
from app.storage.logs import PackedLog, hold_logs
from app.storage.paging import page_of_rows
from app.storage.tables import InputRow, JobRow, SummaryRow, UtilityRow
from shaining.errors import InputError
from shaining.schemas import Status

JobType = Literal["study", "evaluation", "extraction", "advice"]

UNFINISHED = ("queued", "running")
COLLECTIONS = {
    "study": "/v1/studies",
    "evaluation": "/v1/evaluations",
    "extraction": "/v1/extractions",
    "advice": "/v1/advice",
}


class Attempt(NamedTuple):
    """A request's `Idempotency-Key`, if it has one, and a digest of what it asks for."""

    key: str | None
    fingerprint: str

    @classmethod
    def of(cls, key: str | None, *request: object) -> Self:
        return cls(key, hashlib.sha256(to_json(request)).hexdigest())

    def upload_id(self) -> str:
        """Return a new id, except that the same upload with the same key gets the same id again."""
        return hashlib.sha256(to_json([self.key or uuid4().hex, self.fingerprint])).hexdigest()[:24]


def find_job(session: Session, kind: JobType, job_id: str) -> JobRow:
    job = session.exec(select(JobRow).where(JobRow.id == job_id)).first()
    if job is None or job.type != kind:
        raise NotFound(kind, job_id, COLLECTIONS[kind])
    return job


def earlier_job(session: Session, attempt: Attempt) -> JobRow | None:
    """Find the job that an earlier request with this key made. It must have asked for the same."""
    if attempt.key is None:
        return None
    job = session.exec(select(JobRow).where(JobRow.idempotency_key == attempt.key)).first()
    if job and job.fingerprint != attempt.fingerprint:
        raise InputError(
            f"This Idempotency-Key made {COLLECTIONS[job.type]}/{job.id}, for a request that is different or "
            "that an earlier release stored. Read that job, or send a new key."
        )
    return job


def add_job(session: Session, job: JobRow, logs: Mapping[str, PackedLog]) -> None:
    session.add(job)
    session.flush()
    hold_logs(session, job.key, logs)


def list_jobs(
    session: Session, kind: JobType, statuses: Sequence[Status], log_ids: Sequence[str], window: slice
) -> tuple[list[JobRow], int]:
    """Return the jobs in the window, the newest first, and their total. An empty filter keeps all."""
    wanted = [col(JobRow.type) == kind]
    if statuses:
        wanted.append(col(JobRow.status).in_(statuses))
    if log_ids:
        given = col(InputRow.log_id).in_(log_ids) | col(InputRow.digest).in_(log_ids)
        if kind == "advice":  # it also holds the masked logs that it shows
            given &= col(InputRow.log_id) == col(JobRow.request)["log_id"].as_string()
        wanted.append(col(JobRow.key).in_(select(InputRow.job).where(given)))
    return page_of_rows(session, select(JobRow).where(*wanted).order_by(col(JobRow.key).desc()), window)


def count_jobs(session: Session) -> tuple[dict[tuple[str, str], int], int]:
    """Count the jobs by kind and status, and the steps that running ones have left of their stage."""
    counted = select(JobRow.type, JobRow.status, func.count()).group_by(JobRow.type, JobRow.status)
    left = session.exec(select(func.sum(JobRow.total - JobRow.done)).filter_by(status="running")).one()
    return {(kind, status): n for kind, status, n in session.exec(counted)}, left or 0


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
    """Drop what was worked out from a study that has been given more miners or results."""
    for table in (UtilityRow, SummaryRow):
        session.connection().execute(delete(table).filter_by(job=job.key))
    revise(job)


def revise(job: JobRow) -> None:
    """Note a change from outside. A job that had succeeded runs again, and a stopped one stays stopped."""
    if job.status == "succeeded":
        enqueue(job)
    else:
        job.revision += 1

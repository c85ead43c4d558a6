"""The parts of a running service, and the operations that need several of them."""

import logging
import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from pydantic import BaseModel
from sqlmodel import Session

from app.errors import Conflict, NotFound
from app.jobs.runner import KINDS, Runner
from app.results.answers import Answers
from app.results.deviations import KeptDeviations
from app.results.shipped import REAL_LIFE, read_shipped
from app.results.sources import Source, StoredStudy
from app.results.tasks import prepare_lookups
from app.settings import Settings
from app.storage.database import Database
from app.storage.jobs import (
    COLLECTIONS,
    UNFINISHED,
    Attempt,
    JobType,
    add_job,
    check_queue,
    earlier_job,
    find_job,
)
from app.storage.logs import digests_of, find_log, model_digests, packed_logs
from app.storage.tables import JobRow
from app.workers.processes import Workers
from shaining import schemas
from shaining.specs.precision import WHOLE_CASES
from shaining.specs.sample import LogSource

Limited = TypeVar("Limited", bound=BaseModel)

logger = logging.getLogger("shaining.jobs")


class Service:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self.shipped = read_shipped(settings)
        self.workers = Workers(settings)
        self.answers = Answers(database, self.workers, self.shipped)
        self.deviations = KeptDeviations(self.workers.analyses)
        self.runner = Runner(database, self.workers, settings.max_running_jobs)
        self.runner.wake()
        if settings.warm_up:
            lookups = [
                partial(prepare_lookups, s.source) for id, s in self.shipped.items() if id == REAL_LIFE
            ]
            threading.Thread(target=self.workers.warm_up, args=[lookups], daemon=True).start()

    def close(self) -> None:
        self.answers.close()
        self.runner.close()
        self.workers.close()

    def url(self, path: str) -> str:
        """Return the path as a client has to ask for it, with any proxy's prefix."""
        return self.settings.root_path + path

    def job(self, kind: JobType, job_id: str) -> JobRow:
        if kind == "study" and job_id in self.shipped:
            return self.shipped[job_id].job
        with self.database.read() as session:
            return find_job(session, kind, job_id)

    def answer(self, job: JobRow) -> schemas.Job:
        """Turn the row of a job of any kind into what the API says about it."""
        common = job.model_dump(include=set(schemas.Job.model_fields)) | {
            "url": self.url(f"{COLLECTIONS[job.type]}/{job.id}"),
            "progress": schemas.Progress.model_validate(job, from_attributes=True),
            "waiting": self.runner.obstacle if job.status in UNFINISHED else None,
            "read_only": job.id in self.shipped,
        }
        return KINDS[job.type](job).answer(common, self.database)

    def source(self, study_id: str) -> Source:
        """Tell a worker where to find a study."""
        shipped = self.shipped.get(study_id)
        return shipped.source if shipped else StoredStudy(self.database.path, study_id)

    def logs(self, log_ids: Iterable[str]) -> dict[str, LogSource]:
        """Find uploaded logs, or those of any study."""
        with self.database.read() as session:
            return {log_id: self._log(session, log_id) for log_id in log_ids}

    def log(self, log_id: str) -> LogSource:
        return self.logs([log_id])[log_id]

    def _log(self, session: Session, log_id: str) -> LogSource:
        try:
            return find_log(session, log_id)
        except NotFound:
            for study in self.shipped.values():
                if log_id in study.logs:
                    return study.logs[log_id]
            raise

    def after_deletion(self) -> None:
        """Free the room of what was deleted, in the database's file and in memory."""
        self.deviations.forget()
        self.database.shrink()

    def attempt(self, key: str | None, kind: JobType, request: BaseModel, *more: object) -> Attempt:
        """Fingerprint a request. Logs and models count by content, so a retry may upload them anew."""
        # A study's defaults and the order of its fields do not count, so that a release may change them.
        asked = request.model_dump(mode="json", exclude_defaults=kind == "study")
        # A retry must find the job of a release whose requests lacked this key.
        if asked.get("precision") == WHOLE_CASES:
            del asked["precision"]
        with self.database.read() as session:
            if "log_id" in asked:
                (asked["log_id"],) = digests_of(session, [asked["log_id"]])
            if "model_ids" in asked:
                asked["model_ids"] = model_digests(session, asked["model_ids"])
            if isinstance(log_ids := asked.get("generator", {}).get("log_ids"), list):
                asked["generator"]["log_ids"] = sorted(digests_of(session, map(str, log_ids)))
        parts = [sorted(asked.items())] if kind == "study" else [kind, asked]
        return Attempt.of(key, *parts, *more)

    def earlier(self, attempt: Attempt) -> JobRow | None:
        with self.database.read() as session:
            return earlier_job(session, attempt)

    def submit(
        self,
        job: JobRow,
        attempt: Attempt,
        logs: dict[str, LogSource],
        fill: Callable[[Session, int], None] | None = None,
    ) -> JobRow:
        """Store a job with its logs and whatever `fill(session, key)` adds: all of it, or nothing."""
        job.idempotency_key, job.fingerprint = attempt
        packed = packed_logs(logs)
        with self.database.write() as session:
            if earlier := earlier_job(session, attempt):
                return earlier
            if job.status == "queued":
                check_queue(session, self.settings.max_queued_jobs)
            add_job(session, job, packed)
            if fill:
                fill(session, job.key)
        logger.info("job accepted", extra={"job_id": job.id, "type": job.type})
        self.runner.wake()
        return job

    def change(
        self, kind: JobType, job_id: str, edit: Callable[[Session, JobRow], None], makes_room: bool = False
    ) -> JobRow:
        """Edit a job in one transaction, and start whatever then waits."""
        self.refuse_shipped(kind, job_id)
        with self.database.write(makes_room) as session:
            job = find_job(session, kind, job_id)
            edit(session, job)
        self.runner.wake()
        return job

    def refuse_shipped(self, kind: JobType, job_id: str) -> None:
        if kind == "study" and job_id in self.shipped:
            raise Conflict(f"The study {job_id!r} is read-only. Copy it with POST /v1/studies/{job_id}/copy.")

    def limited(self, request: Limited) -> Limited:
        """Lower the request's default limits to the operator's. Limits that it states have been checked."""
        limits = request.limits.within(self.settings.max_limits)  # type: ignore[attr-defined]
        return request.model_copy(update={"limits": limits})

"""The runner of the jobs that the database lists as unfinished. It keeps no state that a crash could lose."""

import logging
import threading
import time
from collections import Counter
from functools import partial
from typing import Any, NamedTuple

from sqlmodel import Session, col, select

from app.errors import DISK_FULL
from app.jobs.advice import AdviceJob
from app.jobs.base import JobKind
from app.jobs.evaluation import EvaluationJob
from app.jobs.extraction import ExtractionJob
from app.jobs.journal import Journal, Write
from app.jobs.study import StudyJob
from app.json_logging import job_id
from app.storage.database import Database
from app.storage.jobs import UNFINISHED
from app.storage.tables import JobRow
from app.workers.processes import Workers
from shaining.errors import InputError
from shaining.execution import Batch, Cancelled, WorkerFailure

KINDS: dict[str, type[JobKind[Any, Any]]] = {
    kind.name: kind for kind in (AdviceJob, EvaluationJob, ExtractionJob, StudyJob)
}

logger = logging.getLogger("shaining.jobs")


class _Run(NamedTuple):
    journal: Journal
    thread: threading.Thread


class Runner:
    """Runs `max_running` jobs of each kind at once, so an evaluation never waits for a study to end."""

    def __init__(self, database: Database, workers: Workers, max_running: int) -> None:
        self._database = database
        self._workers = workers
        self._max_running = max_running
        self._runs: dict[str, _Run] = {}
        self._lock = threading.Lock()
        self._closed = False

    def wake(self) -> None:
        """Start the oldest unfinished jobs for which there is room."""
        with self._lock, self._database.read() as session:
            taken = Counter(run.journal.job.type for run in self._runs.values())
            for name, kind in () if self._closed else KINDS.items():
                waiting = select(JobRow).where(
                    JobRow.type == name, col(JobRow.status).in_(UNFINISHED), col(JobRow.id).not_in(self._runs)
                )
                free = self._max_running - taken[name]
                for job in session.exec(waiting.order_by(col(JobRow.key)).limit(free)):
                    session.expunge(job)
                    journal = Journal(self._database, job, Batch(self._workers.executor, kind.urgent))
                    thread = threading.Thread(target=self._run, args=[journal], daemon=True)
                    self._runs[job.id] = _Run(journal, thread)
                    thread.start()

    def interrupt(self, job: str) -> None:
        """End the job's present run, and wait a moment for it to store what it has."""
        with self._lock:
            run = self._runs.get(job)
        if run:
            run.journal.cancel()
            run.thread.join(2)

    def runs(self, job: str) -> bool:
        return job in self._runs

    @property
    def obstacle(self) -> str | None:
        """The reason why no job can make progress now, or None."""
        disk_full = any(run.journal.disk_full for run in list(self._runs.values()))
        return DISK_FULL if disk_full else self._workers.obstacle

    def close(self) -> None:
        """Stop all runs. Their jobs stay unfinished in the database, so the next start resumes them."""
        with self._lock:
            self._closed = True
            runs = list(self._runs.values())
        for run in runs:
            run.journal.cancel()
        deadline = time.monotonic() + 10
        for run in runs:
            run.thread.join(max(deadline - time.monotonic(), 0))

    def _run(self, journal: Journal) -> None:
        job_id.set(journal.job.id)
        try:
            self._run_to_end(journal)
        except Cancelled:
            logger.info("job interrupted")
        except Exception:
            # Not even its failure could be stored, so it is still unfinished, and starts again.
            logger.exception("job lost its database")
            time.sleep(5)
        with self._lock:
            del self._runs[journal.job.id]
        self.wake()

    def _run_to_end(self, journal: Journal) -> None:
        try:
            with journal:
                journal.commit(partial(_begin, journal))
                journal.wait_for(self._workers.compiled)
                last = KINDS[journal.job.type](journal.job).run(journal, self._workers)
            journal.commit(partial(_succeed, journal.job, last))
        except Exception as error:
            # A service that stops takes its workers away, which is no failure of the job.
            if isinstance(error, Cancelled) or self._closed:
                raise Cancelled from error
            expected = isinstance(error, InputError | WorkerFailure)
            logger.error("job failed", exc_info=not expected, extra={"error": str(error)})
            message = str(error) if expected else f"{type(error).__name__}: {error}"
            journal.discard()
            journal.commit(partial(_fail, journal.job, message[:2000]))


def _begin(journal: Journal, session: Session) -> None:
    job = session.get_one(JobRow, journal.job.key)
    if job.status not in UNFINISHED or job.revision != journal.job.revision:
        raise Cancelled
    job.status, job.started_at = "running", job.started_at or time.time()
    job.stage = "starting" if job.stage == "queued" else job.stage
    logger.info("job started", extra={"type": job.type})


def _succeed(began: JobRow, last: Write | None, session: Session) -> None:
    job = session.get_one(JobRow, began.key)
    if job.status == "running" and job.revision == began.revision:
        if last:
            last(session)
        job.status, job.stage, job.done = "succeeded", "done", job.total
        job.finished_at, job.seconds_left = time.time(), 0
        logger.info("job succeeded")


def _fail(began: JobRow, message: str, session: Session) -> None:
    job = session.get_one(JobRow, began.key)
    if job.status in UNFINISHED:
        job.status, job.error, job.finished_at, job.seconds_left = "failed", message, time.time(), None

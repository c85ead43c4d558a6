"""The studies that are open in memory, with what has been worked out about them."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from weakref import ref

from app.storage.database import Database
from app.storage.jobs import find_job
from app.storage.studies import load_study
from app.storage.tables import JobRow
from shaining.analyses import Results
from shaining.specs.sample import LogSource
from shaining.specs.study import Study
from shaining.studies import archive

PAPER = "paper"
# Utilities, over all open studies: three as large as the paper's, or many small ones.
_CAPACITY = 6_000_000
_MAX_OPEN = 32
# A running study is read again after a second, and a second more for each so many utilities.
_UTILITIES_PER_SECOND = 10_000
# Each CPU second of analysis puts that off by this much, so that watching a study hardly slows it.
_DELAY_PER_SECOND = 10
_ANSWER_BYTES, _MAX_ANSWERS = 24 << 20, 2000


@dataclass
class _Open:
    results: Results
    version: tuple[object, ...]
    until: float
    size: int


class Paper:
    """The precomputed study. It is read from the package, and is no part of the database."""

    def __init__(self, path: Path) -> None:
        self.results = Results(archive.load_study(path))
        study = self.results.study
        self.logs: dict[str, LogSource] = {log.log_id: log.source for log in study.sample.logs if log.source}
        self._made = path.stat().st_mtime

    @cached_property
    def job(self) -> JobRow:
        study = self.results.study
        total = len(study.sample.logs) * len(study.spec.miners)
        return JobRow(
            id=PAPER,
            type="study",
            name="The paper's study",
            status="succeeded",
            stage="done",
            done=total,
            total=total,
            created_at=self._made,
            request=study.spec.model_dump(mode="json"),
            summary={"n_logs": len(self.logs), "provenance": study.provenance},
        )


class Shelf:
    def __init__(self, database: Database, paper_file: Path | None) -> None:
        self._database = database
        self._paper_file = paper_file or (archive.PAPER if archive.PAPER.exists() else None)
        self._paper: Paper | None = None
        self._open: OrderedDict[str, _Open] = OrderedDict()
        self._loading: dict[str, threading.Lock] = {}
        self._answers: OrderedDict[Hashable, bytes] = OrderedDict()
        self._answer_bytes = 0
        self._lock = threading.Lock()

    @property
    def paper(self) -> Paper | None:
        with self._loading.setdefault(PAPER, threading.Lock()):
            if self._paper is None and self._paper_file:
                self._paper = Paper(self._paper_file)
        return self._paper

    def results(self, study_id: str) -> Results:
        """Current, except that those of a running study may lag behind its measurements."""
        if study_id == PAPER and self.paper:
            return self.paper.results
        with self._database.read() as session:
            job = find_job(session, "study", study_id)
        if results := self._fresh(job):
            return results
        with self._loading.setdefault(study_id, threading.Lock()), self._database.read() as session:
            job = find_job(session, "study", study_id)
            return self._fresh(job) or self._keep(job, self._results(load_study(session, job)))

    def _results(self, study: Study) -> Results:
        if self._paper and study.spec == self._paper.results.study.spec:
            # A summary is kept under a fingerprint of its data, so only a true copy finds these.
            study.summaries = self._paper.results.study.summaries
        return Results(study)

    def answer(self, study_id: str, question: Hashable, make: Callable[[Results], bytes]) -> bytes:
        """A page or a figure, made again only when the study has changed or it was not asked for lately."""
        results = self.results(study_id)
        key = ref(results), question
        with self._lock:
            if key in self._answers:
                self._answers.move_to_end(key)
                return self._answers[key]
        began = time.thread_time()
        made = make(results)
        with self._lock:
            if (kept := self._open.get(study_id)) and (seconds := time.thread_time() - began) > 0.1:
                kept.until = max(kept.until, time.monotonic() + _DELAY_PER_SECOND * seconds)
            self._answer_bytes += len(made) - len(self._answers.get(key, b""))
            self._answers[key] = made
            while self._answer_bytes > _ANSWER_BYTES or len(self._answers) > _MAX_ANSWERS:
                self._answer_bytes -= len(self._answers.popitem(last=False)[1])
        return made

    def forget(self, study_id: str) -> None:
        with self._lock:
            self._open.pop(study_id, None)
            self._loading.pop(study_id, None)

    def _fresh(self, job: JobRow) -> Results | None:
        with self._lock:
            kept = self._open.get(job.id)
            if kept is None or kept.version[:-1] != _version(job)[:-1]:
                return None
            self._open.move_to_end(job.id)
        recent = time.monotonic() < kept.until
        generating = "n_logs" not in job.summary
        usable = kept.version == _version(job) or generating or (job.status == "running" and recent)
        return kept.results if usable else None

    def _keep(self, job: JobRow, results: Results) -> Results:
        spec = results.study.spec
        size = len(spec.lattice) * len(spec.miners) * len(spec.metrics) + results.study.values.size
        with self._lock:
            until = time.monotonic() + 1 + size / _UTILITIES_PER_SECOND
            self._open[job.id] = _Open(results, _version(job), until, size)
            self._open.move_to_end(job.id)
            while len(self._open) > 1 and (
                len(self._open) > _MAX_OPEN or sum(kept.size for kept in self._open.values()) > _CAPACITY
            ):
                self._open.popitem(last=False)
        return results


def _version(job: JobRow) -> tuple[object, ...]:
    """Last stands the progress, which is stored in one transaction with the measurements."""
    return job.revision, job.status, "n_logs" in job.summary, (job.stage, job.done)

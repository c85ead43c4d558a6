"""Answers about studies: from a stored summary, from memory, or else from a worker."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from anyio import to_thread
from cachetools import LRUCache
from sqlalchemy.exc import DBAPIError
from sqlmodel import Session
from starlette.concurrency import iterate_in_threadpool

from app.results import tasks
from app.results.shipped import ShippedStudy
from app.results.sources import Source, StoredStudy, n_utilities
from app.storage.database import Database
from app.storage.jobs import find_job
from app.storage.logs import digests_of
from app.storage.studies import spec_of
from app.storage.study_record import StudyRecord
from app.storage.summaries import (
    MAX_SUMMARY_BYTES,
    Summaries,
    load_summaries,
    packed_summaries,
    store_summaries,
)
from app.storage.tables import JobRow
from app.workers.processes import Workers
from app.workers.request_pool import RequestPool, client_gone
from shaining.analyses import ANALYSES, Filters
from shaining.analyses.query import asked_valuation
from shaining.analyses.tables.columns import Columns
from shaining.analyses.tables.notes import Coverage
from shaining.analyses.tables.pages import FilteredTable, summary_rows
from shaining.analyses.tables.stored import COVERAGE, prepared_valuations, read_table, sources_of
from shaining.execution import Limits, calling
from shaining.specs.spec import StudySpec
from shaining.specs.valuation import Valuation

Result = TypeVar("Result")
# A running study is read again after a second, and a second more for each so many utilities.
_UTILITIES_PER_SECOND = 10_000
# Each second of analysis puts that off by this much, so that watching a study hardly slows it.
_DELAY_PER_SECOND = 10
# Each summary of an import gets this long. One that takes longer is left to the request that wants it.
_IMPORT_SUMMARY_SECONDS = 20
_ANSWER_BYTES, _LEAST_ANSWER_BYTES = 12 << 20, 4096


class Version(NamedTuple):
    """The state of a study's job. The study's data changes only when this does."""

    revision: int
    status: str
    has_logs: bool
    progress: tuple[str, int] | None  # it is stored in one transaction with the measurements


@dataclass
class OpenStudy:
    source: Source
    spec: StudySpec
    key: int
    # While it runs, its progress alone does not outdate this version before then.
    until: float = 0


class _Summary(NamedTuple):
    coverage: Coverage
    columns: Columns
    size: int


class Answers:
    """Answers requests about studies, and keeps recent answers. Only the event loop may use it."""

    def __init__(self, database: Database, workers: Workers, shipped: Mapping[str, ShippedStudy]) -> None:
        self._database = database
        self._workers = workers
        self._shipped = {id: OpenStudy(study.source, spec_of(study.job), 0) for id, study in shipped.items()}
        self._shipped_summaries: dict[Source, Summaries] = {s.source: s.summaries for s in shipped.values()}
        self._summarising: set[asyncio.Task[None]] = set()
        self._jobs = LRUCache[Hashable, JobRow](16)
        self._open = LRUCache[str, OpenStudy](64)
        self._summaries = LRUCache[Hashable, _Summary | None](
            2 * MAX_SUMMARY_BYTES, lambda summary: summary.size if summary else _LEAST_ANSWER_BYTES
        )
        self._answers = LRUCache[Hashable, bytes](
            _ANSWER_BYTES, lambda answer: max(len(answer), _LEAST_ANSWER_BYTES)
        )

    def study(self, study_id: str) -> OpenStudy:
        """Return a study as it is, though a running one may lag a little. Raises `NotFound`."""
        if study_id in self._shipped:
            return self._shipped[study_id]
        job, kept = self._job(study_id), self._open.get(study_id)
        has_logs = job.result(StudyRecord).n_logs is not None
        version = Version(job.revision, job.status, has_logs, (job.stage, job.done) if has_logs else None)
        if kept and isinstance(known := kept.source.version, Version):
            recent = job.status == "running" and time.monotonic() < kept.until
            if known == version or (recent and known[:-1] == version[:-1]):
                return kept
        spec = spec_of(job)
        until = time.monotonic() + 1 + n_utilities(spec) / _UTILITIES_PER_SECOND
        self._open[study_id] = OpenStudy(
            StoredStudy(self._database.path, study_id, version), spec, job.key, until
        )
        return self._open[study_id]

    async def page(self, study_id: str, name: str, limit: int, offset: int, filters: Filters) -> bytes:
        study, filters = self.study(study_id), self._by_digest(filters)
        if table := await self._summary_table(study, name, filters):
            return tasks.page_json(table.page(limit, offset))
        pool = self._workers.pages if ANALYSES[name].listing else self._workers.analyses
        return await self._answer(study, pool, tasks.page, name, limit, offset, filters)

    async def export(self, study_id: str, name: str, filters: Filters) -> AsyncIterator[Any]:
        """Return a stream of the headers of a table's CSV, and then of its pieces."""
        study, filters = self.study(study_id), self._by_digest(filters)
        if table := await self._summary_table(study, name, filters):
            return iterate_in_threadpool(tasks.csv_steps(table))
        return self.stream(study_id, tasks.export, name, filters)

    async def quick(self, study_id: str, function: Callable[..., bytes], *arguments: object) -> bytes:
        """Run one of the `tasks` that takes milliseconds once its study is open."""
        return await self._answer(self.study(study_id), self._workers.pages, function, *arguments)

    async def analysis(self, study_id: str, function: Callable[..., bytes], *arguments: object) -> bytes:
        """Run one of the `tasks` that may take long."""
        return await self._answer(self.study(study_id), self._workers.analyses, function, *arguments)

    async def _answer(
        self, study: OpenStudy, pool: RequestPool, function: Callable[..., bytes], *arguments: object
    ) -> bytes:
        """Return `function(source, *arguments)`, and keep it for a while unless the study changes."""
        key = study.source, function, repr(arguments)
        if (made := self._answers.get(key)) is None:
            made = await self._from_worker(study, pool, key, function, *arguments)
            if len(made) <= _ANSWER_BYTES:
                self._answers[key] = made
        return made

    def stream(
        self, study_id: str, steps: Callable[..., Iterator[Any]], *arguments: object
    ) -> AsyncIterator[Any]:
        return self._workers.downloads.stream(partial(steps, self.study(study_id).source, *arguments))

    async def summarise(self, study_id: str) -> None:
        """Store the summaries of a study that no job has finished, such as an import.

        Only a table of utilities waits for that. A study with logs has tests that take many seconds.
        """
        study = self.study(study_id)
        work = asyncio.create_task(self._summarise(study))
        self._summarising.add(work)
        work.add_done_callback(self._summarising.discard)
        if not study.spec.has_logs:
            await work

    def close(self) -> None:
        for work in self._summarising:
            work.cancel()

    async def _summarise(self, study: OpenStudy) -> None:
        client_gone.set(asyncio.Event().wait)  # never: the study is stored, whoever waits for it
        pool = self._workers.analyses
        limits = pool.limits.within(Limits(seconds=_IMPORT_SUMMARY_SECONDS, memory_mb=pool.limits.memory_mb))
        work = (
            partial(tasks.summaries, study.source, each, limits) for each in prepared_valuations(study.spec)
        )
        for found in await asyncio.gather(*map(pool.result, work), return_exceptions=True):
            if not isinstance(found, BaseException):
                await to_thread.run_sync(self._store, study, found)

    async def _from_worker(
        self,
        study: OpenStudy,
        pool: RequestPool,
        key: Hashable,
        function: Callable[..., Result],
        *arguments: object,
    ) -> Result:
        call = partial(tasks.timed, function, study.source, *arguments)
        result: Result
        quick = pool is self._workers.pages
        result, seconds = await (
            pool.bundled(call) if quick else pool.result(calling(call, pool.limits), key)
        )
        if seconds > 0.1:
            study.until = max(study.until, time.monotonic() + _DELAY_PER_SECOND * seconds)
        return result

    async def _summary_table(self, study: OpenStudy, name: str, filters: Filters) -> FilteredTable | None:
        """Return a short table, or None if it is long, is about differences, or is too large to hold."""
        if ANALYSES[name].listing or filters.get("versus"):
            return None
        asked = asked_valuation(study.spec, filters)
        key = study.source, asked, name
        summary = self._summaries[key] if key in self._summaries else await self._summary(study, asked, name)
        if summary is None:
            return None
        rows = partial(summary_rows, summary.columns, study.spec)
        return FilteredTable(ANALYSES[name], study.spec, summary.coverage, filters, rows)

    async def _summary(self, study: OpenStudy, asked: Valuation, name: str) -> _Summary | None:
        key, names = (study.source, asked, name), (COVERAGE, *sources_of(name))
        found = self._stored(study, names)
        is_new = len(_under(asked, found, names)) < len(names)
        if is_new:
            found = await self._from_worker(study, self._workers.analyses, key, tasks.summary, asked, names)
            if key in self._summaries:
                # Another request waited for the same, and was first.
                return self._summaries[key]
        summary = None
        if stored := _under(asked, found, names):
            size = min(sum(map(len, stored.values())), MAX_SUMMARY_BYTES)
            summary = _Summary(Coverage.model_validate_json(stored[COVERAGE]), read_table(name, stored), size)
        self._summaries[key] = summary
        if is_new:
            await to_thread.run_sync(self._store, study, found)
        return summary

    def _stored(self, study: OpenStudy, names: Sequence[str]) -> Summaries:
        if study.source in self._shipped_summaries:
            return self._shipped_summaries[study.source]
        with self._database.read() as session:
            return load_summaries(session, study.key, names) if _is_final(study, session) else {}

    def _store(self, study: OpenStudy, summaries: Summaries) -> None:
        """Store a finished study's summaries. If that fails, they are worked out again after a restart."""
        if isinstance(version := study.source.version, Version) and version.status == "succeeded":
            rows = packed_summaries(summaries)
            with suppress(DBAPIError), self._database.write() as session:
                if _is_final(study, session):
                    store_summaries(session, study.key, rows)

    def _by_digest(self, filters: Filters) -> Filters:
        """Replace the ids of uploads by their digests, by which a study's tables know a log."""
        if not (log_ids := filters.get("log_id")):
            return filters
        with self._database.read() as session:
            return filters | {"log_id": digests_of(session, log_ids)}

    def _job(self, study_id: str) -> JobRow:
        key = study_id, self._database.state
        if key not in self._jobs:
            with self._database.read() as session:
                self._jobs[key] = find_job(session, "study", study_id)
        return self._jobs[key]


def _under(asked: Valuation, summaries: Summaries, names: Sequence[str]) -> dict[str, bytes]:
    """Return by name the summaries that answer for a valuation. Its coverage names the one that applies."""
    if not (coverage := summaries.get((asked, COVERAGE))):
        return {}
    used = Coverage.model_validate_json(coverage).valuation
    return {name: summaries[used, name] for name in names if (used, name) in summaries} | {COVERAGE: coverage}


def _is_final(study: OpenStudy, session: Session) -> bool:
    """Tell whether the study has succeeded, and is still as it was when it was opened."""
    job, version = session.get(JobRow, study.key), study.source.version
    return bool(job and isinstance(version, Version) and version[:2] == (job.revision, "succeeded"))

"""A study as a job: the run loop on the database, then the posted models, and last the summaries."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any
from uuid import uuid4

from sqlmodel import Session

from app.jobs.base import JobKind
from app.jobs.journal import Journal, Write
from app.jobs.store import DatabaseStore
from app.results import tasks
from app.results.sources import StoredStudy, n_utilities
from app.storage.database import Database
from app.storage.studies import store_measured
from app.storage.study_record import StudyRecord
from app.storage.submissions import load_submissions, take_submission
from app.storage.summaries import packed_summaries, store_summaries, store_utilities
from app.storage.tables import JobRow
from app.workers.processes import Workers
from shaining import schemas
from shaining.analyses.tables.stored import prepared_valuations
from shaining.execution import calling
from shaining.models import Model
from shaining.progress import Progress
from shaining.specs.kinds import read_spec
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.studies.external import score_models
from shaining.studies.run_loop import run
from shaining.studies.store import Measured

_MODELS_AT_ONCE = 200
# With up to this many utilities, the summaries take less time than a second process needs to start.
_SMALL_STUDY = 50_000


class StudyJob(JobKind[StudySpec, StudyRecord]):
    name, result_type, urgent = "study", StudyRecord, False
    read_request = staticmethod(read_spec)

    def run(self, journal: Journal, workers: Workers) -> Write | None:
        study = run(DatabaseStore(journal), journal.batch, journal.progress)
        for label in study.spec.labels:
            _score_submissions(journal, study, label)
        n_steps = len(study.sample.logs) * len(study.spec.miners)
        spec = study.spec
        del study  # the workers read it for themselves
        journal.commit()
        # If it was given more meanwhile, another run follows.
        return _summarise(workers, journal, spec, n_steps) if journal.is_current() else None

    def answer(self, common: dict[str, Any], database: Database) -> schemas.Study:
        spec = self.request
        return schemas.Study(**common, **dict(self.result), spec=spec, n_coalitions=spec.n_coalitions)


def _score_submissions(journal: Journal, study: Study, miner: str) -> None:
    key = journal.job.key
    while True:
        with journal.database.read() as session:
            posted = load_submissions(session, key, miner, _MODELS_AT_ONCE)
        if not posted:
            return
        models = {log_id: Model.from_bytes(content) for log_id, content in posted.items()}
        scored = _by_log(study, score_models(study, miner, models, journal.batch))
        for done, (log_id, parts) in enumerate(scored, 1):
            journal.add(partial(_store_scored, key, study.spec, miner, log_id, posted[log_id], parts))
            journal.progress(Progress("scoring", done, len(models)))
        journal.commit()


def _by_log(study: Study, scored: Iterable[Measured]) -> Iterator[tuple[str, list[Measured]]]:
    """Group the scores by log. A model has one for each process that gave its log."""
    positions, parts = study.sample.positions_by_id(), defaultdict[str, list[Measured]](list)
    for measured in scored:
        log_id = study.sample.logs[measured.logs[0]].log_id
        parts[log_id].append(measured)
        if sum(len(part.logs) for part in parts[log_id]) == len(positions[log_id]):
            yield log_id, parts.pop(log_id)


def _store_scored(
    key: int, spec: StudySpec, miner: str, log_id: str, model: bytes, parts: list[Measured], session: Session
) -> None:
    if take_submission(session, key, miner, log_id, model):
        store_measured(key, spec, parts, session)


def _summarise(workers: Workers, journal: Journal, spec: StudySpec, n_steps: int) -> Write:
    # A new version, so that no worker takes what it loaded while the study ran.
    source, limits = StoredStudy(journal.database.path, journal.job.id, uuid4()), workers.analyses.limits
    batch = journal.batch.on(workers.analyses.executor)
    journal.progress(Progress("summarising", 0, 1))
    work = [partial(tasks.summaries, source, valuation, limits) for valuation in prepared_valuations(spec)]
    found = batch.map(work) if n_utilities(spec) > _SMALL_STUDY else map(batch.run, work)
    summaries = [row for of_valuation in found for row in packed_summaries(of_valuation)]
    # Without limits, since the study cannot succeed without it. The limits of a spec bound its size.
    utilities = batch.run(calling(partial(tasks.utilities, source)))

    def store(session: Session) -> None:
        session.get_one(JobRow, journal.job.key).total = n_steps
        store_utilities(session, journal.job.key, utilities)
        store_summaries(session, journal.job.key, summaries)

    return store

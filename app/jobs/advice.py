"""The job that searches for advice. Each trial is stored, so that it goes on after a restart."""

from functools import partial
from typing import Any

from sqlalchemy import delete
from sqlmodel import Session, col, select

from app.jobs.base import JobKind, input_log, measuring_reader
from app.jobs.journal import Deferred, Journal, Write
from app.storage.database import Database
from app.storage.logs import PackedLog, drop_unused, hold_logs, load_model, scores_of, store_model
from app.storage.tables import InputRow, ScoreRow
from app.workers.processes import Workers
from shaining import schemas
from shaining.advice.answer import Advice
from shaining.advice.request import AdviceRequest
from shaining.advice.search import AdviceSearch
from shaining.advice.summary import Snapshot, summarise
from shaining.advice.trials import Outcome, TrialResult
from shaining.advice.wording import sought
from shaining.execution import Batch, calling
from shaining.logs.masks import Masks
from shaining.specs.precision import precision_notes


class AdviceJob(JobKind[AdviceRequest, Advice]):
    name, result_type = "advice", Advice
    read_request = staticmethod(measuring_reader(AdviceRequest))

    def run(self, journal: Journal, workers: Workers) -> Write:
        key, log = self.row.key, input_log(journal, self.request.log_id)
        with journal.database.read() as session:
            earlier = [
                (
                    Outcome.model_validate(row.outcomes),
                    load_model(session, row.model_id) if row.model_id else None,
                )
                for row in scores_of(session, key)
            ]
        search, position = AdviceSearch(self.request, log, earlier), len(earlier)
        # A client may have read the id of any model that was shown, before a restart too.
        shown = {outcome.model_id for outcome, _ in earlier}

        def prepare(snapshot: Snapshot) -> Write:
            with journal.database.read() as session:
                held = set(session.exec(select(InputRow.log_id).filter_by(job=key)))
            # In a batch apart from the job's, so that a cancelled search still shows all that it found.
            batch = Batch(workers.analyses.executor, urgent=True)
            advice, logs = batch.run(calling(partial(_advice_with_logs, snapshot, held)))
            shown.update(candidate.model_id for candidate in advice.candidates)
            return partial(self._store_advice, advice, logs)

        for progress in search.run(journal.batch):
            if progress.result:
                journal.add(partial(_store_trial, key, position, progress.result))
                journal.add(Deferred(partial(prepare, search.snapshot())), replaces="advice")
                position += 1
            journal.progress(progress)
        journal.add(Deferred(partial(prepare, search.snapshot())), replaces="advice")
        journal.commit()
        return partial(_drop_other_models, key, list(filter(None, shown)))

    def answer(self, common: dict[str, Any], database: Database) -> schemas.Advice:
        # A result that an earlier release stored does not say what it sought, nor by which precision.
        request, result = self.request, self.result
        notes = dict.fromkeys(result.notes + precision_notes(request.precision, request.measured))
        said = {"precision": request.precision, "notes": list(notes), "sought": sought(request)}
        return schemas.Advice(**common, **dict(result) | said, request=request)

    def _store_advice(self, advice: Advice, logs: dict[str, PackedLog], session: Session) -> None:
        hold_logs(session, self.row.key, logs)
        self.store_result(advice, session)


def _advice_with_logs(snapshot: Snapshot, held: set[str]) -> tuple[Advice, dict[str, PackedLog]]:
    """In a worker, rank the trials, and mask the logs that the advice names and the job does not hold yet."""
    advice, masks = summarise(snapshot), Masks(snapshot.log)
    new = {one.log_id: one.masks for one in advice.candidates if one.log_id not in held}
    return advice, {log_id: PackedLog.of(log_id, masks.apply(chosen)) for log_id, chosen in new.items()}


def _store_trial(key: int, position: int, result: TrialResult, session: Session) -> None:
    outcome, model = result
    model_id = store_model(session, model).id if model else None
    session.add(
        ScoreRow(job=key, position=position, model_id=model_id, outcomes=outcome.model_dump(mode="json"))
    )


def _drop_other_models(key: int, shown: list[str], session: Session) -> None:
    others = col(ScoreRow.model_id).not_in(shown) | col(ScoreRow.model_id).is_(None)
    session.connection().execute(delete(ScoreRow).filter_by(job=key).where(others))
    drop_unused(session)

"""The job that searches for advice. Each trial is stored, so that it goes on after a restart."""

from functools import partial

from sqlalchemy import delete
from sqlmodel import Session, col

from app.jobs.journal import Journal, Write
from app.jobs.logs import input_log, scores_of
from app.storage.logs import drop_unused, find_model, hold_logs, store_model
from app.storage.tables import JobRow, ScoreRow
from shaining.advice.answer import Advice
from shaining.advice.request import AdviceRequest
from shaining.advice.search import Search
from shaining.advice.trials import Outcome, Result
from shaining.logs import Log
from shaining.logs.masks import Masks
from shaining.models import Model


def run_advice(journal: Journal) -> Write:
    request, key = AdviceRequest.model_validate(journal.job.request), journal.job.key
    masks, held = Masks(input_log(journal, request.log_id)), set[str]()
    with journal.database.read() as session:
        earlier = [_result(session, row) for row in scores_of(session, journal.job)]
    search, position = Search(request, masks.log, earlier), len(earlier)

    def show(advice: Advice) -> None:
        """Its logs stay for as long as the job does, since a client may have read their ids."""
        new = {one.log_id: one.masks for one in advice.candidates if one.log_id not in held}
        held.update(new)
        journal.add(partial(_hold, key, {log_id: masks.apply(own) for log_id, own in new.items()}))
        journal.add(partial(_store_advice, key, advice), replaces="advice")

    for step in search.run(journal.batch):
        if step.result:
            journal.add(partial(_store_result, key, position, step.result))
            position += 1
            show(step.advice)
        journal.progress(step)
    show(advice := search.advice())
    return partial(_drop_other_models, key, [one.model_id for one in advice.candidates if one.model_id])


def _result(session: Session, row: ScoreRow) -> Result:
    model = Model.from_bytes(find_model(session, row.model_id).content) if row.model_id else None
    return Outcome.model_validate(row.outcomes), model


def _store_result(key: int, position: int, result: Result, session: Session) -> None:
    outcome, model = result
    model_id = store_model(session, model).id if model else None
    session.add(
        ScoreRow(job=key, position=position, model_id=model_id, outcomes=outcome.model_dump(mode="json"))
    )


def _hold(key: int, logs: dict[str, Log], session: Session) -> None:
    hold_logs(session, key, logs)


def _store_advice(key: int, advice: Advice, session: Session) -> None:
    session.get_one(JobRow, key).summary = advice.model_dump(mode="json")


def _drop_other_models(key: int, shown: list[str], session: Session) -> None:
    others = col(ScoreRow.model_id).not_in(shown) | col(ScoreRow.model_id).is_(None)
    session.connection().execute(delete(ScoreRow).filter_by(job=key).where(others))
    drop_unused(session)

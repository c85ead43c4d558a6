"""The job that searches for advice. Each trial is stored, so that it goes on after a restart."""

from collections.abc import Callable
from functools import partial

from sqlalchemy import delete
from sqlmodel import Session, col

from app.jobs.journal import Journal, Write
from app.jobs.logs import input_log, scores_of
from app.storage.logs import drop_unused, find_model, hold_logs, store_model
from app.storage.tables import InputRow, JobRow, ScoreRow
from shaining.advice.answer import Advice
from shaining.advice.request import AdviceRequest
from shaining.advice.search import Search
from shaining.advice.trials import Outcome, Result
from shaining.logs.masks import Masks
from shaining.models import Model


def run_advice(journal: Journal) -> Write:
    request, key = AdviceRequest.model_validate(journal.job.request), journal.job.key
    masks = Masks(input_log(journal, request.log_id))
    with journal.database.read() as session:
        earlier = [_result(session, row) for row in scores_of(session, journal.job)]
    search, position = Search(request, masks.log, earlier), len(earlier)
    # A client may have read the id of any model that was shown, before a restart too.
    shown = {outcome.model_id for outcome, _ in earlier}

    def show(snapshot: Callable[[], Advice], session: Session) -> None:
        advice = snapshot()
        shown.update(one.model_id for one in advice.candidates)
        new = (one for one in advice.candidates if not session.get(InputRow, (key, one.log_id)))
        hold_logs(session, key, {one.log_id: masks.apply(one.masks) for one in new})
        session.get_one(JobRow, key).summary = advice.model_dump(mode="json")

    for step in search.run(journal.batch):
        if step.result:
            journal.add(partial(_store_result, key, position, step.result))
            position += 1
            # Only one that is stored is worked out: that can take longer than a trial, and in this process.
            journal.add(partial(show, search.snapshot()), replaces="advice")
        journal.progress(step)
    journal.add(partial(show, search.snapshot()), replaces="advice")
    journal.commit()
    return partial(_drop_other_models, key, list(filter(None, shown)))


def _result(session: Session, row: ScoreRow) -> Result:
    model = Model.from_bytes(find_model(session, row.model_id).content) if row.model_id else None
    return Outcome.model_validate(row.outcomes), model


def _store_result(key: int, position: int, result: Result, session: Session) -> None:
    outcome, model = result
    model_id = store_model(session, model).id if model else None
    session.add(
        ScoreRow(job=key, position=position, model_id=model_id, outcomes=outcome.model_dump(mode="json"))
    )


def _drop_other_models(key: int, shown: list[str], session: Session) -> None:
    others = col(ScoreRow.model_id).not_in(shown) | col(ScoreRow.model_id).is_(None)
    session.connection().execute(delete(ScoreRow).filter_by(job=key).where(others))
    drop_unused(session)

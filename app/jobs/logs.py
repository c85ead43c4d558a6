"""The jobs on one log: evaluating miners and models, and extracting features."""

from collections.abc import Sequence
from functools import partial

from sqlmodel import Session, col, select

from app.jobs.journal import Journal, Write
from app.storage.logs import find_log, find_model, store_model
from app.storage.tables import JobRow, ScoreRow
from shaining.execution import Limits, Worker, WorkerFailure
from shaining.features import find_feature
from shaining.features.limited import feature_outcomes
from shaining.logs import Log
from shaining.measuring.evaluation import EvaluationRequest, expected_cost, matches, rank, trials
from shaining.measuring.trials import Measurement, Trial, built_logs, measure
from shaining.metrics import Cause
from shaining.models import Model
from shaining.models.labels import Match
from shaining.progress import Progress


def input_log(journal: Journal, log_id: str) -> Log:
    with journal.database.read() as session:
        source = find_log(session, log_id)
    return built_logs({log_id: source}, journal.batch)[log_id]


def scores_of(session: Session, job: JobRow) -> Sequence[ScoreRow]:
    return session.exec(select(ScoreRow).filter_by(job=job.key).order_by(col(ScoreRow.position))).all()


def measurement_of(score: ScoreRow) -> Measurement:
    outcomes = {name: Cause(v) if isinstance(v, str) else v for name, v in score.outcomes.items()}
    return Measurement(outcomes, score.error)


def run_evaluation(journal: Journal) -> Write:
    request = EvaluationRequest.model_validate(journal.job.request)
    log = input_log(journal, request.log_id)
    with journal.database.read() as session:
        models = {id: Model.from_bytes(find_model(session, id).content) for id in request.model_ids}
        pending = [score.position for score in scores_of(session, journal.job) if not score.outcomes]
    planned = trials(request, log, models)
    pending.sort(key=lambda at: expected_cost(planned[at]))
    done = len(planned) - len(pending)
    journal.progress(Progress("measuring", done, len(planned)))
    for position, measurement in journal.batch.map(partial(_measure, at, planned[at]) for at in pending):
        journal.add(partial(_store_score, journal.job.key, position, measurement))
        done += 1
        journal.progress(Progress("measuring", done, len(planned)), steady=False)
    return partial(_store_ranking, journal.job.key, request, matches(log, models))


def _store_ranking(key: int, request: EvaluationRequest, matched: dict[str, Match], session: Session) -> None:
    """Stored, so that it can be read after a plug-in that it names is gone."""
    job = session.get_one(JobRow, key)
    scores = scores_of(session, job)
    measurements = [measurement_of(score) for score in scores]
    results = [
        result.model_dump(mode="json") | {"model_id": score.model_id}
        for result, score in zip(rank(request, measurements, matched), scores, strict=True)
    ]
    job.summary = {"results": results}


def _measure(position: int, trial: Trial, worker: Worker) -> tuple[int, Measurement]:
    return position, measure(trial, worker)


def _store_score(key: int, position: int, measurement: Measurement, session: Session) -> None:
    score = session.get_one(ScoreRow, (key, position))
    if measurement.model:
        score.model_id = store_model(session, measurement.model).id
    score.outcomes, score.error = dict(measurement.outcomes), measurement.error


def run_extraction(journal: Journal) -> None:
    request, known = journal.job.request, journal.job.summary
    log = input_log(journal, request["log_id"])
    pending = [find_feature(name) for name in request["features"] if name not in known]
    limits = Limits.model_validate(request["limits"])
    journal.progress(Progress("extracting", len(known), len(request["features"])))
    tasks = (partial(feature_outcomes, log, [feature], limits) for feature in pending)
    for outcomes in journal.batch.map(tasks):
        known = known | {name: o.cause if isinstance(o, WorkerFailure) else o for name, o in outcomes.items()}
        journal.add(partial(_store_features, journal.job.key, known), replaces="features")
        journal.progress(Progress("extracting", len(known), len(request["features"])))


def _store_features(key: int, outcomes: dict[str, float | str | None], session: Session) -> None:
    session.get_one(JobRow, key).summary = outcomes

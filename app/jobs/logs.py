"""The jobs on one log: evaluating miners and models, and extracting features."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from sqlmodel import Session, col, select

from app.jobs.journal import Journal, Write
from app.storage.logs import find_log, find_model, store_model
from app.storage.tables import JobRow, ScoreRow
from shaining.evaluation import EvaluationRequest, rank, trials
from shaining.execution import Limits, Worker, WorkerFailure
from shaining.features import Feature, compute_features, find_feature
from shaining.generators import build_log
from shaining.logs import Log
from shaining.measuring.trials import Measurement, Trial, measure
from shaining.metrics import Cause
from shaining.models import Model
from shaining.specs.sample import LogSource


def input_logs(journal: Journal, log_ids: Sequence[str]) -> dict[str, Log]:
    with journal.database.read() as session:
        sources = {log_id: find_log(session, log_id) for log_id in log_ids}
    logs = {log_id: source for log_id, source in sources.items() if isinstance(source, Log)}
    recipes = {log_id: source for log_id, source in sources.items() if log_id not in logs}
    built = journal.batch.map((partial(_build, recipe) for recipe in recipes.values()), ordered=True)
    return logs | dict(zip(recipes, built, strict=True))


def _build(source: LogSource, worker: Worker) -> Log:
    return worker.call(partial(build_log, source))


def _scores(session: Session, job: JobRow) -> Sequence[ScoreRow]:
    return session.exec(select(ScoreRow).filter_by(job=job.key).order_by(col(ScoreRow.position))).all()


def run_evaluation(journal: Journal) -> Write:
    request = EvaluationRequest.model_validate(journal.job.request)
    log = input_logs(journal, [request.log_id])[request.log_id]
    with journal.database.read() as session:
        models = {id: Model.from_bytes(find_model(session, id).content) for id in request.model_ids}
        pending = [score.position for score in _scores(session, journal.job) if not score.outcomes]
    planned = trials(request, log, models)
    done = len(planned) - len(pending)
    journal.progress("measuring", done, len(planned))
    for position, measurement in journal.batch.map(partial(_measure, at, planned[at]) for at in pending):
        journal.add(partial(_store_score, journal.job.key, position, measurement))
        done += 1
        journal.progress("measuring", done, len(planned))
    return partial(_store_ranking, journal.job.key, request)


def _store_ranking(key: int, request: EvaluationRequest, session: Session) -> None:
    """Stored, so that it can be read after a plug-in that it names is gone."""
    job = session.get_one(JobRow, key)
    scores = _scores(session, job)
    measurements = [
        Measurement({name: Cause(v) if isinstance(v, str) else v for name, v in s.outcomes.items()}, s.error)
        for s in scores
    ]
    results = [
        result.model_dump(mode="json") | {"model_id": score.model_id}
        for result, score in zip(rank(request, measurements), scores, strict=True)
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
    log = input_logs(journal, [request["log_id"]])[request["log_id"]]
    pending = [find_feature(name) for name in request["features"] if name not in known]
    limits = Limits.model_validate(request["limits"])
    journal.progress("extracting", len(known), len(request["features"]))
    for name, outcome in journal.batch.map(partial(_extract, log, feature, limits) for feature in pending):
        known = known | {name: outcome}
        journal.add(partial(_store_features, journal.job.key, known), replaces="features")
        journal.progress("extracting", len(known), len(request["features"]))


def _extract(log: Log, feature: Feature, limits: Limits, worker: Worker) -> tuple[str, float | str | None]:
    """The value, None if it is undefined, or the cause of a failure, which costs only this feature."""
    warm_up: dict[Any, Any] = {"features": partial(compute_features, Log.from_traces(["ab"]))}
    try:
        (value,) = worker.stream(partial(_feature, log, feature), limits, warm_up)
    except WorkerFailure as failure:
        return feature.name, failure.cause
    return feature.name, value


def _feature(log: Log, feature: Feature) -> Iterator[float | None]:
    yield compute_features(log, [feature])[feature.name]


def _store_features(key: int, outcomes: dict[str, float | str | None], session: Session) -> None:
    session.get_one(JobRow, key).summary = outcomes

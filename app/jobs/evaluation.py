"""The job that scores miners and models on one log. Each score is stored as it comes."""

from functools import partial
from typing import Any

from pydantic import BaseModel, TypeAdapter
from sqlmodel import Session

from app.jobs.base import JobKind, input_log, measuring_reader
from app.jobs.journal import Journal, Write
from app.storage.database import Database
from app.storage.logs import load_model, scores_of, store_model
from app.storage.tables import ScoreRow
from app.workers.processes import Workers
from shaining import schemas
from shaining.execution import calling
from shaining.measuring.evaluation import (
    EvaluationPlan,
    EvaluationRequest,
    EvaluationResult,
    ScoredModel,
    rank,
    unranked,
)
from shaining.measuring.trials import Measurement
from shaining.specs.estimates import StoredOutcome

_OUTCOMES = TypeAdapter(dict[str, StoredOutcome])


class RankedResults(BaseModel):
    """An evaluation's ranking. It is stored, so it can be read after a plug-in that it names is gone."""

    results: list[EvaluationResult] | None = None
    references: list[ScoredModel] = []


class EvaluationJob(JobKind[EvaluationRequest, RankedResults]):
    name, result_type = "evaluation", RankedResults
    read_request = staticmethod(measuring_reader(EvaluationRequest))

    def run(self, journal: Journal, workers: Workers) -> Write:
        key, log = self.row.key, input_log(journal, self.request.log_id)
        with journal.database.read() as session:
            models = {model_id: load_model(session, model_id) for model_id in self.request.model_ids}
            known = [score.position for score in scores_of(session, key) if score.outcomes]
        planning = partial(EvaluationPlan.of, self.request, log, models)
        plan = journal.batch.run(calling(planning)) if models or self.request.masks else planning()
        references: dict[str, Measurement] = {}
        for position, measurement in plan.run(journal.batch, partial(journal.progress, steady=False), known):
            if isinstance(position, str):
                references[position] = measurement
            else:
                journal.add(partial(_store_score, key, position, measurement))
        journal.commit()
        with journal.database.read() as session:
            scores = scores_of(session, key)
        results = rank(self.request, list(map(_measurement_of, scores)), plan.matches, references)
        for result, score in zip(results, scores, strict=True):
            result.model_id = score.model_id
        return partial(self.store_result, RankedResults(results=results, references=unranked(references)))

    def answer(self, common: dict[str, Any], database: Database) -> schemas.Evaluation:
        finished = [] if self.row.status == "succeeded" else self._finished(database)
        return schemas.Evaluation(**common, **dict(self.result), request=self.request, finished=finished)

    def _finished(self, database: Database) -> list[ScoredModel]:
        labels = dict(enumerate(miner["label"] for miner in self.row.request["miners"]))
        with database.read() as session:
            scores = [score for score in scores_of(session, self.row.key) if score.outcomes]
        return [
            ScoredModel.of(labels.get(score.position), score.model_id, _measurement_of(score))
            for score in scores
        ]


def _measurement_of(score: ScoreRow) -> Measurement:
    return Measurement(_OUTCOMES.validate_python(score.outcomes), score.error)


def _store_score(key: int, position: int, measurement: Measurement, session: Session) -> None:
    score = session.get_one(ScoreRow, (key, position))
    if measurement.model:
        score.model_id = store_model(session, measurement.model).id
    score.outcomes, score.error = _OUTCOMES.dump_python(measurement.outcomes, mode="json"), measurement.error

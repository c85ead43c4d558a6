"""The job that computes a log's features, slow ones too. Each is stored as it comes."""

from functools import partial
from typing import Any

from pydantic import RootModel

from app.jobs.base import JobKind, input_log
from app.jobs.journal import Journal
from app.storage.database import Database
from app.workers.processes import Workers
from shaining import schemas
from shaining.execution import WorkerFailure
from shaining.features import find_feature
from shaining.features.worker_tasks import feature_outcomes
from shaining.progress import Progress

# By name, each feature's value, or the cause of its absence. An undefined one has None.
FeatureOutcomes = RootModel[dict[str, int | float | str | None]]


class ResolvedExtraction(schemas.ExtractionRequest):
    log_id: str


class ExtractionJob(JobKind[ResolvedExtraction, FeatureOutcomes]):
    name, result_type = "extraction", FeatureOutcomes
    read_request = ResolvedExtraction.model_validate

    def run(self, journal: Journal, workers: Workers) -> None:
        names, known, log = self.request.features, self.result.root, input_log(journal, self.request.log_id)
        pending = [find_feature(name) for name in names if name not in known]
        journal.progress(Progress("extracting", len(known), len(names)))
        tasks = (partial(feature_outcomes, log, [feature], self.request.limits) for feature in pending)
        for outcomes in journal.batch.map(tasks):
            known |= {name: o.cause if isinstance(o, WorkerFailure) else o for name, o in outcomes.items()}
            journal.add(partial(self.store_result, FeatureOutcomes(known)), replaces="features")
            journal.progress(Progress("extracting", len(known), len(names)))

    def answer(self, common: dict[str, Any], database: Database) -> schemas.Extraction:
        outcomes = {
            name: self.result.root[name] for name in self.request.features if name in self.result.root
        }
        causes = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, str)}
        features = outcomes | dict.fromkeys(causes)
        return schemas.Extraction(**common, log_id=self.request.log_id, features=features, causes=causes)

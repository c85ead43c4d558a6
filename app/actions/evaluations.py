"""Starting an evaluation."""

from functools import partial

from sqlmodel import Session

from app.actions.models import find
from app.jobs.evaluation import EvaluationJob
from app.service import Service
from app.storage.logs import find_model
from app.storage.tables import JobRow, ScoreRow
from shaining.generators import build_log
from shaining.measuring.evaluation import EvaluationPlan, EvaluationRequest
from shaining.models import Model
from shaining.models.labels import match_labels
from shaining.specs.sample import LogSource


def start(service: Service, request: EvaluationRequest, name: str | None, key: str | None) -> JobRow:
    sent = service.attempt(key, "evaluation", request, name)
    if job := service.earlier(sent):
        return job
    resolved = service.limited(request).resolved()
    models = [None] * len(resolved.miner_specs()) + resolved.model_ids
    logs = service.logs([request.log_id])
    rows = [find(service, model_id) for model_id in resolved.model_ids]
    if rows or resolved.masks:
        stored = [(row.name or row.id, row.content) for row in rows]
        service.workers.inputs.call(partial(_check, resolved, logs[request.log_id], stored))

    def add_scores(session: Session, job_key: int) -> None:
        for position, model_id in enumerate(models):
            held = find_model(session, model_id).id if model_id else None
            session.add(ScoreRow(job=job_key, position=position, model_id=held))

    row = EvaluationJob.new_row(resolved, name)
    row.total = len(models)
    return service.submit(row, sent, logs, add_scores)


def _check(request: EvaluationRequest, source: LogSource, models: list[tuple[str, bytes]]) -> None:
    """In a worker, refuse masks that leave no events, and a model that has none of the log's activities."""
    log = EvaluationPlan.of(request, build_log(source), {}).log
    for name, content in models:
        match_labels(Model.from_bytes(content), log.activities, name)

"""Starting an evaluation, and what it has scored before it ends."""

from functools import partial

from sqlmodel import Session

from app.actions.models import find
from app.jobs.logs import measurement_of, scores_of
from app.service import Service
from app.storage.logs import find_model
from app.storage.tables import JobRow, ScoreRow
from shaining.generators import build_log
from shaining.measuring.evaluation import EvaluationRequest, ScoredModel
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

    row = JobRow(type="evaluation", name=name, request=resolved.model_dump(mode="json"), total=len(models))
    return service.submit(row, sent, logs, add_scores)


def finished(service: Service, job: JobRow) -> list[ScoredModel]:
    if job.status == "succeeded":
        return []
    labels = dict(enumerate(miner["label"] for miner in job.request["miners"]))
    with service.database.read() as session:
        scored = [(s.position, s.model_id, measurement_of(s)) for s in scores_of(session, job) if s.outcomes]
    return [
        ScoredModel(miner=labels.get(at), model_id=id, metrics=m.metrics, causes=m.causes, error=m.error)
        for at, id, m in scored
    ]


def _check(request: EvaluationRequest, source: LogSource, models: list[tuple[str, bytes]]) -> None:
    """The masks leave something of the log, and each model has some of its activities."""
    request.mined_log(log := build_log(source))
    for name, content in models:
        match_labels(Model.from_bytes(content), log.activities, name)

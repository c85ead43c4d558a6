"""Starting an evaluation."""

from sqlmodel import Session

from app.service import Service
from app.storage.logs import find_model
from app.storage.tables import JobRow, ScoreRow
from shaining.measuring.evaluation import EvaluationRequest


def start(service: Service, request: EvaluationRequest, name: str | None, key: str | None) -> JobRow:
    sent = service.attempt(key, "evaluation", request, name)
    if job := service.earlier(sent):
        return job
    resolved = service.limited(request).resolved()
    models = [None] * len(resolved.miner_specs()) + resolved.model_ids

    def add_scores(session: Session, job_key: int) -> None:
        for position, model_id in enumerate(models):
            held = find_model(session, model_id).id if model_id else None
            session.add(ScoreRow(job=job_key, position=position, model_id=held))

    row = JobRow(type="evaluation", name=name, request=resolved.model_dump(mode="json"), total=len(models))
    return service.submit(row, sent, service.logs([request.log_id]), add_scores)

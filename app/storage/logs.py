"""Logs and models, each stored once under its digest, and for as long as something refers to it."""

from collections.abc import Mapping

from sqlalchemy import delete, exists
from sqlalchemy.dialects.sqlite import insert
from sqlmodel import Session, col

from app.errors import NotFound
from app.storage.tables import InputRow, LogRow, ModelRow, ScoreRow, StudyLogRow, UploadRow
from shaining.logs import Log
from shaining.models import Model
from shaining.specs.sample import LogSource, Recipe


def store_logs(session: Session, sources: Mapping[str, LogSource]) -> None:
    rows = [
        {"id": log_id, "is_recipe": isinstance(source, Recipe), "content": source.to_bytes()}
        for log_id, source in sources.items()
    ]
    if rows:
        session.connection().execute(insert(LogRow).on_conflict_do_nothing(), rows)


def hold_logs(session: Session, job: int, sources: Mapping[str, LogSource]) -> None:
    """Keep these logs for as long as the job exists."""
    store_logs(session, sources)
    if sources:
        rows = [{"job": job, "log_id": log_id} for log_id in sources]
        session.connection().execute(insert(InputRow).on_conflict_do_nothing(), rows)


def as_source(is_recipe: bool, content: bytes) -> LogSource:
    return Recipe.from_bytes(content) if is_recipe else Log.from_bytes(content)


def find_log(session: Session, log_id: str) -> LogSource:
    if row := session.get(LogRow, log_id):
        return as_source(row.is_recipe, row.content)
    raise NotFound("log", log_id, "/v1/logs")


def store_model(session: Session, model: Model, name: str | None = None) -> ModelRow:
    row = session.get(ModelRow, model.id) or ModelRow(id=model.id, content=model.to_bytes())
    row.name = name or row.name
    session.add(row)
    session.flush()
    return row


def find_model(session: Session, model_id: str) -> ModelRow:
    if row := session.get(ModelRow, model_id):
        return row
    raise NotFound("model", model_id, "/v1/models")


def drop_unused(session: Session) -> None:
    session.flush()
    users = (UploadRow.log_id, InputRow.log_id, StudyLogRow.log_id)
    unused = (~exists().where(col(user) == LogRow.id) for user in users)
    session.connection().execute(delete(LogRow).where(*unused))
    scored = exists().where(col(ScoreRow.model_id) == ModelRow.id)
    session.connection().execute(delete(ModelRow).where(col(ModelRow.name).is_(None), ~scored))

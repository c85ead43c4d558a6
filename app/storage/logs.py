"""Logs and models, each stored for as long as something refers to it. Equal traces are stored once."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from sqlalchemy import and_, delete, exists
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.orm import defer
from sqlmodel import Session, SQLModel, col, select

from app.errors import NotFound
from app.storage.paging import page_of_rows
from app.storage.tables import InputRow, LogRow, ModelRow, ScoreRow, StudyLogRow, UploadRow
from shaining.logs import Log
from shaining.models import Model
from shaining.specs.sample import LogSource, Recipe

_LOG_USERS = UploadRow.digest, InputRow.digest, StudyLogRow.log_id
# The logs and models that nothing refers to.
UNUSED = {
    "log": and_(*(~exists().where(col(user) == LogRow.id) for user in _LOG_USERS)),
    "model": col(ModelRow.name).is_(None) & ~exists().where(col(ScoreRow.model_id) == ModelRow.id),
}
_DIGEST = """coalesce(
    (SELECT digest FROM upload WHERE id = :id), (SELECT digest FROM input WHERE log_id = :id), :id)"""
_FIND_LOG = f"SELECT is_recipe, content FROM log WHERE id = {_DIGEST}"


class PackedLog(NamedTuple):
    """A log as its row. Hashing and deflating a large one takes long, so that precedes the transaction."""

    id: str  # its digest
    is_recipe: bool
    content: bytes

    @classmethod
    def of(cls, log_id: str, source: LogSource) -> Self:
        # No upload is a recipe, so a recipe is given by its digest.
        digest = source.id if isinstance(source, Log) else log_id
        return cls(digest, isinstance(source, Recipe), source.to_bytes())


def packed_logs(sources: Mapping[str, LogSource]) -> dict[str, PackedLog]:
    return {log_id: PackedLog.of(log_id, source) for log_id, source in sources.items()}


def store_logs(session: Session, logs: Iterable[PackedLog]) -> None:
    if rows := [log._asdict() for log in logs]:
        session.connection().execute(insert(LogRow).on_conflict_do_nothing(), rows)


def hold_logs(session: Session, job: int, logs: Mapping[str, PackedLog]) -> None:
    """Keep these logs, under these ids, for as long as the job exists."""
    store_logs(session, logs.values())
    if rows := [{"job": job, "log_id": log_id, "digest": log.id} for log_id, log in logs.items()]:
        session.connection().execute(insert(InputRow).on_conflict_do_nothing(), rows)


def as_source(is_recipe: bool, content: bytes) -> LogSource:
    return Recipe.from_bytes(content) if is_recipe else Log.from_bytes(content)


def find_log(session: Session, log_id: str) -> LogSource:
    """Find a log by its digest or by an upload's id, which holds for as long as a job has the log."""
    if row := session.connection().exec_driver_sql(_FIND_LOG, {"id": log_id}).first():
        return as_source(*row)
    raise NotFound("log", log_id, "/v1/logs")


def digests_of(session: Session, log_ids: Iterable[str]) -> list[str]:
    """Replace each upload's id by its log's digest. Any other id stays as it is."""
    run = session.connection().exec_driver_sql
    return [run(f"SELECT {_DIGEST}", {"id": log_id}).scalar_one() for log_id in log_ids]


def model_digests(session: Session, model_ids: Iterable[str]) -> list[str]:
    rows = ((model_id, session.get(ModelRow, model_id)) for model_id in model_ids)
    return [hashlib.sha256(row.content).hexdigest()[:24] if row else model_id for model_id, row in rows]


def list_uploads(session: Session, window: slice) -> tuple[list[UploadRow], int]:
    return page_of_rows(session, select(UploadRow).order_by(col(UploadRow.created_at).desc()), window)


def store_model(
    session: Session, model: Model, upload_id: str | None = None, name: str | None = None
) -> ModelRow:
    """Store an upload under `upload_id`, and any other model under its digest."""
    row_id = upload_id or model.id
    row = session.get(ModelRow, row_id) or ModelRow(id=row_id, content=model.to_bytes())
    row.name = name or row.name
    session.add(row)
    session.flush()
    return row


def list_models(session: Session, window: slice) -> tuple[list[ModelRow], int]:
    """List the uploaded models, the newest first, without their content."""
    uploads = select(ModelRow).where(col(ModelRow.name).is_not(None)).options(defer(ModelRow.content))  # type: ignore[arg-type]
    return page_of_rows(session, uploads.order_by(col(ModelRow.created_at).desc()), window)


def find_model(session: Session, model_id: str) -> ModelRow:
    if row := session.get(ModelRow, model_id):
        return row
    raise NotFound("model", model_id, "/v1/models")


def load_model(session: Session, model_id: str) -> Model:
    return Model.from_bytes(find_model(session, model_id).content)


def scores_of(session: Session, job: int) -> Sequence[ScoreRow]:
    return session.exec(select(ScoreRow).filter_by(job=job).order_by(col(ScoreRow.position))).all()


def drop_unused(session: Session) -> None:
    session.flush()
    for name, is_unused in UNUSED.items():
        session.connection().execute(delete(SQLModel.metadata.tables[name]).where(is_unused))

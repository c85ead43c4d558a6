"""The models that external miners have posted, until they are scored."""

from collections.abc import Iterable, Mapping

from sqlalchemy import delete
from sqlmodel import Session, select

from app.storage.tables import SubmissionRow


def store_submissions(session: Session, key: int, miner: str, models: Mapping[str, bytes]) -> None:
    for log_id, content in models.items():
        session.merge(SubmissionRow(job=key, miner=miner, log_id=log_id, content=content))


def load_submissions(session: Session, key: int, miner: str, limit: int) -> dict[str, bytes]:
    waiting = select(SubmissionRow).filter_by(job=key, miner=miner).limit(limit)
    return {row.log_id: row.content for row in session.exec(waiting)}


def withdraw_submissions(session: Session, key: int, miner: str, log_ids: Iterable[str]) -> None:
    if rows := [(key, miner, log_id) for log_id in log_ids]:
        session.connection().exec_driver_sql(
            "DELETE FROM submission WHERE job = ? AND miner = ? AND log_id = ?", rows
        )


def take_submission(session: Session, key: int, miner: str, log_id: str, content: bytes) -> bool:
    """Remove a scored model. Return False if it was withdrawn or replaced while it was scored."""
    scored = delete(SubmissionRow).filter_by(job=key, miner=miner, log_id=log_id, content=content)
    return bool(session.connection().execute(scored).rowcount)

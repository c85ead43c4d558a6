"""Queries for the latest upload or job that has a given log or model."""

from sqlmodel import Session, col, select

from app.storage.tables import InputRow, JobRow, ScoreRow, StudyLogRow, UploadRow


def upload_of(session: Session, log_id: str) -> UploadRow | None:
    """Find the upload with this id, or else the latest one with this digest."""
    by_digest = select(UploadRow).filter_by(digest=log_id).order_by(col(UploadRow.created_at).desc())
    return session.get(UploadRow, log_id) or session.exec(by_digest.limit(1)).first()


def job_of_log(session: Session, log_id: str) -> JobRow | None:
    keys = (
        select(StudyLogRow.job).filter_by(log_id=log_id).union(select(InputRow.job).filter_by(log_id=log_id))
    )
    jobs = select(JobRow).where(col(JobRow.key).in_(keys)).order_by(col(JobRow.key).desc())
    return session.exec(jobs.limit(1)).first()


def score_of_model(session: Session, model_id: str) -> tuple[JobRow, ScoreRow] | None:
    scores = select(JobRow, ScoreRow).where(ScoreRow.job == JobRow.key, ScoreRow.model_id == model_id)
    return session.exec(scores.order_by(col(JobRow.key).desc(), col(ScoreRow.position)).limit(1)).first()

"""The tables.

A change here needs a migration in alembic/versions that uses `op.batch_alter_table`, and a test compares the
two. Another opens each database in tests/service/formats, so add one of the new format and keep the old ones.
"""

import builtins
import time
from typing import Any, TypeVar
from uuid import uuid4

from pydantic import BaseModel
from sqlalchemy import JSON
from sqlmodel import Field, SQLModel

# SQLite can alter a constraint only by rebuilding the table, which needs the constraint's name.
SQLModel.metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_name)s",
    "uq": "uq_%(table_name)s_%(column_0_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}
_CLUSTERED = {"sqlite_with_rowid": False}
Result = TypeVar("Result", bound=BaseModel)


def _of_job() -> Any:
    return Field(foreign_key="job.key", ondelete="CASCADE", primary_key=True)


class LogRow(SQLModel, table=True):
    """A log under its digest. It stays while an upload or a job refers to it."""

    __tablename__ = "log"
    id: str = Field(primary_key=True)
    is_recipe: bool
    content: bytes


class UploadRow(SQLModel, table=True):
    """A file that was uploaded. Uploads with the same traces share a log, and nothing else."""

    __tablename__ = "upload"
    id: str = Field(primary_key=True)
    digest: str = Field(foreign_key="log.id", index=True)
    name: str
    created_at: float = Field(default_factory=time.time)
    summary: dict[str, Any] = Field(sa_type=JSON)


class ModelRow(SQLModel, table=True):
    """An upload has a name and a random id. Another model stays, under its digest, while a job has it."""

    __tablename__ = "model"
    id: str = Field(primary_key=True)
    name: str | None = None
    created_at: float = Field(default_factory=time.time)
    content: bytes


class JobRow(SQLModel, table=True):
    """A study, an evaluation, a search for advice or an extraction of features."""

    __tablename__ = "job"
    # A key is never used again, so a late write for a deleted job cannot reach another.
    __table_args__ = ({"sqlite_autoincrement": True},)
    key: int = Field(default=None, primary_key=True)
    id: str = Field(default_factory=lambda: uuid4().hex[:16], unique=True)
    type: str
    name: str | None = None
    status: str = Field(default="queued", index=True)
    stage: str = "queued"
    done: int = 0
    total: int = 0
    seconds_left: float | None = None
    error: str | None = None
    created_at: float = Field(default_factory=time.time)
    started_at: float | None = None
    finished_at: float | None = None
    # Counts the changes that came from outside. A run that began before one is followed by another.
    revision: int = 0
    idempotency_key: str | None = Field(default=None, unique=True)
    fingerprint: str | None = None
    request: dict[str, Any] = Field(sa_type=JSON)
    # The result so far. It is read and written only in the type of the job's kind, by the methods below.
    summary: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)

    def result(self, result_type: builtins.type[Result]) -> Result:
        return result_type.model_validate(self.summary)

    def set_result(self, result: BaseModel) -> None:
        self.summary = result.model_dump(mode="json")


class InputRow(SQLModel, table=True):
    """A log that a job reads, under the id that it was given by: an upload's, or the digest."""

    __tablename__ = "input"
    __table_args__ = _CLUSTERED
    job: int = _of_job()
    log_id: str = Field(primary_key=True, index=True)
    digest: str = Field(foreign_key="log.id", index=True)


class ScoreRow(SQLModel, table=True):
    """The score of a miner or model in an evaluation. `outcomes` has each metric's `StoredOutcome`.

    For advice it is one trial, and `outcomes` is its `Outcome`.
    """

    __tablename__ = "score"
    job: int = _of_job()
    position: int = Field(primary_key=True)
    model_id: str | None = Field(default=None, foreign_key="model.id", index=True)
    outcomes: dict[str, Any] = Field(default_factory=dict, sa_type=JSON)
    error: str | None = None


class CheckpointRow(SQLModel, table=True):
    """The checkpoint from which a study goes on generating its logs."""

    __tablename__ = "checkpoint"
    job: int = _of_job()
    content: bytes


class SampleRow(SQLModel, table=True):
    """A study's sample. `members` pairs coalitions with logs, as two deflated columns of int32.

    `feature_values` is [log, feature]. A study that was imported or copied came with `values` and `states`,
    which are [miner, log, metric]; its rows in `measurement` came later, or hold an error or an estimate.
    """

    __tablename__ = "sample"
    job: int = _of_job()
    scored_on: str | None = None
    members: bytes
    feature_values: bytes | None = None
    values: bytes | None = None
    states: bytes | None = None


class StudyLogRow(SQLModel, table=True):
    """A log of a study. The rows of an imported table need none."""

    __tablename__ = "study_log"
    __table_args__ = _CLUSTERED
    job: int = _of_job()
    position: int = Field(primary_key=True)
    log_id: str = Field(index=True)
    origin: str


class MeasurementRow(SQLModel, table=True):
    """A metric's value for a miner on a log, all given by position.

    `state` is as in `Study.states`. `low` and `high` are as in `Study.bounds`: null unless it is an estimate.
    """

    __tablename__ = "measurement"
    __table_args__ = _CLUSTERED
    job: int = _of_job()
    position: int = Field(primary_key=True)
    miner: int = Field(primary_key=True)
    metric: int = Field(primary_key=True)
    state: int
    value: float | None = None
    error: str | None = None
    low: float | None = None
    high: float | None = None


class UtilityRow(SQLModel, table=True):
    """The utilities of a finished study for one miner and metric, deflated, in the order of the coalitions.

    `numbers` is float64. `counts` is runs of int32: logs, searched logs, failed logs and, since format 0004,
    estimated logs and those on which the miner failed.
    """

    __tablename__ = "utility"
    job: int = _of_job()
    miner: int = Field(primary_key=True)
    metric: int = Field(primary_key=True)
    numbers: bytes
    counts: bytes


class SummaryRow(SQLModel, table=True):
    """A deflated summary table of a study that has succeeded. Its `name` is one of `STORED`."""

    __tablename__ = "summary"
    job: int = _of_job()
    baseline: str = Field(primary_key=True)  # a `Valuation.key`, which also names the attribution
    name: str = Field(primary_key=True)
    version: int
    content: bytes


class SubmissionRow(SQLModel, table=True):
    """An external miner's model of one of a study's logs, until it is scored."""

    __tablename__ = "submission"
    job: int = _of_job()
    miner: str = Field(primary_key=True)
    log_id: str = Field(primary_key=True)
    content: bytes

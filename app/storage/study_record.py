"""What a study's job notes beside the rows of its logs and measurements."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ConfigDict
from sqlmodel import Session

from app.storage.tables import JobRow


class StudyRecord(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    notes: list[str] = []
    provenance: dict[str, Any] = {}
    n_logs: int | None = None  # the number of distinct logs, once they are generated
    awaiting: dict[str, int] = {}  # by label, how many logs a miner lacked when the study last ran
    validation: list[Any] = []  # the rows of the table `validation`, if an archive brought them
    references: str | None = None  # the JSON of a join's `ReferenceScores`, which few requests need parsed
    outdated: list[int] = []  # the positions of miners whose work another version of the code began
    code_versions: dict[str, str] = {}  # by `UserCode.title`, the versions of the plug-ins that measured it


@contextmanager
def edited_record(session: Session, key: int) -> Iterator[StudyRecord]:
    """Yield the record of a study's job, and store it with the changes that were made to it."""
    job = session.get_one(JobRow, key)
    yield (record := job.result(StudyRecord))
    job.set_result(record)

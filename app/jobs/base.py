"""The contract of a kind of job: what it is asked, what it finds, how it runs and how it is shown."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel
from sqlmodel import Session

from app.jobs.journal import Journal, Write
from app.storage.database import Database
from app.storage.jobs import JobType
from app.storage.logs import find_log
from app.storage.tables import JobRow
from app.workers.processes import Workers
from shaining import schemas
from shaining.logs import Log
from shaining.measuring.trials import built_logs
from shaining.specs.upgrading import upgraded

Request = TypeVar("Request", bound=BaseModel)
Result = TypeVar("Result", bound=BaseModel)


class JobKind(ABC, Generic[Request, Result]):
    """A job's row, with its request and its result so far in the types of its kind.

    Both are stored as JSON, so a new field of either needs a default. A result starts with only its defaults.
    """

    name: ClassVar[JobType]
    # Whether its tasks go ahead of those of studies.
    urgent: ClassVar[bool] = True
    read_request: Callable[[dict[str, Any]], Request]
    result_type: type[Result]

    def __init__(self, row: JobRow) -> None:
        self.row = row
        self.request = self.read_request(row.request)
        self.result = row.result(self.result_type)

    @classmethod
    def new_row(cls, request: Request, name: str | None) -> JobRow:
        return JobRow(type=cls.name, name=name, request=request.model_dump(mode="json"))

    @abstractmethod
    def run(self, journal: Journal, workers: Workers) -> Write | None:
        """Do what is left of the job. The write that it returns is made together with the job's success.

        A write holds the database's one writer, so it only stores what was worked out before.
        """

    @abstractmethod
    def answer(self, common: dict[str, Any], database: Database) -> schemas.Job:
        """Show the job to a client. `common` has the fields of `schemas.Job`."""

    def store_result(self, result: Result, session: Session) -> None:
        session.get_one(JobRow, self.row.key).set_result(result)


def measuring_reader(request: type[Request]) -> Callable[[dict[str, Any]], Request]:
    """Return the `read_request` of a kind of job that holds a precision."""
    return lambda stored: request.model_validate(upgraded(stored))


def input_log(journal: Journal, log_id: str) -> Log:
    with journal.database.read() as session:
        source = find_log(session, log_id)
    return built_logs({log_id: source}, journal.batch)[log_id]

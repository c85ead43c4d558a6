"""Advice on a server."""

from shaining import schemas
from shaining.advice.answer import Candidate
from shaining.client.connection import segment
from shaining.client.jobs import Job
from shaining.client.uploads import RemoteLog, RemoteModel


class RemoteAdvice(Job, schemas.Advice):
    """The job that searches for advice, with its answer. While it runs, `refresh` gets the best so far."""

    def model(self, candidate: Candidate | None = None) -> RemoteModel:
        """The model of an item of `alternatives` or `front`, or by default of `best`."""
        path = f"/v1/models/{segment(self.chosen(candidate).model_id or '')}"
        return RemoteModel.of(self._connection, self._connection.get(path))

    def log(self, candidate: Candidate | None = None) -> RemoteLog:
        """The masked log of an item of `alternatives` or `front`, or of `best`."""
        path = f"/v1/logs/{segment(self.chosen(candidate).log_id)}"
        return RemoteLog.of(self._connection, self._connection.get(path))

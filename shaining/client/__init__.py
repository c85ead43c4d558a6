"""A client of the HTTP API, whose calls and frames mirror the library's."""

from shaining.client.advice import RemoteAdvice
from shaining.client.client import Client
from shaining.client.deviations import RemoteDeviations
from shaining.client.errors import ApiError, JobFailed, Refused, Unreachable
from shaining.client.jobs import Evaluation, Extraction, Job
from shaining.client.studies import RemoteStudy
from shaining.client.uploads import RemoteLog, RemoteModel

__all__ = [
    "ApiError",
    "Client",
    "Evaluation",
    "Extraction",
    "Job",
    "JobFailed",
    "Refused",
    "RemoteAdvice",
    "RemoteDeviations",
    "RemoteLog",
    "RemoteModel",
    "RemoteStudy",
    "Unreachable",
]

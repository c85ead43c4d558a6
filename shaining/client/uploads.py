"""Logs and models on a server, and the files in which they get there."""

import gzip
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any, Literal

from shaining import schemas
from shaining.client.connection import Connection, FilePath, Resource
from shaining.client.jobs import Extraction
from shaining.defaults import none_as_default
from shaining.errors import InputError
from shaining.files.unpacking import warn_of_guessed_encoding
from shaining.logs.xes import write_xes
from shaining.models.diagram import Diagram
from shaining.progress import Reporting
from shaining.studies.arguments import as_list

if TYPE_CHECKING:
    import pandas as pd

# A file as httpx sends it: its name, and its content.
Upload = tuple[str, IO[bytes] | bytes]
# The Idempotency-Key of uploads that a call makes in passing, so that calls on one file share one upload.
REUSED = "uploaded for a call"


@none_as_default
class RemoteLog(Resource, schemas.LogInfo):
    def list_variants(self) -> "pd.DataFrame":
        """List the log's variants as `activities` and `count`, the most frequent first."""
        return frame(self._connection.items(f"/v1/logs/{self.id}/variants"))

    def list_activities(self) -> "pd.DataFrame":
        """List each `activity` with its `events` and `cases`."""
        return frame(self._connection.items(f"/v1/logs/{self.id}/activities"))

    def features(
        self, names: str | Sequence[str] = (), progress: Reporting = True
    ) -> dict[str, float | None]:
        """Compute features: by default the paper's eight, with `all` every fast one. Slow ones are a job."""
        names = as_list(names)
        known = self._connection.items("/v1/features") if names else []
        if all(feature["fast"] for feature in known if feature["name"] in names):
            values: dict[str, float | None] = self._connection.get(
                f"/v1/logs/{self.id}/features", feature=names
            )
            return values
        job = self.start_extraction(names).wait_or_cancel(progress)
        for name, cause in job.causes.items():
            warnings.warn(f"The feature {name} is absent: {cause}.", stacklevel=3)
        return job.features

    def start_extraction(
        self, names: str | Sequence[str], *, idempotency_key: str | None = None, **options: Any
    ) -> Extraction:
        """Start a job that computes features of this log. `options` may hold `limits`."""
        request = {"features": as_list(names), **options}
        answer = self._connection.post(f"/v1/logs/{self.id}/features", request, idempotency_key)
        return Extraction.of(self._connection, answer)

    def download(self, path: FilePath) -> Path:
        """Write the log to an XES file."""
        return self._connection.download(f"/v1/logs/{self.id}/file", path)

    def delete(self) -> None:
        self._connection.delete(f"/v1/logs/{self.id}")

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return [(name, value) for name, value in self if name not in ("created_at", "reading")]


@none_as_default
class RemoteModel(Resource, schemas.ModelInfo):
    def file(self, format: Literal["pnml", "bpmn", "ptml"] = "pnml") -> bytes:
        return self._connection.content(f"/v1/models/{self.id}/file", format=format)

    def picture(
        self, format: Literal["svg", "png", "pdf"] = "svg", notation: Literal["petri", "bpmn"] | None = None
    ) -> bytes:
        return self._connection.content(f"/v1/models/{self.id}/picture", format=format, notation=notation)

    def delete(self) -> None:
        self._connection.delete(f"/v1/models/{self.id}")

    def _repr_svg_(self) -> str:
        return self.picture().decode()


def upload_log(
    connection: Connection, source: Any, name: str | None, options: Mapping[str, Any], key: str | None = None
) -> RemoteLog:
    with _log_file(source, name, options) as (upload, form):
        log = RemoteLog.of(connection, connection.post_files("/v1/logs", {"file": upload}, form, key))
    warn_of_guessed_encoding(log.reading)
    return log


def upload_model(
    connection: Connection, source: Any, name: str | None, pool: str | None, key: str | None = None
) -> RemoteModel:
    file_name, content = model_file(source)
    upload, form = (name or file_name, content), {"pool": pool}
    return RemoteModel.of(connection, connection.post_files("/v1/models", {"file": upload}, form, key))


def stored_log(connection: Connection, log: Any) -> RemoteLog:
    return log if isinstance(log, RemoteLog) else upload_log(connection, log, None, {}, REUSED)


def stored_model(connection: Connection, model: Any, name: str, pool: str | None) -> RemoteModel:
    return model if isinstance(model, RemoteModel) else upload_model(connection, model, name, pool, REUSED)


@contextmanager
def _log_file(
    source: Any, name: str | None, options: Mapping[str, Any]
) -> Iterator[tuple[Upload, Mapping[str, Any]]]:
    """The file to send, and the reading options that are left for the server."""
    if isinstance(source, str | PathLike):
        with opened(source, name) as upload:
            yield upload, options
        return
    from shaining.logs.reading import read_log

    # Read here, so that it means what it means to the library, and only its activities leave this machine.
    log = read_log(source, **options)
    with TemporaryFile() as file:
        with gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
            packed.writelines(write_xes(log))
        file.flush()
        yield (name or "log", file), {}


@contextmanager
def opened(path: FilePath, name: str | None = None) -> Iterator[Upload]:
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    with file:
        # A pipe cannot be rewound for a second attempt.
        content = file if file.seekable() else file.read()
        yield (name or Path(path).name).encode(errors="replace").decode(), content


@contextmanager
def table_file(source: "FilePath | pd.DataFrame") -> Iterator[Upload]:
    if isinstance(source, str | PathLike):
        with opened(source) as upload:
            yield upload
    else:
        from shaining.files.csv_export import csv_chunks
        from shaining.files.tables.typed import as_pandas, with_named_index

        yield "table.csv", "".join(csv_chunks(with_named_index(as_pandas(source)))).encode()


def model_file(source: Any) -> tuple[str, bytes]:
    """The name and content of a model's file, given a path, a `Model`, or one of pm4py's."""
    if isinstance(source, str | PathLike):
        with opened(source) as (name, content):
            return name, content if isinstance(content, bytes) else content.read()
    from shaining.models.files import FileFormat, model_from, write_model

    model = model_from(source)
    # Size and complexity are those of a model's own diagram, which PNML would lose.
    format: FileFormat = "bpmn" if isinstance(model.source, Diagram) else "ptml" if model.tree else "pnml"
    return f"model.{format}", write_model(model, format)


def frame(items: list[dict[str, Any]]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(items)

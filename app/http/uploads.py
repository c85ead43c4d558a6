"""Uploaded files on their way to a worker, and what makes a repeated POST harmless."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated

from fastapi import Header, UploadFile
from pydantic import Field
from pydantic_core import to_json

from app.storage.jobs import Attempt
from shaining.files.options import ReadOptions
from shaining.studies.spec import Strict

IdempotencyKey = Annotated[
    str | None,
    Header(
        min_length=1,
        max_length=255,
        description="The same request with the same key again is answered with the first one's job.",
    ),
]


class TableUpload(Strict):
    """The reading options that apply to any table."""

    encoding: str | None = Field(None, max_length=100, description="The text encoding, such as `cp1250`.")
    separator: str | None = Field(None, max_length=100, description="The character between cells, or `tab`.")
    sheet: str | None = Field(None, max_length=100, description="The worksheet's name, or its number from 1.")

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(include=set(TableUpload.model_fields)))


def split_names(given: list[str]) -> list[str]:
    """A list in a query or a form comes repeated, or joined by commas."""
    return [name.strip() for joined in given for name in joined.split(",") if name.strip()]


def attempt(key: str | None, *request: object) -> Attempt:
    return Attempt(key, hashlib.sha256(to_json(request)).hexdigest())


def digest(upload: UploadFile) -> str:
    upload.file.seek(0)
    return hashlib.file_digest(upload.file, "sha256").hexdigest()  # type: ignore[call-overload]


def name_of(upload: UploadFile) -> str:
    """The sender's name for the file, without its folders. It is text to show, and never part of a path."""
    return (upload.filename or "").replace("\\", "/").rpartition("/")[2][-255:] or "upload"


@contextmanager
def on_disk(upload: UploadFile, folder: Path) -> Iterator[Path]:
    with NamedTemporaryFile(dir=folder) as file:
        upload.file.seek(0)
        shutil.copyfileobj(upload.file, file, 1 << 20)
        file.flush()
        yield Path(file.name)

"""Uploaded files, and what makes a repeated POST harmless."""

from typing import Annotated

from fastapi import Form, Header, UploadFile
from pydantic import Field

from app.actions.files import SentFile
from shaining.files.options import ReadOptions
from shaining.specs.validation import Strict

IdempotencyKey = Annotated[
    str | None,
    Header(
        min_length=1,
        max_length=255,
        description="The same request with the same key again gets the first one's job or upload.",
    ),
]
Pool = Annotated[
    str | None,
    Form(max_length=1000, description="Of a BPMN file with several: the name or id of the one to read."),
]


class TableUpload(Strict):
    """The reading options that apply to any table."""

    encoding: str | None = Field(None, max_length=100, description="The text encoding, such as `cp1250`.")
    separator: str | None = Field(None, max_length=100, description="The character between cells, or `tab`.")
    sheet: str | None = Field(None, max_length=100, description="The worksheet's name, or its number from 1.")

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(include=set(TableUpload.model_fields)))


def sent_file(upload: UploadFile) -> SentFile:
    """Under the sender's name for it, without the folders."""
    return SentFile(
        (upload.filename or "").replace("\\", "/").rpartition("/")[2][-255:] or "upload", upload.file
    )

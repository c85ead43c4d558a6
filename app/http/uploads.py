"""Uploaded files, and what makes a repeated POST harmless."""

from typing import Annotated, Any

from fastapi import Form, Header, UploadFile
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from app.actions.files import SentFile, without_folders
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


def json_text(shape: TypeAdapter[Any], example: str) -> AfterValidator:
    """For a form's field that holds JSON, so that a mistake there is reported with those of the others."""

    def check(text: str) -> str:
        try:
            shape.validate_json(text)
        except ValidationError:
            raise ValueError(f"Give JSON, like {example}.") from None
        return text

    return AfterValidator(lambda text: text and check(text))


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
    return SentFile(without_folders(upload.filename or "") or "upload", upload.file)

"""Uploaded files, and what makes a repeated POST harmless."""

from typing import Annotated, Any

from fastapi import Form, Header, UploadFile
from pydantic import AfterValidator, Field, TypeAdapter
from pydantic_core import from_json

from app.actions.files import SentFile, without_folders
from app.http.route import checked_in_request
from shaining.errors import InputError
from shaining.files.options import ReadOptions
from shaining.specs.fields import Context
from shaining.specs.validation import Strict, parse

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


def json_text(kind: TypeAdapter[Any], example: str) -> AfterValidator:
    """Make the validator of a form field that holds JSON. Pointers to its mistakes lead into that JSON."""

    def check(text: str, context: Context) -> None:
        if not text:
            return
        try:
            content = from_json(text)
        except ValueError:
            raise InputError(f"Give JSON, like {example}.") from None
        parse(kind, content, context)

    return checked_in_request(check)


class TableUpload(Strict):
    """The reading options that apply to any table."""

    encoding: str | None = Field(None, max_length=100, description="The text encoding, such as `cp1250`.")
    separator: str | None = Field(None, max_length=100, description="The character between cells, or `tab`.")
    sheet: str | None = Field(None, max_length=100, description="The worksheet's name, or its number from 1.")

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(include=set(TableUpload.model_fields)))


def sent_file(upload: UploadFile) -> SentFile:
    """Wrap an uploaded file, under the name that its sender gave it but without folders."""
    return SentFile(without_folders(upload.filename or "") or "upload", upload.file)

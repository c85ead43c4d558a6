"""Lists in pages or as CSV, and files to download."""

import re
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from shaining.files.csv_export import csv_chunks

_CHUNK_BYTES = 1 << 18


class Paging(BaseModel):
    limit: int = Field(100, ge=0, le=10_000)
    offset: int = Field(0, ge=0, le=10**15)
    format: Literal["json", "csv"] = Field("json", description="CSV streams all the items, in no pages.")

    @property
    def window(self) -> slice:
        return slice(0, None) if self.format == "csv" else slice(self.offset, self.offset + self.limit)


Paged = Annotated[Paging, Query()]


def offers(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """The other forms of a route's answer, for OpenAPI."""
    if not any(own.startswith("text/") for own in media_types):
        # Generators of clients know a download only by this type.
        media_types = *media_types, "application/octet-stream"
    binary = {"schema": {"type": "string", "format": "binary"}}
    return {200: {"content": {own: {} if own.startswith("text/") else binary for own in media_types}}}


def as_json(content: Any) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")


def as_csv(frames: Iterable[pd.DataFrame], name: str) -> Response:
    return StreamingResponse(csv_chunks(frames), headers=attachment(f"{name}.csv"), media_type="text/csv")


async def streamed(items: AsyncIterator[Any], name: str, media_type: str) -> Response:
    """The first item holds more headers, and the rest is the file. An error before it gets a problem."""
    return StreamingResponse(items, headers=attachment(name) | await anext(items), media_type=media_type)


def listing(items: Sequence[BaseModel], total: int, paging: Paging, row: type[BaseModel]) -> Response:
    """The items of `paging.window`. In CSV, a list or an object is a cell of JSON."""
    if paging.format == "json":
        return as_json({"items": items, "total": total})
    cells = [[_cell(value) for value in item.model_dump(mode="json").values()] for item in items]
    return as_csv([pd.DataFrame(cells, columns=list(row.model_fields), dtype=object)], row.__name__.lower())


def page_of(items: Sequence[BaseModel], paging: Paging, row: type[BaseModel]) -> Response:
    return listing(items[paging.window], len(items), paging, row)


def _cell(value: Any) -> Any:
    return to_json(value).decode() if isinstance(value, list | dict) else value


def attachment(name: str) -> dict[str, str]:
    """Only plain characters of a name reach the header."""
    plain = re.sub(r"[^A-Za-z0-9._-]+", "_", name).lstrip(".-")[-150:]
    return {"Content-Disposition": f'attachment; filename="{plain}"'}


def download(pieces: Iterable[bytes], name: str, media_type: str) -> Response:
    return StreamingResponse(_joined(pieces), headers=attachment(name), media_type=media_type)


def _joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Each piece of a stream costs a switch of threads, so small ones are sent together."""
    held = bytearray()
    for piece in pieces:
        held += piece
        if len(held) >= _CHUNK_BYTES:
            yield bytes(held)
            held.clear()
    yield bytes(held)


def inert(content: bytes | str, media_type: str) -> Response:
    """A picture or page that holds users' names. Opened on its own, it can run and fetch nothing."""
    policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"
    return Response(content, media_type=media_type, headers={"Content-Security-Policy": policy})

"""Lists, in pages or as CSV."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from app.http.downloads import disposition, file_name
from shaining.files.csv_export import csv_chunks


class Paging(BaseModel):
    limit: int = Field(100, ge=0, le=10_000)
    offset: int = Field(0, ge=0, le=10**15)
    format: Literal["json", "csv"] = Field("json", description="CSV streams all the items, in no pages.")

    @property
    def window(self) -> slice:
        return slice(0, None) if self.format == "csv" else slice(self.offset, self.offset + self.limit)


Paged = Annotated[Paging, Query()]


def as_json(content: Any) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")


def listing(
    items: Sequence[BaseModel], total: int, paging: Paging, row: type[BaseModel], *name: str
) -> Response:
    """Send a page that is already cut to its window, or a CSV file whose name has the parts `name`."""
    if paging.format == "json":
        return as_json({"items": items, "total": total})
    cells = [[_cell(value) for value in item.model_dump(mode="json").values()] for item in items]
    chunks = csv_chunks([pd.DataFrame(cells, columns=list(row.model_fields), dtype=object)])
    return StreamingResponse(chunks, headers=disposition(file_name("csv", *name)), media_type="text/csv")


def page_of(items: Sequence[BaseModel], paging: Paging, row: type[BaseModel], *name: str) -> Response:
    return listing(items[paging.window], len(items), paging, row, *name)


def _cell(value: Any) -> Any:
    return to_json(value).decode() if isinstance(value, list | dict) else value

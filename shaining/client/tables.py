"""A study's tables, fetched into the frames that `Results` gives."""

import io
from collections.abc import Mapping
from types import NoneType
from typing import Any, get_args

import pandas as pd

from shaining.analyses import ANALYSES
from shaining.analyses.rows import Row
from shaining.analyses.tables.columns import collections_of, typed
from shaining.analyses.tables.pages import ABOUT
from shaining.client.connection import PAGE_ROWS, Connection
from shaining.errors import unknown_name
from shaining.files.csv_export import restore
from shaining.games.lattice import format_coalition

_COALITIONS = {"coalition", "game"}


def fetch_table(connection: Connection, study_url: str, name: str, query: Mapping[str, Any]) -> pd.DataFrame:
    if name not in ANALYSES:
        raise unknown_name("table", name, ANALYSES)
    analysis, path = ANALYSES[name], f"{study_url}/{name}"
    first = connection.get(path, limit=PAGE_ROWS, **query)
    if analysis.listing and first["total"] > len(first["items"]) and not collections_of(analysis.row):
        # One stream is faster than pages, and shows a running study at one moment.
        frame = _from_csv(connection.content(path, format="csv", **query), analysis.row)
    else:
        frame = pd.DataFrame(connection.items(path, first, **query))
        for column in _COALITIONS.intersection(frame):
            frame[column] = frame[column].map(format_coalition)
    frame = typed([frame], analysis.row)
    frame.attrs = {key: first[key] for key in ABOUT}
    return frame


def _from_csv(content: bytes, row: type[Row]) -> pd.DataFrame:
    texts = [name for name, kind in typed([], row).dtypes.items() if kind == "object"]
    empty_is_null = [
        name for name, field in row.model_fields.items() if NoneType in get_args(field.annotation)
    ]
    frame = pd.read_csv(
        io.BytesIO(content),
        dtype=dict.fromkeys(texts, str),
        keep_default_na=False,
        na_values={name: [""] for name in empty_is_null},
        float_precision="round_trip",
    )
    for name in texts:
        frame[name] = frame[name].map({cell: restore(cell) for cell in frame[name].dropna().unique()})
    return frame

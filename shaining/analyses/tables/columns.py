"""Tables in the shape of their row model: as columns, as frames, and in their forms for JSON and CSV."""

from collections.abc import Sequence
from functools import cache
from math import isnan
from types import NoneType
from typing import Any, get_args, get_origin

import numpy as np
import pandas as pd

from shaining.analyses.rows import Row
from shaining.games.lattice import parse_coalition

# A table as lists or arrays. A frame would cost more than all else in a page of rows.
Columns = dict[str, Any]

_DTYPES: dict[Any, Any] = {float: float, float | None: float, int: "int64", int | None: "Int64", bool: bool}


@cache
def _dtypes(row: type[Row]) -> dict[str, Any]:
    return {name: _DTYPES.get(field.annotation, object) for name, field in row.model_fields.items()}


def typed(parts: Sequence[pd.DataFrame], row: type[Row]) -> pd.DataFrame:
    """Join the parts into a new frame that has the row model's columns and types, even if it is empty."""
    dtypes = _dtypes(row)
    frames = [part.reindex(columns=list(dtypes)).astype(dtypes) for part in parts or [pd.DataFrame()]]
    frame = pd.concat(frames, ignore_index=True)
    for name, field in row.model_fields.items():
        if dtypes[name] is object and NoneType in get_args(field.annotation):
            frame[name] = frame[name].to_numpy(object, na_value=None)
    return frame


def columns_of(frame: pd.DataFrame) -> Columns:
    """Return a frame's columns as lists, with None for what is missing."""
    return {str(name): column.to_numpy(object, na_value=None).tolist() for name, column in frame.items()}


def frame_of(columns: Columns, row: type[Row]) -> pd.DataFrame:
    return typed([pd.DataFrame(columns)], row)


def records(columns: Columns, row: type[Row]) -> list[dict[str, Any]]:
    lists = {name: _plain(columns.get(name, [])) for name in row.model_fields}
    for name in {"coalition", "game"} & lists.keys():
        parsed = {text: parse_coalition(text) for text in set(lists[name])}
        lists[name] = [parsed[text] for text in lists[name]]
    return [dict(zip(lists, values, strict=True)) for values in zip(*lists.values(), strict=True)]


def _plain(column: list[Any] | np.ndarray) -> list[Any]:
    if isinstance(column, list):
        return column
    cells: list[Any] = column.tolist()
    return [None if isnan(cell) else cell for cell in cells] if column.dtype.kind == "f" else cells


def flatten(frame: pd.DataFrame, row: type[Row]) -> pd.DataFrame:
    """Return the frame with its lists and counts as text, for a CSV file."""
    return frame.assign(**{name: list(map(_joined, frame[name])) for name in collections_of(row)})


def collections_of(row: type[Row]) -> list[str]:
    """Return the columns that hold lists or counts, which a CSV file has as `a;b` or `a=1;b=2`."""
    return [
        name
        for name, field in row.model_fields.items()
        if get_origin(field.annotation) is list or field.annotation == dict[str, int]
    ]


def _joined(cell: list[Any] | dict[str, int]) -> str:
    return ";".join((f"{key}={n}" for key, n in cell.items()) if isinstance(cell, dict) else map(str, cell))

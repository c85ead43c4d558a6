"""Frames in the shape of their row model, and their forms for JSON and CSV."""

from collections.abc import Sequence
from functools import cache
from typing import Any, get_origin

import numpy as np
import pandas as pd

from shaining.analyses.evidence import Evidence
from shaining.analyses.query import Selection
from shaining.analyses.rows import Row
from shaining.games.lattice import parse_coalition

_DTYPES: dict[Any, Any] = {float: float, float | None: float, int: "int64", int | None: "Int64", bool: bool}


@cache
def _dtypes(row: type[Row]) -> dict[str, Any]:
    return {name: _DTYPES.get(field.annotation, object) for name, field in row.model_fields.items()}


def typed(parts: Sequence[pd.DataFrame], row: type[Row]) -> pd.DataFrame:
    """The parts as one new frame, with the row model's columns and types even if it is empty."""
    dtypes = _dtypes(row)
    frames = [part.reindex(columns=list(dtypes)).astype(dtypes) for part in parts or [pd.DataFrame()]]
    return pd.concat(frames, ignore_index=True)


def narrow(frame: pd.DataFrame, evidence: Evidence, selection: Selection) -> pd.DataFrame:
    """The rows of a summary that are about the selection. A filter without a column keeps them all."""
    kept = np.ones(len(frame), bool)
    for names, chosen, columns in (
        (evidence.miners, selection.miners, ("miner", "miners")),
        (evidence.metrics, selection.metrics, ("metric",)),
        (evidence.features, selection.feature, ("feature", "other_feature")),
    ):
        present = [column for column in columns if column in frame]
        if present and chosen is not None and not isinstance(chosen, range):
            name = np.ravel(names[chosen])[0]
            kept &= np.any([_holds(frame[column], name) for column in present], axis=0)
    return frame[kept]


def _holds(column: pd.Series, name: str) -> np.ndarray:
    return np.array([name in cell if isinstance(cell, list) else name == cell for cell in column], bool)


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    columns = {name: column.to_numpy(object, na_value=None).tolist() for name, column in frame.items()}
    for name in {"coalition", "game"} & columns.keys():
        parsed = {text: parse_coalition(text) for text in set(columns[name])}
        columns[name] = [parsed[text] for text in columns[name]]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def flatten(frame: pd.DataFrame, row: type[Row]) -> pd.DataFrame:
    lists = [name for name, field in row.model_fields.items() if get_origin(field.annotation) is list]
    return frame.assign(**{name: [";".join(map(str, cell)) for cell in frame[name]] for name in lists})

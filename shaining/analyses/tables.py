"""Frames in the shape of their row model, and their forms for JSON and CSV."""

import json
from collections.abc import Sequence
from functools import cache
from types import NoneType
from typing import Any, get_args, get_origin

import numpy as np
import pandas as pd

from shaining.analyses.evidence import Evidence
from shaining.analyses.query import Selection
from shaining.analyses.rows import Row
from shaining.games.lattice import parse_coalition
from shaining.numerics.arrays import Bools

_DTYPES: dict[Any, Any] = {float: float, float | None: float, int: "int64", int | None: "Int64", bool: bool}


@cache
def _dtypes(row: type[Row]) -> dict[str, Any]:
    return {name: _DTYPES.get(field.annotation, object) for name, field in row.model_fields.items()}


def typed(parts: Sequence[pd.DataFrame], row: type[Row]) -> pd.DataFrame:
    """The parts as one new frame, with the row model's columns and types even if it is empty."""
    dtypes = _dtypes(row)
    frames = [part.reindex(columns=list(dtypes)).astype(dtypes) for part in parts or [pd.DataFrame()]]
    frame = pd.concat(frames, ignore_index=True)
    for name, field in row.model_fields.items():
        if dtypes[name] is object and NoneType in get_args(field.annotation):
            frame[name] = frame[name].to_numpy(object, na_value=None)
    return frame


def to_stored(frame: pd.DataFrame) -> bytes:
    return json.dumps(_columns(frame), allow_nan=False).encode()


def from_stored(stored: bytes, row: type[Row]) -> pd.DataFrame:
    return typed([pd.DataFrame(json.loads(stored))], row)


def _columns(frame: pd.DataFrame) -> dict[Any, list[Any]]:
    return {name: column.to_numpy(object, na_value=None).tolist() for name, column in frame.items()}


def narrow(frame: pd.DataFrame, evidence: Evidence, selection: Selection) -> pd.DataFrame:
    """The rows of a summary that are about the selection. A filter without a column keeps them all."""

    def about(names: np.ndarray, chosen: int | None, *columns: str) -> Bools:
        present = [column for column in columns if column in frame]
        if chosen is None or not present:
            return np.ones(len(frame), bool)
        return np.asarray(np.any([_holds(frame[column], names[chosen]) for column in present], axis=0))

    miner = about(evidence.miners, selection.miner, "miner", "miners")
    metric = about(evidence.metrics, selection.metric, "metric")
    # A ranking is across miners or across metrics, so a miner and a metric select one each.
    either = "mean_rank" in frame and None not in (selection.miner, selection.metric)
    feature = about(evidence.features, selection.feature, "feature", "other_feature")
    return frame[(miner | metric if either else miner & metric) & feature]


def _holds(column: pd.Series, name: str) -> np.ndarray:
    return np.array([name in cell if isinstance(cell, list) else name == cell for cell in column], bool)


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    columns = _columns(frame)
    for name in {"coalition", "game"} & columns.keys():
        parsed = {text: parse_coalition(text) for text in set(columns[name])}
        columns[name] = [parsed[text] for text in columns[name]]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def flatten(frame: pd.DataFrame, row: type[Row]) -> pd.DataFrame:
    lists = [name for name, field in row.model_fields.items() if get_origin(field.annotation) is list]
    return frame.assign(**{name: [";".join(map(str, cell)) for cell in frame[name]] for name in lists})

"""Choosing features that say different things about a set of logs, and a grid of values for them."""

import re
from collections.abc import Sequence
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from shaining import limits as spec_limits
from shaining.errors import InputError, LimitError, unknown_name
from shaining.features.aliases import feature_names
from shaining.features.catalogue import Feature, find_feature
from shaining.files.options import ReadLimits, ReadOptions
from shaining.files.tables.numbers import is_numeric, parse_numbers
from shaining.files.tables.opening import opened_table
from shaining.files.tables.table import Column, name_key
from shaining.files.tables.typed import as_pandas
from shaining.games.lattice import count_coalitions

MAX_CANDIDATES = 1_000
MAX_CELLS = 5_000_000
# With two logs, every correlation is 1.
MIN_LOGS = 3
# Correlations that differ by less are tied, so that rounding cannot choose between equal columns.
_TIE = 1e-12
_NO_FEATURE = re.compile(r"(log|row)?(id|name|no|nr|number)?|index|(column|unnamed)\d+")
_HISTOGRAM_BIN = re.compile(r"tracelenhist\d+")
# The authors' table has a copy of the second under the name of the first.
_MISLABELLED, _MEANT = "trace_len_kurtosis_hist", "trace_len_kurtosis"


class FeatureOrder(NamedTuple):
    """Features in the order of choice, as `items`. The first `elbow` of them are worth keeping."""

    items: pd.DataFrame
    elbow: int
    left_out: dict[str, str]  # feature to reason

    @property
    def features(self) -> list[str]:
        """The names of the features that are worth keeping."""
        return list(self.items["feature"][: self.elbow])


def read_feature_table(
    path: str | PathLike[str],
    name: str | None = None,
    options: ReadOptions | None = None,
    limits: ReadLimits | None = None,
) -> pd.DataFrame:
    """Read a table with a row per log and a column per feature. Columns of text or ids are left out."""
    known = feature_names()

    def is_header(cells: Sequence[str]) -> bool:
        return sum(name_key(cell) in known for cell in cells) > 1

    def is_feature(column: Column) -> bool:
        key = name_key(column.name)
        # Under a feature's name, text such as `5 kg` is an error.
        has_numbers = is_numeric(column) or (key in known and column.matches(r"\d").any())
        return bool(has_numbers and not _NO_FEATURE.fullmatch(key))

    with opened_table(path, is_header, name, options, limits) as table:
        _check_size(1, len(table.reading.columns))
        columns = list(table.read(table.reading.columns, of_numbers=True).values())
        _check_size(len(columns[0].codes), len(columns))
        numeric = [c for c in columns if is_feature(c)]
        if len(numeric) < 2:
            raise table.columns_error("Fewer than two columns hold numbers. Give a column per feature.")
        return pd.DataFrame(parse_numbers(numeric, table.reading))


def select_features(frame: pd.DataFrame) -> FeatureOrder:
    """Order the columns greedily by absolute Pearson correlation, each pair over the logs that have both.

    First comes the feature with the lowest mean correlation with all. Each next one has the smallest maximum
    correlation with those before it. The elbow is the last feature before the largest rise of that maximum.
    """
    numbers, left_out = _candidates(as_pandas(frame))
    # Scaling changes no correlation, and keeps the squares of very large and very small values in range.
    correlations = (numbers / numbers.abs().max()).corr(min_periods=MIN_LOGS).abs().to_numpy()
    # Nothing shows that a pair without a correlation is independent.
    correlations = np.nan_to_num(correlations, nan=1.0).clip(max=1)
    scores = correlations.mean(axis=1)
    order: list[int] = []
    criteria = []
    for step in range(len(scores)):
        chosen = int(np.argmax(scores <= scores.min() + _TIE))
        order.append(chosen)
        criteria.append(float(scores[chosen]))
        scores = np.maximum(scores if step else 0, correlations[chosen])
        scores[chosen] = np.inf
    # The first criterion is a mean, on another scale. After the last feature would come a duplicate, at 1.
    rises = np.diff([0, *criteria[1:], 1])
    items = pd.DataFrame({"feature": numbers.columns[order], "criterion": criteria})
    return FeatureOrder(items, int(rises.argmax()) + 1, left_out)


def _candidates(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, str]]:
    _check_size(*frame.shape)
    if len(frame) < MIN_LOGS:
        raise InputError(f"Correlations need at least {MIN_LOGS} logs, and there are {len(frame)}. Add logs.")
    if not frame.columns.is_unique:
        raise InputError(
            f"The feature {frame.columns[frame.columns.duplicated()][0]!r} is repeated. Give it once."
        )
    frame = frame.infer_objects()
    numbers = frame.select_dtypes("number").astype(float).replace([np.inf, -np.inf], np.nan)
    left_out = {}
    for name in frame.columns:
        if name not in numbers:
            left_out[name] = "It holds no numbers."
        elif _HISTOGRAM_BIN.fullmatch(name_key(str(name))):
            left_out[name] = "It is one bin of a histogram, whose edges differ from log to log."
        elif numbers[name].count() < MIN_LOGS:
            left_out[name] = f"Fewer than {MIN_LOGS} logs have a value."
        elif numbers[name].nunique() == 1:
            left_out[name] = "It is the same in every log."
    if len(left_out) == frame.shape[1]:
        raise InputError("No feature has numbers that differ between these logs. Add logs that differ.")
    return numbers.drop(columns=list(left_out), errors="ignore"), left_out


def _check_size(n_logs: int, n_features: int) -> None:
    if n_features > MAX_CANDIDATES or n_logs * n_features > MAX_CELLS:
        raise LimitError(
            f"The table is past the limit of {MAX_CANDIDATES:,} features, or of {MAX_CELLS:,} logs times "
            "features. Use fewer."
        )


def propose_grid(frame: pd.DataFrame, features: Sequence[str], steps: int = 10) -> dict[str, list[float]]:
    """Propose equidistant target values for each feature, from its minimum to its 70th percentile.

    Values have two decimals, as the paper's do, or more where two would not keep them apart. They stay
    within the feature's possible range.
    """
    if not 1 <= steps <= spec_limits.MAX_VALUES:
        raise InputError(f"Set steps to a number from 1 to {spec_limits.MAX_VALUES}.")
    known, frame = feature_names(), as_pandas(frame)
    columns = {known.get(name_key(str(name)), name): name for name in frame.columns}
    grid = {}
    for given in features:
        name = find_feature(known.get(name_key(given), given)).name
        if name not in columns:
            raise unknown_name("column", given, map(str, frame.columns))
        if name == _MISLABELLED and _MEANT in columns and frame[columns[name]].equals(frame[columns[_MEANT]]):
            name = _MEANT
        values = pd.to_numeric(frame[columns[name]], errors="coerce").to_numpy(float)
        values = values[np.isfinite(values)]
        if not len(values):
            raise InputError(f"No log has a value of {name}. Leave it out, or add logs.")
        grid[name] = _spaced(find_feature(name), float(values.min()), float(np.percentile(values, 70)), steps)
    return grid


def _spaced(feature: Feature, low: float, high: float, steps: int) -> list[float]:
    # A table may count logs without events. If its whole span is impossible, it holds another feature.
    if feature.nearest_possible(low) == feature.nearest_possible(high) and not feature.can_be(low):
        feature.refuse_impossible([high])
    low, high = feature.nearest_possible(low), feature.nearest_possible(high)
    gap = (high - low) / max(steps - 1, 1) or abs(low) or 1
    decimals = min(max(2, int(np.ceil(-np.log10(gap / 2)))), 15)
    spaced = np.linspace(round(low, decimals), round(high, decimals), steps)
    return sorted({feature.nearest_possible(round(value, decimals)) + 0.0 for value in spaced.tolist()})


def propose_study(frame: pd.DataFrame, features: Sequence[str], steps: int = 10) -> dict[str, Any] | None:
    """Propose a study of these features, with as many players as fit. None if a feature is unknown."""
    try:
        grid = propose_grid(frame, features[: spec_limits.MAX_FEATURES], steps)
    except InputError:
        return None
    sizes = [len(values) for values in grid.values()]
    fitting = [n for n in (1, 2, 3)[: len(grid)] if count_coalitions(sizes, n) <= spec_limits.MAX_COALITIONS]
    return {"features": grid, "max_players": max(fitting)}

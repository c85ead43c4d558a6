"""The functions of a log's features from which a metric is fitted: a curve per feature, a surface per pair.

Each function of one feature is piecewise linear between quantiles of the study's logs, and has the mean 0 on
the base sample. So the mean of a surface is 0 wherever one of its two features is as in the base sample.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from shaining.numerics.arrays import Bools, Floats, Ints

_MOST_KNOTS = 20
_MOST_COLUMNS = 650  # of all curves, and again of all surfaces
_MOST_SIDES = 3  # the functions of a feature that enter its surfaces
_SLOW_WAVES = 3


class Curve:
    """The functions of one feature. The first is its rank, then come its value and ever faster waves."""

    def __init__(self, values: Floats, base: Floats, n_knots: int) -> None:
        """`values` has the feature of each log, or NaN, and `base` each log's weight in the base sample."""
        known = np.sort(values[~np.isnan(values)]) if np.isfinite(values).any() else np.zeros(1)
        # The knots lie closer in the tails, where few logs span a wide range.
        even = np.linspace(0, 1, n_knots)
        self._knots = np.unique(
            np.quantile(known, (even + (1 - np.cos(np.pi * even)) / 2) / 2, method="nearest")
        )
        if len(distinct := np.unique(known)) <= n_knots:
            self._knots = distinct
        ranks = (known.searchsorted(self._knots) + known.searchsorted(self._knots, "right")) / 2 / len(known)
        waves = np.arange(2, max(len(self._knots), _MOST_SIDES))
        plain = (self._knots - known.mean()) / (known.std() or 1)
        heights = np.column_stack(
            [(ranks - 0.5) * 12**0.5, plain, np.cos(np.pi * ranks[:, None] * waves) * 2**1.5 / waves]
        )
        has_gaps = bool(np.isnan(values).any())
        # The last row is for a log without a value, and the last function tells such logs from the others.
        self._heights = np.pad(heights, ((0, 1), (0, int(has_gaps))))
        self._heights[-1, heights.shape[1] :] = 1
        # The term of each function. All functions of a term are shrunk alike.
        self.terms: Ints = np.array([0, 1, *(2 + (waves > 1 + _SLOW_WAVES)), *[4] * has_gaps])
        self._heights -= base @ self(values)

    def __call__(self, values: Floats) -> Floats:
        """Return [log, function]. Beyond the study's logs, a curve stays level."""
        positions = np.interp(values, self._knots, np.arange(len(self._knots)))
        positions[np.isnan(values)] = len(self._knots)
        below, steps = positions.astype(int), np.diff(self._heights, axis=0, append=0)
        return np.asarray(self._heights[below] + (positions - below)[:, None] * steps[below])


class Surface(NamedTuple):
    """Two features, and the columns that hold the products of their first functions."""

    first: int
    second: int
    columns: slice


class Basis:
    """All functions as the columns of a regression: a constant, the curves, and then the surfaces."""

    def __init__(self, values: Floats, base: Floats) -> None:
        """`values` is [log, feature], and `base` has each log's weight in the base sample."""
        n_logs, n_features = values.shape
        n_knots = min(_MOST_KNOTS, _MOST_COLUMNS // n_features, max(n_logs // 15, 5))
        pairs = list(combinations(range(n_features), 2))
        self.n_sides = min(_MOST_SIDES, int((_MOST_COLUMNS / max(len(pairs), 1)) ** 0.5))
        self.curves = [Curve(column, base, n_knots) for column in values.T]
        widths = [len(curve.terms) for curve in self.curves] + [self.n_sides**2] * len(pairs)
        ends = np.cumsum([1, *widths]).tolist()
        spans = list(map(slice, ends, ends[1:]))
        self.columns = spans[:n_features]  # of each curve
        self.surfaces = [Surface(*pair, span) for pair, span in zip(pairs, spans[n_features:], strict=True)]
        within = [curve.terms for curve in self.curves] + [np.ones(self.n_sides**2, int)] * len(pairs)
        codes = np.concatenate([[0], *(5 * (1 + at) + terms for at, terms in enumerate(within))])
        self.terms: Ints = np.unique(codes, return_inverse=True)[1]  # of each column
        # The constant and the ranks are hardly shrunk, so that no trend is handed to another feature.
        self.free: Bools = codes % 5 == 0

    def __len__(self) -> int:
        return len(self.terms)

    def rows(self, curves: list[Floats]) -> np.ndarray:
        """Return [log, column] for each curve's [log, function]. Single precision halves this large array."""
        rows = np.empty((len(curves[0]), len(self)), np.float32)
        rows[:, 0] = 1
        for columns, heights in zip(self.columns, curves, strict=True):
            rows[:, columns] = heights
        sides = [heights[:, : self.n_sides].astype(np.float32) for heights in curves]
        for first, second, columns in self.surfaces:
            rows[:, columns] = np.einsum("la,lb->lab", sides[first], sides[second]).reshape(len(rows), -1)
        return rows

    def without(self, feature: int) -> Bools:
        """Return whether each column is free of this feature."""
        kept = np.ones(len(self), bool)
        kept[self.columns[feature]] = False
        for first, second, columns in self.surfaces:
            kept[columns] = feature not in (first, second)
        return kept

"""Predicting a log's metrics from its features, by kernel ridge regression on a study's logs."""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from shaining.numerics.arrays import Bools, Floats, equal_columns
from shaining.specs.parts import Scale

COVERAGE = 0.9
# With fewer measured logs, no interval can promise that coverage.
LEAST_LOGS = 20

_CENTRES = 300  # logs, whose Gaussian kernels are the basis (Nyström's method)
_SHARPNESS = 0.25  # of a kernel, per mean squared difference of the coordinates
_RIDGE = 0.2
_LINEAR_WEIGHT = 0.3  # of the coordinates themselves in the basis, which carry a trend beyond the logs
_CONSTANT_WEIGHT = 10
_CHECKED_LOGS = 6000  # the most whose errors are kept for the intervals
_NEIGHBOURS = 200  # whose errors give an interval
_MARGIN = 0.25  # standard deviations by which a feature may pass the range of the study's logs
_FAR_QUANTILE, _FAR_FACTOR = 0.99, 1.5  # of the distances between the study's logs and their nearest others


class Coordinates:
    """Feature values on logarithmic, standardised scales, where a difference means the same everywhere."""

    def __init__(self, values: Floats) -> None:
        """`values` is [log, feature], and each feature has one that is not NaN."""
        self._units = np.array([_unit(column) for column in values.T])
        bent = np.arcsinh(values / self._units)
        self._means, spread = np.nanmean(bent, axis=0), np.nanstd(bent, axis=0)
        # Any other value of a feature that never varies is far away.
        self._spreads = np.maximum(spread, 1e-6)
        self.lows, self.highs = np.nanmin(values, axis=0), np.nanmax(values, axis=0)

    def __call__(self, values: Floats) -> Floats:
        return np.asarray((np.arcsinh(values / self._units) - self._means) / self._spreads)

    def sides(self, values: Floats) -> Floats:
        """Return for each feature -1 if its value is below the logs' range, 1 if above it, and else 0."""
        at = self(values)
        return np.asarray((at > self(self.highs) + _MARGIN) * 1.0 - (at < self(self.lows) - _MARGIN))


def _unit(values: Floats) -> float:
    """Return the size below which a logarithmic scale turns linear. Positive values need no linear part."""
    known = values[~np.isnan(values)]
    if not known.any():
        return 1
    return float(known.min() / 100 if known.min() > 0 else np.median(np.abs(known[known != 0])) / 2)


class Prediction(NamedTuple):
    """What is predicted for each target. All but the shares are NaN where too few logs nearby have it."""

    value: Floats
    low: Floats
    high: Floats
    spread: Floats
    share_measured: Floats  # of the logs nearby
    share_estimated: Floats


class Predictor:
    """Predicts targets, each one metric of one miner, from the logs that have a value for them."""

    def __init__(
        self, features: Floats, targets: Floats, scales: list[Scale | None], estimated: Bools | None = None
    ) -> None:
        """The arrays have a row per log, in an order that says nothing about them, and NaN for no value."""
        self._estimated = np.zeros(targets.shape, bool) if estimated is None else estimated
        self.coordinates = Coordinates(features)
        points = np.nan_to_num(self.coordinates(features))
        self._centres = points[:_CENTRES]
        eigenvalues, eigenvectors = linalg.eigh(self._kernels(self._centres))
        self._whitening = eigenvectors / np.sqrt(np.maximum(eigenvalues, 1e-8))
        # Sizes and times vary by factors, so they are fitted on a logarithmic scale. 0 marks a plain one.
        self._units = np.array(
            [
                _unit(column) if scale and scale.low == 0 and scale.high is None else 0
                for column, scale in zip(targets.T, scales, strict=True)
            ]
        )
        self._seen = [np.unique(column[~np.isnan(column)]) for column in targets.T]
        self._limits = np.array(
            [_limits(seen, scale) for seen, scale in zip(self._seen, scales, strict=True)]
        ).T
        self._fit(self._basis(points), self._bent(targets))
        self._tree = KDTree(points[:_CHECKED_LOGS])
        nearest = self._tree.query(points[:_CENTRES], 2)[0][:, 1]
        self._usual_distance = max(np.median(nearest), _MARGIN)
        self._far = _FAR_FACTOR * np.quantile(nearest, _FAR_QUANTILE) + _MARGIN

    def _kernels(self, points: Floats) -> Floats:
        return np.asarray(np.exp(-_SHARPNESS / points.shape[1] * cdist(points, self._centres, "sqeuclidean")))

    def _basis(self, points: Floats) -> Floats:
        constant = np.full(len(points), _CONSTANT_WEIGHT)
        return np.column_stack([self._kernels(points) @ self._whitening, _LINEAR_WEIGHT * points, constant])

    def _bent(self, targets: Floats) -> Floats:
        return np.where(self._units > 0, np.arcsinh(targets / np.where(self._units, self._units, 1)), targets)

    def _unbent(self, bent: Floats) -> Floats:
        plain = np.where(self._units > 0, np.sinh(np.clip(bent, 0, 700)) * self._units, bent)
        return np.asarray(plain.clip(*self._limits))

    def _fit(self, basis: Floats, targets: Floats) -> None:
        """Fit the weights, and find each log's error when it is left out. Equal gaps share the work."""
        measured = ~np.isnan(targets)
        self._means = np.nansum(targets, axis=0) / np.maximum(measured.sum(axis=0), 1)
        centred, checked = np.nan_to_num(targets - self._means), basis[:_CHECKED_LOGS]
        gram, self._weights = basis.T @ basis + _RIDGE * np.eye(basis.shape[1]), basis.T @ centred
        leverage = np.empty(targets[:_CHECKED_LOGS].shape)
        for columns in equal_columns(measured):
            lacking = basis[~measured[:, columns[0]]]
            root = linalg.solve_triangular(linalg.cholesky(gram - lacking.T @ lacking), np.eye(len(gram)))
            self._weights[:, columns] = root @ (root.T @ self._weights[:, columns])
            leverage[:, columns] = ((checked @ root) ** 2).sum(axis=1, keepdims=True)
        self._errors = (targets[:_CHECKED_LOGS] - self._means - checked @ self._weights) / (1 - leverage)

    def is_far(self, values: Floats) -> bool:
        """Whether no log has this combination of values, even if each one is usual."""
        return bool(self._tree.query(self.coordinates(values))[0] > self._far)

    def __call__(self, values: Floats) -> Prediction:
        point = self.coordinates(values)
        bent = self._means + self._basis(point[None])[0] @ self._weights
        distances, nearby = self._tree.query(point, min(_NEIGHBOURS, self._tree.n))
        # The errors were made on the study's own logs. One that lies further out is less certain.
        errors = self._errors[nearby] * max(distances[0] / self._usual_distance, 1)
        # What the metric would be with the error of each log nearby. NaN comes last.
        outcomes = np.sort(self._unbent(bent + errors), axis=0)
        n = (~np.isnan(outcomes)).sum(axis=0)
        outside = np.maximum(np.floor((n + 1) * (1 - COVERAGE) / 2 + 1e-9).astype(int) - 1, 0)
        value, found = self._unbent(bent), np.full((4, len(bent)), np.nan)
        for at in np.flatnonzero(n >= LEAST_LOGS):
            likely = outcomes[: n[at], at]
            low, high = _widened(
                min(likely[outside[at]], value[at]), max(likely[-1 - outside[at]], value[at]), self._seen[at]
            )
            found[:, at] = value[at], low, high, linalg.norm(likely - likely.mean()) / np.sqrt(len(likely))
        return Prediction._make([*found, n / len(nearby), self._estimated[nearby].mean(axis=0)])


def _limits(seen: Floats, scale: Scale | None) -> tuple[float, float]:
    """Return a metric's range. A metric that never varied is expected to stay as it was."""
    if len(seen) == 1:
        return seen[0], seen[0]
    low, high = (scale.low, scale.high) if scale else (None, None)
    return -np.inf if low is None else low, np.inf if high is None else high


def _widened(low: float, high: float, seen: Floats) -> tuple[float, float]:
    """Widen an interval to the next measured values, since a metric such as soundness has none between."""
    below, above = seen[seen <= low], seen[seen >= high]
    return below[-1] if len(below) else low, above[0] if len(above) else high

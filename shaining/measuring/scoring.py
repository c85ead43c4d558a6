"""One score from several metrics, and the Pareto front, for evaluations and for advice."""

from collections.abc import Mapping, Sequence

import numpy as np

from shaining.metrics import METRICS
from shaining.numerics.arrays import Bools, Floats
from shaining.specs.parts import Scale


def table_of(results: Sequence[Mapping[str, float | None]], names: Sequence[str]) -> Floats:
    """Arrange results as [result, metric]. A result that lacks one of the metrics has only NaN."""
    values = np.array([[result.get(name) for name in names] for result in results], float)
    values = values.reshape(len(results), len(names))
    values[np.isnan(values).any(axis=1)] = np.nan
    return values


def weighted_scores(values: Floats, weights: Mapping[str, float], among: Floats) -> Floats:
    """Score each row of metrics from 0 to 1. A metric without a range takes that of the rows in `among`."""
    scales = (METRICS[name].scale for name in weights)
    merits = [_merits(*column) for column in zip(values.T, among.T, scales, strict=True)]
    scores: Floats = np.average(merits, axis=0, weights=list(weights.values())).round(12)
    return scores


def unbeaten(values: Floats, names: Sequence[str]) -> Bools:
    """Tell for each row of metrics whether it is on the Pareto front. A row with NaN is not."""
    gains: Floats = values * [1 if METRICS[name].higher_is_better else -1 for name in names]
    pairs = (gains[:, None] <= gains).all(axis=2) & (gains[:, None] < gains).any(axis=2)
    return np.asarray(~np.any(pairs, axis=1) & ~np.isnan(values).any(axis=1))


def _merits(values: Floats, among: Floats, scale: Scale) -> Floats:
    """Scale one metric's values from 0, the worst, to 1. NaN stays NaN."""
    low, high = np.fmin.reduce(among, initial=np.inf), np.fmax.reduce(among, initial=-np.inf)
    if scale.low is not None and scale.high is not None:
        low, high = scale.low, scale.high
    elif scale.low is None and scale.high is None and low >= 0 and high <= 1:
        # A metric that states no range and stays between 0 and 1 is taken for a share.
        low, high = 0, 1
    if not high > low:
        return np.where(np.isnan(values), np.nan, 1)
    merits: Floats = np.clip((values - low if scale.higher_is_better else high - values) / (high - low), 0, 1)
    return merits

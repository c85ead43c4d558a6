"""One score from several metrics, and the Pareto front, for evaluations and for advice."""

from collections.abc import Mapping, Sequence
from statistics import harmonic_mean

import numpy as np

from shaining.metrics import METRICS, QUALITY
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.specs.estimates import Estimate
from shaining.specs.parts import Scale
from shaining.specs.spans import spans_of


def table_of(results: Sequence[Mapping[str, float | None]], names: Sequence[str]) -> Floats:
    """Arrange results as [result, metric]. A result that lacks one of the metrics has only NaN."""
    values = np.array([[result.get(name) for name in names] for result in results], float)
    values = values.reshape(len(results), len(names))
    values[np.isnan(values).any(axis=1)] = np.nan
    return values


def worst_and_best(
    results: Sequence[Mapping[str, float | None]], names: Sequence[str]
) -> tuple[Floats, Floats]:
    """Return two tables like `table_of`, with each estimate at the worse and the better end of its span."""
    spans = np.stack([table_of(results, names)] * 2, axis=-1)
    for row, result in zip(spans, results, strict=True):
        found = {name: value for name, value in result.items() if isinstance(value, Estimate)}
        if found.keys() & set(names) and not np.isnan(row).any():
            values, bounds = np.array(list(found.values())), np.array([one.ends for one in found.values()])
            scales = [METRICS[name].scale if name in METRICS else None for name in found]
            for name, span in zip(found, spans_of(values, bounds, scales), strict=True):
                if name == QUALITY:
                    span[1] = min(span[1], _quality_ceiling(result, span[1] - found[name]))
                row[np.equal(names, name)] = span if _direction(name) > 0 else span[::-1]
    return spans[..., 0], spans[..., 1]


def _quality_ceiling(result: Mapping[str, float | None], reach: float) -> float:
    """Return the most that an estimated quality can be, if the F-score may lie up to `reach` higher.

    Quality is the F-score plus the separation, times a discount for the model's size, which is exact. So the
    discount is at most the quality over the F-score. The separation can rise by no more than `fitting`.
    """
    quality, fscore, fitting = result[QUALITY], result.get("fscore"), result.get("fitting")
    if fscore is None:
        fscore = harmonic_mean([float(result.get(name) or 0) for name in ("fitness", "precision")])
    if not fscore or quality is None:
        return np.inf
    return quality + quality / fscore * (min(reach, 1 - fscore) + (1 if fitting is None else fitting))


def shared_ranks(lows: Floats, highs: Floats) -> Ints:
    """Give each span of scores the rank 1, and 1 more for each span that lies wholly higher. NaN gets 0.

    If all that overlap shared a rank, one wide span would lift every useless model to the first.
    """
    return np.where(np.isnan(highs), 0, 1 + (lows > highs[:, None]).sum(axis=1))


def weighted_scores(values: Floats, weights: Mapping[str, float], among: Floats) -> Floats:
    """Score each row of metrics from 0 to 1. A metric without a range takes that of the rows in `among`."""
    scales = (METRICS[name].scale for name in weights)
    merits = [_merits(*column) for column in zip(values.T, among.T, scales, strict=True)]
    scores: Floats = np.average(merits, axis=0, weights=list(weights.values())).round(12)
    return scores


def unbeaten(values: Floats, names: Sequence[str], best: Floats | None = None) -> Bools:
    """Tell for each row of metrics whether it is on the Pareto front. A row with NaN is not.

    Given the tables of `worst_and_best`, a row is beaten only if at its best it loses to another's worst.
    """
    signs = list(map(_direction, names))
    least, most = values * signs, (values if best is None else best)[:, None] * signs
    pairs = (most <= least).all(axis=2) & (most < least).any(axis=2)
    return np.asarray(~np.any(pairs, axis=1) & ~np.isnan(values).any(axis=1))


def _direction(name: str) -> int:
    return -1 if name in METRICS and not METRICS[name].higher_is_better else 1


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

"""The span of values that an estimate stands for when it is compared. Spans that overlap name no winner."""

from collections.abc import Sequence

import numpy as np

from shaining.limits import MAX_NUMBER
from shaining.numerics.arrays import Floats
from shaining.specs.parts import Scale

# The choice among optimal alignments alone can move a precision this far.
DOUBT = 0.1


def spans_of(values: Floats, bounds: Floats | None, scales: Sequence[Scale | None]) -> Floats:
    """Return the low and high end of each of `values`, which are [..., metric], along a new last axis.

    `bounds` are as in `Study.bounds`. An exact value is both its ends, and a proven bound is an end. An end
    without proof lies `DOUBT` of the metric's range away, or of the value if the range has no end. It lies
    further if another metric of the same model has wider bounds, since both come from the same alignments.
    A span of the metric's whole range would give the first rank to any model that is hard to align.
    """
    points = np.stack([values, values], axis=-1)
    if bounds is None:
        return points
    lows, highs = np.array([(scale.low, scale.high) if scale else (None, None) for scale in scales], float).T
    unit = np.where(np.isnan(highs - lows), np.abs(values), highs - lows)
    with np.errstate(all="ignore"):
        widths = (bounds[..., 1] - bounds[..., 0]) / unit
    doubt = np.where(np.isfinite(widths), widths, 0).max(axis=-1, initial=DOUBT, keepdims=True) * unit
    ends = np.where(np.isinf(bounds), points + doubt[..., None] * [-1, 1], bounds)
    least, most = np.nan_to_num(lows, nan=-MAX_NUMBER), np.nan_to_num(highs, nan=MAX_NUMBER)
    ends = ends.clip(np.minimum(least, values)[..., None], np.maximum(most, values)[..., None])
    return np.where(np.isnan(bounds) | np.isnan(points), points, ends)

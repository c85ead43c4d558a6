"""Feature values of a log."""

from collections.abc import Iterable, Iterator, Sequence
from math import isfinite

import numpy as np

from shaining.features.catalogue import PAPER_FEATURES, Feature, find_feature
from shaining.features.feeed import feeed_feature
from shaining.logs import Log
from shaining.numerics.arrays import Floats, Ints
from shaining.registry import load


class Profiler:
    """Computes a fixed list of features for many logs. An undefined feature is NaN."""

    def __init__(self, features: Sequence[Feature]) -> None:
        from shaining.features.kernels import formula_row, profile

        self._profile = profile
        self._formulas = np.array([formula_row(f.name if f.fast else None) for f in features], float)
        self._slow = [(at, f.name, load(f.compute)) for at, f in enumerate(features) if f.compute is not None]

    def fast(self, n_activities: int, events: Ints, offsets: Ints, counts: Ints) -> Floats:
        """Compute the fast features of traces that may repeat. The slow features are left NaN."""
        values: Floats = self._profile(events, offsets, counts, n_activities, self._formulas)
        return values

    def fill_slow(self, values: Floats, log: Log) -> Iterator[str]:
        """Fill in the slow features. Each one's name is yielded before it is computed."""
        for at, name, compute in self._slow:
            yield name
            value = compute(log)
            values[at] = np.nan if value is None else value

    @property
    def has_slow(self) -> bool:
        return bool(self._slow)

    def __call__(self, log: Log) -> Floats:
        values = self.fast(len(log.activities), log.events, log.offsets, log.counts)
        list(self.fill_slow(values, log))
        return values


def prepare_feature(feature: Feature) -> None:
    """Import what computes a feature, ahead of any timing. A plug-in's function is not called."""
    profiler = Profiler([feature])
    if feature.fast or getattr(feature.compute, "func", None) is feeed_feature:
        profiler(Log.from_traces(["abc", "acb"]))


def compute_features(log: Log, names: Iterable[str | Feature] = PAPER_FEATURES) -> dict[str, float | None]:
    """Features by their names. An undefined one, such as the skewness of equal counts, is None."""
    features = [find_feature(name) if isinstance(name, str) else name for name in names]
    values = Profiler(features)(log).tolist() if features else []
    return {f.name: value if isfinite(value) else None for f, value in zip(features, values, strict=True)}

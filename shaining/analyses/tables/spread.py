"""How Shapley values are spread: per miner (robustness), per feature value, and between pairs of features."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from shaining.analyses.games.activities import ActivityCell
from shaining.analyses.games.attribution import CONSTANT, ENTANGLED, Attribution
from shaining.games.shapley import group_means, shapley_values
from shaining.numerics.arrays import Floats

N_BINS = 10


class _Normaliser:
    """Min-max normalisation per metric, over the Shapley values of all its miners."""

    def __init__(self, attribution: Attribution) -> None:
        self.low = np.full(len(attribution.arrays.metrics), np.inf)
        self.high = -self.low
        for cell in attribution.cells():
            self.low[cell.metric] = min(self.low[cell.metric], cell.shapley.min())
            self.high[cell.metric] = max(self.high[cell.metric], cell.shapley.max())

    def __call__(self, metric: int, values: Floats) -> Floats:
        """Scale a metric's values from 0 to 1. If all are equal, up to rounding, they lie in the middle."""
        low, high = self.low[metric], self.high[metric]
        if np.isclose(low, high, rtol=1e-12, atol=0):
            return np.full_like(values, 0.5)
        return np.asarray((values - low) / (high - low))


def robustness(attribution: Attribution) -> Iterator[pd.DataFrame]:
    normalise = _Normaliser(attribution)
    for cell in attribution.cells():
        scaled = normalise(cell.metric, cell.shapley)
        row = {
            "n_games": len(cell.games),
            "mean": scaled.mean(),
            "variance": scaled.var(),
            "raw_mean": cell.shapley.mean(),
            "raw_variance": cell.shapley.var(),
            "note": CONSTANT if cell.constant else None,
        }
        yield pd.DataFrame([cell.names | row])


def without_constant_means(robustness: pd.DataFrame) -> pd.DataFrame:
    """A constant metric has no normalised mean, which would only say where the other miners' values lie."""
    return robustness.assign(mean=robustness["mean"].mask(robustness["note"] == CONSTANT))


def feasibility_map(attribution: Attribution) -> Iterator[pd.DataFrame]:
    arrays, normalise = attribution.arrays, _Normaliser(attribution)
    n_players = len(arrays.value_of)
    players = arrays.player_frame.assign(n_games=np.bincount(arrays.seats.ravel(), minlength=n_players))
    for miner, metric in np.ndindex(attribution.complete.shape[:2]):
        cell = attribution.cell(miner, metric)
        counts = np.zeros((n_players, N_BINS), int)
        if len(cell.games):
            bins = (normalise(metric, cell.shapley) * N_BINS).astype(int).clip(0, N_BINS - 1)
            np.add.at(counts, (cell.players, bins), 1)
        yield players.assign(n_complete=counts.sum(axis=1), histogram=counts.tolist(), **cell.names)


def interactions(attribution: Attribution) -> Iterator[pd.DataFrame]:
    features, n_seats = attribution.arrays.features, attribution.arrays.spec.max_players
    if n_seats < 2:
        return
    first, second = np.array(list(combinations(range(n_seats), 2))).T
    for cell in attribution.cells():
        values = (
            cell.interactions if isinstance(cell, ActivityCell) else shapley_values(cell.worths, 2)
        ).ravel()
        pairs = (cell.features[:, first] * len(features) + cell.features[:, second]).ravel()
        means = group_means(values, pairs, len(features) ** 2)
        held = np.flatnonzero(means.n)
        entangled = np.logical_or.outer(attribution.entangled, attribution.entangled).ravel()[held]
        columns = {
            "feature": features[held // len(features)],
            "other_feature": features[held % len(features)],
            "n_games": means.n[held],
            "mean_interaction": np.where(entangled, np.nan, means.mean[held]),
            "mean_abs_interaction": np.where(entangled, np.nan, means.mean_abs[held]),
            "note": [ENTANGLED if each else None for each in entangled],
        }
        yield pd.DataFrame(columns | cell.names)

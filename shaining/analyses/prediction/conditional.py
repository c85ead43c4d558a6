"""Shapley values of the expected metric given some of a log's features.

v(S) is the mean over the base sample, where a log weighs more the closer it is in the features of S.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from shaining.analyses.statistics.permutations import ALPHA
from shaining.games.shapley import index_weights
from shaining.numerics.arrays import Floats

_EXACT_PLAYERS = 8  # With more, the values are means over some orders of the players.
_ORDERS = 32
_GROUPS = 10  # of logs, each of which is left out in turn to find the sampling error
_LEAST_LOG_WEIGHT = -50  # far above the numbers that a processor handles slowly
_UNDEFINED_DISTANCE = 3  # in standard deviations


class Shares(NamedTuple):
    """Shapley values and their sampling errors, each as [player, target]."""

    value: Floats
    std_error: Floats
    half_width: Floats  # of the 95 % interval


@cache
def _design(n_players: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the members of each subset and its weight in each Shapley value, as [subset, player]."""
    if n_players <= _EXACT_PLAYERS:
        return np.arange(1 << n_players)[:, None] >> np.arange(n_players) & 1, index_weights(n_players)
    drawn = np.random.default_rng(0).random((_ORDERS // 2, n_players))
    ranks = np.vstack([drawn, -drawn]).argsort().argsort()[:, None]
    sizes = np.arange(n_players + 1)[:, None]
    members, rows = np.unique((ranks < sizes).reshape(-1, n_players), axis=0, return_inverse=True)
    weights = np.zeros(members.shape)
    np.add.at(weights, rows, ((ranks + 1 == sizes) * 1.0 - (ranks == sizes)).reshape(-1, n_players) / _ORDERS)
    return members, weights


class ConditionalMeans:
    def __init__(self, points: Floats, targets: Floats) -> None:
        """`points` is [log, player] in standard coordinates, and `targets` is [log, target], with NaNs."""
        measured = ~np.isnan(targets)
        self._means = np.nansum(targets, axis=0) / np.maximum(measured.sum(axis=0), 1)
        # Scott's rule, for a subset of four players.
        self._bandwidth = len(points) ** (-1 / 8)
        centred = np.nan_to_num(targets - self._means)
        # Single precision has a narrow range, and a metric may have any unit.
        self._units = np.maximum(np.abs(centred).max(axis=0, initial=0), 1e-300)
        self._n_groups = min(_GROUPS, len(points))
        self._points = self._grouped(points).swapaxes(1, 2).copy()
        self._sums = self._grouped(np.hstack([centred / self._units, measured]))

    def _grouped(self, rows: Floats) -> np.ndarray:
        """Deal rows out into groups, as [group, log, column]. Logs that weigh nothing fill the groups up."""
        padded = np.pad(rows, ((0, -len(rows) % self._n_groups), (0, 0))).astype(np.float32)
        return padded.reshape(-1, self._n_groups, rows.shape[1]).swapaxes(0, 1).copy()

    def shares(self, point: Floats, baseline: Floats, expected: Floats, with_rest: bool) -> Shares:
        """Return the Shapley values at a point, which add up from `baseline` to `expected`.

        `expected` is v(all players), unless `with_rest` asks for a further row with their difference.
        """
        members, weights = _design(len(point))
        distances = np.nan_to_num(self._points - point[:, None].astype(np.float32), nan=_UNDEFINED_DISTANCE)
        closeness = members.astype(np.float32) @ (-0.5 * (distances / np.float32(self._bandwidth)) ** 2)
        closeness -= closeness.max(axis=(0, 2), keepdims=True)
        np.exp(np.maximum(closeness, _LEAST_LOG_WEIGHT, out=closeness), out=closeness)
        by_group = (closeness @ self._sums).astype(float)
        # First all groups together, then all but one.
        kept = np.vstack([np.ones(self._n_groups), 1 - np.eye(self._n_groups)])
        totals, counts = np.split(np.tensordot(kept, by_group, 1), 2, axis=2)
        utilities = self._means + self._units * np.divide(
            totals, counts, np.zeros_like(totals), where=counts > 0
        )
        utilities[:, 0] += baseline - utilities[0, 0]
        if not with_rest:
            utilities[:, -1] = expected
        values = weights.T @ (utilities - utilities[:, :1])
        if with_rest:
            values = np.concatenate([values, expected - utilities[:, -1:]], axis=1)
        freedom = max(self._n_groups - 1, 1)
        error = self._units * np.sqrt(freedom * ((values[1:] - values[0]) / self._units).var(axis=0))
        return Shares(values[0], error, special.stdtrit(freedom, 1 - ALPHA / 2) * error)

"""The interval of one miner's lead over another, in their mean utilities over a player's coalitions.

Each mean is a weighted sum over logs, and so is the lead. A log's residuals for the two miners are
subtracted before they are squared, which pairs them. One that only one miner scored counts for that one.
"""

from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cachedmethod
from scipy import sparse, special

from shaining.analyses.games.attribution import Attribution
from shaining.analyses.statistics.permutations import ALPHA
from shaining.numerics.arrays import Floats, Ints


class _Errors(NamedTuple):
    parts: sparse.csr_array  # [player, distinct log]: the log's part in the error of the mean
    freedom: Floats  # [player]


class LeadErrors:
    """The errors of the miners' mean utilities in one metric, over the `coalitions` that all scored."""

    def __init__(self, attribution: Attribution, metric: int, coalitions: Ints) -> None:
        self._attribution, self._metric = attribution, metric
        holdings = attribution.arrays.holdings
        held = holdings.T @ sparse.diags_array(np.bincount(coalitions, minlength=holdings.shape[0]) * 1.0)
        # [player, coalition]
        self._average = sparse.csr_array(sparse.diags_array(1 / np.maximum(held.sum(axis=1), 1)) @ held)
        self._errors = LRUCache[int, _Errors](len(attribution.arrays.miners))
        self._half_widths: dict[tuple[int, int], Floats] = {}

    def half_width(self, player: int, best: int, second: int) -> float:
        """Return half the interval of the best miner's lead, or NaN if a miner has only one log."""
        if self._attribution.arrays.exact:
            return 0
        if (pair := (min(best, second), max(best, second))) not in self._half_widths:
            first, other = map(self._of_miner, pair)
            gaps, freedom = first.parts - other.parts, np.minimum(first.freedom, other.freedom)
            gaps.data **= 2
            self._half_widths[pair] = special.stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(gaps.sum(axis=1))
        return float(self._half_widths[pair][player])

    @cachedmethod(lambda self: self._errors)
    def _of_miner(self, miner: int) -> _Errors:
        cell = self._attribution.cell(miner, self._metric)
        weights, holdings, utility = sparse.csr_array(cell.weights), cell.arrays.holdings, cell.utility
        n = np.diff(weights.indptr)
        # A lone log has no residual in its coalition, so it counts by its distance from its players' means.
        around = holdings @ (self._average @ np.nan_to_num(utility)) / np.maximum(holdings.sum(axis=1), 1)
        residuals = cell.measurements[weights.indices] - np.repeat(np.where(n > 1, utility, around), n)
        residuals *= weights.data * np.repeat(np.sqrt(n / np.maximum(n - 1, 1)), n)
        logs, shape = np.flatnonzero(cell.measured)[weights.indices], (len(n), len(cell.measured))
        parts = self._average @ sparse.csr_array((residuals, logs, weights.indptr), shape)

        # Satterthwaite: as many logs of equal weight would give as certain a variance.
        squares = self._average @ weights
        squares.data **= 2
        total, n_logs = squares.sum(axis=1), np.diff(squares.indptr)
        squares.data **= 2
        effective = total**2 / np.where(n_logs, squares.sum(axis=1), 1)
        return _Errors(parts, np.where(n_logs > 1, np.maximum(effective - 1, 1), np.nan))

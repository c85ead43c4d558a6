"""A study's games under the attribution `marginal`, with their errors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.games.attribution import Attribution, averaging
from shaining.analyses.marginal.regression import N_PARTS, Fit, Regression
from shaining.analyses.statistics.flips import N_FLIPS, FlippedCell
from shaining.analyses.statistics.permutations import ALPHA
from shaining.games.shapley import index_weights
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.specs.valuation import Valuation

_BATCH = 500_000  # numbers at a time
_ROUNDING = 1e-12


class MarginalAttribution(Attribution):
    """The utilities come from the regression. A coalition without a measured log has none here either."""

    def __init__(
        self, arrays: StudyArrays, valuation: Valuation, regression: Callable[[], Regression]
    ) -> None:
        """`regression` is called only when a value is needed, which a figure of a stored table never does."""
        super().__init__(arrays, valuation)
        self._regression = regression
        self._adjusted: dict[tuple[int, int], Floats] = {}

    @property
    def regression(self) -> Regression:
        return self._regression()

    @property
    def entangled(self) -> Bools:
        return self.regression.entangled

    def adjusted(self, miner: int, metric: int) -> Floats:
        if (miner, metric) not in self._adjusted:
            arrays, regression = self.arrays, self.regression
            measured, scale = arrays.utilities.value[:, miner, metric], arrays.scales[metric]
            values = measured[0] + regression.holdings @ (
                regression.parts @ regression.fit(miner, metric).weights
            )
            # A fit may pass an end of the metric's range, which no mean does.
            lowest, highest = arrays.metric_ends[metric]
            low = lowest if scale and scale.low == lowest else None
            high = highest if scale and scale.high == highest else None
            self._adjusted[miner, metric] = np.where(np.isnan(measured), np.nan, values.clip(low, high))
        return self._adjusted[miner, metric]

    def utility_of(self, miner: int, metric: int) -> Floats:
        return np.concatenate([super().utility_of(miner, metric)[:1], self.adjusted(miner, metric)[1:]])

    def cell(self, miner: int, metric: int, games: Ints | None = None) -> "MarginalCell":
        return MarginalCell(self, miner, metric, super().cell(miner, metric, games).games)


def half_widths(errors: Floats) -> Floats:
    """Return half the 95 % interval for these standard errors of a fit."""
    return np.asarray(special.stdtrit(N_PARTS - 1, 1 - ALPHA / 2) * errors)


@dataclass(frozen=True)
class MarginalCell(FlippedCell):
    attribution: MarginalAttribution

    @property
    def fit(self) -> Fit:
        return self.attribution.regression.fit(self.miner, self.metric)

    @property
    def scale(self) -> float:
        return self.fit.spread

    @cached_property
    def _holdings(self) -> sparse.csr_array:
        holdings = self.attribution.regression.holdings
        if self.attribution.baseline == "zero":
            holdings = holdings.copy()
            holdings.data[0] = 0
        return holdings

    def _seat_loads(self, games: Ints, seats: Ints) -> sparse.csr_array:
        """Return what the Shapley values at these positions hold of each coalition of up to two players."""
        weights = index_weights(self.players.shape[1]).T
        starts, shape = np.arange(len(games) + 1) * weights.shape[1], (len(games), len(self.utility))
        load = sparse.csr_array((weights[seats].ravel(), self.subsets[games].ravel(), starts), shape)
        held = load @ self._holdings
        held.data[np.abs(held.data) < _ROUNDING] = 0  # The other players' parts cancel.
        held.eliminate_zeros()
        return held

    def _errors(self, held: sparse.csr_array) -> Floats:
        """Return the parts of the errors of weighted sums, from [sum, coalition of up to two players]."""
        of_means = held[:, : len(self.fit.mean_errors)] @ self.fit.mean_errors
        return np.asarray(held @ self.attribution.regression.parts @ self.fit.errors + of_means)

    def _standard_errors(self, held: sparse.csr_array) -> Floats:
        return np.asarray(np.linalg.norm(self._errors(held), axis=1) + self.fit.leak)

    def standard_errors(self, games: Ints, seats: Ints) -> Floats:
        batches = np.array_split(np.arange(len(games)), len(games) * N_PARTS // _BATCH + 1)
        return np.concatenate(
            [self._standard_errors(self._seat_loads(games[at], seats[at])) for at in batches]
        )

    def uncertainty(self, groups: Ints, n_groups: int) -> tuple[Floats, Floats, list[str | None]]:
        # The noise floor is a mean over many values, so a few flips settle it.
        noise = np.concatenate(list(self.flipped_shapley(16)))
        floor = averaging(groups, n_groups) @ np.abs(noise).mean(axis=0)
        errors = self._standard_errors(self.load(groups, n_groups) @ self._holdings)
        return half_widths(errors), floor, [None] * n_groups

    def flipped_contrasts(self, contrasts: Floats) -> Floats:
        load = sparse.csr_array(contrasts) @ self.load(self.players, contrasts.shape[1])
        held = load @ self._holdings
        parts, errors = self._errors(held), self._standard_errors(held)
        norms = np.linalg.norm(parts, axis=1, keepdims=True)
        scores = self.signs(N_FLIPS, N_PARTS) @ (parts / np.where(norms, norms, 1)).T
        scores[0] = load @ np.nan_to_num(self.utility) / np.where(errors, errors, np.inf)
        return scores

    def flipped_shapley(self, n_flips: int) -> Iterator[Floats]:
        fit, signs = self.fit, self.signs(n_flips, N_PARTS)[1:].T
        leaks = fit.leak * np.random.default_rng(self.arrays.spec.seed).standard_normal(
            (len(fit.mean_errors), n_flips)
        )
        leaks[0] = self.attribution.adjusted(self.miner, self.metric)[0] * (
            self.attribution.baseline == "zero"
        )
        held = self._seat_loads(*np.indices(self.players.shape).reshape(2, -1))
        size = max(1, 4 * _BATCH // self.players.size)
        for flips in (slice(at, at + size) for at in range(0, n_flips, size)):
            parts = self.attribution.regression.parts @ (fit.errors @ signs[:, flips])
            parts[: len(leaks)] += fit.mean_errors @ signs[:, flips] + leaks[:, flips]
            yield (held @ parts).T

"""Shapley values and interactions of a game of which some coalitions are measured, with their intervals.

The game is split into a fitted `Surrogate`, a level for each size of coalition, and a rest. The first two are
solved exactly, and the rest is estimated from the sample of each size. So a poor fit widens the intervals,
and does not bend the values. With all coalitions measured, the values are exact.
"""

from math import comb
from typing import NamedTuple

import numpy as np
from scipy import special

from shaining.games.surrogate import Surrogate
from shaining.numerics.arrays import Bools, Floats

_ALPHA = 0.05
# The work of a fit grows with the cube of its coalitions. Further ones only correct it.
_MOST_FITTED = 2_000


class Intervals(NamedTuple):
    value: Floats
    half_width: Floats


class SampledGame:
    """A game with the drawn coalitions `members`, as [coalition, player], and the utility `empty` of none.

    `values` is NaN where a measurement is absent, which that of all players must not be. `spans` has the
    least and the most that each may truly be, and the intervals hold wherever in its span it lies.
    `guess` says beforehand how much each player may matter. A wrong one costs only accuracy.
    """

    def __init__(self, members: Bools, values: Floats, empty: float, spans: Floats, guess: Floats) -> None:
        self._members, self._total = members, values[members.all(axis=1)][0] - empty
        n, sizes, known = members.shape[1], members.sum(axis=1), ~np.isnan(values)
        self._n, self._sizes = n, sizes
        drawn = np.bincount(sizes)[sizes]
        # How many coalitions of its size each one stands for.
        self._stands_for = np.array([float(comb(n, size)) for size in range(n + 1)])[sizes] / drawn
        unseen = 1 - 1 / self._stands_for

        self._surrogate, pull = Surrogate.zero(n), np.zeros(len(values))
        if unseen.any() or not known.all():
            fitted = np.flatnonzero(known)
            fitted = fitted[np.linspace(0, len(fitted) - 1, min(len(fitted), _MOST_FITTED)).astype(int)]
            loads = 1 / (sizes * np.maximum(n - sizes, 1) * drawn)
            self._surrogate, pull[fitted] = Surrogate.fit(
                members[fitted], (values - self._means(values)[sizes])[fitted], loads[fitted], guess
            )
        smooth = self._surrogate.utilities(members)
        self._levels = self._means(values - smooth + unseen * pull)
        self._levels[0] = empty - self._surrogate.utilities(np.zeros((1, n), bool))[0]
        expected = smooth + self._levels[sizes]

        # The coalitions that were not drawn miss the fit as a drawn one misses a fit that has not seen it.
        n_known = np.bincount(sizes, known)[sizes]
        freedom = n_known / np.maximum(n_known - 1, 1)
        self._rest = np.nan_to_num(values + unseen * pull - expected) * (1 + unseen * (freedom - 1))
        errors = values - smooth + pull
        self._variances = np.nan_to_num(errors - self._means(errors)[sizes]) ** 2 * unseen * freedom
        self._doubts = np.abs(spans - np.where(known, values, expected)[:, None]).max(axis=1)

    def _means(self, values: Floats) -> Floats:
        """Return the mean of the known values for each size. A size without any follows its neighbours."""
        known = ~np.isnan(values)
        counts = np.bincount(self._sizes[known])
        sizes = np.flatnonzero(counts)
        means = np.bincount(self._sizes[known], values[known])[sizes] / counts[sizes]
        return np.interp(np.arange(self._n + 1), sizes, means)

    def _weights(self, n_others: int, shift: int) -> Floats:
        """Return each coalition's weight in a Shapley mean over the subsets of `n_others` players.

        `shift` of its members are not among those others.
        """
        by_size = [
            1 / ((n_others + 1) * comb(n_others, size - shift)) if 0 <= size - shift <= n_others else 0
            for size in range(self._n + 1)
        ]
        weights: Floats = self._stands_for * np.array(by_size)[self._sizes]
        return weights

    @property
    def loads(self) -> Floats:
        """Each coalition's weight in each Shapley value, as [coalition, player]."""
        inside, outside = (self._weights(self._n - 1, shift)[:, None] for shift in (1, 0))
        return np.where(self._members, inside, -outside)

    def shapley(self) -> Intervals:
        """Return each player's Shapley value with its 95 % interval. They add up to v(all) - v(empty)."""
        weights = self.loads
        values = self._surrogate.shapley() + self._rest @ weights
        values += (self._total - values.sum()) / self._n
        variances = self._variances @ weights**2
        half = _half_widths(variances, self._variances**2 @ weights**4, variances.mean(), _ALPHA)
        return Intervals(values, half + self._doubts @ np.abs(weights))

    def pairs(self) -> tuple[Intervals, Floats]:
        """Return as [player, other] the Shapley interaction index, and the Shapley value without the other.

        The intervals hold at 95 % for all pairs together. The diagonal means nothing.
        """
        n, levels = self._n, self._levels
        both, one, neither = (self._weights(n - 2, shift) for shift in (2, 1, 0))
        inside, outside = self._members.astype(float), (~self._members).astype(float)

        def sums(of_both: Floats, of_first: Floats, of_second: Floats, of_neither: Floats) -> Floats:
            """Add up, for each pair, the numbers of the coalitions by which of the two they hold."""
            with_first = (inside.T * of_both + outside.T * of_second) @ inside
            return np.asarray(with_first + (inside.T * of_first + outside.T * of_neither) @ outside)

        def sizes(numbers: Floats, power: int) -> Floats:
            return sums(*(numbers * weights**power for weights in (both, one, one, neither)))

        rest, steps = self._rest, max(n - 1, 1)
        index, apart = self._surrogate.pairs()
        index += sums(both * rest, -one * rest, -one * rest, neither * rest)
        index += (levels[n] - levels[n - 1] - levels[1] + levels[0]) / steps
        apart += sums(0 * rest, one * rest, 0 * rest, -neither * rest) + (levels[n - 1] - levels[0]) / steps
        variances = sizes(self._variances, 2)
        usual = (variances.sum() - variances.trace()) / (n * steps)
        half = _half_widths(variances, sizes(self._variances**2, 4), usual, _ALPHA / max(comb(n, 2), 1))
        half += sizes(self._doubts, 1)
        return Intervals(index, half), apart


def _half_widths(variances: Floats, fourth_powers: Floats, usual: float, alpha: float) -> Floats:
    """Return the half-widths of t intervals. Where few coalitions make up a variance, it is less certain."""
    # A value that lacks its heaviest coalitions would show too little variance, so none gets less than usual.
    variances = np.maximum(variances, usual)
    with np.errstate(all="ignore"):
        freedom = np.nan_to_num(2 * variances**2 / fourth_powers, nan=1, posinf=1).clip(min=1)
    return np.asarray(special.stdtrit(freedom, 1 - alpha / 2) * np.sqrt(variances))

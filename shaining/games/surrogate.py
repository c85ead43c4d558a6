"""A smooth game that is fitted to measured coalitions, and whose Shapley values have a closed form.

It is a kernel ridge regression. Two coalitions are the less alike the more players they differ in, and each
player counts by its `relevance`.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from shaining.numerics.arrays import Bools, Floats

# The relevance of all players together, and the part of the mean relevance that each keeps in any case.
_TOTAL_RELEVANCE, _LEAST_RELEVANCE = 5.0, 0.1
_RIDGE = 0.1
# The points of the quadrature over the chance that a player is present. It is exact up to 32 players, and
# to rounding beyond, since the relevance of all is bounded.
_POINTS = 16


class Surrogate(NamedTuple):
    """The game whose utility is a weighted sum of a coalition's likeness to each of the `centres`."""

    centres: Bools  # [coalition, player]
    weights: Floats
    relevance: Floats

    @classmethod
    def zero(cls, n_players: int) -> Self:
        return cls(np.zeros((0, n_players), bool), np.zeros(0), np.zeros(n_players))

    @classmethod
    def fit(cls, members: Bools, values: Floats, loads: Floats, guess: Floats) -> tuple["Surrogate", Floats]:
        """Fit the game, up to a level for each size, and say how far each value has pulled it its way.

        A first fit with the `guess` of the relevance shows how much each player changes these coalitions,
        which count by their `loads`. That is the relevance in the second.
        """
        sizes = members.sum(axis=1)
        steps = np.arange(members.shape[1] + 1)
        by_size = 0.3 * np.eye(len(steps)) + np.exp(-((4 * (steps[:, None] - steps) / steps[-1]) ** 2))
        levels = by_size[sizes][:, sizes] + _RIDGE * np.eye(len(sizes))

        def solve(relevance: Floats) -> tuple["Surrogate", Floats, Floats]:
            relevance = relevance / relevance.sum() * _TOTAL_RELEVANCE
            likeness = _likeness(members, members, relevance)
            root = linalg.cholesky((likeness + levels).T, overwrite_a=True, check_finite=False)
            return cls(members, linalg.cho_solve((root, False), values), relevance), likeness, root

        first, likeness, _ = solve(guess)
        changes = np.sqrt(loads @ first._changes(likeness) ** 2)
        fitted, _, root = solve(changes / (changes.mean() or 1) + _LEAST_RELEVANCE)
        inverse, _ = linalg.lapack.dtrtri(root, overwrite_c=True)
        # The error of a fit without a coalition, less the error of the fit with it.
        return fitted, fitted.weights * (1 / np.einsum("ij,ij->i", inverse, inverse) - _RIDGE)

    def _changes(self, likeness: Floats) -> Floats:
        """Return what the entry or exit of each player changes at each centre, as [centre, player]."""
        total = (likeness @ self.weights)[:, None]
        holding = likeness @ (self.weights[:, None] * self.centres)
        agreeing = np.where(self.centres, holding, total - holding)
        changes: Floats = agreeing * np.expm1(-self.relevance) + (total - agreeing) * np.expm1(self.relevance)
        return changes

    def utilities(self, members: Bools) -> Floats:
        return _likeness(members, self.centres, self.relevance) @ self.weights

    def _on_diagonal(self) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Yield the terms of Owen's integral, in which each player is present with the same chance.

        For each chance these are the expected term of each centre, and as [centre, player] the factors by
        which that changes once a player is known to be absent, or present.
        """
        apart = np.exp(-self.relevance)
        absent, present = np.where(self.centres, apart, 1), np.where(self.centres, 1, apart)
        for point, weight in zip(*np.polynomial.legendre.leggauss(_POINTS), strict=True):
            expected = absent + (point + 1) / 2 * (present - absent)
            yield weight / 2 * self.weights * expected.prod(axis=1), absent / expected, present / expected

    def shapley(self) -> Floats:
        return np.sum([terms @ (present - absent) for terms, absent, present in self._on_diagonal()], axis=0)

    def pairs(self) -> Floats:
        """Return as [2, player, other] the Shapley interaction index, and the value without the other."""
        found = np.zeros((2, len(self.relevance), len(self.relevance)))
        for terms, absent, present in self._on_diagonal():
            gains = (present - absent).T * terms
            found += [gains @ (present - absent), gains @ absent]
        return found


def _likeness(members: Bools, centres: Bools, relevance: Floats) -> Floats:
    """Return exp(-relevance of the players in which two coalitions differ), as [coalition, centre]."""
    distances = np.hstack([members * relevance, ~members * relevance]) @ np.hstack([~centres, centres]).T
    likeness: Floats = np.exp(np.negative(distances, out=distances), out=distances)
    return likeness

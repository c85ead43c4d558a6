"""Games whose errors are sums of independent parts, so that random signs on the parts show what noise does.

The parts are the replicates of a study of factors, or groups of logs under the attribution `marginal`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from shaining.analyses.games.attribution import Cell
from shaining.numerics.arrays import Floats, Ints

N_FLIPS = 1999


class FlippedCell(Cell, ABC):
    """The games of one miner and metric, with their own intervals and tests. Other cells shuffle logs."""

    @property
    @abstractmethod
    def scale(self) -> float:
        """The usual size of a change, which no flip alters."""

    @abstractmethod
    def standard_errors(self, games: Ints, seats: Ints) -> Floats:
        """Return the standard error at each of these positions of `shapley`."""

    @abstractmethod
    def uncertainty(self, groups: Ints, n_groups: int) -> tuple[Floats, Floats, list[str | None]]:
        """Return for each group of seats half the interval of its mean, its noise floor, and a note."""

    @abstractmethod
    def flipped_contrasts(self, contrasts: Floats) -> Floats:
        """Return standardised contrasts of the players' means, as [observed and each flip, contrast]."""

    @abstractmethod
    def flipped_shapley(self, n_flips: int) -> Iterator[Floats]:
        """Yield batches of the Shapley values of noise alone, as [flip, game and seat]."""

    def signs(self, n_flips: int, n_parts: int) -> Floats:
        """Return signs as [observed and each flip, part]. Joint tests need the same ones in all cells."""
        signs = np.random.default_rng(self.arrays.spec.seed).choice([-1.0, 1.0], (n_flips + 1, n_parts))
        signs[0] = 1
        return signs

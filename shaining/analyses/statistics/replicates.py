"""The games of a study of factors, whose coalitions all have the same processes.

Each replicate plays every game by itself, and a Shapley value is the mean over the replicates. These are
independent, so they are the unit of every interval and test, and what sets one process apart cancels.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from shaining.analyses.games.activities import ActivityAttribution
from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.games.attribution import Attribution, averaging
from shaining.analyses.statistics.flips import N_FLIPS, FlippedCell
from shaining.analyses.statistics.permutations import ALPHA
from shaining.games.shapley import shapley_values
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.specs.kinds import ActivitiesSpec
from shaining.specs.valuation import Valuation

LEAST_REPLICATES = 2  # of a complete game
# Values this small, relative to the metric's size, are rounding errors.
_ROUNDING = 1e-12
_BATCH = 500_000  # Shapley values at a time
_NO_CHANGE = "It changed nothing in any replicate."


def by_replicate(arrays: StudyArrays, miner: int, metric: int) -> Floats:
    """Return the measurements as [replicate, coalition], with NaN where there is none."""
    return arrays.study.values[:, miner, metric].reshape(-1, len(arrays.lattice))


class ReplicatedAttribution(Attribution):
    """A game rests on the replicates that have all its coalitions.

    Otherwise a factor that makes a miner fail on hard processes would seem to make it better.
    """

    def __init__(self, arrays: StudyArrays, valuation: Valuation) -> None:
        super().__init__(arrays, valuation)
        for at in np.ndindex(self.complete.shape[:2]):
            whole = ~np.isnan(by_replicate(arrays, *at))[:, arrays.lattice.games].any(axis=2)
            self.complete[at] = whole.sum(axis=0) >= LEAST_REPLICATES

    def cell(self, miner: int, metric: int, games: Ints | None = None) -> "ReplicatedCell":
        return ReplicatedCell(self, miner, metric, super().cell(miner, metric, games).games)


def attribution_of(arrays: StudyArrays, valuation: Valuation) -> Attribution:
    if isinstance(arrays.spec, ActivitiesSpec):
        return ActivityAttribution(arrays, valuation)
    return (ReplicatedAttribution if arrays.spec.causal else Attribution)(arrays, valuation)


@dataclass(frozen=True)
class ReplicatedCell(FlippedCell):
    @cached_property
    def _whole(self) -> Bools:
        """Whether a replicate has all coalitions of a game, as [replicate, game]."""
        lacking = np.isnan(by_replicate(self.arrays, self.miner, self.metric))
        return np.asarray(~lacking[:, self.subsets].any(axis=2))

    @cached_property
    def _n(self) -> Ints:
        """The number of whole replicates of each game, as [game, 1]."""
        return np.asarray(self._whole.sum(axis=0)[:, None])

    def _played(self) -> Floats:
        """Return the measurements as [replicate, game, subset], with 0 where a replicate is not whole."""
        measured = by_replicate(self.arrays, self.miner, self.metric)
        return np.where(self._whole[..., None], measured[:, self.subsets], 0)

    @property
    def worths(self) -> Floats:
        worths: Floats = self._played().sum(axis=0) / self._n
        if self.attribution.baseline == "zero":
            worths[:, 0] = 0
        return worths

    @cached_property
    def _changes(self) -> Floats:
        """Each replicate's Shapley values, counted from its empty coalition: [replicate, game, seat]."""
        played = self._played()
        values = shapley_values(played)
        return np.where(np.abs(values) > _ROUNDING * np.abs(played).max(axis=2, keepdims=True), values, 0)

    @cached_property
    def _levels(self) -> Floats:
        """What the baseline zero adds to each Shapley value of a replicate, as [replicate, game, 1]."""
        return self._played()[..., :1] / self.players.shape[1] * (self.attribution.baseline == "zero")

    @cached_property
    def shapley(self) -> Floats:
        return np.asarray((self._changes + self._levels).sum(axis=0) / self._n)

    @cached_property
    def _errors(self) -> Floats:
        """Each replicate's part in the error of a Shapley value, as [replicate, game, seat]."""
        residuals = np.where(self._whole[..., None], self._changes + self._levels - self.shapley, 0)
        return np.asarray(residuals / np.sqrt(self._n * (self._n - 1)))

    @cached_property
    def _standard_errors(self) -> Floats:
        """The standard error of the Shapley value at each [game, seat]."""
        return np.asarray(np.linalg.norm(self._errors, axis=0))

    def standard_errors(self, games: Ints, seats: Ints) -> Floats:
        return self._standard_errors[games, seats]

    def uncertainty(self, groups: Ints, n_groups: int) -> tuple[Floats, Floats, list[str | None]]:
        average, n_replicates = averaging(groups, n_groups), len(self._whole)
        fewest = np.full(n_groups, n_replicates)
        np.minimum.at(fewest, groups, np.broadcast_to(self._n, groups.shape))
        half = half_widths(average @ self._errors.reshape(n_replicates, -1).T, fewest)
        floor = average @ self._standard_errors.ravel() * np.sqrt(2 / np.pi)
        changed = average @ self._changes.any(axis=0).ravel() > 0
        notes = [
            " ".join([_NO_CHANGE] * (not change) + [_lacking(n, n_replicates)] * (n < n_replicates)) or None
            for change, n in zip(changed.tolist(), fewest.tolist(), strict=True)
        ]
        return half, floor, notes

    def flipped_contrasts(self, contrasts: Floats) -> Floats:
        changes = (self._changes / self._n).reshape(len(self._whole), -1)
        weights = contrasts @ averaging(self.players, contrasts.shape[1])
        parts = changes @ weights.T
        parts[np.abs(parts) <= _ROUNDING * np.abs(changes) @ np.abs(weights.T)] = 0
        norms = np.linalg.norm(parts, axis=0)
        return self.signs(N_FLIPS, len(self._whole)) @ (parts / np.where(norms, norms, 1))

    def flipped_shapley(self, n_flips: int) -> Iterator[Floats]:
        changes = (self._changes / self._n).reshape(len(self._whole), -1)
        signs = self.signs(n_flips, len(self._whole))[1:]
        levels = np.broadcast_to(self._levels.sum(axis=0) / self._n, self.players.shape).ravel()
        for batch in np.array_split(signs, min(n_flips * len(levels) // _BATCH + 1, n_flips)):
            yield batch @ changes + levels

    @property
    def scale(self) -> float:
        return float(np.abs(self._changes / self._n).sum(axis=0).mean())


def _lacking(n: int, n_replicates: int) -> str:
    return f"A game counts only replicates with all its measurements: here as few as {n} of {n_replicates}."


def half_widths(errors: Floats, n_replicates: Ints) -> Floats:
    """Return half of each 95 % interval, from the parts of its error as [estimate, replicate].

    A few processes often carry most of an effect. Student's t is widened by the first term of the
    Cornish-Fisher expansion, which allows for that skewness.
    """
    error = np.linalg.norm(errors, axis=1)
    skew = np.abs(((errors / np.where(error, error, 1)[:, None]) ** 3).sum(axis=1))
    normal = special.ndtri(1 - ALPHA / 2)
    quantile = special.stdtrit(n_replicates - 1, 1 - ALPHA / 2) + skew * (2 * normal**2 + 1) / 6
    return np.asarray(quantile * error)


def min_p(sums: Floats) -> Floats:
    """Return two-sided p-values that hold for all tests together, from [observed and each flip, test].

    Each test counts by its own p-value, since one with heavy tails never reaches the sums that others do.
    Equal p-values go by the size of the sum, so that many tests need no more flips.
    """
    from scipy.stats import rankdata

    sizes = np.abs(sums).round(9)
    scores = rankdata(sizes, "min", axis=0) + sizes / (1 + sizes.max())
    return np.asarray((scores.max(axis=1)[:, None] >= scores[0]).mean(axis=0))


class ReplicatedLeads:
    """The interval of a miner's lead over another in one metric, over the `coalitions` that all scored."""

    def __init__(self, attribution: Attribution, metric: int, coalitions: Ints) -> None:
        self._arrays, self._metric, self._coalitions = attribution.arrays, metric, coalitions

    def half_width(self, player: int, best: int, second: int) -> float:
        """Return half the interval of the best miner's lead, or NaN if a coalition has only one log."""
        held = self._coalitions[self._arrays.holdings[self._coalitions][:, [player]].nonzero()[0]]
        measured = np.array([by_replicate(self._arrays, at, self._metric)[:, held] for at in (best, second)])
        n = (~np.isnan(measured)).sum(axis=1, keepdims=True)
        if n.min() < LEAST_REPLICATES:
            return np.nan
        errors = np.nan_to_num(measured - np.nanmean(measured, axis=1, keepdims=True)) / np.sqrt(n * (n - 1))
        return float(half_widths((errors[0] - errors[1]).mean(axis=1)[None], n.min())[0])

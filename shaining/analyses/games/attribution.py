"""A study's games under one baseline and one attribution."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from shaining.analyses.games.arrays import StudyArrays
from shaining.games.shapley import index_weights, shapley_values
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.specs.study import MEASURED
from shaining.specs.valuation import Valuation

CONSTANT = "The metric is the same on every log."
ENTANGLED = (
    "The other features explain over 95 % of this one's variance, so its effect cannot be told from theirs."
)
EXACT = "The values are exact: no logs were sampled, so there is no noise to test against."


class Attribution:
    """The utilities of all miners and metrics. A game is complete if each of its subsets has one."""

    def __init__(self, arrays: StudyArrays, valuation: Valuation) -> None:
        self.arrays = arrays
        self.valuation = valuation
        self.baseline, self.method = valuation
        # `intervals` keeps each miner and metric's errors here, since every page of `shapley` needs them.
        self.sampling_errors: dict[tuple[int, int], Any] = {}
        # The measured utilities as [miner, metric, coalition], so that one miner and metric lie together.
        self.utility: Floats = np.moveaxis(arrays.utilities.value, 0, -1).copy()
        if self.baseline == "zero":
            self.utility[..., 0] = 0
        scored = ~np.isnan(self.utility)
        self.complete: Bools = np.array(
            [[known[arrays.lattice.games].all(axis=1) for known in miner] for miner in scored]
        )

    @property
    def entangled(self) -> Bools:
        """Whether each feature's effect cannot be told from the others', so that it gets no numbers."""
        return np.zeros(len(self.arrays.features), bool)

    def adjusted(self, miner: int, metric: int) -> Floats:
        """Return the utilities with the other features held equal, or NaN under another attribution."""
        return np.full(self.utility.shape[2], np.nan)

    def utility_of(self, miner: int, metric: int) -> Floats:
        """Return the utility that each coalition has in the games."""
        utility: Floats = self.utility[miner, metric]
        return utility

    def cell(self, miner: int, metric: int, games: Ints | None = None) -> "Cell":
        """Return these games of one miner and metric, by default all its complete ones."""
        return Cell(
            self, miner, metric, np.flatnonzero(self.complete[miner, metric]) if games is None else games
        )

    def cells(self) -> Iterator["Cell"]:
        """Yield each miner and metric that has a complete game. Only one need be in memory at a time."""
        for miner, metric in np.argwhere(self.complete.any(axis=2)).tolist():
            yield self.cell(miner, metric)


@dataclass(frozen=True)
class Cell:
    """The complete games of one miner and metric."""

    attribution: Attribution
    miner: int
    metric: int
    games: Ints

    @property
    def arrays(self) -> StudyArrays:
        return self.attribution.arrays

    @property
    def names(self) -> dict[str, str]:
        """The columns that all rows about this cell share."""
        return {
            "miner": self.arrays.miners[self.miner],
            "metric": self.arrays.metrics[self.metric],
            "baseline": self.attribution.baseline,
        }

    @cached_property
    def subsets(self) -> Ints:
        """The coalition at each [game, subset]."""
        return self.arrays.lattice.games[self.games]

    @cached_property
    def players(self) -> Ints:
        """The player at each [game, seat]."""
        return self.arrays.seats[self.games]

    @cached_property
    def features(self) -> Ints:
        """The feature at each [game, seat]."""
        return self.arrays.feature_of[self.players]

    @cached_property
    def utility(self) -> Floats:
        """The utility of each coalition."""
        return self.attribution.utility_of(self.miner, self.metric)

    @property
    def worths(self) -> Floats:
        """The utility at each [game, subset]."""
        return self.utility[self.subsets]

    @cached_property
    def shapley(self) -> Floats:
        """The Shapley value at each [game, seat]."""
        return shapley_values(self.worths)

    @cached_property
    def measured(self) -> Bools:
        """Whether each distinct log has a value."""
        firsts, _ = self.arrays.distinct_logs
        return np.asarray(self.arrays.study.states[firsts, self.miner, self.metric] == MEASURED)

    @cached_property
    def measurements(self) -> Floats:
        """The value of each measured log."""
        firsts, _ = self.arrays.distinct_logs
        return self.arrays.study.values[firsts[self.measured], self.miner, self.metric]

    @cached_property
    def weights(self) -> sparse.csr_array:
        """The matrix [coalition, measured log] for which `weights @ measurements` are the utilities."""
        counts = self.arrays.distinct_logs[1]
        if not self.measured.all():
            counts = counts[:, np.flatnonzero(self.measured)]
        scale = 1 / np.maximum(counts.sum(axis=1), 1)
        if self.attribution.baseline == "zero":
            scale[0] = 0
        return sparse.diags_array(scale) @ counts

    def load(self, groups: Ints, n_groups: int) -> sparse.csr_array:
        """Return each utility's weight in the mean Shapley value of each group, as [group, coalition]."""
        weights = index_weights(groups.shape[1])
        # By columns, which are mostly short, since summing duplicates sorts each one.
        load = sparse.csc_array((n_groups, len(self.utility)))
        for seat in range(groups.shape[1]):
            at = np.repeat(groups[:, seat], len(weights)), self.subsets.ravel()
            load += sparse.csc_array((np.tile(weights[:, seat], len(groups)), at), load.shape)
        return (
            sparse.diags_array(1 / np.maximum(np.bincount(groups.ravel(), minlength=n_groups), 1))
            @ load.tocsr()
        )

    @property
    def constant(self) -> bool:
        return bool(self.arrays.constant[self.miner, self.metric])


def averaging(groups: Ints, n_groups: int) -> sparse.csr_array:
    """Return the matrix [group, item] that takes each group's mean. The mean of an empty group is 0."""
    groups = groups.ravel()
    sizes = np.bincount(groups, minlength=n_groups)
    return sparse.csr_array((1 / sizes[groups], (groups, np.arange(len(groups)))), (n_groups, len(groups)))

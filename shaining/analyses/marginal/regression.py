"""Each metric as a function of the logs' features, and the marginal games that follow from it.

The fit is a sum of curves and surfaces. So a coalition's utility is a sum too: of the base sample's mean,
a part for each of its players, and a part for each pair of them. A player stands for the values that its own
logs have, whatever else the coalition holds.
"""

from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from scipy import sparse

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.marginal.basis import Basis
from shaining.analyses.marginal.ridge import fit_ridge, gram_of
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.specs.valuation import SIZE_FEATURES

ENTANGLED_SHARE = 0.95  # of a feature's variance
N_PARTS = 128  # The logs are dealt into so many groups, each of which has its part in every error.
_MOST_LOGS = 50_000
_LEAST_MEASURED = 30  # With fewer logs, all differences between them count as noise.
_LEAK = 0.01  # standard deviations of the metric
_KEPT_GRAMS = 4


class Fit(NamedTuple):
    """The regression of one miner and metric. A variance is the sum of the squared parts of an error."""

    weights: Floats  # [column]
    errors: np.ndarray  # [column, part]
    # The errors of means over samples of logs: the metric's in the base sample, and then of each player's
    # curve. The next field has those of the curves in the base sample, which this one includes.
    mean_errors: Floats  # [the empty coalition and each player, part]
    base_errors: Floats  # [feature, part]
    spread: float  # the metric's standard deviation

    @property
    def leak(self) -> float:
        """What is added to each standard error, since the fit may miss the metric's shape.

        More logs do not remove it, so it is also the least size of an effect that gets a verdict.
        """
        return _LEAK * self.spread


class Regression:
    """Fits each miner and metric when it is first asked for. Threads may share the object.

    Its features are the study's, followed by the others that are held equal.
    """

    def __init__(self, arrays: StudyArrays) -> None:
        self._arrays, spec, known = arrays, arrays.spec, arrays.study.sample.feature_values
        assert known is not None
        self._logs, counts = arrays.distinct_logs
        others = spec.kept_features[len(spec.features) :]
        self.names = [*arrays.features, *(name for name in SIZE_FEATURES if name in others)]
        values = known[:, [spec.kept_features.index(name) for name in self.names]][self._logs]
        values = np.where(np.isfinite(values), values, np.nan)
        small = counts[: 1 + len(arrays.value_of)]
        means = sparse.csr_array(sparse.diags_array(1 / np.maximum(small.sum(axis=1), 1)) @ small)
        # The weight of each log in the mean of the base sample, and in that of each player of a feature.
        self._base, self._players = means[[0]], [means[a:b] for a, b in pairwise(1 + arrays.first_player)]
        self.basis = Basis(values, self._base.toarray()[0])
        self._curves = [curve(column) for curve, column in zip(self.basis.curves, values.T, strict=True)]

        order = np.random.default_rng(spec.seed).permutation(len(self._logs))
        self._part_of: Ints = order.argsort() % N_PARTS
        self._fitted = order[:_MOST_LOGS][np.argsort(self._part_of[order[:_MOST_LOGS]], kind="stable")]
        self._rows = self.basis.rows([curves[self._fitted] for curves in self._curves])
        self._gram, self._grams = gram_of(self._rows), LRUCache[bytes, Floats](_KEPT_GRAMS)
        self._fits: dict[tuple[int, int], Fit] = {}
        self._lock = Lock()

    @cached_property
    def entangled(self) -> Bools:
        """Whether the other features explain nearly all the variance of each of the study's features."""
        return np.array([self._explained(at) > ENTANGLED_SHARE for at in range(len(self._players))])

    def _explained(self, feature: int) -> float:
        """Return the share of the variance of a feature's rank that the others explain in unseen logs."""
        gram, rank, others = self._gram, self.basis.columns[feature].start, self.basis.without(feature)
        n = gram[0, 0]
        mean = gram[0, rank] / n
        if (variance := gram[rank, rank] / n - mean**2) < 1e-9:
            return 0
        moments = (gram[rank] - mean * gram[0])[others] / variance**0.5
        terms, free = self.basis.terms[others], self.basis.free[others]
        found = fit_ridge(gram[others][:, others], moments, n, terms, free, rounds=2)
        # Generalised cross-validation.
        return float(1 - found.noise * n / max(n - found.freedom, 1))

    def fit(self, miner: int, metric: int) -> Fit:
        with self._lock:
            if (miner, metric) not in self._fits:
                self._fits[miner, metric] = self._fit(self._arrays.study.values[self._logs, miner, metric])
            return self._fits[miner, metric]

    def _fit(self, target: Floats) -> Fit:
        rows, measured = self._rows, ~np.isnan(target[self._fitted])
        known, n = target[self._fitted][measured], int(measured.sum())
        weights, errors = np.zeros(len(self.basis)), np.zeros((len(self.basis), N_PARTS))
        if n == 0 or np.ptp(known) == 0:
            return Fit(weights, errors, *self._errors_of_means(weights, np.zeros(len(target))), 0)
        spread = float(known.std())
        scores = np.nan_to_num((target[self._fitted] - known.mean()) / spread).astype(rows.dtype)
        moments = (scores @ rows).astype(float)
        found = fit_ridge(self._gram_among(measured), moments, n, self.basis.terms, self.basis.free)
        weights[found.kept] = found.weights
        explained = rows @ weights.astype(rows.dtype) * measured
        residuals = (scores - explained * (n >= _LEAST_MEASURED)) * float(
            n / max(n - found.freedom, 1)
        ) ** 0.5
        # Each group of logs pulls at the weights by its own residuals, which allows for unequal noise.
        ends = np.searchsorted(self._part_of[self._fitted], np.arange(N_PARTS + 1))
        pulls = np.column_stack([residuals[a:b] @ rows[a:b] for a, b in pairwise(ends)])
        errors[found.kept] = spread * found.errors(pulls[found.kept])
        return Fit(spread * weights, errors, *self._errors_of_means(spread * weights, target), spread)

    def _gram_among(self, measured: Bools) -> Floats:
        """Return the Gram matrix of these logs. Most metrics of a miner lack the same few."""
        if (key := measured.tobytes()) not in self._grams:
            few_lack = measured.mean() > 0.5
            part = gram_of(self._rows[measured != few_lack])
            self._grams[key] = self._gram - part if few_lack else part
        return self._grams[key]

    def _heights(self, weights: Floats) -> list[Floats]:
        """Return each feature's curve at each log."""
        return [curves @ weights[at] for curves, at in zip(self._curves, self.basis.columns, strict=True)]

    def _errors_of_means(self, weights: Floats, target: Floats) -> tuple[Floats, Floats]:
        """Return the `mean_errors` and the `base_errors` of a fit."""

        def parts(means: sparse.csr_array, per_log: Floats) -> Floats:
            rows = np.repeat(np.arange(means.shape[0]), np.diff(means.indptr))
            pulls = means.data * (per_log[means.indices] - (means @ per_log)[rows])
            at = rows * N_PARTS + self._part_of[means.indices]
            return np.asarray(np.bincount(at, pulls, means.shape[0] * N_PARTS), float).reshape(-1, N_PARTS)

        heights, scored = self._heights(weights), self._base.copy()
        scored.data *= ~np.isnan(target[scored.indices])
        base = [parts(self._base, each) for each in heights[: len(self._players)]]
        players = [parts(*each) - own for *each, own in zip(self._players, heights, base, strict=False)]
        return np.vstack([parts(scored / (scored.sum() or 1), np.nan_to_num(target)), *players]), np.vstack(
            base
        )

    def drifts(self, fit: Fit, feature: int) -> Floats:
        """Return how far each other feature's curve rises along the values of this one, by their own logs."""
        players = self._players[feature]
        shares = np.diff(players.indptr) / max(players.nnz, 1)
        positions = np.arange(len(shares)) - shares @ np.arange(len(shares))
        rises = np.array([(shares * positions) @ (players @ each) for each in self._heights(fit.weights)])
        rises[feature] = 0
        return rises

    @cached_property
    def _joint(self) -> list[Floats]:
        """The mean of each surface's columns in the base sample, where its two features go together."""
        base = self._base
        sides = [curves[base.indices, : self.basis.n_sides] for curves in self._curves]
        return [
            (sides[first].T * base.data @ sides[second]).ravel() for first, second, _ in self.basis.surfaces
        ]

    def parts_of(
        self, players: Mapping[int, Floats]
    ) -> tuple[list[sparse.csr_array], list[sparse.csr_array]]:
        """Return what each feature's players add to a utility, and what each pair of them adds besides.

        `players` has for each feature the [player, function] of its curve. A result is [row, column].
        """
        basis, n_sides = self.basis, self.basis.n_sides

        def placed(block: Floats, columns: Ints) -> sparse.csr_array:
            starts = np.arange(len(block) + 1) * len(columns)
            return sparse.csr_array(
                (block.ravel(), np.tile(columns, len(block)), starts), (len(block), len(basis))
            )

        alone, pairs, numbers = np.zeros((len(self.names), len(basis))), [], np.arange(len(basis))
        for (first, second, columns), joint in zip(basis.surfaces, self._joint, strict=True):
            # Setting one of two features parts them, so the mean of their surface goes from `joint` to 0.
            alone[[first, second], columns] = -joint
            if first in players and second in players:
                both = np.kron(players[first][:, :n_sides], players[second][:, :n_sides])
                pairs.append(placed(both + joint, numbers[columns]))
        singles = []
        for feature, heights in players.items():
            others = np.flatnonzero(alone[feature])
            block = np.hstack([heights, np.tile(alone[feature, others], (len(heights), 1))])
            singles.append(placed(block, np.concatenate([numbers[basis.columns[feature]], others])))
        return singles, pairs

    @cached_property
    def parts(self) -> sparse.csr_array:
        """What each coalition of up to two players adds to those that hold it, as [coalition, column]."""
        players = {at: means @ self._curves[at] for at, means in enumerate(self._players)}
        if self._arrays.spec.max_players == 1:
            parts = [self.parts_of({at: players[at]})[0][0] for at in players]
        else:
            parts = [part for kind in self.parts_of(players) for part in kind]
        return sparse.vstack([sparse.csr_array((1, len(self.basis))), *parts], format="csr")

    @cached_property
    def holdings(self) -> sparse.csr_array:
        """A matrix [coalition, coalition of up to two players] that is 1 where one holds the other."""
        lattice, blocks = self._arrays.lattice, []
        for size in range(lattice.max_players + 1):
            held = lattice.subcoalitions(size)[:, np.bitwise_count(np.arange(1 << size)) <= 2]
            starts, shape = np.arange(len(held) + 1) * held.shape[1], (len(held), self.parts.shape[0])
            blocks.append(sparse.csr_array((np.ones(held.size), held.ravel(), starts), shape))
        return sparse.vstack(blocks, format="csr")

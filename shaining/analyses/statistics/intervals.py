"""Intervals for means of Shapley values, and the standard errors of single ones.

Such a mean is a weighted sum of utilities, and each utility a mean over logs. Its error is therefore a sum
over logs, which are independent, of each log's residuals in all the coalitions that it counts for. Most
coalitions have too few logs to show their own variance, so they borrow that of similar ones.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from shaining.analyses.games.activities import ActivityCell
from shaining.analyses.games.attribution import Attribution, Cell
from shaining.analyses.statistics.flips import FlippedCell
from shaining.analyses.statistics.permutations import ALPHA
from shaining.games.shapley import group_means, index_weights
from shaining.numerics.arrays import Floats, Ints

# How many degrees of freedom the variance of the wider group counts for, beside a group's own.
_BORROWED = 6
# Below this, Student's t has no variance, and one slow log would blow an interval up beyond any use.
_LEAST_FREEDOM = 3
_BATCH = 500_000  # covariances at a time


class Noise(NamedTuple):
    """How single logs scatter around the utilities."""

    deviation: Floats  # [coalition]: the standard deviation
    freedom: Floats  # [coalition]: the degrees of freedom behind it
    overlap: float  # the correlation of one log's residuals in two coalitions
    replicated: bool  # whether any coalition has two logs


def estimate_noise(cell: Cell) -> Noise:
    entries = cell.weights.tocoo()
    n = np.bincount(entries.row, minlength=len(cell.utility))
    residuals = cell.measurements[entries.col] - cell.utility[entries.row]
    squares = n * np.bincount(entries.row, entries.data * residuals**2, len(n))
    freedom = np.maximum(n - 1, 0)

    # Each coalition's variance is a share of that of its players' logs. The share is pooled over its size,
    # then over its features, and starts from 1, which takes what the features explain for noise too.
    level, share = _variance_of_players(cell), np.ones(len(n))
    blocks = cell.arrays.lattice.blocks
    lengths = [len(rows) for rows in blocks.values()]
    by_size = np.repeat([len(block) for block in blocks], lengths)
    for groups in (by_size, np.repeat(np.arange(len(blocks)), lengths), np.arange(len(n))):
        pooled = np.bincount(groups, freedom)[groups] + _BORROWED
        share = (np.bincount(groups, squares / level)[groups] + _BORROWED * share) / pooled
    variance = level * share

    several = n[entries.row] > 1
    rows, logs = entries.row[several], entries.col[several]
    scores = residuals[several] / np.sqrt(variance[rows] * freedom[rows] / n[rows])
    counts, sums, diagonal = (np.bincount(logs, weights) for weights in (None, scores, scores**2))
    scale = (diagonal * (counts - 1)).sum()
    overlap = float(np.clip((sums**2 - diagonal).sum() / scale, 0, 1)) if scale else 1.0
    # With heavy tails, a variance is less certain than its degrees of freedom say.
    centred = cell.measurements - cell.measurements.mean()
    tails = max((((centred / centred.std()) ** 4).mean() - 1) / 2, 1)
    return Noise(np.sqrt(variance), pooled / tails, overlap, bool(several.any()))


def _variance_of_players(cell: Cell) -> Floats:
    """Return for each coalition the geometric mean of the variances among the logs that meet its players."""
    holdings, centred = cell.arrays.holdings, cell.measurements - cell.measurements.mean()
    overall = centred.var(ddof=1)
    meets = holdings.T @ cell.weights
    meets.data[:] = 1
    n = np.maximum(meets.sum(axis=1), 1)
    squares = np.maximum(meets @ centred**2 - (meets @ centred) ** 2 / n, 0)
    ratio = (squares / overall + _BORROWED) / (n - 1 + _BORROWED)
    return np.asarray(overall * np.exp(holdings @ np.log(ratio) / np.maximum(holdings.sum(axis=1), 1)))


class _Errors(NamedTuple):
    """The sampling errors of one miner and metric's utilities, in the form that single games need."""

    noise: Noise
    weights: sparse.csr_array  # [coalition, measured log]: `Cell.weights` times the deviation
    apart: Floats  # [coalition]: the variance of the utility
    small: sparse.csr_array  # [measured log, coalition of at most one player]: those weights again


def standard_errors(cell: Cell, games: Ints, seats: Ints) -> Floats:
    """Return the standard error at each of these positions of `cell.shapley`."""
    if isinstance(cell, ActivityCell):
        return cell.shares.half_width[seats] / 2
    if cell.arrays.exact or cell.constant:
        return np.zeros(len(games))
    if isinstance(cell, FlippedCell):
        return cell.standard_errors(games, seats)
    errors = _errors_of(cell.attribution, cell.miner, cell.metric)
    loads = index_weights(cell.players.shape[1]).T
    parts = np.array_split(np.arange(len(games)), len(games) * loads.size // _BATCH + 1)
    variances = [
        _game_variances(errors, cell.subsets[games[at]], loads[seats[at]]) for at in parts if len(at)
    ]
    return np.sqrt(np.concatenate(variances).clip(0))


def _game_variances(errors: _Errors, subsets: Ints, load: Floats) -> Floats:
    """Return the variances of `(load * utility[subsets]).sum(axis=1)`. Both arrays are [value, subset].

    The larger subsets have few logs, which are added up one by one. The empty one and single players have
    many, and many games share them, so they enter through their covariances with the others.
    """
    n_values, is_small = len(load), np.bitwise_count(np.arange(load.shape[1])) <= 1
    coalitions, rows = np.unique(subsets, return_inverse=True)
    weights, large = errors.weights[coalitions], ~is_small
    starts = np.arange(n_values + 1) * large.sum()
    loaded = sparse.csr_array(
        (load[:, large].ravel(), rows[:, large].ravel(), starts), (n_values, len(coalitions))
    )
    pairs = np.broadcast_arrays(rows[:, :, None], subsets[:, None, is_small])
    covariances = (weights @ errors.small)[pairs[0].ravel(), pairs[1].ravel()].reshape(pairs[0].shape)
    # A pair of a large and a small subset stands for both of its orders.
    shared = np.einsum("vs,vst,vt->v", load * (1 + large), covariances, load[:, is_small])
    return _variance(
        errors.noise,
        _squared(loaded @ weights).sum(axis=1) + shared,
        (load**2 * errors.apart[subsets]).sum(axis=1),
    )


def _errors_of(attribution: Attribution, miner: int, metric: int) -> _Errors:
    if (miner, metric) not in attribution.sampling_errors:
        cell = attribution.cell(miner, metric)
        noise = estimate_noise(cell)
        weights = sparse.csr_array(sparse.diags_array(noise.deviation) @ cell.weights)
        small = sparse.csr_array(weights[: 1 + len(cell.arrays.value_of)].T)
        attribution.sampling_errors[miner, metric] = _Errors(
            noise, weights, _squared(weights).sum(axis=1), small
        )
    errors: _Errors = attribution.sampling_errors[miner, metric]
    return errors


def _squared(matrix: sparse.csr_array) -> sparse.csr_array:
    """Square each entry. SciPy's `power` would first sort each row, which takes much longer."""
    return sparse.csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)


def _variance(noise: Noise, together: Floats, apart: Floats) -> Floats:
    """Mix the variance if a log's residuals were equal in all coalitions with that of independent ones."""
    return noise.overlap * together + (1 - noise.overlap) * apart


def half_widths(cell: Cell, noise: Noise, groups: Ints, n_groups: int) -> Floats:
    """Return half the interval of the mean over each group of seats. `groups` is [game, seat]."""
    load = cell.load(groups, n_groups) @ sparse.diags_array(noise.deviation)
    apart = _squared(load) @ sparse.diags_array(_squared(cell.weights).sum(axis=1))
    together = _squared(load @ cell.weights).sum(axis=1)
    variance = _variance(noise, together, apart.sum(axis=1))
    # Welch and Satterthwaite: a mean that hangs on a few thin coalitions has few degrees of freedom.
    spent = _squared(apart) @ (1 / noise.freedom)
    freedom = np.divide(apart.sum(axis=1) ** 2, spent, out=np.ones(n_groups), where=spent > 0)
    freedom = freedom.clip(_LEAST_FREEDOM, len(cell.measurements) - 1)
    return np.asarray(special.stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance))


def half_widths_of_games(cell: Cell, groups: Ints, n_groups: int) -> Floats:
    """Return half the interval that comes from the choice of games, where a join has only a sample of them.

    Their spread holds the noise of the logs once more, so the two together err on the wide side.
    """
    cut = cell.arrays.spec.cut
    if not cut or cut.n_games == cut.of_games:
        return np.zeros(n_groups)
    _, _, spread, n = group_means(cell.shapley, groups, n_groups)
    # The variance of all values counts as one more degree of freedom, so a single game has an interval too.
    variance = (n * spread**2 + cell.shapley.var()) / n**2 * (1 - cut.n_games / cut.of_games)
    return np.asarray(special.stdtrit(n.clip(_LEAST_FREEDOM), 1 - ALPHA / 2) * np.sqrt(variance))

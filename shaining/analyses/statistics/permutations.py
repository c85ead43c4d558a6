"""What the Shapley values would be if the measurements had nothing to do with the logs.

Games share logs, so logs are what is exchangeable under that hypothesis, and not games.
"""

from collections.abc import Iterator

import numpy as np

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.games.attribution import Cell
from shaining.games.shapley import index_weights
from shaining.numerics.arrays import Bools, Floats, Ints

ALPHA = 0.05
_BATCH = 500_000  # utilities at a time: about what a processor's cache holds
_MAX_KEPT = 12_000_000  # permutations times logs
_N_FLIPS = 999


def count_permutations(arrays: StudyArrays) -> int:
    """Return how many permutations a test uses. One more is a multiple of 1 / ALPHA, for an exact level."""
    small = arrays.lattice.games.size + arrays.members.nnz <= 20_000 and len(arrays.value_of) <= 200
    return 999 if small else 199


def permuted(cell: Cell, values: Floats, n_permutations: int) -> Iterator[Floats]:
    """Yield batches of the values shuffled among the measured logs, as [permutation, measured log].

    All cells see the same permutations, so that max-T can use how alike miners and metrics are.
    """
    n_logs = len(cell.measured)
    spread = np.zeros(n_logs)
    spread[cell.measured] = values
    size = max(1, 4 * _BATCH // max(cell.players.size, n_logs, len(cell.utility)))
    for orders in _orders(cell.arrays, n_permutations, size):
        yield spread.take(_among(orders, cell.measured))


def _orders(arrays: StudyArrays, n_permutations: int, size: int) -> Iterator[Ints]:
    """Yield the study's first permutations of its logs, `size` at a time. They are kept if there is room."""
    n_logs, random = len(arrays.distinct_logs[0]), np.random.default_rng(arrays.spec.seed)

    def draw(n: int) -> Ints:
        return random.permuted(np.tile(np.arange(n_logs, dtype=np.int32), (n, 1)), axis=1)

    if arrays.orders is None and count_permutations(arrays) * n_logs <= _MAX_KEPT:
        arrays.orders = draw(count_permutations(arrays))
    for start in range(0, n_permutations, size):
        stop = min(start + size, n_permutations)
        yield draw(stop - start) if arrays.orders is None else arrays.orders[start:stop]


def permuted_shapley(cell: Cell, n_permutations: int) -> Iterator[Floats]:
    """Yield batches of Shapley values under shuffled measurements, as [permutation, game and seat]."""
    weights = index_weights(cell.players.shape[1]).T.copy()
    for batch in permuted(cell, cell.measurements, n_permutations):
        # With a coalition's permutations side by side, a game's utilities are gathered as whole rows.
        utilities, values = cell.weights @ batch.T, np.empty((*cell.players.shape, len(batch)))
        step = max(1, _BATCH // (8 * weights.shape[1] * len(batch)))
        for games in (slice(at, at + step) for at in range(0, len(values), step)):
            np.matmul(weights, utilities.take(cell.subsets[games], axis=0), out=values[games])
        yield values.reshape(-1, len(batch)).T


def _among(orders: Ints, kept: Bools) -> Ints:
    """Restrict permutations to the kept logs, so that the same games stay complete.

    Following each cycle past the other logs gives a uniform permutation that mostly agrees with the whole.
    """
    targets, onward, column = orders.compress(kept, 1), orders.compress(~kept, 1), np.cumsum(~kept) - 1
    rows, places = np.nonzero(~kept.take(targets))
    # The stride doubles each round, since early in a study nearly all logs must be passed.
    while len(rows):
        reached = targets[rows, places] = onward[rows, column[targets[rows, places]]]
        rows, places = rows[~kept[reached]], places[~kept[reached]]
        onward = np.where(kept[onward], onward, np.take_along_axis(onward, column[onward], axis=1))
    return targets


def max_t(statistics: Floats, two_sided: bool) -> Floats:
    """Return p-values that hold for all tests together, from [observed and then each permutation, test].

    Tests differ in their spread under permutation, so each is standardised first. The observed row takes
    part in that like any other, which keeps the rows exchangeable.
    """
    spread = statistics.std(axis=0)
    scores = (statistics - statistics.mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)
    return max_t_of_scores(np.abs(scores) if two_sided else scores)


def max_t_of_scores(scores: Floats) -> Floats:
    """Return the p-values of max-T for scores that are already standardised."""
    return np.asarray((scores.max(axis=1, initial=-np.inf)[:, None] >= scores[0] - 1e-9).mean(axis=0))


def flipped_sums(differences: Floats, random: np.random.Generator) -> Floats:
    """Return the standardised sums of [log, column], as [observed and each permutation, column].

    A permutation swaps the two miners on a random half of the logs, which flips the signs there.
    """
    norms = np.linalg.norm(differences, axis=0)
    scaled = differences / np.where(norms, norms, 1)
    swapped = np.zeros((1 + _N_FLIPS, scaled.shape[1]))
    for logs in np.array_split(scaled, len(scaled) * _N_FLIPS // _BATCH + 1):
        drawn = np.frombuffer(random.bytes(_N_FLIPS * len(logs) // 8 + 1), np.uint8)
        flips = np.unpackbits(drawn, count=_N_FLIPS * len(logs)).reshape(_N_FLIPS, -1)
        swapped[1:] += flips.astype(float) @ logs
    return np.asarray(scaled.sum(axis=0) - 2 * swapped)

"""Shapley values of a log's features, where the features that are not set are as in the base sample."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy import sparse

from shaining.analyses.marginal.games import MarginalAttribution, half_widths
from shaining.analyses.prediction.conditional import Shares
from shaining.numerics.arrays import Floats


def marginal_shares(
    attribution: MarginalAttribution,
    values: Mapping[str, float],
    cells: Sequence[tuple[int, int]],
    expected: Floats,
) -> Shares:
    """Return the Shapley values of the game of all these features, for each chosen miner and metric.

    The features come in the study's order. A last row has the rest of the way to `expected`, which is
    [miner, metric]. It includes the entangled features, which get no number of their own.
    """
    regression, features = attribution.regression, list(map(attribution.regression.names.index, values))
    curves = {
        at: regression.basis.curves[at](np.array([value]))
        for at, value in zip(features, values.values(), strict=True)
    }
    singles, pairs = regression.parts_of(curves)
    # Each of two players gets half of what they add together.
    seats = np.eye(len(features))
    halves = [(first + second) / 2 for first, second in combinations(seats, 2)]
    loads = np.column_stack([seats, *halves]) @ sparse.vstack([*singles, *pairs])
    shown, level = ~attribution.entangled[features], (attribution.baseline == "zero") / len(features)
    found = np.full((2, len(features) + 1, *expected.shape), np.nan)
    for cell in cells:
        fit, mean = regression.fit(*cell), attribution.arrays.utilities.value[0, *cell]
        own = loads @ fit.weights + level * mean
        parts = loads @ fit.errors - fit.base_errors[features] + level * fit.mean_errors[0]
        rest = expected[cell] - attribution.utility[*cell, 0] - own[shown].sum()
        rest_parts = parts[shown].sum(axis=0) + fit.mean_errors[0] * (not level)
        errors = np.linalg.norm(np.vstack([parts, rest_parts]), axis=1)
        found[:, :, *cell] = np.append(own, rest), errors + fit.leak
    value, error = found.reshape(2, len(features) + 1, -1)
    return Shares(value, error, half_widths(error))

"""The kernels that compare feature values with a grid, against their plain definitions."""

import numpy as np
import pytest

from shaining.games.lattice import Lattice
from shaining.generators.target_kernels import distance, nearest, targets_of, wanting
from shaining.generators.tasks import Grid

LATTICE = Lattice({"a": [0, 1, 2], "b": [5], "c": [1, 3], "d": [0, 2, 4, 6]}, 3)
TOLERANCES = np.array([1.0, 2.0, 1.0, 1.0])
GRID = Grid.of(LATTICE, TOLERANCES, [(v - t, v + t) for v, t in zip(LATTICE.values, TOLERANCES, strict=True)])
# Whole numbers, so that many lie on the edge of two or three targets.
VALUES = np.random.default_rng(0).choice([*range(8), np.nan], (200, 4))


def targets(number):
    return np.array([LATTICE.coalition(number).get(name, np.nan) for name in LATTICE.features])


def test_a_log_is_at_distance_0_from_exactly_the_coalitions_that_it_meets():
    wanted = (np.arange(len(LATTICE)) % 5).astype(np.int16)
    every = np.array([targets(number) for number in range(len(LATTICE))])
    np.testing.assert_array_equal([targets_of(number, GRID) for number in range(len(LATTICE))], every)
    for values in VALUES:
        met = (np.isnan(every) | (np.abs(every - values) <= TOLERANCES)).all(axis=1)
        assert sorted(wanting(values, GRID, wanted)) == np.flatnonzero(met & (wanted > 0)).tolist()
        assert [distance(values, row, TOLERANCES) == 0 for row in every] == met.tolist()


@pytest.mark.parametrize("rank", [0, 1, 70, 199, 1000])
def test_the_nearest_logs_are_in_the_order_of_their_distance(rank):
    numbers = np.arange(len(LATTICE))
    logs = nearest(VALUES.T.copy(), numbers, np.full(len(numbers), rank), GRID)
    for number, log in enumerate(logs):
        aim = targets(number)
        distances = [distance(values, aim, TOLERANCES) for values in VALUES]
        assert distances[log] == pytest.approx(sorted(distances)[min(rank, 199)])

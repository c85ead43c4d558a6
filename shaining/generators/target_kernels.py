"""Kernels that compare feature values with the targets of a grid."""

from typing import NamedTuple

import numpy as np

from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import kernel

_UNDEFINED = 6.0  # the distance of an undefined value: as bad as hundreds of tolerances


class Grid(NamedTuple):
    targets: Floats  # [feature, position], ascending
    n_values: Ints
    tolerances: Floats
    blocks: Ints  # [block, player]: the features of the lattice's blocks, padded with -1
    block_starts: Ints


@kernel
def wanting(values: Floats, grid: Grid, wanted: Ints) -> Ints:
    """The coalitions that these feature values meet, of those that still want a log."""
    first, n_met = np.zeros(len(values), np.int64), np.zeros(len(values), np.int64)
    for feature in range(len(values)):
        for at in range(grid.n_values[feature] - 1, -1, -1):
            if abs(values[feature] - grid.targets[feature, at]) <= grid.tolerances[feature]:
                first[feature] = at
                n_met[feature] += 1
    met = []
    for block in range(len(grid.blocks)):
        n_coalitions = 1
        for feature in grid.blocks[block]:
            n_coalitions *= n_met[feature] if feature >= 0 else 1
        for combination in range(n_coalitions):
            number, rest = 0, combination
            for feature in grid.blocks[block]:
                if feature >= 0:
                    number = number * grid.n_values[feature] + first[feature] + rest % n_met[feature]
                    rest //= n_met[feature]
            if wanted[grid.block_starts[block] + number] > 0:
                met.append(grid.block_starts[block] + number)
    return np.array(met, np.int32)


@kernel
def distances(profiles: Floats, players: Ints, grid: Grid) -> Floats:
    """How far each row of feature values is from a coalition: 0 inside, and slow to grow far away."""
    result = np.zeros(len(profiles))
    for feature in range(len(players)):
        if players[feature] < 0:
            continue
        target, tolerance = grid.targets[feature, players[feature]], grid.tolerances[feature]
        unit = max(tolerance, 1e-3 * abs(target), 1e-3)
        for row in range(len(profiles)):
            excess = (abs(profiles[row, feature] - target) - tolerance) / unit
            if not np.isfinite(excess):
                result[row] += _UNDEFINED
            elif excess > 0:
                result[row] += np.log1p(excess)
    return result

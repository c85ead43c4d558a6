"""Kernels that compare feature values with the targets of a grid."""

import numpy as np

from shaining.generators.tasks import Grid
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import inner, kernel

_UNDEFINED = 400.0  # an undefined value counts as this many tolerances away
_LEAST_UNIT = 1e-3  # misses are measured in tolerances, but in at least this, and this share of the target


@kernel
def wanting(values: Floats, grid: Grid, wanted: Ints) -> Ints:
    """The coalitions that these feature values meet, of those that still want a log."""
    first, n_met = np.zeros(len(values), np.int64), np.zeros(len(values), np.int64)
    for feature in range(len(values)):
        for at in range(grid.n_values[feature] - 1, -1, -1):
            if grid.lows[feature, at] <= values[feature] <= grid.highs[feature, at]:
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
                    number = number * grid.n_values[feature] + first[feature]
                    if rest:
                        number, rest = number + rest % n_met[feature], rest // n_met[feature]
            if wanted[grid.block_starts[block] + number] > 0:
                met.append(grid.block_starts[block] + number)
    return np.array(met, np.int32)


@kernel
def targets_of(coalition: int, grid: Grid) -> Floats:
    """The coalition's target for each feature, or NaN for a feature that it does not set."""
    block = 0
    while grid.block_starts[block + 1] <= coalition:
        block += 1
    targets, rest = np.full(len(grid.n_values), np.nan), coalition - grid.block_starts[block]
    for feature in grid.blocks[block][::-1]:
        if feature >= 0:
            targets[feature] = grid.targets[feature, rest % grid.n_values[feature]]
            rest //= grid.n_values[feature]
    return targets


@inner
def _miss(value: float, target: float, tolerance: float) -> float:
    """How badly a value misses its target: 1, plus the number of tolerances by which it lies outside."""
    excess = (abs(value - target) - tolerance) / max(tolerance, _LEAST_UNIT * abs(target), _LEAST_UNIT)
    return 1 + max(excess, 0.0) if excess < np.inf else _UNDEFINED


@kernel
def distance(values: Floats, targets: Floats, tolerances: Floats) -> float:
    """How far feature values are from a coalition's targets: 0 inside, and slow to grow far away."""
    total = 0.0
    for feature in range(len(values)):
        if not np.isnan(targets[feature]):
            total += np.log(_miss(values[feature], targets[feature], tolerances[feature]))
    return total


@inner
def _ranked(keys: Floats, rank: int, least: Ints) -> int:
    """The position of the key that has `rank` keys before it in a stable sort. `least` is work space."""
    for at in range(len(keys)):
        slot = min(at, rank + 1)
        while slot and keys[at] < keys[least[slot - 1]]:
            least[slot] = least[slot - 1]
            slot -= 1
        least[slot] = at
    return int(least[min(rank, len(keys) - 1)])


@kernel
def nearest(columns: Floats, coalitions: Ints, ranks: Ints, grid: Grid) -> Ints:
    """Find the `rank`-th closest log to each coalition. `columns` is indexed by feature and log."""
    logs = np.empty(len(coalitions), np.int64)
    for at in range(len(coalitions)):
        # The product of the misses orders logs as `distance` does, without a logarithm for each.
        targets, products = targets_of(coalitions[at], grid), np.ones(columns.shape[1])
        for feature in range(len(targets)):
            target, tolerance = targets[feature], grid.tolerances[feature]
            if not np.isnan(target):
                for log in range(len(products)):
                    products[log] *= _miss(columns[feature, log], target, tolerance)
        logs[at] = _ranked(products, ranks[at], np.empty(ranks[at] + 2, np.int64))
    return logs

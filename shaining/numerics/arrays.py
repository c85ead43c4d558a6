"""Names for the array types that signatures use, and small functions of arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def or_none(value: float) -> float | None:
    """A number for JSON, which has no NaN."""
    return None if np.isnan(value) else float(value)


def equal_columns(matrix: Bools) -> list[list[int]]:
    """The columns' positions, grouped by their content."""
    groups: dict[bytes, list[int]] = {}
    for at, column in enumerate(matrix.T):
        groups.setdefault(column.tobytes(), []).append(at)
    return list(groups.values())

"""Linear programs on HiGHS, kept warm between small changes."""

from collections.abc import Mapping

import highspy
import numpy as np

from shaining.numerics.arrays import Floats, Ints

INFINITY = highspy.kHighsInf
# The programs are small and re-solved often, so whatever HiGHS prepares for a long solve is a loss.
_OPTIONS: dict[str, bool | int | str] = {
    "output_flag": False,
    "threads": 1,
    "solver": "simplex",
    "presolve": "off",
    "simplex_scale_strategy": 0,
    "simplex_dual_edge_weight_strategy": 1,
}
_CAREFUL: dict[str, bool | int | str] = {"presolve": "on", "simplex_scale_strategy": 2}
_STATUS = highspy.HighsModelStatus


class Program:
    """Minimise `costs @ x` within bounds on x and on rows."""

    def __init__(self, costs: Floats | Ints, upper: Floats | Ints) -> None:
        self._highs = highspy.Highs()
        self._configure(_OPTIONS)
        self._columns = np.arange(len(costs), dtype=np.int32)
        self._highs.addVars(len(costs), np.zeros(len(costs)), upper.astype(float))
        self._highs.changeColsCost(len(costs), self._columns, costs.astype(float))

    def add_rows(
        self, rows: Floats | Ints, lower: Floats | Ints | float, upper: Floats | Ints | float
    ) -> None:
        at_row, at_column = np.nonzero(rows)
        starts = np.searchsorted(at_row, np.arange(len(rows)))
        bounds = np.zeros(len(rows)) + lower, np.zeros(len(rows)) + upper
        self._highs.addRows(
            len(rows), *bounds, len(at_row), starts, at_column, rows[at_row, at_column].astype(float)
        )

    def bound(self, lower: Floats, upper: Floats) -> None:
        self._highs.changeColsBounds(len(lower), self._columns, lower, upper)

    def solve(self) -> Floats | None:
        """An optimum, or None if there is no solution."""
        self._highs.run()
        # A warm basis can be too ill-conditioned to go on from, and a few programs need more care than that.
        for options in ({}, _CAREFUL):
            if self._highs.getModelStatus() not in (_STATUS.kOptimal, _STATUS.kInfeasible):
                self._highs.clearSolver()
                self._configure(options)
                self._highs.run()
                self._configure(_OPTIONS)
        status = self._highs.getModelStatus()
        if status not in (_STATUS.kOptimal, _STATUS.kInfeasible):
            raise ArithmeticError(f"HiGHS could not solve a linear program: {status.name}.")
        return np.array(self._highs.getSolution().col_value) if status == _STATUS.kOptimal else None

    def _configure(self, options: Mapping[str, bool | int | str]) -> None:
        for option, value in options.items():
            self._highs.setOptionValue(option, value)

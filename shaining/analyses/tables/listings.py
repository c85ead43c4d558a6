"""The long tables. Each is counted first, and only the rows that are asked for are ever made."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from shaining.analyses.games.arrays import CAUSES, StudyArrays
from shaining.analyses.games.attribution import ENTANGLED, Attribution, Cell
from shaining.analyses.query import RowFilter
from shaining.analyses.statistics.intervals import standard_errors
from shaining.analyses.tables.columns import Columns
from shaining.numerics.arrays import Bools, Floats, Ints


class Listing(NamedTuple):
    """The number of a table's rows, and a function that makes a range of them."""

    total: int
    rows: Callable[[int, int], Columns]  # from start to stop, with 0 <= start < stop <= total


def utilities(attribution: Attribution, selection: RowFilter) -> Listing:
    arrays = attribution.arrays

    def rows(at: tuple[Ints, ...]) -> dict[str, np.ndarray]:
        counts = {name: array[at] for name, array in arrays.utilities._asdict().items()}
        adjusted = np.empty(len(at[0]))
        for miner, metric in product(np.unique(at[1]).tolist(), np.unique(at[2]).tolist()):
            own = (at[1] == miner) & (at[2] == metric)
            adjusted[own] = attribution.adjusted(miner, metric)[at[0][own]]
        return {
            "coalition": arrays.coalition_texts[at[0]],
            **counts,
            "cause": CAUSES[arrays.states[at]],
            "baseline": np.full(len(at[0]), attribution.baseline, object),
            **_proven(arrays.utility_bounds, at),
            "attribution": np.full(len(at[0]), attribution.method, object),
            "adjusted_value": adjusted,
        }

    return _per_cell(arrays, np.flatnonzero(_coalitions(arrays, selection)), selection, rows)


def validation(attribution: Attribution, selection: RowFilter) -> Listing:
    arrays = attribution.arrays
    cells = set(product(arrays.miners[list(selection.miners)], arrays.metrics[list(selection.metrics)]))
    chosen = [
        {"estimated": False} | row
        for row in arrays.study.validation
        if (row["miner"], row["metric"]) in cells
    ]

    def rows(start: int, stop: int) -> Columns:
        return {name: [row[name] for row in chosen[start:stop]] for name in chosen[0]}

    return Listing(len(chosen), rows)


def logs(attribution: Attribution, selection: RowFilter) -> Listing:
    arrays = attribution.arrays
    chosen = _logs(arrays, selection)

    def rows(start: int, stop: int) -> Columns:
        at = chosen[start:stop]
        return {
            "log_id": arrays.log_ids[at],
            "origin": arrays.origins[at],
            "n_coalitions": arrays.n_served[at],
        }

    return Listing(len(chosen), rows)


def measurements(attribution: Attribution, selection: RowFilter) -> Listing:
    arrays = attribution.arrays

    def rows(at: tuple[Ints, ...]) -> dict[str, np.ndarray]:
        return {
            "log_id": arrays.log_ids[at[0]],
            "origin": arrays.origins[at[0]],
            "value": arrays.study.values[at],
            "cause": CAUSES[arrays.study.states[at]],
            "miner_failed": arrays.miner_failed[at],
            "estimated": arrays.estimated[at],
            **_proven(arrays.study.bounds, at),
        }

    return _per_cell(arrays, _logs(arrays, selection), selection, rows)


def shapley(attribution: Attribution, selection: RowFilter) -> Listing:
    """List the Shapley values by miner, metric, game and feature."""
    arrays = attribution.arrays
    wanted = _coalitions(arrays, selection)[-len(arrays.seats) :]
    # [game, seat]: whether it is a row.
    shown = np.isin(np.arange(len(arrays.features)), selection.feature)
    seats = shown[arrays.seat_features] if selection.feature else np.ones(arrays.seats.shape, bool)
    per_game = (sum(seats.T.view(np.uint8)) * wanted).astype(np.uint8)
    cells = list(product(selection.miners, selection.metrics))
    starts = np.cumsum([0, *((per_game * attribution.complete[at]).sum(dtype=np.int32) for at in cells)])

    def rows(start: int, stop: int) -> Columns:
        parts = []
        for at, first, last in zip(cells, starts, starts[1:], strict=False):
            # The wanted rows of this miner and metric, counted from its first. They may cut a game in two.
            low, high = max(start, first) - first, min(stop, last) - first
            if low < high:
                counts = per_game * attribution.complete[at]
                ends = np.cumsum(counts, dtype=np.int32)
                opening, closing = np.searchsorted(ends, [low, high - 1], side="right")
                games = opening + np.flatnonzero(counts[opening : closing + 1])
                skipped = low - (ends[opening] - counts[opening])
                listed = tuple(axis[skipped:][: high - low] for axis in np.nonzero(seats[games]))
                parts.append(_shapley_rows(attribution.cell(*at, games), listed))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    return Listing(int(starts[-1]), rows)


def _shapley_rows(cell: Cell, at: tuple[Ints, ...]) -> Columns:
    """Return the rows of the Shapley values at these positions of [game, seat]."""
    entangled = cell.attribution.entangled[cell.features[at]]
    values, errors = np.where(entangled, np.nan, [cell.shapley[at], standard_errors(cell, *at)])
    return {
        "game": cell.arrays.coalition_texts[cell.subsets[at[0], -1]],
        "feature": cell.arrays.features[cell.features[at]],
        "feature_value": cell.arrays.value_of[cell.players[at]],
        "shapley_value": values,
        "std_error": errors,
        "unclear": entangled | ((errors > 0) & (np.abs(values) <= 2 * errors)),
        "note": np.array([None, ENTANGLED], object)[entangled.astype(int)],
        "attribution": np.full(len(at[0]), cell.attribution.method, object),
        **{column: np.full(len(at[0]), name, object) for column, name in cell.names.items()},
    }


def _proven(bounds: Floats | None, at: tuple[Ints, ...]) -> dict[str, np.ndarray]:
    """Return the columns `low` and `high`, which are null where no bound is proven."""
    ends = np.full((len(at[0]), 2), np.nan) if bounds is None else bounds[at]
    return dict(zip(("low", "high"), np.where(np.isfinite(ends), ends, np.nan).T, strict=True))


def _per_cell(
    arrays: StudyArrays,
    items: Ints,
    selection: RowFilter,
    columns: Callable[[tuple[Ints, ...]], dict[str, np.ndarray]],
) -> Listing:
    """List a row for each item, miner and metric."""
    axes = items, np.array(selection.miners), np.array(selection.metrics)
    shape = tuple(map(len, axes))

    def rows(start: int, stop: int) -> Columns:
        positions = np.unravel_index(np.arange(start, stop), shape)
        at = tuple(axis[position] for axis, position in zip(axes, positions, strict=True))
        return {"miner": arrays.miners[at[1]], "metric": arrays.metrics[at[2]], **columns(at)}

    return Listing(int(np.prod(shape)), rows)


def _coalitions(arrays: StudyArrays, selection: RowFilter) -> Bools:
    """Return for each coalition whether the filters choose it."""
    lattice = arrays.lattice
    numbers, kept = np.arange(len(lattice)), np.ones(len(lattice), bool)
    if selection.feature:
        for features, rows in lattice.blocks.items():
            kept[rows.start : rows.stop] = not set(features).isdisjoint(selection.feature)
    if selection.coalition:
        kept &= np.isin(numbers, selection.coalition)
    if selection.game:
        kept &= np.isin(numbers, lattice.games[np.array(selection.game) - lattice.games[0, -1]])
    return kept


def _logs(arrays: StudyArrays, selection: RowFilter) -> Ints:
    """Return the positions of the logs that the filters choose."""
    kept = np.ones(len(arrays.log_ids), bool)
    if selection.feature or selection.coalition or selection.game:
        kept &= _coalitions(arrays, selection) @ arrays.members > 0
    if selection.log_id:
        kept &= np.isin(arrays.log_ids, selection.log_id)
    return np.flatnonzero(kept)

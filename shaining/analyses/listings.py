"""The long tables. Each is counted first, and only the rows that are asked for are ever made."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from shaining.analyses.attribution import Attribution, Cell
from shaining.analyses.evidence import CAUSES, Evidence
from shaining.analyses.query import Selection
from shaining.games.lattice import ABSENT
from shaining.numerics.arrays import Bools, Ints


class Listing(NamedTuple):
    total: int
    rows: Callable[[int, int], pd.DataFrame]  # from start to stop, with 0 <= start < stop <= total


def utilities(attribution: Attribution, selection: Selection) -> Listing:
    evidence = attribution.evidence

    def rows(at: tuple[Ints, ...]) -> dict[str, np.ndarray]:
        counts = {name: array[at] for name, array in evidence.utilities._asdict().items()}
        return {
            "coalition": evidence.coalition_texts[at[0]],
            **counts,
            "cause": CAUSES[evidence.states[at]],
            "baseline": np.full(len(at[0]), attribution.baseline, object),
        }

    return _per_cell(evidence, np.flatnonzero(_coalitions(evidence, selection)), selection, rows)


def logs(attribution: Attribution, selection: Selection) -> Listing:
    evidence = attribution.evidence
    chosen = _logs(evidence, selection)
    served = np.bincount(evidence.members.indices, minlength=len(evidence.log_ids))

    def rows(start: int, stop: int) -> pd.DataFrame:
        at = chosen[start:stop]
        return pd.DataFrame(
            {"log_id": evidence.log_ids[at], "origin": evidence.origins[at], "n_coalitions": served[at]}
        )

    return Listing(len(chosen), rows)


def measurements(attribution: Attribution, selection: Selection) -> Listing:
    evidence = attribution.evidence

    def rows(at: tuple[Ints, ...]) -> dict[str, np.ndarray]:
        return {
            "log_id": evidence.log_ids[at[0]],
            "origin": evidence.origins[at[0]],
            "value": evidence.study.values[at],
            "cause": CAUSES[evidence.study.states[at]],
        }

    return _per_cell(evidence, _logs(evidence, selection), selection, rows)


def shapley(attribution: Attribution, selection: Selection) -> Listing:
    """By miner, metric, game and feature."""
    evidence = attribution.evidence
    wanted = _coalitions(evidence, selection)[evidence.lattice.games[:, -1]]
    per_game = evidence.spec.max_players if selection.feature is None else 1
    cells = list(product(selection.miners, selection.metrics))
    starts = np.cumsum([0, *(np.count_nonzero(attribution.complete[at] & wanted) * per_game for at in cells)])

    def rows(start: int, stop: int) -> pd.DataFrame:
        frames = []
        for at, first, last in zip(cells, starts, starts[1:], strict=False):
            low, high = max(start, first) - first, min(stop, last) - first
            if low < high:
                games = np.flatnonzero(attribution.complete[at] & wanted)
                cell = Cell(attribution, *at, games[low // per_game : -(-high // per_game)])
                frames.append(_shapley_rows(cell, selection.feature)[low % per_game :][: high - low])
        return pd.concat(frames, ignore_index=True)

    return Listing(int(starts[-1]), rows)


def _shapley_rows(cell: Cell, feature: int | None) -> pd.DataFrame:
    at = np.nonzero(np.ones(cell.features.shape) if feature is None else cell.features == feature)
    return pd.DataFrame(
        {
            "game": cell.evidence.coalition_texts[cell.subsets[at[0], -1]],
            "feature": cell.evidence.features[cell.features[at]],
            "feature_value": cell.evidence.value_of[cell.players[at]],
            "shapley_value": cell.shapley[at],
            **cell.names,
        }
    )


def _per_cell(
    evidence: Evidence,
    items: Ints,
    selection: Selection,
    columns: Callable[[tuple[Ints, ...]], dict[str, np.ndarray]],
) -> Listing:
    """A row per item, miner and metric."""
    axes = items, np.array(selection.miners), np.array(selection.metrics)
    shape = tuple(map(len, axes))

    def rows(start: int, stop: int) -> pd.DataFrame:
        positions = np.unravel_index(np.arange(start, stop), shape)
        at = tuple(axis[position] for axis, position in zip(axes, positions, strict=True))
        return pd.DataFrame(
            {"miner": evidence.miners[at[1]], "metric": evidence.metrics[at[2]], **columns(at)}
        )

    return Listing(int(np.prod(shape)), rows)


def _coalitions(evidence: Evidence, selection: Selection) -> Bools:
    lattice = evidence.lattice
    kept = np.ones(len(lattice), bool)
    if selection.feature is not None:
        kept &= lattice.players[:, selection.feature] != ABSENT
    if selection.coalition is not None:
        kept &= np.arange(len(lattice)) == selection.coalition
    if selection.game is not None:
        kept &= np.isin(np.arange(len(lattice)), lattice.games[selection.game - lattice.games[0, -1]])
    return kept


def _logs(evidence: Evidence, selection: Selection) -> Ints:
    kept = np.ones(len(evidence.log_ids), bool)
    if (selection.feature, selection.coalition, selection.game) != (None, None, None):
        kept &= _coalitions(evidence, selection) @ evidence.members > 0
    if selection.log_id is not None:
        kept &= evidence.log_ids == selection.log_id
    return np.flatnonzero(kept)

"""How much each feature matters, and each of its values."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from shaining.analyses.games.activities import ActivityCell
from shaining.analyses.games.attribution import CONSTANT, ENTANGLED, EXACT, Attribution, Cell, averaging
from shaining.analyses.statistics.flips import FlippedCell
from shaining.analyses.statistics.intervals import estimate_noise, half_widths, half_widths_of_games
from shaining.analyses.statistics.permutations import count_permutations, permuted_shapley
from shaining.analyses.tables.own_effects import OwnEffects
from shaining.games.shapley import group_means
from shaining.numerics.arrays import Floats, Ints

_NUMBERS = ["mean_shapley", "mean_abs_shapley", "share", "ci_low", "ci_high", "noise_floor"]
_UNREPLICATED = "No coalition has two logs, so the interval counts all differences between logs as noise."


def importance(attribution: Attribution, own: OwnEffects | None = None) -> Iterator[pd.DataFrame]:
    features = attribution.arrays.features
    for cell in attribution.cells():
        means = _means(cell, cell.features, pd.DataFrame({"feature": features}))
        if own:
            means = own.beside_importance(means)
        yield means.sort_values("share", ascending=False, kind="stable")


def effects(attribution: Attribution) -> Iterator[pd.DataFrame]:
    for cell in attribution.cells():
        yield _means(cell, cell.players, attribution.arrays.player_frame)


def _means(cell: Cell, groups: Ints, labels: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each group of seats that has a complete game."""
    average = averaging(groups, len(labels))
    mean, size, _, n_games = group_means(cell.shapley, groups, len(labels))
    half: Floats | float
    floor: Floats | float
    note: list[str | None] | str | None
    if isinstance(cell, ActivityCell):
        half, floor, note = cell.shares.half_width, np.nan, cell.note
    elif cell.arrays.exact:
        half, floor, note = 0.0, np.nan, EXACT
    elif cell.constant:
        half, floor, note = 0.0, size, CONSTANT
    elif isinstance(cell, FlippedCell):
        half, floor, note = cell.uncertainty(groups, len(labels))
    else:
        # A mean settles with far fewer permutations than the tail of a test does.
        n = count_permutations(cell.arrays) // 5
        floor = average @ sum(np.abs(values).sum(axis=0) for values in permuted_shapley(cell, n)) / n
        noise = estimate_noise(cell)
        from_logs = half_widths(cell, noise, groups, len(labels))
        half = np.hypot(from_logs, half_widths_of_games(cell, groups, len(labels)))
        note = None if noise.replicated else _UNREPLICATED
    frame = labels.assign(
        n_games=n_games,
        mean_shapley=mean,
        mean_abs_shapley=size,
        share=size / (np.nansum(size) or 1),
        ci_low=mean - half,
        ci_high=mean + half,
        noise_floor=floor,
        note=note,
        **cell.names,
    )
    if (entangled := labels["feature"].isin(cell.arrays.features[cell.attribution.entangled])).any():
        frame.loc[entangled, _NUMBERS] = np.nan
        frame["note"] = frame["note"].mask(entangled, ENTANGLED)
    return frame[frame["n_games"] > 0]

"""Whether a feature contributes more as its value rises."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd
from scipy import special

from shaining.analyses.attribution import CONSTANT, Attribution, Cell
from shaining.analyses.permutations import ALPHA, count_permutations, max_t, permuted_shapley
from shaining.arrays import Floats, Ints

BANDS = {"strong": 0.5, "moderate": 0.3, "weak": 0.1}
MIN_GAMES = 3
# Shapley values this close, relative to the metric's size, differ only by rounding.
_TIE = 1e-13


def correlations(attribution: Attribution) -> Iterator[pd.DataFrame]:
    found = [row for cell in attribution.cells() for row in _rows(cell)]
    if not found:
        return
    frame = pd.DataFrame([row for row, _ in found]).assign(rho=np.nan, p_value=np.nan)
    tested = frame["note"].isna()
    if tested.any():
        rhos = np.column_stack([rho for _, rho in found if rho is not None])
        frame.loc[tested, "rho"] = rhos[0]
        # Fisher's transform stretches the ends, where rho alone could never be far enough from its mean.
        frame.loc[tested, "p_value"] = max_t(np.arctanh(rhos.clip(-0.999, 0.999)), two_sided=True)
    size, spare = frame["rho"].abs(), frame["n_games"] - 2
    yield frame.assign(
        significant=frame["p_value"] <= ALPHA,
        band=np.select([size > edge for edge in BANDS.values()], list(BANDS), "none"),
        p_naive=special.betainc(spare / 2, 0.5, 1 - size**2),  # the two-sided t-test of rho
    )


def _rows(cell: Cell) -> Iterator[tuple[dict[str, object], Floats | None]]:
    """Per feature: its row so far, and rho as observed and under each permutation if it has one."""
    players, shapley = cell.players.ravel(), cell.shapley.ravel()
    tie = _TIE * np.abs(cell.measurements).max()
    seats = {feature: np.flatnonzero(cell.features == feature) for feature in np.unique(cell.features)}
    notes = {feature: _obstacle(cell, players[at], shapley[at], tie) for feature, at in seats.items()}
    tests = {feature: _Spearman(players[at], tie) for feature, at in seats.items() if not notes[feature]}
    rhos: dict[int, list[Floats]] = {feature: [] for feature in tests}
    for batch in chain(
        [shapley[None]], permuted_shapley(cell, count_permutations(cell.evidence) * bool(tests))
    ):
        for feature, spearman in tests.items():
            rhos[feature].append(spearman(batch.take(seats[feature], axis=1)))
    for feature, at in seats.items():
        row = {"feature": cell.evidence.features[feature], "n_games": len(at), "note": notes[feature]}
        yield {**cell.names, **row}, np.concatenate(rhos[feature]) if feature in rhos else None


def _obstacle(cell: Cell, players: Ints, shapley: Floats, tie: float) -> str | None:
    if cell.constant:
        return CONSTANT
    if np.ptp(players) == 0:
        return "The complete games hold only one value of the feature. A correlation needs two."
    if len(players) < MIN_GAMES:
        return f"Too few complete games. A correlation needs {MIN_GAMES}."
    if np.ptp(shapley) <= 2 * tie:
        return "The feature's Shapley value is the same in every game."
    return None


class _Spearman:
    """rho of a feature's values with many sets of Shapley values, which is most of the permutations' work."""

    def __init__(self, players: Ints, tie: float) -> None:
        _, self._codes, counts = np.unique(players, return_inverse=True, return_counts=True)
        self._x_ranks = np.cumsum(counts) - (counts + len(players)) / 2  # per code, less the mean rank
        self._x_squares = counts @ self._x_ranks**2
        self._bits = len(counts).bit_length()
        self._tie = tie

    def __call__(self, values: Floats) -> Floats:
        """[row]: rho for each row of values, and 0 for a constant one."""
        # With the code in each key's low bits, a plain sort does the work of the much slower argsort.
        keys = (values / self._tie).astype(np.int64)
        keys <<= self._bits
        keys |= self._codes
        keys.sort(axis=1)
        x = self._x_ranks.take(keys & ((1 << self._bits) - 1))
        keys >>= self._bits
        n, rises = keys.shape[1], np.ones(keys.shape, bool)
        np.greater(keys[:, 1:], keys[:, :-1] + 1, out=rises[:, 1:])
        if rises.all():
            y = np.broadcast_to(np.arange(n) - (n - 1) / 2, keys.shape)
        else:
            starts = np.flatnonzero(rises)
            lengths = np.diff(starts, append=keys.size)
            y = np.repeat(starts - starts // n * n + (lengths - n) / 2, lengths).reshape(keys.shape)
        scale = np.sqrt(np.vecdot(y, y) * self._x_squares)
        return np.asarray(np.vecdot(x, y) / np.where(scale, scale, 1)).clip(-1, 1)

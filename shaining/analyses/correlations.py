"""Whether a feature contributes more as its value rises."""

from collections.abc import Iterator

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
    ranks = {f: _centred_ranks(players[at].astype(float), 0) for f, at in seats.items() if not notes[f]}
    rhos = {f: [_spearman(x, shapley[None, seats[f]], tie)] for f, x in ranks.items()}
    for batch in permuted_shapley(cell, count_permutations(cell.evidence) if ranks else 0):
        for feature, x in ranks.items():
            rhos[feature].append(_spearman(x, np.take(batch, seats[feature], axis=1), tie))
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
    if np.ptp(shapley) <= tie:
        return "The feature's Shapley value is the same in every game."
    return None


def _spearman(x_ranks: Floats, values: Floats, tie: float) -> Floats:
    """[row]: rho of each row of values with x, and 0 for a constant row."""
    order = values.argsort(axis=1)
    ranks = _ranks_in_order(np.take_along_axis(values, order, axis=1), tie)
    scale = np.sqrt(np.einsum("ij,ij->i", ranks, ranks) * (x_ranks**2).sum())
    return np.asarray(np.einsum("ij,ij->i", x_ranks[order], ranks) / np.where(scale, scale, 1)).clip(-1, 1)


def _centred_ranks(values: Floats, tie: float) -> Floats:
    order = values.argsort()
    ranks = np.empty(len(values))
    ranks[order] = _ranks_in_order(values[None, order], tie)[0]
    return ranks


def _ranks_in_order(ascending: Floats, tie: float) -> Floats:
    """The ranks of sorted rows less their mean. Ties share their average."""
    n = ascending.shape[1]
    starts = np.flatnonzero(np.diff(ascending, axis=1, prepend=-np.inf) > tie)
    lengths = np.diff(starts, append=ascending.size)
    return np.repeat(starts % n + (lengths - n) / 2, lengths).reshape(ascending.shape)

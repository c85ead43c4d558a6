"""Whether a feature contributes more as its value rises.

rho describes the trend, but permuting logs cannot test rho itself. It has no scale: where another feature
explains most of a metric, a chance tilt in an idle feature's tiny values gives a rho that permutations never
reach. So the verdict tests the tilt's size: the covariance of the value's rank and the Shapley value. It is
taken on the ranks of the measurements, so that a few extreme logs neither make nor hide a trend. Marginal
games and those of factors measure the same tilt against its standard error.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from shaining.analyses.games.attribution import CONSTANT, ENTANGLED, Attribution, Cell
from shaining.analyses.statistics.flips import FlippedCell
from shaining.analyses.statistics.permutations import (
    ALPHA,
    count_permutations,
    max_t,
    max_t_of_scores,
    permuted,
)
from shaining.analyses.statistics.replicates import min_p
from shaining.analyses.tables.findings import BANDS, strength_of
from shaining.analyses.tables.own_effects import OwnEffects
from shaining.numerics.arrays import Floats, Ints
from shaining.studies.kinds import kind_of

MIN_GAMES = 3
# Shapley values this close, relative to the metric's size, differ only by rounding.
_TIE = 1e-12


def correlations(attribution: Attribution, own: OwnEffects | None = None) -> Iterator[pd.DataFrame]:
    found = [_trends(cell) for cell in attribution.cells()]
    if not found:
        return
    frame = pd.concat([rows for rows, _ in found], ignore_index=True)
    frame = frame.assign(p_value=np.nan, attribution=attribution.method)
    tested = frame["rho"].notna().to_numpy()
    if tested.any():
        tilts = np.hstack([tilts for _, tilts in found])[:, tested]
        # A tilt one way is no evidence for a rho the other way.
        agree = tilts[0] * strength_of(frame)[tested] > 0
        frame.loc[tested, "p_value"] = np.where(agree, _p_values(attribution, tilts), 1)
    size, spare = frame["rho"].abs(), (frame["n_games"] - 2).replace(0, np.nan)
    frame = frame.assign(
        significant=frame["p_value"] <= ALPHA,
        band=np.select([strength_of(frame).abs() > edge for edge in BANDS.values()], list(BANDS), "none"),
        p_naive=special.betainc(spare / 2, 0.5, 1 - size**2),  # the two-sided t-test of rho
    )
    if attribution.method == "marginal":
        frame["held_equal"] = frame["significant"].map({True: "holds", False: None})
        frame.loc[frame["note"] == ENTANGLED, "held_equal"] = "entangled"
    yield own.beside_correlations(frame) if own else frame


def _p_values(attribution: Attribution, tilts: Floats) -> Floats:
    if attribution.method == "marginal":
        return max_t_of_scores(np.abs(tilts))
    return min_p(tilts) if attribution.arrays.spec.causal else max_t(tilts, two_sided=True)


def _trends(cell: Cell) -> tuple[pd.DataFrame, Floats]:
    """Return a row per feature, and its tilt as [observed and each permutation, feature]."""
    arrays, features = cell.arrays, np.unique(cell.features)
    steps = np.rint(cell.shapley / (_TIE * np.abs(cell.measurements).max() or 1))
    contrasts, rows = np.zeros((len(features), len(arrays.value_of))), []
    for feature, contrast in zip(features, contrasts, strict=True):
        players, values = cell.players[cell.features == feature], steps[cell.features == feature]
        note = ENTANGLED if cell.attribution.entangled[feature] else _obstacle(cell, players, values)
        row = {"feature": arrays.features[feature], "n_games": len(players), "rho": np.nan, "pearson": np.nan}
        if not note:
            x = _centred_ranks(players)
            row["rho"], row["pearson"] = np.asarray(np.corrcoef([x, _centred_ranks(values), values]))[0, 1:]
            contrast[:] = np.bincount(players, x, len(contrast)) / np.abs(x).sum()
        rows.append(row | {"note": note})

    frame = pd.DataFrame(rows).assign(**cell.names)
    if isinstance(cell, FlippedCell):
        return frame, cell.flipped_contrasts(contrasts)
    per_log = contrasts @ cell.load(cell.players, len(arrays.value_of)) @ cell.weights
    ranks = _centred_ranks(cell.measurements)
    batches = [ranks[None] @ per_log.T]
    batches += [batch @ per_log.T for batch in permuted(cell, ranks, count_permutations(arrays))]
    return frame, np.concatenate(batches)


def _obstacle(cell: Cell, players: Ints, values: Floats) -> str | None:
    if cell.constant:
        return CONSTANT
    if np.ptp(players) == 0:
        player = kind_of(cell.arrays.spec).words.player
        return f"The complete games hold only one value of the {player}. A correlation needs two."
    # Flips can test the difference between two games.
    if len(players) < MIN_GAMES and not isinstance(cell, FlippedCell):
        return f"Too few complete games. A correlation needs {MIN_GAMES}."
    if np.ptp(values) == 0:
        return "The feature's Shapley value is the same in every game."
    return None


def _centred_ranks(values: np.ndarray) -> Floats:
    return np.asarray(pd.Series(values).rank()) - (len(values) + 1) / 2

"""Intervals for means of Shapley values, which are linear in the measurements of logs."""

import numpy as np
from scipy import sparse, special

from shaining.analyses.attribution import Cell
from shaining.analyses.permutations import ALPHA
from shaining.arrays import Floats, Ints
from shaining.games.shapley import index_weights


def half_widths(cell: Cell, groups: Ints, n_groups: int) -> Floats:
    """[group]: half the interval of the mean over the seats ([game, seat]) of each group."""
    weights = index_weights(cell.players.shape[1])
    load = sparse.csr_array((n_groups, len(cell.utility)))
    for seat in range(weights.shape[1]):
        at = np.repeat(groups[:, seat], len(weights)), cell.subsets.ravel()
        load += sparse.csr_array((np.tile(weights[:, seat], len(groups)), at), load.shape)
    load = sparse.diags_array(1 / np.maximum(np.bincount(groups.ravel(), minlength=n_groups), 1)) @ load
    variance = (load @ cell.weights).power(2).sum(axis=1) * cell.measurements.var()
    return np.asarray(special.ndtri(1 - ALPHA / 2) * np.sqrt(variance))

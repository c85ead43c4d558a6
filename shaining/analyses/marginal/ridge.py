"""Ridge regression in which the data choose how strongly each term is shrunk, with the errors of its weights.

A term is a group of columns. One that explains nothing shrinks away, and so takes no credit. The penalties
maximise the marginal likelihood, by MacKay's updates (automatic relevance determination).
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from shaining.numerics.arrays import Bools, Floats, Ints

_ROUNDS = 6
_CHUNK = 4000  # rows at a time
# Variances, relative to the target's. A penalty is the variance of the noise over that of a weight.
_FREE_VARIANCE, _FIRST_VARIANCE, _FIRST_NOISE, _LEAST_NOISE = 10, 0.003, 0.3, 1e-6
_DOUBT = 1  # degrees of freedom that count against each term, so that one which fits only noise fades
_LEAST_FREEDOM = 0.05  # A term that uses less of a degree of freedom is dropped.


class Ridge(NamedTuple):
    """A fit of a target whose variance is 1. Its arrays are about the columns that it has `kept`."""

    kept: Ints
    weights: Floats
    root: Floats  # `root.T @ root` is the inverse of the penalised Gram matrix
    variances: Floats  # of each weight, before the data
    noise: float  # the variance of a residual
    freedom: float  # the degrees of freedom that the fit uses up

    def errors(self, pulls: Floats) -> Floats:
        """Return the parts of the weights' errors, from X'r of independent groups of rows: [column, group].

        What the penalties took from the weights is uncertain too, and is spread over the groups at random.
        """
        drawn = np.random.default_rng(0).standard_normal(pulls.shape)
        shrunk = drawn * (self.noise / np.sqrt(self.variances * pulls.shape[1]))[:, None]
        return np.asarray(self.root.T @ (self.root @ (pulls + shrunk)))


def gram_of(rows: np.ndarray) -> Floats:
    """Return X'X in double precision, without a copy of all rows."""
    gram = np.zeros((rows.shape[1],) * 2)
    for start in range(0, len(rows), _CHUNK):
        chunk = rows[start : start + _CHUNK].astype(float)
        gram += chunk.T @ chunk
    return gram


def fit_ridge(
    gram: Floats, moments: Floats, n: float, terms: Ints, free: Bools, rounds: int = _ROUNDS
) -> Ridge:
    """Fit a standardised target y on n rows X, from X'X and X'y. The `free` columns keep a weak penalty."""
    kept, noise = np.arange(len(terms)), _FIRST_NOISE
    variances = np.where(free, _FREE_VARIANCE, _FIRST_VARIANCE)
    for left in reversed(range(rounds)):
        penalties, penalised = noise / variances, gram[kept].take(kept, axis=1)
        penalised[np.diag_indices(len(kept))] += penalties
        lower = linalg.cholesky(penalised.T, lower=True, overwrite_a=True, check_finite=False)
        root = linalg.lapack.dtrtri(lower, lower=True, overwrite_c=True)[0]
        weights = root.T @ (root @ moments[kept])
        used = 1 - penalties * np.einsum("ij,ij->j", root, root)
        squares = n - weights @ (moments[kept] + penalties * weights)
        fit = Ridge(kept, weights, root, variances, noise, used.sum())
        noise = max(squares / max(n - fit.freedom, 1), _LEAST_NOISE)
        if left:
            freedom, sizes = (np.bincount(terms[kept], each)[terms[kept]] for each in (used, weights**2))
            stays = free[kept] | ((freedom > _LEAST_FREEDOM) & (sizes > 0))
            found = np.minimum(sizes / (freedom + _DOUBT), _FREE_VARIANCE)
            kept, variances = kept[stays], np.where(free[kept], _FREE_VARIANCE, found)[stays]
    return fit._replace(noise=noise)

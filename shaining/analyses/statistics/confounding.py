"""Trends that belong to another feature (Simpson's paradox).

Features go together, and a game that lacks one gives its credit to the others. So free ordering can go with
higher precision only because small logs have more of it, and with lower precision among logs of one size.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy import special

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.statistics.permutations import ALPHA
from shaining.numerics.arrays import Floats, equal_columns

# It reverses more trends than all others, so it is held equal even where it is only a predictor.
_ACTIVITIES = "n_unique_activities"
_LEAST_LOGS = 20
_LEAST_RHO = 0.1  # a weaker partial correlation is no trend, however significant


def reversed_by(arrays: StudyArrays, trends: pd.DataFrame) -> "pd.Series[str]":
    """Return, for each significant trend that reverses, the feature at whose equal values it does.

    It rests on the base sample, whose logs are independent. Bonferroni's correction covers all its tests.
    """
    study, spec, found = arrays.study, arrays.spec, {}
    features = [name for name in spec.kept_features if name in spec.features or name == _ACTIVITIES]
    if spec.is_survey and study.sample.feature_values is not None and len(features) > 1:
        firsts, counts = arrays.distinct_logs
        logs = firsts[counts[[0]].indices]
        values = study.sample.feature_values[np.ix_(logs, list(map(spec.kept_features.index, features)))]
        level = ALPHA / max(len(trends) * (len(features) - 1), 1)
        for (miner, metric), rows in trends.groupby(["miner", "metric"]):
            scores = study.values[logs, spec.labels.index(miner), spec.metrics.index(metric)]
            against = _by_pairs(values, scores, level)
            for row, feature, rho in zip(rows.index, rows["feature"], rows["rho"], strict=True):
                others = against[features.index(feature)] * -np.sign(rho)
                if others.max() > _LEAST_RHO:
                    found[row] = features[others.argmax()]
    return pd.Series(found, dtype=object)


def _by_pairs(values: Floats, scores: Floats, level: float) -> Floats:
    """Return `_reversals` for each pair of features, on all logs that have values for those two."""
    against = np.zeros((values.shape[1],) * 2)
    for group, others in product(equal_columns(np.isfinite(values)), repeat=2):
        both = group if group is others else group + others
        found = _reversals(np.column_stack([values[:, both], scores]), level)
        against[np.ix_(group, others)] = found[: len(group), -len(others) :]
    return against


def _reversals(columns: Floats, level: float) -> Floats:
    """Return Spearman's partial rho of each feature and the last column, as [feature, feature held equal].

    It is 0 unless it is significant, and has another sign than the plain rho.
    """
    known = pd.DataFrame(columns[np.isfinite(columns).all(axis=1)])
    ranked = known.corr("spearman", _LEAST_LOGS).to_numpy()
    between, plain = ranked[:-1, :-1], ranked[:-1, -1:]
    # A constant column, or two that are in the same order, give NaN, which is not significant.
    unexplained = (1 - between**2) * (1 - plain.T**2)
    partial = (plain - between * plain.T) / np.sqrt(np.where(unexplained > 1e-9, unexplained, np.nan))
    p_values = special.betainc((len(known) - 3) / 2, 0.5, np.maximum(1 - partial**2, 0))
    return np.where((p_values <= level) & (partial * plain < 0), partial, 0)

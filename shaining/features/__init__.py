"""Features of event logs, with FEEED's names and definitions where it has them."""

from shaining.features.catalogue import (
    FEATURES,
    PAPER_FEATURES,
    PREDICTORS,
    REAL_LIFE_FEATURES,
    Feature,
    choose_features,
    find_feature,
)
from shaining.features.compute import compute_features

__all__ = [
    "FEATURES",
    "PAPER_FEATURES",
    "PREDICTORS",
    "REAL_LIFE_FEATURES",
    "Feature",
    "choose_features",
    "compute_features",
    "find_feature",
]

"""Exact Shapley values and pairwise interactions, for many games at once."""

from functools import cache
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np

from shaining.numerics.arrays import Floats, Ints


@cache
def index_weights(n_players: int, order: int = 1) -> Floats:
    """[subset, group]: the weight of each subset's utility in the Shapley index of each group of players.

    Bit `i` of a subset stands for player `i`. The groups are those of `order` players, in the order of
    `itertools.combinations`. Order 1 gives Shapley values, and order 2 the Shapley interaction index.
    """
    subsets = np.arange(1 << n_players)
    others = n_players - order
    by_size = np.array([1 / ((others + 1) * comb(others, size)) for size in range(others + 1)])
    groups = list(combinations(range(n_players), order))
    weights = np.empty((len(subsets), len(groups)))
    for column, group in enumerate(groups):
        inside = sum(1 << player for player in group)
        sign = np.where(np.bitwise_count(inside & ~subsets) % 2, -1, 1)
        weights[:, column] = sign * by_size[np.bitwise_count(subsets & ~inside)]
    weights.flags.writeable = False
    return weights


class Means(NamedTuple):
    """Statistics of Shapley values, with an entry per group. An empty group has the count 0, and else NaN."""

    mean: Floats
    mean_abs: Floats
    spread: Floats  # the standard deviation
    n: Ints


def group_means(values: Floats, groups: Ints, n_groups: int) -> Means:
    """Shapley values averaged over games. `groups` gives each value's feature, player or pair of features."""
    values, groups = values.ravel(), groups.ravel()
    n = np.bincount(groups, minlength=n_groups)

    def mean_of(numbers: Floats) -> Floats:
        return np.asarray(np.bincount(groups, numbers, n_groups) / np.where(n, n, np.nan))

    mean = mean_of(values)
    return Means(mean, mean_of(np.abs(values)), np.sqrt(mean_of((values - mean[groups]) ** 2)), n)


def shapley_values(utilities: Floats, order: int = 1) -> Floats:
    """[..., subset] to [..., player]. A game that lacks a utility (NaN) has only NaN: nothing is imputed."""
    n_players = utilities.shape[-1].bit_length() - 1
    # The weights of a player add up to 0. Taking v(empty) off first keeps a constant game exactly 0.
    return (utilities - utilities[..., :1]) @ index_weights(n_players, order)

"""Exact Shapley values and pairwise interactions, for many games at once."""

from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from shaining.numerics.arrays import Floats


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


def shapley_values(utilities: Floats, order: int = 1) -> Floats:
    """[..., subset] to [..., player]. A game that lacks a utility (NaN) has only NaN: nothing is imputed."""
    n_players = utilities.shape[-1].bit_length() - 1
    # The weights of a player add up to 0. Taking v(empty) off first keeps a constant game exactly 0.
    return (utilities - utilities[..., :1]) @ index_weights(n_players, order)

"""Which coalitions of a game are measured, where it has too many players to measure them all."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import combinations
from math import comb
from random import Random

import numpy as np

from shaining.errors import InputError
from shaining.games.lattice import Lattice
from shaining.numerics.arrays import Ints

# Fewer coalitions of one size would not show how much they differ.
_LEAST_PER_SIZE = 4


def least_by_size(n_players: int) -> list[int]:
    """Count what every sample has of each size from 1 up: each player alone, all but each, and a few more."""
    n = n_players
    return [comb(n, size) if size in (1, n - 1, n) else _LEAST_PER_SIZE for size in range(1, n + 1)]


def counts_by_size(n_players: int, n_coalitions: int) -> list[int]:
    """Share a number of coalitions out among the sizes from 1 up. No size gets more than it has.

    The counts follow Neyman's rule. A coalition weighs most in the Shapley values if its size is near either
    end, and a small one is cheaper to measure.
    """
    n, counts = n_players, np.array(least_by_size(n_players))
    sizes = np.arange(1, n + 1)
    most = np.array([min(comb(n, size), n_coalitions) for size in range(1, n + 1)])
    shares = (sizes * np.maximum(n - sizes, 1) * (0.1 + (sizes / n) ** 1.5)) ** -0.5
    for _ in range(min(n_coalitions, 2**n - 1) - counts.sum()):
        counts[np.where(counts < most, counts / shares, np.inf).argmin()] += 1
    return [int(count) for count in counts]


def draw_coalitions(counts: Sequence[int], seed: int) -> list[tuple[int, ...]]:
    """Draw so many distinct coalitions of each size from 1 up, each size as a simple random sample.

    A stored study has only the counts and the seed, so this must never change its output. Python promises
    that for `Random.random`, and NumPy does not for its generators.
    """
    n, uniform, drawn = len(counts), Random(seed).random, []
    for size, count in enumerate(counts, 1):
        chosen = set(combinations(range(n), size)) if count == comb(n, size) else set()
        while len(chosen) < count:
            chosen.add(tuple(sorted(sorted(range(n), key=lambda _: uniform())[:size])))
        drawn += sorted(chosen)
    return drawn


class SampledLattice(Lattice):
    """The drawn coalitions of one game, whose players each have the value 1.

    They are numbered as in a whole lattice, so the first is the empty one and the last holds all players.
    """

    def __init__(self, players: Collection[str], counts: Sequence[int], seed: int) -> None:
        super().__init__({name: [1.0] for name in players}, 0)
        self.max_players = len(players)
        for number, block in enumerate(draw_coalitions(counts, seed), 1):
            self.blocks[block] = range(number, number + 1)
        self._size = len(self.blocks)

    def _positions(self, block: Sequence[int]) -> Ints:
        return np.zeros((1, len(block)), np.int16)

    def _number(self, block: tuple[int, ...], positions: Ints) -> Ints:
        if block not in self.blocks:
            raise InputError(
                "This coalition is not in the study's sample. The table utilities lists those that are."
            )
        return super()._number(block, positions)

    @cached_property
    def games(self) -> Ints:
        """The one game, with all its drawn coalitions. Their positions are not the bits of their players."""
        return np.arange(len(self))[None]

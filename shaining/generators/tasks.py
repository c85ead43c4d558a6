"""What the native generator and its workers send each other."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shaining.features import Feature
from shaining.games.lattice import ABSENT, Lattice
from shaining.generators.recipes import TreeRecipe
from shaining.numerics.arrays import Floats, Ints


class Grid(NamedTuple):
    """A lattice and its tolerances, as arrays for kernels."""

    targets: Floats  # [feature, position], ascending
    n_values: Ints
    tolerances: Floats
    blocks: Ints  # [block, player]: the features of the lattice's blocks, padded with ABSENT
    block_starts: Ints  # the first coalition of each block, and last the number of coalitions

    @classmethod
    def of(cls, lattice: Lattice, tolerances: Sequence[float]) -> Self:
        n_values = np.array([len(values) for values in lattice.values])
        targets = np.zeros((len(n_values), n_values.max()))
        for row, values in zip(targets, lattice.values, strict=True):
            row[: len(values)] = values
        blocks = [[*block, *[ABSENT] * (lattice.max_players - len(block))] for block in lattice.blocks]
        return cls(
            targets=targets,
            n_values=n_values,
            tolerances=np.array(tolerances, float),
            blocks=np.array(blocks, np.int8),
            block_starts=np.array([*(rows.start for rows in lattice.blocks.values()), len(lattice)]),
        )


class Problem(NamedTuple):
    """What a worker needs to know of a study."""

    features: list[Feature]  # in the grid's order
    grid: Grid
    traces: tuple[int, int]
    activities: tuple[int, int]
    seed: int


class Candidate(NamedTuple):
    """A log that was played out."""

    recipe: TreeRecipe
    values: Floats  # of the problem's features
    n_events: int


class Match(NamedTuple):
    """A log, and the coalitions whose targets it meets."""

    candidate: Candidate
    log_id: str
    coalitions: Ints


class Search(NamedTuple):
    """One local search for a log that meets a coalition."""

    coalition: int
    start: TreeRecipe
    start_values: Floats
    steps: int
    seed: int


class Closest(NamedTuple):
    """The log that came closest to a coalition."""

    recipe: TreeRecipe
    values: Floats
    distance: float


class SearchResult(NamedTuple):
    coalition: int
    closest: Closest
    steps: int

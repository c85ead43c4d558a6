"""What a sampling generator and its workers send each other."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shaining.features import Feature
from shaining.games.lattice import ABSENT, Lattice
from shaining.generators.options import Space
from shaining.generators.recipes import ProcessRecipe
from shaining.numerics.arrays import Floats, Ints


class Grid(NamedTuple):
    """A lattice and its tolerances, as arrays for kernels."""

    targets: Floats  # [feature, position], ascending
    lows: Floats  # [feature, position]: the least value that meets the target
    highs: Floats
    n_values: Ints
    tolerances: Floats  # per feature: the unit in which a search measures how far it is from a target
    blocks: Ints  # [block, player]: the features of the lattice's blocks, padded with ABSENT
    block_starts: Ints  # the first coalition of each block, and last the number of coalitions

    @classmethod
    def of(
        cls, lattice: Lattice, tolerances: Sequence[float], intervals: Sequence[tuple[Floats, Floats]]
    ) -> Self:
        n_values = np.array([len(values) for values in lattice.values])
        targets, lows, highs = table = np.zeros((3, len(n_values), n_values.max()))
        for feature, (values, interval) in enumerate(zip(lattice.values, intervals, strict=True)):
            table[:, feature, : len(values)] = values, *interval
        blocks = [[*block, *[ABSENT] * (lattice.max_players - len(block))] for block in lattice.blocks]
        return cls(
            targets=targets,
            lows=lows,
            highs=highs,
            n_values=n_values,
            tolerances=np.array(tolerances, float),
            blocks=np.array(blocks, np.int8),
            block_starts=np.array([*(rows.start for rows in lattice.blocks.values()), len(lattice)]),
        )


class Problem(NamedTuple):
    """What a worker needs to know of a study."""

    generator: str
    space: Space
    features: list[Feature]  # in the grid's order
    predictors: list[Feature]  # computed only for the logs that are kept
    grid: Grid
    seed: int


class ProfiledLog(NamedTuple):
    """A log that was played out."""

    recipe: ProcessRecipe
    values: Floats  # of the problem's features
    n_events: int


class Match(NamedTuple):
    """A log, and the coalitions whose targets it meets."""

    candidate: ProfiledLog
    predictors: Floats
    log_id: str
    coalitions: Ints


class LocalSearch(NamedTuple):
    """The start, length and seed of a local search for a log that meets a coalition."""

    coalition: int
    start: ProcessRecipe
    start_values: Floats
    steps: int
    seed: int


class Closest(NamedTuple):
    """The log that came closest to a coalition."""

    recipe: ProcessRecipe
    values: Floats
    distance: float


class SearchResult(NamedTuple):
    coalition: int
    closest: Closest
    steps: int

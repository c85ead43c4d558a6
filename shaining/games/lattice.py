"""All coalitions of a grid, numbered so that arrays can be indexed by coalition."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from math import prod

import numpy as np

from shaining.errors import InputError, unknown_name
from shaining.numerics.arrays import Floats, Ints

ABSENT = -1


def count_coalitions(n_values: Sequence[int], max_players: int) -> int:
    """The number of non-empty coalitions, without listing them."""
    by_size = [1] + [0] * max_players
    for n in n_values:
        for size in range(max_players, 0, -1):
            by_size[size] += n * by_size[size - 1]
    return sum(by_size) - 1


class Lattice:
    """The coalitions of at most `max_players` players, at most one per feature.

    Features are sorted by name and their values ascend. Coalition 0 is the empty one. The others follow by
    size, then by their set of features (a *block*), then by their values, the last feature's running fastest.
    """

    def __init__(self, grid: Mapping[str, Sequence[float]], max_players: int) -> None:
        self.features = tuple(sorted(grid))
        self.values: tuple[Floats, ...] = tuple(np.sort(np.array(grid[f], float)) for f in self.features)
        self.max_players = max_players
        self.blocks: dict[tuple[int, ...], range] = {}
        self._size = 0
        for size in range(max_players + 1):
            for block in combinations(range(len(self.features)), size):
                self.blocks[block] = range(self._size, self._size + prod(self._shape(block)))
                self._size = self.blocks[block].stop

    def __len__(self) -> int:
        return self._size

    def _shape(self, block: Sequence[int]) -> list[int]:
        return [len(self.values[feature]) for feature in block]

    def _positions(self, block: Sequence[int]) -> Ints:
        """[coalition of the block, feature of the block]: the position of the value."""
        shape = self._shape(block)
        return np.indices(shape).reshape(len(block), prod(shape)).T

    def _number(self, block: tuple[int, ...], positions: Ints) -> Ints:
        shape = self._shape(block)
        strides = np.array([prod(shape[i + 1 :]) for i in range(len(block))], np.int64)
        return self.blocks[block].start + positions @ strides

    @cached_property
    def players(self) -> Ints:
        """[coalition, feature]: the position of the feature's value, or ABSENT."""
        players = np.full((len(self), len(self.features)), ABSENT, np.int16)
        for block, rows in self.blocks.items():
            players[rows.start : rows.stop, list(block)] = self._positions(block)
        return players

    def subcoalitions(self, size: int) -> Ints:
        """[coalition of that size, subset]: the coalition that the subset is.

        Bit `i` of a subset stands for the coalition's i-th player, in the order of the features. So the
        first column is the empty coalition, and the last is the coalition itself.
        """
        subsets = [[i for i in range(size) if mask >> i & 1] for mask in range(1 << size)]
        tables = []
        for block in (block for block in self.blocks if len(block) == size):
            positions = self._positions(block)
            columns = [self._number(tuple(block[i] for i in kept), positions[:, kept]) for kept in subsets]
            tables.append(np.stack(columns, axis=1))
        return np.concatenate(tables)

    def games_among(self, players: Mapping[str, float], size: int) -> Ints:
        """The `subcoalitions` of each coalition of that many of these players."""
        chosen = np.full(len(self.features), ABSENT)
        for name, value in players.items():
            feature = self.features.index(name)
            chosen[feature] = np.searchsorted(self.values[feature], value)
        games = self.games if size == self.max_players else self.subcoalitions(size)
        held = self.players[games[0, -1] : games[-1, -1] + 1]
        kept: Ints = games[((held == ABSENT) | (held == chosen)).all(axis=1)]
        return kept

    @cached_property
    def games(self) -> Ints:
        """The `subcoalitions` of each game: of each coalition of `max_players` players."""
        return self.subcoalitions(self.max_players)

    def coalition(self, number: int) -> dict[str, float]:
        """A coalition as feature name to target value."""
        held = enumerate(self.players[number].tolist())
        return {self.features[f]: float(self.values[f][at]) for f, at in held if at != ABSENT}

    def number(self, coalition: Mapping[str, float]) -> int:
        """The inverse of `coalition`."""
        if len(coalition) > self.max_players:
            raise InputError(f"A coalition of this study has at most {self.max_players} players.")
        block, positions = [], []
        for name, value in sorted(coalition.items()):
            if name not in self.features:
                raise unknown_name("feature", name, self.features)
            block.append(self.features.index(name))
            values = self.values[block[-1]].tolist()
            if value not in values:
                raise InputError(f"{name} has no target {value} in this study. Choose from: {values}.")
            positions.append(values.index(value))
        return int(self._number(tuple(block), np.array(positions, np.int64)))


def format_coalition(coalition: Mapping[str, float]) -> str:
    """The text form, `name=value;...` sorted by name. The empty coalition is the empty text.

    A semicolon within a name gets a backslash before it.
    """
    players = (f"{name}={float(value)!r}" for name, value in sorted(coalition.items()))
    return ";".join(player.replace(";", r"\;") for player in players)


def parse_coalition(text: str) -> dict[str, float]:
    parts = (part.replace(r"\;", ";") for part in re.split(r"(?<!\\);", text))
    players = [player.rpartition("=") for player in parts if player.strip()]
    try:
        coalition = {name.strip(): float(value) for name, _, value in players}
    except ValueError:
        raise InputError(f"{text[:200]!r} is not a coalition. Write it as name=value;name=value.") from None
    if len(coalition) < len(players):
        raise InputError(f"{text[:200]!r} names a feature twice. A coalition has one value per feature.")
    return coalition

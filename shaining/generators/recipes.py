"""What the native generator stores in place of a log."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shaining.numerics.arrays import Ints
from shaining.specs.sample import Recipe

# A tree is binary, and is written as its nodes in prefix order: these codes, or else that of an activity.
SILENT, SEQUENCE, CHOICE, PARALLEL, LOOP = -1, -2, -3, -4, -5
VERSION = 2


class TreeRecipe(NamedTuple):
    """A process tree, and how it is played out."""

    tree: bytes  # its nodes, as little-endian int16
    n_traces: int
    seed: int

    @classmethod
    def of(cls, nodes: Ints | Sequence[int], n_traces: int, seed: int) -> Self:
        return cls(np.asarray(nodes, "<i2").tobytes(), n_traces, seed)

    def nodes(self) -> Ints:
        return np.frombuffer(self.tree, "<i2").copy()

    def to_bytes(self) -> bytes:
        return np.array([self.n_traces, self.seed], "<i8").tobytes() + self.tree

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(stored[16:], *np.frombuffer(stored[:16], "<i8").tolist())

    def stored(self, version: int = VERSION) -> Recipe:
        return Recipe("native", version, self.to_bytes())

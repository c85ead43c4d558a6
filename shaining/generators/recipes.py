"""What the generators `native` and `realistic` store in place of a log."""

from typing import NamedTuple, Self

import numpy as np

from shaining.numerics.arrays import Ints
from shaining.specs.sample import Recipe

# A tree is binary, and is written as its nodes in prefix order: these codes, or else that of an activity.
SILENT, SEQUENCE, CHOICE, PARALLEL, LOOP = -1, -2, -3, -4, -5
# The version of the recipes that each generator writes.
VERSIONS = {"native": 2, "realistic": 1}
# How many traces stand for the true process. It must never change: later miners must meet the same traces.
FRESH_TRACES = 1_000


class ProcessRecipe(NamedTuple):
    """A process, and how it is played out."""

    process: bytes  # only its generator's prior reads it
    n_traces: int
    seed: int

    def to_bytes(self) -> bytes:
        return np.array([self.n_traces, self.seed], "<i8").tobytes() + self.process

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(stored[16:], *np.frombuffer(stored[:16], "<i8").tolist())

    def stored(self, generator: str, version: int | None = None) -> Recipe:
        return Recipe(generator, version or VERSIONS[generator], self.to_bytes())


class Played(NamedTuple):
    """Traces that may repeat, with their counts. There are no offsets if they passed the limit of events."""

    n_activities: int
    events: Ints
    offsets: Ints
    counts: Ints

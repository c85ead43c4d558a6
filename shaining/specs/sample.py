"""The logs of a study, and the coalitions that they stand for."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import numpy as np

from shaining.logs import Log
from shaining.numerics.arrays import Floats, Ints

Origin = Literal["base", "drawn", "searched", "varied", "masked", "projected", "given", "imported"]


class Recipe(NamedTuple):
    """All that is needed to build a generated log again: its generator plays `data` as that version did."""

    generator: str
    version: int
    data: bytes

    def to_bytes(self) -> bytes:
        return f"{self.version} {self.generator}\n".encode() + self.data

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        header, data = stored.split(b"\n", 1)
        version, generator = header.decode().split(" ", 1)
        return cls(generator, int(version), data)


class Projection(NamedTuple):
    """A log with only the events of some activities. Unlike a mask, it keeps the cases that it empties."""

    log: Log
    activities: frozenset[str]

    def build(self) -> Log:
        log = self.log
        kept = np.array([name in self.activities for name in log.activities], bool)[log.events]
        offsets = np.concatenate([[0], np.cumsum(kept)])[log.offsets]
        return Log.from_codes(log.activities, log.events[kept], offsets, log.counts)


LogSource = Log | Recipe
# What a worker can make a log of. A projection is never stored, since it follows from its study's spec.
Buildable = LogSource | Projection


class SampledLog(NamedTuple):
    log_id: str
    origin: Origin
    source: LogSource | None  # None for a projection, and for an imported row, which has only numbers


def imported_rows(n: int) -> list[SampledLog]:
    return [SampledLog(f"row-{number}", "imported", None) for number in range(1, n + 1)]


@dataclass
class Sample:
    """Logs, and which coalitions they stand for: `logs[log_of[i]]` counts for `coalition_of[i]`.

    Two draws may give equal logs. Both are listed, with one `log_id`, and it is measured once.
    """

    logs: list[SampledLog] = field(default_factory=list)
    coalition_of: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    log_of: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    scored_on: Log | None = None  # the log that every model is scored on, if not its own
    # [log, feature], as in the spec's `kept_features`; NaN where unknown. None if the generator keeps none.
    feature_values: Floats | None = None

    def add(self, log: SampledLog) -> None:
        """Add a log that counts for no coalition."""
        self.logs.append(log)
        if self.feature_values is not None:
            self.feature_values = np.pad(self.feature_values, ((0, 1), (0, 0)), constant_values=np.nan)

    def positions_by_id(self) -> dict[str, list[int]]:
        """Return the positions in the sample at which each distinct log stands."""
        positions = defaultdict(list)
        for position, log in enumerate(self.logs):
            positions[log.log_id].append(position)
        return dict(positions)

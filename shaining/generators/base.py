"""The contract of a generator, and the sample of logs that it makes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

import numpy as np

from shaining.arrays import Ints
from shaining.logs import Log
from shaining.registry import Function

if TYPE_CHECKING:
    from shaining.execution import Batch
    from shaining.studies.spec import StudySpec

Origin = Literal["base", "drawn", "searched", "masked", "given", "imported"]


class Recipe(NamedTuple):
    """All that is needed to build a generated log again."""

    tree: bytes  # the process tree in prefix order, as little-endian int16
    n_traces: int
    seed: int

    def to_bytes(self) -> bytes:
        return np.array([self.n_traces, self.seed], "<i8").tobytes() + self.tree

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        return cls(stored[16:], *np.frombuffer(stored[:16], "<i8").tolist())


LogSource = Log | Recipe


@lru_cache(maxsize=1)
def build_log(source: LogSource) -> Log:
    """The log itself. Building one from a recipe loads numba."""
    if isinstance(source, Log):
        return source
    from shaining.generators.draws import play

    return play(source)


class SampledLog(NamedTuple):
    log_id: str
    origin: Origin
    source: LogSource | None  # None for a row of an imported table, which has only numbers


@dataclass
class Sample:
    """Logs, and which coalitions they stand for: `logs[log_of[i]]` counts for `coalition_of[i]`.

    Two draws may give equal logs. Both are listed, with one `log_id`, and it is measured once.
    """

    logs: list[SampledLog] = field(default_factory=list)
    coalition_of: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    log_of: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    scored_on: Log | None = None  # the log that every model is scored on, if not its own


class Progress(NamedTuple):
    """How far generation is. A run that is given `checkpoint` goes on from here, to the same end."""

    stage: str
    done: int
    total: int
    checkpoint: bytes | None = None


@dataclass(frozen=True)
class Commission:
    """What a generator is asked for, and what it may use."""

    spec: "StudySpec"
    batch: "Batch"
    checkpoint: bytes | None = None
    logs: Mapping[str, Log] = field(default_factory=dict)  # by id: those in `spec.input_logs`


@dataclass(frozen=True)
class Generator:
    """A source of logs. `generate(commission)` yields `Progress` as it goes, and last the `Sample`."""

    name: str
    generate: Function
    description: str = ""

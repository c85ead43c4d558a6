"""The contract of a prior over processes, which is all that tells `native` and `realistic` apart."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any, Protocol

from shaining.generators.recipes import Played, ProcessRecipe
from shaining.models import Model


class Prior(Protocol):
    """A module that only workers import. `space` is the generator's options."""

    REDRAWS: int  # of a log that passes the limit of events

    def draw(self, seed: int, space: Any) -> ProcessRecipe: ...

    def mutate(self, process: bytes, seed: int, space: Any) -> bytes:
        """A process that is a little different, and that the prior could have drawn too."""

    def without_noise(self, process: bytes) -> bytes:
        """The process changed so that all its cases finish, and are recorded as they happen."""

    def model(self, process: bytes, names: Callable[[int], Sequence[str]]) -> Model:
        """The model of the process without its noise. `names(n)` are those of the first n activities."""

    def is_playable(self, process: bytes) -> bool:
        """Whether bytes from elsewhere are a process within the generator's limits."""

    def play(self, recipe: ProcessRecipe, version: int, max_events: int) -> Played: ...


def prior_of(generator: str) -> Prior:
    return import_module(f"shaining.generators.{generator}_prior")

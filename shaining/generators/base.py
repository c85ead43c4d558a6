"""The contract of a generator."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from shaining.execution import Batch
from shaining.logs import Log
from shaining.registry import Function
from shaining.studies.spec import StudySpec


@dataclass(frozen=True)
class GeneratorContext:
    """What a generator is asked for, and what it may use."""

    spec: StudySpec
    batch: Batch
    checkpoint: bytes | None = None
    logs: Mapping[str, Log] = field(default_factory=dict)  # by id: those in `spec.input_logs`


@dataclass(frozen=True)
class Generator:
    """A source of logs. `generate(context)` yields `Progress` as it goes, and last the `Sample`.

    If its logs are recipes, `play(recipe)` builds one, for every version that it has ever written.
    """

    name: str
    generate: Function
    description: str = ""
    play: Function | None = None

"""The contract of a generator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from shaining.execution import Batch
from shaining.generators.options import Space
from shaining.logs import Log
from shaining.registry import Function
from shaining.specs.kinds import GeneratedSpec


@dataclass(frozen=True)
class GeneratorContext:
    """What a generator is asked for, and what it may use."""

    spec: GeneratedSpec
    options: Any  # an instance of the generator's own `options`
    batch: Batch
    checkpoint: bytes | None = None
    logs: Mapping[str, Log] = field(default_factory=dict)  # by id: those in `spec.input_logs`


@dataclass(frozen=True)
class Generator:
    """A source of logs. `generate(context)` yields `Progress` as it goes, and last the `Sample`.

    `options` is the pydantic model of what a request may set beside the generator's name. If its logs are
    recipes, `play(recipe)` builds one, for every version that it has ever written. With `keeps_features`, its
    sample has each log's values of `spec.kept_features`, which bins and predictions need. If it knows the
    process behind a recipe, `play_fresh(recipe)` gives a log of new, noise-free traces of it, or else None.
    `true_model(recipe)` gives a model that allows every such trace, and no other.
    """

    name: str
    generate: Function
    description: str = ""
    options: type[BaseModel] = Space
    play: Function | None = None
    keeps_features: bool = False
    play_fresh: Function | None = None
    true_model: Function | None = None

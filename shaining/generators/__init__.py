"""Where the logs of a study come from."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from pydantic import BaseModel

from shaining.errors import InputError, unknown_name
from shaining.execution import Batch
from shaining.generators.base import Generator, GeneratorContext
from shaining.generators.options import GediOptions, NoOptions, RealisticOptions, Space, StoredOptions
from shaining.logs import Log
from shaining.models import Model, as_model
from shaining.progress import Progress
from shaining.registry import Registry, load
from shaining.specs.kinds import GeneratedSpec
from shaining.specs.parts import GeneratorSpec
from shaining.specs.sample import Buildable, Projection, Recipe, Sample, SampledLog
from shaining.specs.validation import Mistakes, parse

GENERATORS = Registry(
    "generator",
    [
        Generator(
            "native",
            "shaining.generators.sampling:generate",
            "Random process trees, played out: one stream of logs for all coalitions, then a search.",
            play="shaining.generators.draws:play",
            keeps_features=True,
            play_fresh="shaining.generators.draws:play_fresh",
            true_model="shaining.generators.draws:true_model",
        ),
        Generator(
            "realistic",
            "shaining.generators.sampling:generate",
            "Logs like real ones: skewed choices, optional steps, rework, jumps, noise and unfinished cases.",
            RealisticOptions,
            play="shaining.generators.draws:play",
            keeps_features=True,
            play_fresh="shaining.generators.draws:play_fresh",
            true_model="shaining.generators.draws:true_model",
        ),
        Generator(
            "gedi",
            "shaining.generators.gedi:generate",
            "GEDI itself, as in the paper: one Bayesian optimisation per log, which takes up to a minute.",
            GediOptions,
            keeps_features=True,
        ),
        Generator(
            "stored",
            "shaining.generators.stored:generate",
            "Your own logs, named in `log_ids`.",
            StoredOptions,
            keeps_features=True,
        ),
        Generator(
            "masks",
            "shaining.generators.masks:generate",
            "One log, masked: for studies of masks and of activities.",
            NoOptions,
        ),
    ],
    Generator,
)


def options_of(asked: GeneratorSpec) -> BaseModel:
    """Parse a generator's options into its model. A null option takes its default. Raises `InputError`."""
    model = GENERATORS[asked.name].options
    # An empty option of another generator asks for nothing.
    unset = {
        name for name, value in asked.options.items() if value in ({}, []) and name not in model.model_fields
    }
    given = {name: value for name, value in asked.options.items() if value is not None and name not in unset}
    with Mistakes() as mistakes:
        for name in [name for name in given if name not in model.model_fields]:
            del given[name]
            with mistakes.at(name):
                _refuse_option(name, asked.name)
        with mistakes.at():
            options = parse(model, given)
    return options


def _refuse_option(name: str, generator: str) -> None:
    for owner in (other.name for other in GENERATORS if name in other.options.model_fields):
        raise InputError(f"'{name}' belongs to the generator {owner!r}. Remove it, or use that generator.")
    raise unknown_name(f"{generator} option", name, GENERATORS[generator].options.model_fields)


def generate(
    spec: GeneratedSpec, batch: Batch, checkpoint: bytes | None = None, logs: Mapping[str, Log] | None = None
) -> Iterator[Progress | Sample]:
    """Run the spec's generator: progress as the logs are made, and last the sample."""
    context = GeneratorContext(spec, options_of(spec.generator), batch, checkpoint, logs or {})
    if spec.causal:
        yield from load("shaining.generators.replicates:generate")(context)
    else:
        yield from load(GENERATORS[spec.generator.name].generate)(context)


@lru_cache(maxsize=1)
def build_log(source: Buildable) -> Log:
    """Return the log, or build it from its recipe. That loads a generator, so only workers should do it."""
    if isinstance(source, Log):
        return source
    if isinstance(source, Projection):
        return source.build()
    play = GENERATORS[source.generator].play
    assert play is not None, "A generator that writes recipes must play them."
    log: Log = load(play)(source)
    return log


def process_of(source: Buildable | None) -> Recipe | None:
    """The recipe, if its generator can play fresh traces of the process behind it."""
    if (
        isinstance(source, Recipe)
        and source.generator in GENERATORS
        and GENERATORS[source.generator].play_fresh
    ):
        return source
    return None


@lru_cache(maxsize=1)
def build_fresh_log(process: Recipe) -> Log | None:
    """Play fresh traces of a recipe's process, in a worker. None if they pass the limit of events."""
    play = GENERATORS[process.generator].play_fresh
    assert play is not None
    log: Log | None = load(play)(process)
    return log


@lru_cache(maxsize=1)
def build_true_model(process: Recipe) -> Model | None:
    """Return the model of a recipe's process, in a worker. None if its generator has none."""
    build = GENERATORS[process.generator].true_model
    return None if build is None else as_model(load(build)(process))


__all__ = [
    "GENERATORS",
    "Generator",
    "GeneratorContext",
    "Progress",
    "Sample",
    "SampledLog",
    "Space",
    "build_log",
    "generate",
    "options_of",
]

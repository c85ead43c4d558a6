"""Where the logs of a study come from."""

from functools import lru_cache

from shaining.generators.base import Generator
from shaining.logs import Log
from shaining.registry import Registry, load
from shaining.specs.sample import LogSource

GENERATORS = Registry(
    "generator",
    [
        Generator(
            "native",
            "shaining.generators.native:generate",
            "Random process trees, played out: one stream of logs for all coalitions, then a search.",
            play="shaining.generators.draws:play",
        ),
        Generator(
            "gedi",
            "shaining.generators.gedi:generate",
            "GEDI itself, as in the paper: one Bayesian optimisation per log, which takes up to a minute.",
        ),
        Generator("stored", "shaining.generators.stored:generate", "Your own logs, named in `log_ids`."),
        Generator(
            "masks", "shaining.generators.masks:generate", "One log, masked: for studies of that kind."
        ),
    ],
    Generator,
)


@lru_cache(maxsize=1)
def build_log(source: LogSource) -> Log:
    """The log itself. Building one from a recipe loads its generator, so that is for workers."""
    if isinstance(source, Log):
        return source
    play = GENERATORS[source.generator].play
    assert play is not None, "A generator that writes recipes must play them."
    log: Log = load(play)(source)
    return log


__all__ = ["GENERATORS", "Generator", "build_log"]

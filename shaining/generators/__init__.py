"""Where the logs of a study come from."""

from shaining.generators.base import Generator
from shaining.registry import Registry

GENERATORS = Registry(
    "generator",
    [
        Generator(
            "native",
            "shaining.generators.native:generate",
            "Random process trees, played out: one stream of logs for all coalitions, then a search.",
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

__all__ = ["GENERATORS", "Generator"]

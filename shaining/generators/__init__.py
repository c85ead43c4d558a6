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
    ],
    Generator,
)

__all__ = ["GENERATORS", "Generator"]

"""The versions that users state for their code. Whether code has changed cannot be told from the code."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from shaining.features import FEATURES
from shaining.generators import GENERATORS
from shaining.metrics import METRICS
from shaining.miners import MINERS
from shaining.miners.command import Command
from shaining.registry import Function, Registry
from shaining.specs.kinds import GeneratedSpec
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study

# The field of each kind of part that holds its function.
_FUNCTION = {"miner": "discover", "metric": "compute", "feature": "compute", "generator": "generate"}


class UserCode(NamedTuple):
    """A miner, metric, feature or generator that is not built in."""

    title: str  # as a message names it: "the miner 'top'"
    version: str  # empty if it states none
    arguments: tuple[str, ...]  # of a program


def user_code(start: Study | StudySpec) -> list[UserCode]:
    """List all the code that this study has yet to run, except what is built in."""
    found = []
    for registry, name in dict.fromkeys(_parts_to_run(start)):
        if name in registry and not registry.is_built_in(name):
            function = getattr(registry[name], _FUNCTION[registry.kind])
            arguments = function.arguments if isinstance(function, Command) else ()
            found.append(
                UserCode(f"the {registry.kind} {name!r}", _version(registry[name], function), arguments)
            )
    return found


def _parts_to_run(start: Study | StudySpec) -> Iterator[tuple[Registry[Any], str]]:
    spec, owed = (start.spec, start.owed()) if isinstance(start, Study) else (start, start.labels)
    yield from ((MINERS, miner.name) for miner in spec.miners if miner.label in owed and not miner.external)
    yield from ((METRICS, name) for name in spec.metrics)
    if isinstance(start, GeneratedSpec):
        yield from ((FEATURES, name) for name in start.kept_features)
        yield GENERATORS, start.generator.name


def _version(part: object, function: Function) -> str:
    """Return the part's field `version`, or else its function's attribute. Empty text stands for none."""
    version = getattr(part, "version", None)
    if version is None:
        version = getattr(function, "__dict__", {}).get("version")
        # `functools.wraps` copies the attribute, which then says nothing about what the wrapper adds.
        if version == getattr(getattr(function, "__wrapped__", None), "version", None):
            return ""
    return "" if version is None else str(version)

"""The versions that users state for their code. Whether code has changed cannot be told from the code."""

from collections.abc import Iterator, Mapping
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
            found.append(UserCode(_title(registry, name), _version(registry[name], function), arguments))
    return found


def changed_versions(study: Study, noted: Mapping[str, str]) -> tuple[dict[str, str], list[int]]:
    """Return by title the versions that are not yet as noted, and the miners that must start anew."""
    runs_here = {at: m for at, m in enumerate(study.spec.miners) if not m.external and m.name in MINERS}
    if study.owed().keys().isdisjoint(miner.label for miner in runs_here.values()):
        return {}, []
    new = {code.title: code.version for code in user_code(study) if noted.get(code.title) != code.version}
    changed = new.keys() & noted.keys()
    if any(_title(METRICS, name) in changed for name in study.spec.metrics):
        return new, list(runs_here)
    return new, [at for at, miner in runs_here.items() if _title(MINERS, miner.name) in changed]


def _title(registry: Registry[Any], name: str) -> str:
    return f"the {registry.kind} {name!r}"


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

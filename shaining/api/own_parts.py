"""The caller's own miners, metrics and features, which a request names like any other."""

from collections.abc import Mapping
from typing import Any

from shaining.errors import InputError
from shaining.features import FEATURES, Feature
from shaining.metrics import METRICS, Metric
from shaining.miners import MINERS, Miner
from shaining.registry import Registry
from shaining.studies.arguments import listed

_PARTS: dict[str, tuple[Registry[Any], type]] = {
    "features": (FEATURES, Feature),
    "miners": (MINERS, Miner),
    "metrics": (METRICS, Metric),
}
# They stay registered, so that a later call can extend the study or name them.
_passed: set[tuple[str, str]] = set()


def by_name(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with each function or part among them registered and replaced by its name."""
    named = dict(options)
    for key in _PARTS.keys() & {key for key, value in options.items() if value is not None}:
        given = options[key]
        if key == "features" and isinstance(given, Mapping):
            named[key] = {_register(key, part): targets for part, targets in given.items()}
        else:
            named[key] = [_register(key, part) for part in listed(given)]
    return named


def _register(key: str, part: Any) -> Any:
    registry, kind = _PARTS[key]
    if not (callable(part) or isinstance(part, kind)):
        return part
    name = getattr(part, "__name__", None) if callable(part) else part.name
    if name in (None, "<lambda>"):
        raise InputError(f"This {registry.kind} has no name. Pass it as {kind.__name__}('name', function).")
    if name in registry and (key, name) not in _passed:
        if registry[name] != part:
            raise InputError(f"There is a {registry.kind} named {name!r} already. Give yours another name.")
        return name
    _passed.add((key, name))
    return registry.register(part).name

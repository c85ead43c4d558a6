"""The user's miners, metrics and features, which a request names like any other."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from shaining.errors import InputError
from shaining.features import FEATURES, Feature
from shaining.metrics import METRICS, Metric
from shaining.miners import MINERS, Miner
from shaining.miners.base import Keywords
from shaining.registry import Registry
from shaining.studies.arguments import as_list

_PARTS: dict[str, tuple[Registry[Any], type]] = {
    "features": (FEATURES, Feature),
    "miners": (MINERS, Miner),
    "metrics": (METRICS, Metric),
}
# The options that may be a mapping, and what its keys then are.
_KEYED_BY = {"features": "features", "weights": "metrics", "at_least": "metrics", "at_most": "metrics"}
# The parts that calls have passed. They stay registered, so that a later call can name them.
_passed: set[tuple[str, str]] = set()


def by_name(options: Mapping[str, Any]) -> dict[str, Any]:
    """Register each function, miner, metric or feature among the options, and put its name in its place."""
    named = dict(options)
    met: dict[str, dict[str, Any]] = {kind: {} for kind in _PARTS}
    for key, given in options.items():
        if key in _KEYED_BY and isinstance(given, Mapping):
            kind = _KEYED_BY[key]
            named[key] = {_register(kind, part, met[kind]): value for part, value in given.items()}
        elif key in _PARTS and given is not None:
            named[key] = [_register(key, part, met[key]) for part in as_list(given)]
    return named


def _register(key: str, part: Any, met: dict[str, Any]) -> Any:
    """Register a function or a part, and return its name. `met` has this call's earlier parts by name."""
    registry, kind = _PARTS[key]
    if key == "miners" and isinstance(part, Mapping) and "name" in part:
        return _plain({**part, "name": _register(key, part["name"], met)})
    if not (callable(part) or isinstance(part, kind)):
        return part
    name = getattr(part, "__name__", None) if callable(part) else part.name
    if name in (None, "<lambda>"):
        raise InputError(f"This {registry.kind} has no name. Pass it as {kind.__name__}('name', function).")
    if met.setdefault(name, part) != part:
        raise InputError(
            f"Two different {key} are named {name!r}. Pass each as {kind.__name__}('its own name', function)."
        )
    if registry.is_taken(name) and (key, name) not in _passed:
        if registry[name] != part:
            raise InputError(f"There is a {registry.kind} named {name!r} already. Give yours another name.")
        return name
    _passed.add((key, name))
    added = registry.register(part)
    if isinstance(added, Miner) and added.keywords is None and callable(added.discover):
        registry.register(replace(added, keywords=Keywords.of(added.discover)))
    return name


def _plain(value: Any) -> Any:
    """The value as a spec stores it, with plain lists and numbers for tuples and NumPy's types."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value

"""From the arguments of a call to a request. The library, the client and the command line share this."""

from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from shaining.errors import InputError


def as_list(given: Any) -> list[Any]:
    """Return an argument as a list, where a single item stands for a list of one."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]


def split_names(given: Iterable[str]) -> list[str]:
    """Return the names of a list that a query, a form or a command repeats, or joins by commas."""
    return [name.strip() for joined in given for name in joined.split(",") if name.strip()]


def with_lists(request: Mapping[str, Any]) -> dict[str, Any]:
    lists = {key: as_list(request[key]) for key in ("miners", "metrics") if request.get(key) is not None}
    return {**request, **lists}


def study_request(
    spec: str | Mapping[str, Any] | None,
    options: Mapping[str, Any],
    logs: Iterable[Any] | None,
    identify: Callable[[Any], str],
) -> dict[str, Any]:
    """Make a request of a preset's name or a mapping. `options` override its keys, and it runs on `logs`.

    `identify(log)` reads or uploads one of those, and returns its id.
    """
    request = with_lists({**({"preset": spec} if isinstance(spec, str) else spec or {}), **options})
    if logs is None:
        return request
    if isinstance(logs, str | PathLike) or any(hasattr(logs, mark) for mark in ("columns", "activities")):
        raise InputError("'logs' is a list of logs. To study a single one, call explain(log).")
    if request.get("generator", {}) not in ({}, {"name": "stored"}):
        raise InputError("A study runs on 'logs' or on those of a 'generator'. Leave one of them out.")
    return request | {"generator": {"name": "stored", "log_ids": sorted(set(map(identify, logs)))}}


def join_request(miners: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    lists = {key: as_list(options[key]) for key in ("features", "against") if options.get(key) is not None}
    return with_lists({"miners": miners, **options, **lists})


def named_models(models: Any) -> dict[str, Any]:
    """Name models that come without names: a file by its name, and any other model by its number."""
    if isinstance(models, Mapping):
        return dict(models)
    given = models if isinstance(models, list | tuple) else [models]
    names = [Path(m).name if isinstance(m, str | PathLike) else f"model {n}" for n, m in enumerate(given, 1)]
    if len(set(names)) < len(names):
        raise InputError("Two model files have the same name. Pass them as {'name': path}.")
    return dict(zip(names, given, strict=True))

"""Reading an event log from whatever a user has."""

from os import PathLike
from typing import Any

from shaining.errors import InputError
from shaining.logs.events import to_log
from shaining.logs.log import Log
from shaining.logs.options import Reading, ReadLimits, ReadOptions
from shaining.logs.unpacking import unpacked
from shaining.logs.xes_reading import read_xes

__all__ = ["ReadLimits", "ReadOptions", "Reading", "read_file", "read_log"]


def read_file(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    limits: ReadLimits | None = None,
    name: str | None = None,
) -> tuple[Log, Reading]:
    """The log in a file, and how it was read."""
    options, limits = options or ReadOptions(), limits or ReadLimits()
    with unpacked(path, limits) as (stream, reading):
        if reading.format != "xes":
            raise InputError("Only XES is read.")
        return to_log(read_xes(stream, options, limits, reading), reading, limits), reading


def read_log(source: Any, **options: Any) -> Log:
    """From a path, a `Log`, or traces of activity names."""
    if isinstance(source, Log):
        return source
    if isinstance(source, str | PathLike):
        return read_file(source, ReadOptions(**options))[0]
    return Log.from_traces(source)

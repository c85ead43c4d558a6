"""Reading an event log from whatever a user has."""

from collections.abc import Iterable, Mapping
from functools import partial
from numbers import Real
from os import PathLike
from typing import Any

import pandas as pd
from pydantic import ValidationError

from shaining.errors import InputError, Mistake, unknown_name
from shaining.files.options import Reading, ReadLimits, ReadOptions
from shaining.files.tables.opening import open_table
from shaining.files.tables.table import ColumnsError, spell
from shaining.files.tables.typed import as_pandas, frame_table
from shaining.files.unpacking import unpacked, warn_of_guessed_encoding
from shaining.logs.columns import is_log_header
from shaining.logs.dates import ORDERS
from shaining.logs.events import to_log
from shaining.logs.json_log import read_json
from shaining.logs.log import Log
from shaining.logs.table_reading import read_events
from shaining.logs.xes_reading import NAME, read_traces, read_xes

__all__ = ["ColumnsError", "ReadLimits", "ReadOptions", "Reading", "read_file", "read_log", "read_options"]
_NO_LOG = "A {kind} is no log. Give a path, a DataFrame, a pm4py log or a list of traces."
_NO_TRACE = "{text!r} is no trace. Give each as a list of activities, like ['a', 'b']."


def read_file(
    path: str | PathLike[str],
    options: ReadOptions | None = None,
    limits: ReadLimits | None = None,
    name: str | None = None,
) -> tuple[Log, Reading]:
    """The log in a file, and how it was read. The content decides the format; `name` is for messages."""
    options, limits = options or ReadOptions(), limits or ReadLimits()
    with unpacked(path, limits, name) as source:
        if source.reading.format == "json":
            found = read_json(source, options, limits)
            return to_log(found.events, source.reading, limits, found.counts), source.reading
        if source.reading.format == "xes":
            stream = source.text(options.encoding) if options.encoding else source.stream
            events = read_xes(stream, options, limits, source.reading)
        else:
            table = open_table(source, options, limits, partial(is_log_header, options=options))
            events = read_events(table, options)
        return to_log(events, source.reading, limits), source.reading


def read_log(source: Any, limits: ReadLimits | None = None, **options: Any) -> Log:
    """Read a path, a data frame, a pm4py log, a `Log`, or a list of traces. `options` are `ReadOptions`."""
    chosen, limits = read_options(options), limits or ReadLimits()
    if isinstance(source, Log):
        return source
    if isinstance(source, str | PathLike):
        log, reading = read_file(source, chosen, limits)
        warn_of_guessed_encoding(reading)
        return log
    if isinstance(source := as_pandas(source), pd.DataFrame):
        table = frame_table(source, limits)
        return to_log(read_events(table, chosen), table.reading, limits)
    traces = (map(_event, _listed(trace, _NO_TRACE)) for trace in _listed(source, _NO_LOG))
    reading = Reading(format="xes")
    events = read_traces(traces, getattr(source, "classifiers", {}), chosen, limits, reading)
    return to_log(events, reading, limits)


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    """Check the reading options, and raise one `InputError` for all that are wrong."""
    try:
        return ReadOptions.model_validate(given)
    except ValidationError as error:
        mistakes = []
        for each in error.errors():
            unknown = unknown_name("option", str(each["loc"][0]), ReadOptions.model_fields)
            detail = str(unknown) if each["type"] == "extra_forbidden" else f"{each['msg']}."
            mistakes.append(Mistake(each["loc"], detail.removeprefix("Value error, ")))
        raise InputError(" ".join(map(str, mistakes))).of(mistakes) from None


def options_of(reading: Reading) -> dict[str, str]:
    """The options that state each choice of this reading."""
    chosen = {key: str(value) for key in ReadOptions.model_fields if (value := getattr(reading, key))}
    if reading.date_format not in ORDERS and "%" not in (reading.date_format or ""):
        chosen.pop("date_format", None)  # it names a kind of time
    absent = ["lifecycle_column"]
    absent += ["time_column", "order_column"] if reading.format != "xes" else []
    absent += ["header_row"] if reading.format in ("csv", "xlsx") else []
    return dict.fromkeys(absent, "none") | chosen


def _listed(value: Any, problem: str) -> Iterable[Any]:
    """Refuse what is no list. The rows of a two-dimensional array may be events as well as traces."""
    is_other = isinstance(value, str | bytes | Mapping) or hasattr(value, "read")
    if is_other or not isinstance(value, Iterable) or len(getattr(value, "shape", ())) > 1:
        raise InputError(problem.format(kind=type(value).__name__, text=str(value)[:100]))
    return value


def _event(item: Any) -> dict[str, str]:
    event = item if isinstance(item, Mapping) else {NAME: item}
    name = event.get(NAME)
    is_whole = isinstance(name, Real) and not isinstance(name, bool) and not name % 1
    if not is_whole and not isinstance(name, str | None):
        raise InputError(f"{str(name)[:100]!r} is no activity. Give each as text or as a whole number.")
    return {key: spell(value) for key, value in event.items() if value is not None}

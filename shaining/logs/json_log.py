"""A log as JSON: `{"traces": [[...]]}`, or `{"variants": [{"activities": [...], "count": n}]}`."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from shaining.errors import FieldPath, InputError, Mistake
from shaining.files.names import activity_name
from shaining.files.options import ReadLimits, ReadOptions
from shaining.files.unpacking import Source, head_of, refuse_ocel
from shaining.logs.lifecycle import Events
from shaining.numerics.arrays import Ints

_FORMS = '{"traces": [["a", "b"]]} or {"variants": [{"activities": ["a", "b"], "count": 2}]}'
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_OCEL_KEYS = {"ocel:global-log", "ocel:events", "objectTypes", "eventTypes"}
# Of a log within the limits: a variant has two commas beside those between its events.
_COMMAS_PER_EVENT = 3
_MOST_MISTAKES = 100


class JsonLog(NamedTuple):
    content: dict[str, Any]
    key: str  # traces or variants
    events: Events  # each item is one case here
    counts: Ints  # per item


def read_json(source: Source, options: ReadOptions, limits: ReadLimits) -> JsonLog:
    for name, value in options.model_dump(exclude={"encoding"}).items():
        if value not in (None, "none"):
            raise InputError(f"A JSON log has only activities, so {name}={value!r} means nothing. Remove it.")
    content = _parsed(source, options, limits)
    key = _key(content)
    items = content[key]
    limits.check("max_events", len(items), "cases")
    if mistakes := list(islice(_mistakes(key, items), _MOST_MISTAKES)):
        error = InputError(" ".join(f"{'.'.join(map(str, path))}: {text}" for path, text in mistakes[:10]))
        raise error.of(mistakes)
    traces = items if key == "traces" else [item["activities"] for item in items]
    counts = [1] * len(items) if key == "traces" else [int(item["count"]) for item in items]
    limits.check("max_events", sum(counts), "cases")
    limits.check("max_events", sum(len(trace) * n for trace, n in zip(traces, counts, strict=True)), "events")
    names: dict[str, int] = {}
    codes = np.fromiter((names.setdefault(str(one), len(names)) for row in traces for one in row), np.int32)
    if others := [name[:100] for name in content if name != key]:
        source.reading.notes.append(f"Only {key!r} is read, and not {', '.join(map(repr, others[:10]))}.")
    events = Events([(name, "") for name in names], codes, np.cumsum([0, *map(len, traces)]))
    return JsonLog(content, key, events, np.array(counts, np.int64))


def _parsed(source: Source, options: ReadOptions, limits: ReadLimits) -> Any:
    with source.text(options.encoding or json.detect_encoding(head_of(source.stream))) as stream:
        text = stream.read()
    # Parsed values take many times the memory of their text, so they are counted first.
    if text.count(",") > _COMMAS_PER_EVENT * limits.max_events:
        limits.check("max_events", _STRING.sub("", text).count(",") // _COMMAS_PER_EVENT, "events or cases")
    try:
        # Unlike the standard library's, this parser refuses deep nesting and halves of characters.
        return from_json(text, allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"The JSON cannot be read: {error}. A log is {_FORMS}.") from None


def _key(content: Any) -> str:
    keys = content.keys() if isinstance(content, dict) else set()
    if keys & _OCEL_KEYS:
        refuse_ocel()
    if len(found := keys & {"traces", "variants"}) != 1:
        raise InputError(f"This JSON is no log. Give either {_FORMS}.")
    (key,) = found
    if not isinstance(content[key], list):
        raise InputError(f"{key!r} must be a list, as in {_FORMS}.").at(key)
    return str(key)


def _mistakes(key: str, items: list[Any]) -> Iterator[Mistake]:
    is_name = cache(activity_name)
    for at, item in enumerate(items):
        if key == "traces":
            yield from _of_trace(item, (key, at), is_name)
        elif not isinstance(item, dict):
            yield Mistake((key, at), "Give a variant as an object with 'activities' and 'count'.")
        else:
            yield from _of_trace(item.get("activities"), (key, at, "activities"), is_name)
            count: Any = item.get("count")
            if type(count) not in (int, float) or count < 1 or count % 1:
                yield Mistake((key, at, "count"), "Give the number of its cases, a whole number from 1.")


def _of_trace(trace: Any, path: FieldPath, is_name: Callable[[str], object]) -> Iterator[Mistake]:
    if not isinstance(trace, list):
        yield Mistake(path, 'Give a list of activities, like ["a", "b"].')
        return
    for at, name in enumerate(trace):
        if type(name) is not int and not (type(name) is str and is_name(name)):
            yield Mistake((*path, at), "Give an activity as text that is not empty, or as a whole number.")

"""A log as JSON: `{"traces": [[...]]}`, or `{"variants": [{"activities": [...], "count": n}]}`."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from shaining.errors import FieldPath, InputError, Mistake
from shaining.files.names import activity_name
from shaining.files.options import ReadLimits, ReadOptions
from shaining.files.unpacking import Source, refuse_ocel
from shaining.logs.lifecycle import Events
from shaining.logs.removal import Removal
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

    def cases(self) -> Events:
        """Each item as often as it counts."""
        offsets = self.events.offsets
        starts, lengths = np.repeat(offsets[:-1], self.counts), np.repeat(np.diff(offsets), self.counts)
        own = np.concatenate([[0], np.cumsum(lengths)])
        codes = self.events.codes[np.arange(own[-1]) + np.repeat(starts - own[:-1], lengths)]
        return Events(self.events.kinds, codes, own)

    def case_names(self) -> list[str]:
        """The file has no ids, so each case goes by its place in it."""
        return [f"{self.key}/{at}" for at in np.repeat(np.arange(len(self.counts)), self.counts).tolist()]

    def copy(self, plan: Removal, out: IO[bytes]) -> None:
        """`plan` is about `cases()`. Masks treat equal traces alike, so an item's first case decides."""
        lengths, kept = np.diff(self.events.offsets), []
        cases, events = (np.cumsum(sizes) - sizes for sizes in (self.counts, self.counts * lengths))
        for item, case, start in zip(self.content[self.key], cases.tolist(), events.tolist(), strict=True):
            if plan.cases[case]:
                trace = item if self.key == "traces" else item["activities"]
                left = [name for at, name in enumerate(trace, start) if plan.events[at]]
                kept.append(left if self.key == "traces" else item | {"activities": left})
        out.write(json.dumps(self.content | {self.key: kept}, ensure_ascii=False).encode())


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
    codes = np.fromiter((names.setdefault(str(one), len(names)) for own in traces for one in own), np.int32)
    if others := [name[:100] for name in content if name != key]:
        source.reading.notes.append(f"Only {key!r} is read, and not {', '.join(map(repr, others[:10]))}.")
    events = Events([(name, "") for name in names], codes, np.cumsum([0, *map(len, traces)]))
    return JsonLog(content, key, events, np.array(counts, np.int64))


def _parsed(source: Source, options: ReadOptions, limits: ReadLimits) -> Any:
    head = source.stream.read(4)
    source.stream.seek(0)
    with source.text(options.encoding or json.detect_encoding(head)) as stream:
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
    good: set[str] = set()
    for at, item in enumerate(items):
        if key == "traces":
            yield from _of_trace(item, (key, at), good)
        elif not isinstance(item, dict):
            yield Mistake((key, at), "Give a variant as an object with 'activities' and 'count'.")
        else:
            yield from _of_trace(item.get("activities"), (key, at, "activities"), good)
            count: Any = item.get("count")
            if type(count) not in (int, float) or count < 1 or count % 1:
                yield Mistake((key, at, "count"), "Give the number of its cases, a whole number from 1.")


def _of_trace(trace: Any, path: FieldPath, good: set[str]) -> Iterator[Mistake]:
    """`good` holds the names that have passed, so that each is checked once."""
    if not isinstance(trace, list):
        yield Mistake(path, 'Give a list of activities, like ["a", "b"].')
        return
    for at, name in enumerate(trace):
        if type(name) is str and (name in good or activity_name(name)):
            good.add(name)
        elif type(name) is not int:
            yield Mistake((*path, at), "Give an activity as text that is not empty, or as a whole number.")

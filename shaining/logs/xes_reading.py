"""Reading XES in one pass, keeping one integer per event."""

import re
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO

import numpy as np

from shaining.errors import InputError, unknown_name
from shaining.files.names import activity_name
from shaining.files.options import Reading, ReadLimits, ReadOptions
from shaining.files.safe_xml import local_name, refuse_web_page, stream_xml, too_deep
from shaining.files.unpacking import refuse_ocel
from shaining.logs.events import KINDS_PER_ACTIVITY
from shaining.logs.lifecycle import STATE, Events, Stage, is_lifecycle, stage_of, transition_in

NAME, LIFECYCLE = "concept:name", "lifecycle:transition"
_PREVIEW_EVENTS = 5
_MAX_KEYS = 1_000
# The depth of each element: <log><trace><event><string/>.
_LOG, _TRACE, _EVENT, _ATTRIBUTE = 1, 2, 3, 4


def read_xes(
    stream: IO[bytes] | IO[str],
    options: ReadOptions,
    limits: ReadLimits,
    reading: Reading,
    parse: Callable[..., None] = stream_xml,
) -> Events:
    """Read the events of an XES file. `parse` calls back for each tag of the stream."""
    reader = _Reader(options, limits, reading)
    # The callbacks run for every tag, so their state is in plain variables and the commonest case is first.
    depth = 0
    section = ""  # the open child of <log>
    event: dict[str, str] | None = None  # the attributes of the open event
    wanted, add_event = reader.wanted, reader.add_event

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, section, event
        depth += 1
        if depth == _ATTRIBUTE:
            if event is not None and "key" in attributes:
                key = attributes["key"]
                if key in wanted or (not wanted and len(event) < _MAX_KEYS):
                    event[key] = attributes.get("value", "")
        elif depth == _EVENT:
            if section == "trace" and (tag == "event" or local_name(tag) == "event"):
                event = {}
            elif section == "global" and len(reader.global_keys) < _MAX_KEYS:
                reader.global_keys.add(attributes.get("key", ""))
        elif depth == _TRACE:
            section = local_name(tag)
            reader.start_section(section, attributes)
        elif depth == _LOG:
            _check_root(local_name(tag))
        elif depth > limits.max_xml_depth:
            raise too_deep(limits.max_xml_depth)

    def end(tag: str) -> None:
        nonlocal depth, event
        depth -= 1
        if depth < _EVENT:
            if event is not None:
                add_event(event)
                event = None
            elif depth == _LOG and section == "trace":
                reader.end_trace()

    parse(stream, start, end)
    return reader.finish()


def read_traces(
    traces: Iterable[Iterable[dict[str, str]]],
    classifiers: Mapping[str, Sequence[str]],
    options: ReadOptions,
    limits: ReadLimits,
    reading: Reading,
) -> Events:
    """Read events that are in memory already, such as pm4py's, by the rules of XES."""
    reader = _Reader(options, limits, reading)
    reader.classifiers = {name: " ".join(f"'{key}'" for key in keys) for name, keys in classifiers.items()}
    for trace in traces:
        for event in trace:
            reader.add_event(event)
        reader.end_trace()
    return reader.finish()


class _Reader:
    """Codes events as they come: one integer for each pair of activity and lifecycle transition."""

    def __init__(self, options: ReadOptions, limits: ReadLimits, reading: Reading) -> None:
        self.options, self.limits, self.reading = options, limits, reading
        self.max_events = limits.max_events
        self.activity_option = "classifier" if options.classifier else "activity_column"
        self.classifiers: dict[str, str] = {}
        self.global_keys: set[str] = set()
        self.by_default_classifier = False
        self.activity_keys: list[str] = []
        self.lifecycle_key = ""
        self.wanted: set[str] = set()  # the keys that matter, once the preview is full
        self.first_events: list[dict[str, str]] = []
        self.kinds: dict[tuple[str, str], int] = {}
        self.activities: set[str] = set()
        self.codes, self.offsets = array("i"), array("q", [0])

    def end_trace(self) -> None:
        self.offsets.append(len(self.codes))
        self.limits.check("max_events", len(self.offsets) - 1, "cases")

    def finish(self) -> Events:
        options, reading = self.options, self.reading
        reading.classifiers = list(self.classifiers)
        reading.columns = list(dict.fromkeys(key for event in self.first_events for key in event))
        reading.preview = [[one.get(key, "")[:200] for key in reading.columns] for one in self.first_events]
        kinds = [(activity, transition_in(self.lifecycle_key, text)) for activity, text in self.kinds]
        events = Events(kinds, np.asarray(self.codes), np.asarray(self.offsets))
        if any(transition for _, transition in self.kinds):
            if is_lifecycle(events, self.lifecycle_key, bool(options.lifecycle_column), reading):
                reading.lifecycle_column = self.lifecycle_key
        elif options.lifecycle_column and self.lifecycle_key:
            raise unknown_name("event attribute", options.lifecycle_column, reading.columns).at(
                "lifecycle_column"
            )
        if options.case_column or options.time_column or options.order_column or options.date_format:
            reading.notes.append(
                "XES has its own cases and order, so the case and time options were not used."
            )
        return events

    def start_section(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "classifier" and attributes.get("scope") != "trace" and len(self.classifiers) < _MAX_KEYS:
            keys = attributes.get("keys", "")[:_MAX_KEYS]
            self.classifiers.setdefault(attributes.get("name", keys)[:_MAX_KEYS], keys)
        elif attributes.get("key") == "lifecycle:model" and attributes.get("value", "").lower() == "bpaf":
            self.global_keys.add(STATE)
        elif tag in ("events", "objects", "object-types", "event-types"):
            refuse_ocel()
        elif tag == "event":
            reason = "events outside any trace"
            self.reading.left_out[reason] = self.reading.left_out.get(reason, 0) + 1

    def add_event(self, event: dict[str, str]) -> None:
        if len(self.codes) < _PREVIEW_EVENTS:
            self.first_events.append(event)
            if not self.activity_keys:
                self.activity_keys = self._choose_keys(event)
                self.lifecycle_key = self._choose_lifecycle(event)
            if len(self.first_events) == _PREVIEW_EVENTS:
                self.wanted.update([NAME, self.lifecycle_key, *self.activity_keys])
        elif len(self.codes) >= self.max_events:
            self.limits.check("max_events", len(self.codes) + 1, "events")
        keys = self.activity_keys
        if len(keys) == 1:
            activity = event.get(keys[0], "")
        else:
            parts = [event.get(key, "") for key in keys]
            activity = "+".join(parts) if any(parts) else ""
        if self.by_default_classifier and NAME in event:
            raise self._unnamed(NAME, "The first event")
        kind = activity, event.get(self.lifecycle_key, "")
        code = self.kinds.get(kind)
        self.codes.append(self._add_kind(kind) if code is None else code)

    def _add_kind(self, kind: tuple[str, str]) -> int:
        if not activity_name(kind[0]):
            where = f"Event {len(self.codes) - self.offsets[-1] + 1} of trace {len(self.offsets)}"
            raise self._unnamed("+".join(self.activity_keys), where)
        self.activities.add(kind[0])
        n_activities = max(len(self.activities), len(self.kinds) // KINDS_PER_ACTIVITY)
        self.limits.check("max_activities", n_activities, "activities")
        self.limits.check("max_name_length", max(map(len, kind)), "characters in a name")
        return self.kinds.setdefault(kind, len(self.kinds))

    def _unnamed(self, key: str, where: str) -> InputError:
        known = ", ".join(name[:50] for name in list(self.first_events[0])[:20]) or "none"
        return InputError(
            f"{where} has no {key[:100]}, so it has no activity. Fill it in, or set activity_column or "
            f"classifier to attributes that all events have. The first event has: {known}."
        ).at(self.activity_option)

    def _choose_lifecycle(self, first_event: dict[str, str]) -> str:
        if given := self.options.lifecycle_column:
            return "" if given.lower() == "none" else given
        known = {*first_event, *self.global_keys}
        if STATE in known and (LIFECYCLE not in first_event or first_event.get(STATE, "").startswith("Open")):
            return STATE
        # A log that was converted from a table may keep its lifecycle under the name of that column.
        free = () if LIFECYCLE in known else (key for key in first_event if key not in self.activity_keys)
        return next((k for k in free if stage_of(first_event[k]) in (Stage.SCHEDULE, Stage.START)), LIFECYCLE)

    def _choose_keys(self, first_event: dict[str, str]) -> list[str]:
        wanted = self.options.classifier
        if not wanted and (self.options.activity_column or NAME in first_event or not self.classifiers):
            self.reading.activity_column = self.options.activity_column or NAME
            return [self.reading.activity_column]
        known = self.global_keys | set(first_event)
        declared = {name.casefold(): keys for name, keys in self.classifiers.items()}
        if (name := wanted.casefold() if wanted else next(iter(declared))) in declared:
            keys = _split_keys(declared[name], known)
        else:
            keys = [key.strip() for key in str(wanted).split("+")]
            if strangers := [key for key in keys if key not in known]:
                raise unknown_name("classifier or attribute", strangers[0], [*self.classifiers, *known]).at(
                    self.activity_option
                )
        self.reading.classifier, self.by_default_classifier = "+".join(keys), not wanted
        return keys or [NAME]


def _split_keys(keys: str, known: set[str]) -> list[str]:
    """Keys are split at spaces. One that holds a space should be quoted, but older tools leave it bare."""
    spaced = sorted((key for key in known if " " in key and key in keys), key=len, reverse=True)
    pattern = "|".join([r"'[^']*'", *(re.escape(key) + r"(?!\S)" for key in spaced), r"\S+"])
    return [key.strip("'") for key in re.findall(pattern, keys)]


def _check_root(tag: str) -> None:
    if tag.lower() == "html":
        refuse_web_page()
    if tag == "WorkflowLog":
        raise InputError("This log is MXML, the format before XES. Open it in ProM or Disco, and export XES.")
    if tag.lower() == "ocel":
        refuse_ocel()
    if tag != "log":
        raise InputError(f"This XML is not an XES log: it starts with <{tag[:50]}>, not <log>. Export XES.")

"""The user's own file or DataFrame, without what masks remove."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from shaining.errors import InputError
from shaining.files.options import Reading, ReadLimits, ReadOptions
from shaining.files.packing import compression_for, drafted, packed, refuse_own_input
from shaining.files.tables.opening import open_table
from shaining.files.tables.parquet_copying import copy_parquet, note_on_categories
from shaining.files.tables.table import Table
from shaining.files.tables.table_copying import columns_of_log, note_on_other_rows
from shaining.files.tables.text_copying import copy_text
from shaining.files.tables.typed import as_pandas, frame_table, with_named_index
from shaining.files.unpacking import Source, unpacked, warn_of_guessed_encoding
from shaining.logs.columns import is_log_header
from shaining.logs.events import to_log
from shaining.logs.json_copying import copy_json
from shaining.logs.json_log import read_json
from shaining.logs.lifecycle import Events
from shaining.logs.log import Log
from shaining.logs.masks import Threshold, check_activities, resolve_masks
from shaining.logs.reading import options_of, read_log, read_options
from shaining.logs.removal import Removal, removal, table_instances
from shaining.logs.table_reading import read_events
from shaining.logs.xes_copying import Layout, copy_xes
from shaining.logs.xes_reading import read_xes
from shaining.numerics.arrays import Ints

# The choices of a reading that few rows may decide, and the sheet, whose number changes.
_OFTEN_LOST = ["sheet", "date_format", "encoding", "lifecycle_column", "case_column"]
Chosen = str | Sequence[str] | Mapping[str, Threshold]
REMOVED_COLUMNS = {
    "case": object,
    "position": int,
    "outcome": object,
    "masks": object,
    "events": int,
    "events_removed": int,
}


class FilterCounts(BaseModel):
    """Events are those that count by the lifecycle."""

    cases_kept: int
    cases_removed: int
    cases_shortened: int = Field(description="Those of the kept cases that lost events.")
    events_kept: int
    events_removed: int
    notes: list[str] = Field(description="What to know about the filtered file.")


class FilterSummary(FilterCounts):
    masks: dict[str, Threshold]
    digest: str = Field(description="Of the masked log.")
    reading: Reading = Field(description="Of the original.", repr=False)


class Filtered(FilterSummary):
    """`removed` has a row per case that went or lost events. `frame` is what is left of a DataFrame."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    removed: pd.DataFrame = Field(exclude=True, repr=False)
    frame: pd.DataFrame | None = Field(None, exclude=True, repr=False)

    def __str__(self) -> str:
        shortened = f" Kept cases that lost events: {self.cases_shortened:,}." if self.cases_shortened else ""
        return (
            f"Kept {self.cases_kept:,} of {self.cases_kept + self.cases_removed:,} cases and "
            f"{self.events_kept:,} of {self.events_kept + self.events_removed:,} events.{shortened}"
        )


class _Content(NamedTuple):
    """What filtering needs of a file or DataFrame, whatever its format."""

    events: Events
    ids: Sequence[str] | None = None  # of each trace, unless it is a table
    counts: Ints | None = None  # how many cases each trace stands for
    instances: Callable[[], Ints] | None = None


def filter_log(
    source: Any,
    masks: Chosen,
    out: str | PathLike[str] | None = None,
    *,
    limits: ReadLimits | None = None,
    **options: Any,
) -> Filtered:
    """Write a file to `out` without what the masks remove, or filter a DataFrame.

    `options` are `ReadOptions`. A file without `out` is only read, for the counts and the removed cases.
    """
    chosen, limits = read_options(options), limits or ReadLimits()
    if isinstance(source, str | PathLike):
        name = Path(source).name
        if out is not None:
            refuse_own_input(source, out)
        with nullcontext() if out is None else drafted(out) as draft:
            found = filter_file(Path(source), masks, draft, chosen, limits, (name, Path(out or name).name))
        warn_of_guessed_encoding(found.reading)
        return found
    if not isinstance(source := as_pandas(source), pd.DataFrame):
        raise InputError(
            f"A {type(source).__name__} cannot be filtered. Give the log's file, or a DataFrame, as "
            "pm4py.convert_to_dataframe makes one."
        )
    if out is not None:
        raise InputError(
            "A DataFrame has no file to write again. Leave out `out`, and save the result's frame."
        )
    table = frame_table(source, limits)
    content, reading = _of_table(table, chosen), table.reading
    plan, found = _plan(content, _resolved(masks), reading, limits)
    if reading.case_column in reading.columns:
        typed_ids = with_named_index(source).iloc[:, reading.columns.index(reading.case_column)]
        found.removed["case"] = typed_ids.array[found.removed["position"].to_numpy() - 1]
    rows = np.asarray(content.events.rows)
    found.frame = source.take(np.sort(rows[plan.events]) - 1)
    found.notes += _forget_removed(found.frame) + note_on_other_rows(len(source) - len(rows))
    found.notes += _reading_back(found.frame, plan.masked, chosen, reading, limits)
    return found


def _forget_removed(frame: pd.DataFrame) -> list[str]:
    """Drop what a frame holds beside its cells, and return notes on that."""
    changed = []

    def pruned(values: Any, name: object) -> Any:
        if isinstance(values.dtype, pd.CategoricalDtype):
            left = values.remove_unused_categories()
            changed.extend([str(name)] * (len(left.categories) < len(values.categories)))
            return left
        if str(values.dtype).startswith("dictionary<"):
            return pd.array(values.tolist(), values.dtype)
        return values

    for at, (name, column) in enumerate(frame.items()):
        frame.isetitem(at, pruned(column.array, name))
    if isinstance(index := frame.index, pd.MultiIndex):
        index = index.remove_unused_levels()
        frame.index = index.set_levels([pruned(level, level.name) for level in index.levels])
    else:
        frame.index = pruned(index, index.name).set_names(index.name)
    notes = ["The frame's attrs were left out, since they may describe removed cases."] if frame.attrs else []
    frame.attrs = {}
    return note_on_categories(changed) + notes


def _resolved(masks: Chosen) -> dict[str, Threshold]:
    return resolve_masks([masks] if isinstance(masks, str) else masks)


def filter_file(
    path: Path,
    masks: Chosen,
    out: Path | None,
    options: ReadOptions,
    limits: ReadLimits,
    names: tuple[str, str],
    digest: str | None = None,
) -> Filtered:
    """Filter a file, and refuse it if its log has another `digest`. Messages use the two `names`."""
    chosen, (name, new_name) = _resolved(masks), names
    with unpacked(path, limits, name) as source:
        reading = source.reading
        compression = compression_for(new_name, name, reading)
        content, copy = _read(source, options, limits)
        plan, found = _plan(content, chosen, reading, limits, digest)
        if out:
            member = source.stream.name if reading.compression == "zip" else Path(new_name).stem
            with packed(out, compression, member) as stream:
                found.notes += copy(plan, stream)
            found.notes += _reading_back(out, plan.masked, options, reading, limits)
    return found


def _read(
    source: Source, options: ReadOptions, limits: ReadLimits
) -> tuple[_Content, Callable[[Removal, IO[bytes]], list[str]]]:
    """The file's content, and a function that writes what stays of it and returns notes."""
    if source.reading.format == "json":
        found = read_json(source, options, limits)
        places = [f"{found.key}/{at}" for at in range(len(found.counts))]
        return _Content(found.events, places, found.counts), partial(copy_json, found)
    if source.reading.format != "xes":
        table = open_table(source, options, limits, partial(is_log_header, options=options))
        content = _of_table(table, options)
        return content, partial(_copy_table, source, table, content.events)
    layout = Layout(limits.max_name_length)
    text = source.text(options.encoding) if options.encoding else None
    events = read_xes(text or source.stream, options, limits, source.reading, layout.parse)

    def copy(plan: Removal, out: IO[bytes]) -> list[str]:
        of_kept_traces = np.repeat(plan.cases, np.diff(events.offsets))
        return copy_xes(source, text, layout, ~plan.cases, of_kept_traces & ~plan.events, out)

    return _Content(events, layout.ids, instances=lambda: np.asarray(layout.instances)), copy


def _copy_table(source: Source, table: Table, events: Events, plan: Removal, out: IO[bytes]) -> list[str]:
    rows = np.asarray(events.rows)
    if source.reading.format == "parquet":
        return copy_parquet(source, rows, plan.events, out, table.limits)
    if source.reading.format == "csv":
        columns, notes = columns_of_log(table, rows, events.ids)
        return notes + copy_text(source, table, rows, plan.events, columns if notes else None, out)
    from shaining.files.tables.workbook_copying import copy_workbook  # late, since it loads openpyxl

    return copy_workbook(source, table, rows, plan.events, events.ids, out)


def _of_table(table: Table, options: ReadOptions) -> _Content:
    events = read_events(table, options)
    return _Content(events, instances=partial(table_instances, table, np.asarray(events.rows)))


def _plan(
    content: _Content,
    masks: dict[str, Threshold],
    reading: Reading,
    limits: ReadLimits,
    digest: str | None = None,
) -> tuple[Removal, Filtered]:
    events, trace_ids, counts, instances = content
    log = to_log(events, reading, limits, counts)
    if digest not in (None, log.id):
        raise InputError(
            f"Its traces ({log.n_cases:,} cases, {log.n_events:,} events) are not those of this log. "
            "Send the file that was uploaded."
        )
    check_activities(masks, log)
    plan = removal(events, log, masks, bool(reading.lifecycle_column), instances)
    if not plan.masked.n_events:
        raise InputError("These masks remove every event. Choose fewer, or change their thresholds.").at(
            "masks"
        )
    numbers = plan.removed.index.to_numpy()
    if trace_ids is not None:
        ids, positions = [trace_ids[number] for number in numbers], numbers + 1
    else:
        assert events.ids is not None and events.rows is not None
        ids = events.ids.take(numbers).to_pylist()
        positions = np.minimum.reduceat(events.rows, events.offsets[:-1])[numbers]
    removed = pd.DataFrame({"case": np.array(ids, object), "position": positions}, numbers).join(plan.removed)
    n_cases = np.ones(len(numbers), int) if counts is None else counts[numbers]
    removed[["events", "events_removed"]] *= n_cases[:, None]
    n_removed = log.n_cases - plan.masked.n_cases
    return plan, Filtered(
        masks=masks,
        digest=plan.masked.id,
        reading=reading.model_copy(update={"preview": []}),  # whose cases may have been removed
        cases_kept=plan.masked.n_cases,
        cases_removed=n_removed,
        cases_shortened=int(n_cases.sum()) - n_removed,
        events_kept=plan.masked.n_events,
        events_removed=log.n_events - plan.masked.n_events,
        notes=plan.notes,
        removed=removed.astype(REMOVED_COLUMNS).sort_values("position", ignore_index=True),
    )


def _reading_back(
    copy: Path | pd.DataFrame, masked: Log, options: ReadOptions, reading: Reading, limits: ReadLimits
) -> list[str]:
    """Return a note, unless the copy reads as the masked log."""
    given = options.model_dump(exclude_none=True)
    found = {key: value for key, value in options_of(reading).items() if key not in given.keys() - {"sheet"}}
    likely = [{key: found[key]} for key in _OFTEN_LOST if key in found]
    lost = "The filtered log lacks what showed how to read the original."
    for more in ({}, *likely, found):
        with suppress(InputError), warnings.catch_warnings(action="ignore", category=UnicodeWarning):
            if read_log(copy, limits, **given | more) == masked:
                needed = ", ".join(f"{key}={value[:100]!r}" for key, value in more.items())
                return [f"{lost} Read it with {needed}."] if more else []
    return [f"{lost} No options were found that read it as the masked log."]

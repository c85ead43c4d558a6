"""The user's own file or DataFrame, without what masks remove."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from shaining.errors import InputError
from shaining.files.options import Reading, ReadLimits, ReadOptions
from shaining.files.packing import compression_for, drafted, packed, refuse_own_input
from shaining.files.tables.parquet_copying import note_on_categories
from shaining.files.tables.table_copying import note_on_other_rows
from shaining.files.tables.typed import frame_table
from shaining.files.unpacking import unpacked, warn_of_guessed_encoding
from shaining.logs.log import Log
from shaining.logs.masks import Threshold, check_activities, resolve_masks
from shaining.logs.originals import Original, of_table, original_frame, read_original, with_typed_ids
from shaining.logs.reading import options_of, read_log, read_options
from shaining.logs.removal import Removal, removal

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
    source = original_frame(source, "cannot be filtered")
    if out is not None:
        raise InputError(
            "A DataFrame has no file to write again. Leave out `out`, and save the result's frame."
        )
    table = frame_table(source, limits)
    original, reading = of_table(table, chosen), table.reading
    plan, found = _plan(original, _resolved(masks), reading, limits)
    found.removed = with_typed_ids(found.removed, source, reading)
    rows = np.asarray(original.events.rows)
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
        original, copy = read_original(source, options, limits)
        plan, found = _plan(original, chosen, reading, limits, digest)
        if out:
            member = source.stream.name if reading.compression == "zip" else Path(new_name).stem
            with packed(out, compression, member) as stream:
                found.notes += copy(plan, stream)
            found.notes += _reading_back(out, plan.masked, options, reading, limits)
    return found


def _plan(
    original: Original,
    masks: dict[str, Threshold],
    reading: Reading,
    limits: ReadLimits,
    digest: str | None = None,
) -> tuple[Removal, Filtered]:
    log, counts = original.log(reading, limits, digest), original.counts
    check_activities(masks, log)
    plan = removal(original.events, log, masks, bool(reading.lifecycle_column), original.instances)
    if not plan.masked.n_events:
        raise InputError("These masks remove every event. Choose fewer, or change their thresholds.").at(
            "masks"
        )
    numbers = plan.removed.index.to_numpy()
    removed = original.cases(numbers).join(plan.removed)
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

"""The file or DataFrame that a log was read from, which alone has the ids of its cases."""

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from shaining.errors import InputError
from shaining.files.options import Reading, ReadLimits, ReadOptions
from shaining.files.tables.opening import open_table
from shaining.files.tables.parquet_copying import copy_parquet
from shaining.files.tables.table import Table
from shaining.files.tables.table_copying import columns_of_log
from shaining.files.tables.text_copying import copy_text
from shaining.files.tables.typed import as_pandas, frame_table, with_named_index
from shaining.files.unpacking import Source, unpacked
from shaining.logs.columns import is_log_header
from shaining.logs.events import to_log
from shaining.logs.json_copying import copy_json
from shaining.logs.json_log import read_json
from shaining.logs.lifecycle import Events
from shaining.logs.log import Log
from shaining.logs.removal import Removal, counted_events, table_instances
from shaining.logs.table_reading import read_events
from shaining.logs.xes_copying import Layout, copy_xes
from shaining.logs.xes_reading import read_xes
from shaining.numerics.arrays import Ints


class Original(NamedTuple):
    """The events and cases of a file or DataFrame, whatever its format."""

    events: Events
    ids: Sequence[str] | None = None  # of each trace, unless it is a table
    counts: Ints | None = None  # how many cases each trace stands for
    instances: Callable[[], Ints] | None = None

    def log(self, reading: Reading, limits: ReadLimits, digest: str | None = None) -> Log:
        """Return its log, or raise `InputError` if that has another `digest`."""
        log = to_log(self.events, reading, limits, self.counts)
        if digest not in (None, log.id):
            raise InputError(
                f"Its traces ({log.n_cases:,} cases, {log.n_events:,} events) are not those of this log. "
                "Send the file that was uploaded."
            )
        return log

    def cases(self, numbers: Ints) -> pd.DataFrame:
        """Return the id as `case`, and the `position` in the original, of the traces with these numbers."""
        events = self.events
        if self.ids is not None:
            ids, positions = [self.ids[number] for number in numbers], numbers + 1
        else:
            assert events.ids is not None and events.rows is not None
            ids = events.ids.take(numbers).to_pylist()
            positions = np.minimum.reduceat(events.rows, events.offsets[:-1])[numbers]
        return pd.DataFrame({"case": np.array(ids, object), "position": positions}, numbers)


def list_cases(
    source: Any, options: ReadOptions, limits: ReadLimits, digest: str, name: str | None = None
) -> tuple[Log, pd.DataFrame]:
    """Read the file or DataFrame of the log with this `digest`. Messages call a file `name`.

    Return that log, and for each case its id as `case`, its `position`, and the number of its `variant`.
    """

    def listed(original: Original, reading: Reading) -> tuple[Log, pd.DataFrame]:
        log = original.log(reading, limits, digest)
        variants = counted_events(original.events, log, bool(reading.lifecycle_column)).variants
        return log, original.cases(np.arange(len(variants))).assign(variant=variants)

    if isinstance(source, str | PathLike):
        with unpacked(Path(source), limits, name or Path(source).name) as opened:
            return listed(read_original(opened, options, limits)[0], opened.reading)
    table = frame_table(frame := original_frame(source, "has no ids of cases"), limits)
    log, cases = listed(of_table(table, options), table.reading)
    return log, with_typed_ids(cases, frame, table.reading)


def original_frame(source: Any, lack: str) -> pd.DataFrame:
    """Return an original that is no file as a DataFrame. The error for any other says what it `lack`s."""
    if not isinstance(frame := as_pandas(source), pd.DataFrame):
        raise InputError(
            f"A {type(frame).__name__} {lack}. Give the log's file, or a DataFrame, as "
            "pm4py.convert_to_dataframe makes one."
        )
    return frame


def with_typed_ids(cases: pd.DataFrame, frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Return a frame's listed cases with their ids as the frame has them, and not as text."""
    if reading.case_column not in reading.columns:
        return cases
    typed_ids = with_named_index(frame).iloc[:, reading.columns.index(reading.case_column)]
    return cases.assign(case=typed_ids.array[cases["position"].to_numpy() - 1])


def read_original(
    source: Source, options: ReadOptions, limits: ReadLimits
) -> tuple[Original, Callable[[Removal, IO[bytes]], list[str]]]:
    """The file's content, and a function that writes what stays of it and returns notes."""
    if source.reading.format == "json":
        found = read_json(source, options, limits)
        places = [f"{found.key}/{at}" for at in range(len(found.counts))]
        return Original(found.events, places, found.counts), partial(copy_json, found)
    if source.reading.format != "xes":
        table = open_table(source, options, limits, partial(is_log_header, options=options))
        content = of_table(table, options)
        return content, partial(_copy_table, source, table, content.events)
    layout = Layout(limits.max_name_length)
    text = source.text(options.encoding) if options.encoding else None
    events = read_xes(text or source.stream, options, limits, source.reading, layout.parse)

    def copy(plan: Removal, out: IO[bytes]) -> list[str]:
        of_kept_traces = np.repeat(plan.cases, np.diff(events.offsets))
        return copy_xes(source, text, layout, ~plan.cases, of_kept_traces & ~plan.events, out)

    return Original(events, layout.ids, instances=lambda: np.asarray(layout.instances)), copy


def _copy_table(source: Source, table: Table, events: Events, plan: Removal, out: IO[bytes]) -> list[str]:
    rows = np.asarray(events.rows)
    if source.reading.format == "parquet":
        return copy_parquet(source, rows, plan.events, out, table.limits)
    if source.reading.format == "csv":
        columns, notes = columns_of_log(table, rows, events.ids)
        return notes + copy_text(source, table, rows, plan.events, columns if notes else None, out)
    from shaining.files.tables.workbook_copying import copy_workbook  # late, since it loads openpyxl

    return copy_workbook(source, table, rows, plan.events, events.ids, out)


def of_table(table: Table, options: ReadOptions) -> Original:
    events = read_events(table, options)
    return Original(events, instances=partial(table_instances, table, np.asarray(events.rows)))

"""The events of a table that has one row per event."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shaining.files.options import ReadOptions
from shaining.files.tables.table import Column, Table
from shaining.logs.columns import MIDNIGHT, find_roles
from shaining.logs.events import KINDS_PER_ACTIVITY, Events
from shaining.logs.times import order_events
from shaining.numerics.arrays import Ints

# What a spreadsheet shows where a formula failed. As case ids, they would merge unrelated events.
_SHEET_ERRORS = "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#NV", "#BEZUG!", "#WERT!"


def read_events(table: Table, options: ReadOptions) -> Events:
    roles = find_roles(table, options)
    lifecycle = [roles.lifecycle] if roles.lifecycle else []
    times = [name for parts in roles.times for name in parts]
    names = [roles.case, *roles.activity, *lifecycle]
    columns = table.read([*names, *times], unmerged=[name for name in times if name not in names])
    case = columns[roles.case]
    activity = _joined([columns[name] for name in roles.activity], "+")
    for column in (case, activity):
        blank = column.equals("", "+" * (len(roles.activity) - 1), *_SHEET_ERRORS)
        column.refuse(blank, "Every event needs a case and an activity. Fill it in, or remove the row.")
    table.limits.check("max_activities", len(activity.texts), "activities")

    activities = activity.texts.to_pylist()
    kinds, codes = [(name, "") for name in activities], activity.codes
    if roles.lifecycle:
        stage = columns[roles.lifecycle]
        pairs, codes = _pairs(activity, stage)
        table.limits.check("max_activities", len(pairs[0]) // KINDS_PER_ACTIVITY, "activities")
        transitions = stage.texts.to_pylist()
        kinds = [(activities[a], transitions[t]) for a, t in zip(*pairs, strict=True)]
    order = _order(table, case.codes, [[columns[name] for name in parts] for parts in roles.times], options)
    return Events(kinds, codes[order], np.concatenate([[0], np.cumsum(np.bincount(case.codes))]))


def _order(table: Table, cases: Ints, candidates: Sequence[Sequence[Column]], options: ReadOptions) -> Ints:
    reading = table.reading
    order = None
    for parts in candidates:
        if all(part.equals("").all() for part in parts):
            reading.notes.append(f"The column {parts[0].name!r} is empty.")
            continue
        if len(parts) > 1:
            day = parts[0]._replace(texts=pc.replace_substring_regex(parts[0].texts, MIDNIGHT, ""))
            parts = [day, *parts[1:]]
        column = _joined(parts, " ")
        rows = order_events(cases, column, options.date_format, reading)
        if order is None:
            order, reading.time_column = rows, column.name
        elif not np.array_equal(order, rows):
            raise table.columns_error(
                f"The columns {reading.time_column!r} and {column.name!r} both hold times, and give "
                "different orders of events. Set time_column to one of them, or to none for file order."
            )
    if order is None:
        reading.notes.append("No time column was used, so events are in the order of the file.")
        return np.argsort(cases, kind="stable")
    return order


def _pairs(left: Column, right: Column) -> tuple[tuple[Ints, Ints], Ints]:
    """The distinct pairs of codes, and each row's pair."""
    coded = pa.array(left.codes.astype(np.int64) * len(right.texts) + right.codes).dictionary_encode()
    return np.divmod(coded.dictionary.to_numpy(), len(right.texts)), coded.indices.to_numpy()


def _joined(parts: Sequence[Column], glue: str) -> Column:
    joined = parts[0]
    for part in parts[1:]:
        (left, right), codes = _pairs(joined, part)
        between = pa.scalar(glue, pa.large_string())
        texts = pc.binary_join_element_wise(joined.texts.take(left), part.texts.take(right), between)
        joined = Column(f"{joined.name}+{part.name}", pc.utf8_trim_whitespace(texts), codes, part.rows)
    return joined

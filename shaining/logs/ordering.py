"""The order of a table's events: by case, then by time, then by an order column, then as in the file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shaining.errors import InputError
from shaining.files.options import ReadOptions
from shaining.files.tables.numbers import is_numeric, parse_numbers
from shaining.files.tables.table import Column, Table
from shaining.limits import MAX_NUMBER
from shaining.logs.columns import has_order_name, joined
from shaining.logs.time_columns import MIDNIGHT, NO_TIME, Candidate, spelled_clocks
from shaining.logs.times import MEND, Keys, is_pattern, time_keys
from shaining.numerics.arrays import Bools, Ints

# The least or greatest date of a spreadsheet or a database, which stands for an end that has not come.
_NO_END = r"^(0|(0001|1753|1900|1970)-01-01([ T]00:00.*)?|(1899-12-3[01]|9999-?12-?31|(31.12|12.31).9999).*)$"
_MAX_FIRST_POSITION = 100


class _Time(NamedTuple):
    candidate: Candidate
    column: Column  # its parts, joined
    missing: Bools


class _Sorted(NamedTuple):
    """The rows in order, and for each but the first whether it is after the one before it, not tied."""

    rows: Ints
    steps: Bools

    @classmethod
    def by_case(cls, cases: Ints, keys: Keys | None = None) -> "_Sorted":
        rows = np.argsort(cases, kind="stable") if keys is None else np.lexsort((keys, cases))
        steps = np.diff(cases[rows]) != 0
        return cls(rows, steps if keys is None else steps | (np.diff(keys[rows]) != 0))

    def then_by(self, keys: Keys) -> "_Sorted":
        ties = _Sorted.by_case(np.concatenate([[0], np.cumsum(self.steps)]), keys[self.rows])
        return _Sorted(self.rows[ties.rows], ties.steps)


def order_events(
    table: Table,
    columns: Mapping[str, Column],
    cases: Ints,
    candidates: Sequence[Candidate],
    orders: Sequence[str],
    options: ReadOptions,
) -> Ints:
    """The table's rows in order. `table.reading` is told what decided."""
    reading = table.reading
    times = [_time(candidate, columns, options) for candidate in candidates]
    reading.notes += [f"The column {time.column.name!r} is empty." for time in times if time.missing.all()]
    times = [time for time in times if not time.missing.all()]
    rivals, start = _rivals(cases, times, options)
    rivals = [_filled(table, time, start) for time in rivals]
    keys = _finest(table, cases, rivals, options) if rivals else None
    ordered = _Sorted.by_case(cases, keys)
    if start and not ordered.steps.all() and not start.missing.any():
        with suppress(InputError):  # a start that cannot be read is no reason to refuse
            ordered = ordered.then_by(_keys(table, cases, start, options)[0])
    for name in orders if options.order_column or not ordered.steps.all() else ():
        is_sure = bool(options.order_column) or (has_order_name(name) and is_numeric(columns[name]))
        if not is_sure and not columns[name].matches(r"^\d{1,9}(\.0)?$").all():
            continue
        positions = _positions(table, columns[name])
        if is_sure or _counts_events(cases, positions, keys):
            reading.order_column = name
            return ordered.then_by(positions).rows
    days = [day.parts[0] for day in candidates if day.values == "days"]
    for time in times if reading.time_column in days and not ordered.steps.all() else ():
        if time.candidate.may_be_duration and _varies(cases, time):
            within_days = ordered.then_by(_keys(table, cases, time, options)[0])
            if not np.array_equal(within_days.rows, ordered.rows):
                raise table.columns_error(
                    f"The column {time.column.name!r} may hold durations, or may order the events of a day. "
                    f"Set time_column to {reading.time_column!r}, and if it orders them, order_column to it."
                ).about("time_column", "order_column")
    if keys is None:
        reading.notes.append("No time column was used, so events are in the order of the file.")
    return ordered.rows


def _time(candidate: Candidate, columns: Mapping[str, Column], options: ReadOptions) -> _Time:
    parts = [columns[name] for name in candidate.parts]
    missing = np.any([part.equals(*NO_TIME) for part in parts], axis=0)
    if len(parts) > 1:
        day, clock = parts[:2]
        parts[0] = day._replace(texts=pc.replace_substring_regex(day.texts, MIDNIGHT, ""))
        if not is_pattern(options.date_format) and is_numeric(clock):
            spelled = spelled_clocks(clock.texts.to_pylist())
            parts[1] = clock._replace(texts=pa.array(spelled, clock.texts.type))
    return _Time(candidate, joined(parts, " "), missing)


def _rivals(cases: Ints, times: Sequence[_Time], options: ReadOptions) -> tuple[list[_Time], _Time | None]:
    """The columns that could be the time, and the one that says when those events started."""
    # A column that is given, or is the only one, is spared the look at its cases.
    is_sure = options.time_column or [time.candidate.name for time in times] == ["event"]
    varying = [t for at, t in enumerate(times) if (is_sure and not at) or _varies(cases, t)]
    if not varying:
        # These still have to be readable, and their ties are left to an order column.
        varying = [time for time in times if time.candidate.name not in ("end", "other")][:1]
    start = next((time for time in varying if time.candidate.name == "start"), None)
    others = [time for time in varying if time.candidate.name != "start"]
    ends = [time.candidate.weight for time in others if time.candidate.name not in ("plain", "other")]
    if not start or not any(weight >= start.candidate.weight for weight in ends):
        start, others = None, varying
    # An end beside its start is surely the end of an activity.
    weights = [time.candidate.weight + bool(start and time.candidate.name == "end") for time in others]
    return [time for time, weight in zip(others, weights, strict=True) if weight >= max(weights) - 1], start


def _varies(cases: Ints, time: _Time) -> bool:
    """Whether some case has two different times. The first rows mostly tell."""
    texts, one_of_case = time.column.texts, np.zeros(cases.max() + 1, np.int64)
    for size in (1000, len(cases)):
        known = np.flatnonzero(~time.missing[:size])
        one_of_case[cases[known]] = codes = time.column.codes[known]
        if pc.any(pc.not_equal(texts.take(codes), texts.take(one_of_case[cases[known]]))).as_py():
            return True
    return False


def _filled(table: Table, end: _Time, start: _Time | None) -> _Time:
    """Fill in the start of each activity that still runs, in place of its missing end."""
    if not start or not (running := (end.missing | end.column.matches(_NO_END)) & ~start.missing).any():
        return end
    table.reading.notes.append(
        f"Events with no {end.column.name!r} ({running.sum():,}) are placed by their {start.column.name!r}."
    )
    codes = np.where(running, start.column.codes + len(end.column.texts), end.column.codes)
    column = end.column._replace(texts=pa.concat_arrays([end.column.texts, start.column.texts]), codes=codes)
    return _Time(end.candidate, column.keep(np.ones(len(codes), bool)), end.missing & ~running)


def _finest(table: Table, cases: Ints, rivals: Sequence[_Time], options: ReadOptions) -> Keys:
    """The keys of the column that tells the most events apart, if all agree on the order."""
    read: list[tuple[int, _Time, Keys, str]] = []
    first = rivals[0].candidate
    for time in rivals:
        known = ~time.missing
        try:
            keys, date_format = _keys(table, cases, time, options)
        except InputError:
            # A pattern tells which column is meant, and a surer timestamp needs no other.
            is_spare = first.values == "instants" and first.weight > time.candidate.weight
            if (is_spare or is_pattern(options.date_format)) and (read or time is not rivals[-1]):
                continue
            raise
        for _, earlier, earlier_keys, _ in read:
            both = known & ~earlier.missing
            if not _agree(cases[both], keys[both], earlier_keys[both]):
                raise table.columns_error(
                    f"The columns {earlier.column.name!r} and {time.column.name!r} both hold times, and give "
                    "different orders of events. Set time_column to one of them, or to none for file order."
                ).at("time_column")
        steps = _Sorted.by_case(cases[known], keys[known]).steps.sum() if len(rivals) > 1 else 0
        read.append((int(steps), time, keys, date_format))
    _, time, keys, table.reading.date_format = max(read, key=lambda one: (one[0], not one[1].missing.any()))
    time.column.refuse(time.missing, MEND, lambda problem: InputError(problem).at("time_column"))
    table.reading.time_column = time.column.name
    return keys


def _keys(table: Table, cases: Ints, time: _Time, options: ReadOptions) -> tuple[Keys, str]:
    """Return each row's key, which is 0 where the time is missing, and the name of the time's format."""
    known = ~time.missing
    column = time.column if known.all() else time.column.keep(known)
    try:
        found, date_format = time_keys(cases[known], column, options.date_format, table.reading)
    except InputError as error:
        raise error.about("time_column", *(["date_format"] if options.date_format else [])) from None
    keys = np.zeros(len(cases), found.dtype)
    keys[known] = found
    return keys, date_format


def _agree(cases: Ints, first: Keys, second: Keys) -> bool:
    """Whether no two events of a case are in one order by `first` and in the other by `second`."""
    rows = np.lexsort((second, first, cases))
    return not ((second[rows][1:] < second[rows][:-1]) & (np.diff(cases[rows]) == 0)).any()


def _positions(table: Table, column: Column) -> Keys:
    """The numbers of an order column. An event without a number comes last."""
    with suppress(pa.ArrowInvalid):
        return np.asarray(column.texts.cast(pa.int64()))[column.codes]
    try:
        return np.nan_to_num(parse_numbers([column], table.reading)[column.name], nan=MAX_NUMBER)
    except InputError as error:
        problem = f"{error} Or set order_column to another column or to none."
        raise table.columns_error(problem).at("order_column") from None


def _counts_events(cases: Ints, positions: Keys, keys: Keys | None) -> bool:
    """Whether the numbers count each case's events as time goes on, which a vague name does not promise."""
    is_count = positions.min() <= _MAX_FIRST_POSITION and _Sorted.by_case(cases, positions).steps.all()
    return bool(is_count) and (keys is None or _agree(cases, keys, positions))

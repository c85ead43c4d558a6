"""A column of times as numbers that put its rows in order."""

import re
from contextlib import suppress
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from shaining.errors import InputError
from shaining.files.options import Reading
from shaining.files.tables.numbers import is_numeric, parse_numbers
from shaining.files.tables.table import Column
from shaining.logs.clocks import Clocks, split_clocks, zone_offsets
from shaining.logs.dates import ORDERS, SERIAL_DAY, UNREADABLE, are_days, day_numbers, years_may_lead
from shaining.numerics.arrays import Ints

Keys = NDArray[np.integer | np.floating]  # a number per row, which is larger for a later one
MEND = "Write a date or time there, set date_format, or set time_column to another column or to none."
_UNKNOWN_ZONE = "Its time zone is unknown or missing, and decides the order. Write it as an offset: +01:00."
# As pandas, Python, .NET and ISO 8601 write them: 1 days 08:00:00, 1 day, 8:00:00, 1.08:00:00, P1DT8H.
ELAPSED = (
    r"^-?(P[\dT]|\d+(\.\d+)? ?(days?|d|hours?|h|min(utes?)?|m|sec(onds?)?|m?s)(\W|$)"
    r"|(\d{3,}|\+?\d{1,3}[. ]\d\d):\d\d:\d\d)"
)
# Digits that don't sort as a number: a date that ends in its year, or more digits than a float holds.
_PACKED = r"^([0-3]?\d[0-3]\d(19|20)\d\d(\d{4}|\d{6})?|(19|20)\d{12}([.,]\d+)?)$"
_DATE_AND_CLOCK = r"^0[1-9][0-3]\d{7}(\d\d)?$"  # ddmmyyHHMM, which cannot be read but is no number either
_DATE_NAME = re.compile(r"(?i)dat|fecha|(?<!elaps)ed.?(at|on)?$")
# Under a name like these, `3d` or `2 Std.` is an age, which is larger for an earlier event.
_NAME_OF_AGES = re.compile(r"(?i)dat|fecha|(creat|modifi|chang|edit|post|open|clos)ed|^last|^when")
_AGE = re.compile(r"([^\W\d]+ )?(-?\d+ ?[^\W\d]++\.? ?)+[^\W\d]*")
_ROUNDED = r"^\d([.,]\d{1,5})?E\+1\d$"
_CASTS = {pa.int64(): "number", pa.timestamp("ns"): "ISO 8601", pa.timestamp("ns", "UTC"): "ISO 8601"}
_SPANS = TypeAdapter(list[timedelta])
_DAY_ONE_OF_1970 = date(1970, 1, 1).toordinal()


def is_pattern(date_format: str | None) -> bool:
    return bool(date_format and date_format.lower() not in ORDERS)


def is_age(column: str, cell: str) -> bool:
    return bool(_NAME_OF_AGES.search(column) and _AGE.fullmatch(cell))


def time_keys(cases: Ints, column: Column, date_format: str | None, reading: Reading) -> tuple[Keys, str]:
    """Read a column of times as the rows' keys, and name its format."""
    if column.texts[0].as_py().endswith(".0"):  # as pandas writes whole numbers beside a missing one
        column = column._replace(texts=pc.replace_substring_regex(column.texts, r"^(\d+)\.0$", r"\1"))
    if date_format and is_pattern(date_format):
        return _by_pattern(column, date_format)[column.codes], date_format
    first, order = column.texts[:100], date_format and date_format.lower()
    if _are_packed_dates(column, says_date=bool(order or _DATE_NAME.search(column.name))):
        return _by_spelling(cases, column, order)
    for kind, name in _CASTS.items():
        with suppress(pa.ArrowInvalid):
            first.cast(kind)  # a cast that fails is slow, so try a few first
            return column.texts.cast(kind).cast(pa.int64()).to_numpy()[column.codes], name
    if is_numeric(column):
        column.refuse(column.matches(_ROUNDED), f"A spreadsheet has rounded it. {MEND}")
        numbers = parse_numbers([column], reading)[column.name]
        column.refuse(np.isnan(numbers), MEND)
        return numbers, "number"
    if column.matches(ELAPSED).any() and not all(is_age(column.name, text) for text in first.to_pylist()):
        return _elapsed(column)[column.codes], "elapsed time"
    return _by_spelling(cases, column, order)


def _are_packed_dates(column: Column, says_date: bool) -> bool:
    """Whether the column holds dates of digits alone that would not sort as numbers."""
    first = column.texts[:100].to_pylist()
    if all(re.fullmatch(r"\d{5,6}", text) for text in first):
        are_serial = all(re.fullmatch(SERIAL_DAY, text) for text in first)
        return not are_serial and bool(are_days(first).mean() >= (0.5 if says_date else 1))
    # These are 0103, 01.03, 1.2025 and 2802240930.
    partial = r"|^0\d+$|^\d\d?\.(\d\d|\d{4})$|^(2[2-9]|3[01])\d{8}(\d\d)?$" if says_date else ""
    if re.fullmatch(r"[\d.]{3,12}", first[0]) and column.matches(_DATE_AND_CLOCK + partial).any():
        return True
    return all(re.match(_PACKED, text) for text in first) and not column.matches(r"^(19|20)\d{12}$").all()


def _elapsed(column: Column) -> Ints:
    if column.matches("^-?P").any():
        signed = pc.replace_substring_regex(column.texts, "^(PT?)-", r"-\1")  # Java writes PT-1H
        try:  # pandas would take PT1.5H for five hours, and P1M for a minute
            spans = _SPANS.validate_python([0 if t == "0" else t for t in signed.to_pylist()])
        except ValidationError as error:
            column.refuse(column.codes == error.errors()[0]["loc"][0], MEND)
        return np.array(spans, "timedelta64[us]").view(np.int64)
    texts = pc.replace_substring_regex(column.texts, r"^\+?(\d+)[. ](\d\d:)", r"\1 days \2")
    texts = pc.replace_substring_regex(texts, r"(^| )(\d+:\d\d)$", r"\1\2:00")
    elapsed = pd.to_timedelta(texts.to_pandas(), errors="coerce")
    # pandas would take a bare number for nanoseconds, and 1,5 h for 15 hours.
    column.refuse(column.where(elapsed.isna()) | column.matches(r"^[\d.]*[1-9][\d.]*$|\d,\d"), MEND)
    return np.asarray(elapsed).view(np.int64)


def _by_pattern(column: Column, pattern: str) -> Ints:
    try:
        if "%" not in pattern:
            raise ValueError("it has no % directive")
        # A spreadsheet drops the first zero of 010324, which would then pass for 10-3-24.
        width = len(date(2000, 1, 1).strftime(pattern)) if re.fullmatch("(%[dmyYHMS])+", pattern) else 0
        texts = pc.utf8_lpad(column.texts, width, "0").to_pandas()
        times = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(
            f"The date format {pattern[:100]!r} cannot be used: {str(error)[:200]}. "
            f"Give one of {', '.join(ORDERS)}, or a pattern like %d/%m/%Y %H:%M."
        ) from None
    column.refuse(column.where(times.isna()), f"That does not fit date_format {pattern!r}. Change either.")
    return np.asarray(times.astype("int64"))


def _by_spelling(cases: Ints, column: Column, order: str | None) -> tuple[Ints, str]:
    """Try every reading that fits the whole column. They have to agree on the order of events."""
    clocks = split_clocks(column.texts)
    column.refuse(column.where(~clocks.valid), MEND)
    calendars = _calendars(column, clocks, order)
    first, *others = calendars
    keys = _instants(cases, column, clocks, calendars[first])
    for name in others:
        rows, differs = np.lexsort((keys, cases)), np.zeros(len(cases), bool)
        differs[rows] = rows != np.lexsort((_instants(cases, column, clocks, calendars[name]), cases))
        column.refuse(
            differs,
            f"The dates may be {first} or {name}, and that changes the order of events. "
            f"Set the date format (date_format) to {first} or {name}.",
            lambda problem: InputError(problem).at("date_format"),
        )
    return keys, " or ".join(calendars)


def _instants(cases: Ints, column: Column, clocks: Clocks, days: Ints) -> Ints:
    """Return the rows' instants, unless an unknown zone could change the order of events."""
    local = (days - _DAY_ONE_OF_1970) * 86_400 + clocks.seconds
    latest, earliest = (local - offsets for offsets in zone_offsets(clocks.zones, local))
    if (latest != earliest).any():
        rows = np.lexsort((latest[column.codes], cases))
        at, overlaps = column.codes[rows], np.zeros(len(rows), bool)
        are_rivals = (np.diff(cases[rows]) == 0) & (np.diff(clocks.zones.indices.to_numpy()[at]) != 0)
        overlaps[rows[1:]] = are_rivals & (latest[at[:-1]] > earliest[at[1:]])
        column.refuse(overlaps, _UNKNOWN_ZONE)
    if clocks.nanoseconds.any():  # ranks, since the nanoseconds of 300 years fill an integer
        latest = pd.factorize(latest, sort=True)[0] * 10**9 + clocks.nanoseconds
    return np.asarray(latest[column.codes])


def _calendars(column: Column, clocks: Clocks, order: str | None) -> dict[str, Ints]:
    """Find each text's day number, under each order of day and month that fits all of them."""
    texts, codes = clocks.dates.dictionary.to_pylist(), clocks.dates.indices.to_numpy()
    if texts == [""]:
        return {"time of day": np.zeros(len(codes), np.int64)}
    # A column of something else is refused by its first values, before each of millions is tried.
    for sample in (texts[:1000], texts):
        tried = {name: days for name, days in day_numbers(sample).items() if order in (None, name)}
        fitting = {name: days for name, days in tried.items() if (days != UNREADABLE).all()}
        if not fitting:
            best = min(tried.values(), key=lambda days: (days == UNREADABLE).sum())
            column.refuse(column.where(np.isin(codes, np.flatnonzero(best == UNREADABLE))), MEND)
    if len(fitting) == len(ORDERS) and all(np.array_equal(d, fitting[ORDERS[0]]) for d in fitting.values()):
        return {"unambiguous": fitting[ORDERS[0]][codes]}
    if len(fitting) > 1 and not years_may_lead(texts):
        fitting.pop("year-first", None)
    if not order and all(re.fullmatch(r"\d{5,6}", text) for text in texts):
        fitting.setdefault("year-first", np.array(texts, np.int64))  # plain numbers sort as such dates do
    return {name: days[codes] for name, days in fitting.items()}

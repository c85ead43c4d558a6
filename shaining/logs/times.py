"""The order of a table's events, from a column of times."""

import re
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shaining.errors import InputError
from shaining.files.options import Reading
from shaining.files.tables.numbers import is_numeric, parse_numbers
from shaining.files.tables.table import Column
from shaining.logs.dates import ORDERS, UNREADABLE, day_numbers, years_may_lead
from shaining.numerics.arrays import Bools, Ints

_CLOCK = (
    r"(?i)^(?P<date>|.*?\d|.*?\D)(?:^|T|[\s,_:-]+)"
    r"(?P<hour>\d\d?)[:h](?P<minute>\d\d?)(?::(?P<second>\d\d?)(?:[.,:](?P<fraction>\d+))?)?"
    r"[\s\x{202f}\x{a0}]*(?P<half>[ap]\.? ?m\b\.?)?\s*(?P<zone>[a-z]*\s?(?:[+-]\d\d?:?(?:\d\d)?)?)"
    r"(?:\s?\[.*\]|\s\(.*\)|\s[a-z]{3,4})?(?P<year>\s+\d{4})?$"
)
# Clocks without colons (20240318T093000, 18.03.2024 09.30.00, 18-03-2024:09.30), or before their date.
_RESPELLINGS = (
    (r"^(\d{8}|\d{4}-\d\d-\d\d)[T _](\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4"),
    (r"^([^\s:]{6,11})[ :-](\d\d?)\.(\d\d)\.(\d\d)\b", r"\1 \2:\3:\4"),
    (r"^([^\s:]{6,11})[ :](\d\d?)\.(\d\d)$", r"\1 \2:\3"),
    (r"^(\d\d?:\d\d(?::\d\d)?),? (\d.{5,})$", r"\2 \1"),
)
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2}
_ZONE_HOURS |= {"eet": 2, "eest": 3, "est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_MEND = "Write a date or time there, set date_format, or set time_column to another column or to none."
_SLICE = 200_000


class _Clocks(NamedTuple):
    """Per distinct text of a column."""

    dates: pa.DictionaryArray
    zones: pa.DictionaryArray
    seconds: Ints  # since midnight
    nanoseconds: Ints
    valid: Bools


def order_events(cases: Ints, column: Column, date_format: str | None, reading: Reading) -> Ints:
    """The rows by case and then by time, ties in file order. `reading` is told the date format."""
    column.refuse(column.equals(""), _MEND)
    if date_format and date_format.lower() not in ORDERS:
        reading.date_format = date_format
        return np.lexsort((_by_pattern(column, date_format)[column.codes], cases))
    for name, kind in (
        ("number", pa.int64()),
        ("ISO 8601", pa.timestamp("ns")),
        ("ISO 8601", pa.timestamp("ns", "UTC")),
    ):
        with suppress(pa.ArrowInvalid):
            column.texts[:100].cast(kind)  # a cast that fails is slow, so try a few first
            keys = column.texts.cast(kind).cast(pa.int64()).to_numpy()
            reading.date_format = name
            return np.lexsort((keys[column.codes], cases))
    if is_numeric(column):
        numbers = parse_numbers([column], reading)[column.name]
        column.refuse(np.isnan(numbers), _MEND)
        reading.date_format = "number"
        return np.lexsort((numbers, cases))
    return _by_spelling(cases, column, date_format and date_format.lower(), reading)


def looks_like_dates(cells: list[str], clock_alone: bool = False) -> bool:
    """Whether most of these cells are dates; or, with `clock_alone`, times of day without one."""
    if not (cells := [cell for cell in cells if cell]):
        return False
    clocks = _split(pa.array(cells))
    dates = clocks.dates.to_pylist()
    if clock_alone:
        return not any(dates)
    readable = np.any([days != UNREADABLE for days in day_numbers(dates).values()], axis=0)
    return bool(np.mean(readable & [not re.fullmatch(r"\d+|\d\.\d\d?\.\d\d?", cell) for cell in cells]) > 0.5)


def _by_pattern(column: Column, pattern: str) -> Ints:
    try:
        if "%" not in pattern:
            raise ValueError("it has no % directive")
        times = pd.to_datetime(column.texts.to_pandas(), format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(
            f"The date format {pattern[:100]!r} cannot be used: {str(error)[:200]}. "
            f"Give one of {', '.join(ORDERS)}, or a pattern like %d/%m/%Y %H:%M."
        ) from None
    column.refuse(
        column.where(times.isna()), f"That does not fit the date format {pattern!r}. Change either."
    )
    return np.asarray(times.astype("int64"))


def _split(texts: pa.Array) -> _Clocks:
    """Take the clock out of each text. What is left is its date, of which a log has few."""
    for pattern, replacement in _RESPELLINGS:
        texts = pc.replace_substring_regex(texts, pattern, replacement, max_replacements=1)
    parts = pc.extract_regex(texts, _CLOCK)
    field = {f.name: part.fill_null("") for f, part in zip(parts.type, parts.flatten(), strict=True)}
    hour, minute, second = (
        pc.utf8_lpad(field[name], 1, "0").cast(pa.int32()).to_numpy() for name in ("hour", "minute", "second")
    )
    fraction = pc.utf8_rpad(pc.utf8_slice_codeunits(field["fraction"], 0, 9), 9, "0").cast(pa.int32())
    am, pm = (np.asarray(pc.starts_with(pc.ascii_lower(field["half"]), letter)) for letter in "ap")
    date = pc.binary_join_element_wise(field["date"], field["year"], pa.scalar("", texts.type))
    dates = pc.if_else(parts.is_valid(), date, texts)
    return _Clocks(
        dates.dictionary_encode(),
        field["zone"].dictionary_encode(),
        (np.where(am | pm, hour % 12 + 12 * pm, hour) * 60 + minute) * 60 + second,
        fraction.to_numpy(),
        (minute < 60) & (second <= 60) & ((hour <= 24) | np.asarray(pc.equal(dates, ""))),
    )


def _by_spelling(cases: Ints, column: Column, order: str | None, reading: Reading) -> Ints:
    """Try every reading that fits the whole column. They have to agree on the order of events."""
    slices = [_split(column.texts[at : at + _SLICE]) for at in range(0, len(column.texts), _SLICE)]
    dates, zones, *numbers = zip(*slices, strict=True)
    clocks = _Clocks(pa.concat_arrays(dates), pa.concat_arrays(zones), *map(np.concatenate, numbers))
    column.refuse(column.where(~clocks.valid), _MEND)
    calendars, offsets = _calendars(column, clocks, order), _offsets(column, clocks)
    first: tuple[str, Ints] | None = None
    for (name, days), offset in product(calendars.items(), offsets):
        seconds = days * 86_400 + clocks.seconds - offset
        rows = np.lexsort((clocks.nanoseconds[column.codes], seconds[column.codes], cases))
        first = first or (name, rows)
        differs = np.zeros(len(rows), bool)
        differs[rows[rows != first[1]]] = True
        column.refuse(
            differs,
            "Some times have a time zone and some have none, and that decides the order. Give all a zone."
            if name == first[0]
            else f"The dates may be {first[0]} or {name}, and that changes the order of events. "
            f"Set the date format (date_format) to {first[0]} or {name}.",
        )
    assert first is not None
    reading.date_format = " or ".join(calendars)
    return first[1]


def _calendars(column: Column, clocks: _Clocks, order: str | None) -> dict[str, Ints]:
    """Each text's day number, under each order of day and month that fits all of them."""
    texts, codes = clocks.dates.dictionary.to_pylist(), clocks.dates.indices.to_numpy()
    if texts == [""]:
        return {"time of day": np.zeros(len(codes), np.int64)}
    # A column of something else is refused by its first values, before each of millions is tried.
    for sample in (texts[:1000], texts):
        tried = {name: days for name, days in day_numbers(sample).items() if order in (None, name)}
        fitting = {name: days for name, days in tried.items() if (days != UNREADABLE).all()}
        if not fitting:
            best = min(tried.values(), key=lambda days: (days == UNREADABLE).sum())
            column.refuse(column.where(np.isin(codes, np.flatnonzero(best == UNREADABLE))), _MEND)
    if len(fitting) == len(ORDERS) and all(np.array_equal(d, fitting[ORDERS[0]]) for d in fitting.values()):
        return {"unambiguous": fitting[ORDERS[0]][codes]}
    if len(fitting) > 1 and not years_may_lead(texts):
        fitting.pop("year-first", None)
    return {name: days[codes] for name, days in fitting.items()}


def _offsets(column: Column, clocks: _Clocks) -> list[Ints]:
    """Each text's seconds ahead of UTC. A time without a zone may be in UTC, or in any of the others'."""
    zones = [zone.strip().lower() for zone in clocks.zones.dictionary.to_pylist()]
    codes = clocks.zones.indices.to_numpy()
    if len(set(zones)) == 1:
        return [np.zeros(len(codes), np.int64)]
    seconds = np.array([_offset(zone) for zone in zones])
    unknown = np.isnan(seconds) & np.array([bool(zone) for zone in zones])
    column.refuse(column.where(unknown[codes]), "That time zone is unknown. Write it as an offset: +01:00.")
    guesses = {0, np.nanmin(seconds), np.nanmax(seconds)} if "" in zones else {0}
    return [np.nan_to_num(seconds, nan=guess).astype(np.int64)[codes] for guess in sorted(guesses)]


def _offset(zone: str) -> float:
    if match := re.fullmatch(r"(?:utc|gmt)?\s?([+-])(\d\d?):?(\d\d)?", zone):
        return float(match[1] + "60") * (60 * int(match[2]) + int(match[3] or 0))
    return 3600 * _ZONE_HOURS.get(zone, np.nan)

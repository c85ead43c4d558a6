"""Times of day and their zones, in the spellings that exports use."""

import re
import unicodedata
from collections import defaultdict
from datetime import datetime, timedelta
from functools import cache
from itertools import product
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shaining.numerics.arrays import Bools, Ints

_CLOCK = (
    r"(?i)^(?P<date>.*?)(?:^|T|[\s,_:/@-]+)"
    r"(?P<hour>\d\d?)[:h](?P<minute>\d\d?)(?::(?P<second>\d\d?)(?:[.,:](?P<fraction>\d+))?)?"
    r"\s*(?P<half>[ap]\.? ?m\b\.?)?\s*"
    r"(?P<zone>(?:[ -/:-~]|[+-]\d\d?:?\d{0,2}|\(.*\)|\[.*\])*)"
    r"(?P<rest_of_date>\s\d{4}|\s\d.{5,})?$"
)
_DAY = r"\d{8}|\d{4}-\d\d-\d\d|\d\d\.\d\d\.\d{4}"
# Each turns another spelling of a clock into that of `_CLOCK`.
_RESPELLINGS = (
    (r"^\[(.*)\]$", r"\1"),  # a web server's
    (rf"^({_DAY})[T _/-]?(\d\d)(\d\d)(\d\d)(\D|$)", r"\1 \2:\3:\4\5"),  # 20240318T093000
    (rf"^({_DAY})[T _/-]?(\d\d)(\d\d)(\D|$)", r"\1 \2:\3\4"),
    (r"^([^\s:]{6,11})[ :T_-](\d\d?)[.-](\d\d)[.-](\d\d)(\D|$)", r"\1 \2:\3:\4\5"),  # 18.03.2024 09.30.00
    (r"^([^\s:]{6,11})[ :](\d\d?)\.(\d\d)( ?[A-Za-z]+)?$", r"\1 \2:\3\4"),
    (r" (\d\d?)\.(\d\d)\.(\d\d)\.(\d)", r" \1:\2:\3.\4"),  # Oracle's
    (rf"^({_DAY})[T ](\d\d?)( ?[AP]M|Z)?$", r"\1 \2:00\3"),
    (r" PT(\d\d)H(\d\d)M(\d\d)S$", r" \1:\2:\3"),  # SAP's, beside a date
    (r"(\d\d?) ?[時时点시] ?(\d\d?) ?[分분] ?(\d\d?) ?[秒초]", r" \1:\2:\3"),
    (r"(\d\d?) ?[時时点시] ?(\d\d?) ?[分분]", r" \1:\2"),
    (r"(?:上午|凌晨|早上|午前|오전|\bAM)\s*(\d\d?:[\d:.]+)", r" \1 am"),
    (r"(?:下午|晚上|午後|오후|\bPM)\s*(\d\d?:[\d:.]+)", r" \1 pm"),
    (r"(?:上午|午前|오전|π\.?μ\.?|ص|vorm\.)$", "am"),
    (r"(?:下午|午後|오후|μ\.?μ\.?|م|nachm\.)$", "pm"),
    (r"([日일)])(\d\d?:)", r"\1 \2"),
)
_ANY_RESPELLING = "|".join(pattern for pattern, _ in _RESPELLINGS)
# Hours ahead of UTC, for names that the tz database lacks, or that it gives to Manila and Havana as well.
_HOURS = {"z": 0, "met": 1, "mez": 1, "mest": 2, "mesz": 2, "brt": -3, "sgt": 8, "pst": -8, "cdt": -5}
_SPELLED_OUT = re.compile(r"(?:(e)astern|(c)entral|(m)ountain|(p)acific) (?:(s)tandard|(d)aylight) (t)ime")
_REGION = re.compile(r"[a-z]+/[\w/+-]+")
_SLICE = 200_000


class Clocks(NamedTuple):
    """The parts of some times. Each field has an item per time."""

    dates: pa.DictionaryArray
    zones: pa.DictionaryArray
    seconds: Ints  # since midnight
    nanoseconds: Ints
    valid: Bools


def split_clocks(texts: pa.Array) -> Clocks:
    """Take the clock out of each text. What is left is its date, of which a log has few."""
    slices = [_split(texts[at : at + _SLICE]) for at in range(0, len(texts), _SLICE)]
    dates, zones, *numbers = zip(*slices, strict=True)
    return Clocks(pa.concat_arrays(dates), pa.concat_arrays(zones), *map(np.concatenate, numbers))


def _split(texts: pa.Array) -> Clocks:
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pa.array([unicodedata.normalize("NFKC", text) for text in texts.to_pylist()], texts.type)
        texts = pc.replace_substring_regex(texts, r"\p{Cf}", "")  # marks of writing direction
    if pc.any(pc.match_substring_regex(texts, _ANY_RESPELLING)).as_py():
        for pattern, replacement in _RESPELLINGS:
            texts = pc.replace_substring_regex(texts, pattern, replacement, max_replacements=1)
    parts = pc.extract_regex(texts, _CLOCK)
    field = {f.name: part.fill_null("") for f, part in zip(parts.type, parts.flatten(), strict=True)}
    hour, minute, second = (
        pc.utf8_lpad(field[name], 1, "0").cast(pa.int32()).to_numpy() for name in ("hour", "minute", "second")
    )
    fraction = pc.utf8_rpad(pc.utf8_slice_codeunits(field["fraction"], 0, 9), 9, "0").cast(pa.int32())
    am, pm = (np.asarray(pc.starts_with(pc.ascii_lower(field["half"]), letter)) for letter in "ap")
    date = pc.binary_join_element_wise(field["date"], field["rest_of_date"], pa.scalar("", texts.type))
    dates = pc.if_else(parts.is_valid(), date, texts)
    return Clocks(
        dates.dictionary_encode(),
        field["zone"].dictionary_encode(),
        (np.where(am | pm, hour % 12 + 12 * pm, hour) * 60 + minute) * 60 + second,
        fraction.to_numpy(),
        (minute < 60) & (second <= 60) & ((hour <= 24) | np.asarray(pc.equal(dates, ""))),
    )


def zone_offsets(zones: pa.DictionaryArray, local: Ints) -> tuple[Ints, Ints]:
    """The least and the most seconds by which each clock may be ahead of UTC.

    `local` has each time's seconds since 1970 on its clock. An unknown zone may be anywhere on earth, and a
    time without a zone may be in UTC or in the zone of any other time.
    """
    names, codes = [zone.lower() for zone in zones.dictionary.to_pylist()], zones.indices.to_numpy()
    if len(set(names)) == 1:
        return np.zeros_like(local), np.zeros_like(local)
    # Away from other American zones, CST may be China's.
    usual = _HOURS | ({"cst": -6} if re.search(r"\b([emp]st|[cemp]dt|central)\b", " ".join(names)) else {})
    # Only a region's offset depends on the time, and it changes on a quarter of an hour.
    quarters = np.where(np.array(["/" in name for name in names])[codes], local // 900, 0)
    at, pairs = pd.factorize(quarters.clip(-(10**7), 10**7) * len(names) + codes)
    hours = np.array([_hours(names[pair % len(names)], pair // len(names), usual) for pair in pairs.tolist()])
    is_absent, known = np.array([not name for name in names])[codes], [0, *hours[~np.isnan(hours)]]
    least = np.where(np.isnan(hours[at]), np.where(is_absent, min(known), -12), hours[at])
    most = np.where(np.isnan(hours[at]), np.where(is_absent, max(known), 14), hours[at])
    return np.rint(3600 * least).astype(np.int64), np.rint(3600 * most).astype(np.int64)


def _hours(zone: str, quarter: int, usual: dict[str, int]) -> float:
    """The hours by which a zone is ahead of UTC in this quarter of an hour since 1970, or NaN if unknown."""
    rest = _SPELLED_OUT.sub(r"\1\2\3\4\5\6\7", _REGION.sub("", zone))
    if offset := re.search(r"([+-])(\d\d?):?(\d\d)?(?!\d| ?d)", rest):
        return int(offset[1] + "1") * (int(offset[2]) + int(offset[3] or 0) / 60)
    word = re.search("[a-z]+", rest)
    named = usual.get(word[0], _abbreviations().get(word[0], np.nan)) if word else np.nan
    if not (region := _REGION.search(zone)) or region[0] not in _regions():
        return named
    clock = datetime(1970, 1, 1, tzinfo=_regions()[region[0]]) + timedelta(minutes=15 * quarter)
    # An hour that comes twice is the later one, unless the abbreviation is that of the earlier.
    is_earlier = named == _ahead(clock) or str(clock.tzname()).lower() in re.findall("[a-z]+", rest)
    return _ahead(clock.replace(fold=not is_earlier))


def _ahead(clock: datetime) -> float:
    return (clock.utcoffset() or timedelta()) / timedelta(hours=1)


@cache
def _regions() -> dict[str, ZoneInfo]:
    return {name.lower(): ZoneInfo(name) for name in available_timezones()}


@cache
def _abbreviations() -> dict[str, float]:
    """The abbreviations that have one meaning. Exports use AST for Arabia and SST for Singapore as well."""
    meanings = defaultdict(set, ast={3.0}, sst={8.0}, ut={0.0})
    for region, month in product(_regions().values(), (1, 7)):
        clock = datetime(2024, month, 1, tzinfo=region)
        meanings[str(clock.tzname()).lower()].add(_ahead(clock))
    return {name: min(hours) for name, hours in meanings.items() if len(hours) == 1}

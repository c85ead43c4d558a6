"""Times of day and their zones, in the spellings that exports use."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from shaining.numerics.arrays import Bools, Floats, Ints

_CLOCK = (
    r"(?i)^(?P<date>.*?)(?:^|T|[\s,_:/@-]+)"
    r"(?P<hour>\d\d?)[:h](?P<minute>\d\d?)(?::(?P<second>\d\d?)(?:[.,:](?P<fraction>\d+))?)?"
    r"\s*(?P<half>[ap]\.? ?m\b\.?)?\s*"
    r"(?P<zone>[a-z]+/[\w/+-]+|[a-z]*\s?(?:[+-]\d\d?:?(?:\d\d)?)?|[a-z ]+ time)"
    r"(?:\s?\[.*\]|\s\(.*\)|\s[a-z]{3,4})?(?P<year>\s+\d{4})?$"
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
    (r"(:[\d.]+(?: ?[AP]M)?) ?\(([A-Z]{3,4}(?:[+-][\d:]+)?)\)$", r"\1 \2"),  # 09:30 (CET)
    (r"([日일)])(\d\d?:)", r"\1 \2"),
    (r"^\s*(\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?),? (\d.{5,})$", r"\2 \1"),  # before its date
)
_ANY_RESPELLING = "|".join(pattern for pattern, _ in _RESPELLINGS)
# Hours ahead of UTC. IST and AST are left out, since each has several meanings.
_ZONE_NAMES = {
    -10: "hst",
    -9: "akst",
    -8: "pst akdt",
    -7: "mst pdt",
    -6: "cst mdt",
    -5: "est cdt",
    -4: "edt",
    -3: "adt brt",
    0: "z ut utc gmt wet",
    1: "bst cet met mez wat west",
    2: "cest eet mest mesz sast",
    3: "eat eest msk",
    8: "awst hkt sgt",
    9: "jst kst",
    9.5: "acst",
    10: "aest",
    10.5: "acdt",
    11: "aedt",
    12: "nzst",
    13: "nzdt",
}
_ZONE_HOURS = {name: hours for hours, names in _ZONE_NAMES.items() for name in names.split()}
_AMERICAN = {"pst", "pdt", "mst", "mdt", "cdt", "est", "edt"}
_ANY_OFFSET = -12 * 3600, 14 * 3600
MAX_UNKNOWN_ZONES = 2
_SLICE = 200_000


class Clocks(NamedTuple):
    """Per text."""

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
    date = pc.binary_join_element_wise(field["date"], field["year"], pa.scalar("", texts.type))
    dates = pc.if_else(parts.is_valid(), date, texts)
    return Clocks(
        dates.dictionary_encode(),
        field["zone"].dictionary_encode(),
        (np.where(am | pm, hour % 12 + 12 * pm, hour) * 60 + minute) * 60 + second,
        fraction.to_numpy(),
        (minute < 60) & (second <= 60) & ((hour <= 24) | np.asarray(pc.equal(dates, ""))),
    )


class Zones:
    """The zones of some times. `local` has each one's seconds since 1970 on its own clock."""

    def __init__(self, zones: pa.DictionaryArray, local: Ints) -> None:
        self.names = [zone.strip().lower() for zone in zones.dictionary.to_pylist()]
        self.codes = zones.indices.to_numpy()
        if len(set(self.names)) == 1:
            self.names = ["utc"] * len(self.names)
        # Away from other American zones, CST may be China's.
        known = _ZONE_HOURS if _AMERICAN & set(self.names) else _ZONE_HOURS | {"cst": np.nan}
        self.seconds = np.array([_offset(name, known.get(name, np.nan)) for name in self.names])[self.codes]
        for code, name in enumerate(self.names):
            if "/" in name and name in _regions():
                self.seconds[self.codes == code] = _region_offsets(name, local[self.codes == code])
        self.open = np.unique(self.codes[np.isnan(self.seconds)]).tolist()
        self.unknown = [code for code in self.open if self.names[code]]

    def offsets(self) -> Iterator[Ints]:
        """Each time's seconds ahead of UTC, under the extremes of what the open zones may mean.

        A time without a zone may be in UTC, or in any of the others'.
        """
        others = self.seconds[~np.isnan(self.seconds)]
        absent = sorted({0, others.min(initial=0), others.max(initial=0)})
        for guesses in product(*(_ANY_OFFSET if self.names[code] else absent for code in self.open)):
            seconds = self.seconds.copy()
            for code, guess in zip(self.open, guesses, strict=True):
                seconds[self.codes == code] = guess
            yield seconds.astype(np.int64)


def _offset(zone: str, hours: float) -> float:
    if match := re.fullmatch(r"(?:utc|gmt)?\s?([+-])(\d\d?):?(\d\d)?", zone):
        return float(match[1] + "60") * (60 * int(match[2]) + int(match[3] or 0))
    if match := re.fullmatch(r"(eastern|central|mountain|pacific) (standard|daylight) time", zone):
        hours = _ZONE_HOURS[f"{match[1][0]}{match[2][0]}t"]
    return 3600.0 * hours


@cache
def _regions() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _region_offsets(name: str, local: Ints) -> Floats:
    """An hour that comes twice is taken for the later one."""
    clock = pd.DatetimeIndex(local.clip(-(2**32), 2**32).astype("datetime64[s]"))
    placed = clock.tz_localize(_regions()[name], np.zeros(len(clock), bool), "shift_forward")
    return np.asarray((clock - placed.tz_convert(None)).total_seconds())

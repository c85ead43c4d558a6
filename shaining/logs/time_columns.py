"""Which columns may hold the time of an event, by their names and their first cells."""

import re
from collections.abc import Sequence
from itertools import islice, product
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from shaining.files.tables.table import MISSING, Table, name_key
from shaining.logs.clocks import split_clocks
from shaining.logs.dates import SERIAL_DAY, are_days, calendar_words
from shaining.logs.times import ELAPSED, is_age

# What a column's name says. A plain name tells of a time, which may be the event's or another.
Name = Literal["standard", "event", "end", "start", "plain", "other"]
# What its cells hold. Undated are other numbers, elapsed times and text. Worded times cannot be read.
Values = Literal["instants", "days", "clocks", "undated", "worded"]

_TIME = "(time(stamp)?|datetime|date|ts|dt|dttm|at|on|zeit(punkt)?|datum)"
_ASIAN_TIME = "(时间|時間|時刻|日期|日時|日付|시간|일시|날짜)"
_UNIT = "(in)?(utc|gmt|local|iso|epoch|unix|[mun]?s|secs?|seconds|milli|micro|nano)*"
_END = "(event|activity|task|actual)?(complete|completed|completion|ende?|ended|finish|finished|stop|fin)"
_START = "(event|activity|task|actual)?(start|started|beginn?|debut|inicio)"
# Patterns of `name_key`s.
_NAMES: dict[Name, str] = {
    "standard": "(event)?timetimestamp",
    "event": "(event|activity|unix|epoch|ocel)?(timestamp|datetime|ts)"
    f"|(event|activity|unix|epoch)(time|date)|(occurred|happened|performed|executed){_TIME}"
    "|zeitstempel|zeitpunkt|horodatage|时间戳|타임스탬프",
    "end": f"{_END}{_TIME}?|({_TIME}|(date|fecha)(de)?){_END}|(结束|完成|終了|完了|종료|완료){_ASIAN_TIME}",
    "start": f"{_START}{_TIME}?|({_TIME}|(date|fecha)(de)?){_START}|(开始|開始|시작){_ASIAN_TIME}",
    "plain": "date|datum|fecha|data|zeit|uhrzeit|clock|timeofday|heure|hora|epoch|when|t|millis"
    "|(relative|sim|simulation)?time(since(case)?start)?"
    f"|(sys)?(created?|creation|updated?|modified|changed?|log|logged|recorded){_TIME}?|{_ASIAN_TIME}",
}
_PATTERNS = {name: re.compile(f"({pattern}){_UNIT}") for name, pattern in _NAMES.items()}
_SAYS_TIME = re.compile(
    r"time|clock|(?<!up)date|stamp|zeit|datum|heure|hora|fecha|((?<!star)ts|at|edon)$|[时時시]"
)
# The words of a name under which a number may be a date. SAP's have five letters, like ERDAT.
_TIME_WORDS = re.compile(
    rf"\b({_TIME}|\w+(time|stamp|datum)|epoch|unix) ?{_UNIT}$|^(date|timestamp|ts) (?!id)"
    r"|^(udate|\w\wdat|\w{3}dt)$|^last (updated?|modified|changed?|edited|activity|seen)$|^posted$"
)
_CLOCK_NAME = re.compile(r"time|zeit|heure|hora|tijd|clock|(zet|tm|tim|uhr)$|[时時시]")
_DURATION = re.compile(
    "dura|dauer|duree|elapsed|spent|taken|wait|lead|cycle|processing|service|response|runtime|effort|handl"
    "|bearbeitungs|aufwand|idle"
)
_PLANNED = re.compile(
    "due|deadline|plan|expected|estimated|target|promised|birth|expir|^sla|f(a|ae)llig|frist|echeance|verval"
    "|vencim|scadenz"
)
# Seconds to nanoseconds since 1970, from 1990 to 2039; 20240318093000; 202403; a spreadsheet's days.
_INSTANT_NUMBER = re.compile(
    rf"([6-9]\d{{8}}|(1\d|2[01])\d{{8}})(\d{{3}}){{0,3}}([.,]\d+)?|[12]([.,]\d+)?[eE]\+?(0?9|12|15|18)"
    rf"|(19|20)\d\d[01]\d[0-3]\d\d{{4,}}([.,]\d+)?|20[0-3]\d[01]\d|{SERIAL_DAY}[.,]\d+"
)
_NO_DATE = re.compile(rf"\d+$|\d\.\d\d?\.\d\d?$|{ELAPSED}")  # a number, a version, a duration
_AGO = re.compile(r"(?i)^(vor|il y a|hace|há) \d+ \w+$|^\d+ ?\w+ ?(ago|geleden|fa|temu|назад|前|전)$")
_RELATIVE = re.compile(r"(?i)\b(ago|now|last|yesterday|today|gestern|heute|hier|ayer|hoy|week)\b")
_CLOCK_NUMBER = re.compile(r"([01]\d|2[0-4])(:[0-5]\d){1,2}|PT\d\dH\d\dM\d\dS")
_SHORT_CLOCK = re.compile(r"0?[0-5](:\d\d){1,2}|0|[1-9]\d{0,3}")
_OF_THE_CASE = re.compile(r"(?i)\(?case[:)]")  # an attribute of the whole case cannot order its events
_MAX_PAIRS = 100
# A typed date is spelled with this clock.
MIDNIGHT = r"[ T]0?0:00(:00[.0]*)?Z?$"
# What exports write for a time that is not there.
NO_TIME = {
    *(spelling for text in MISSING for spelling in (text, text.upper(), text.title())),
    *("NaT", "NaN", "(null)", "?"),
    *("00000000", "00.00.0000", "00/00/0000", "0000-00-00", "0000-00-00 00:00:00"),
}


class Candidate(NamedTuple):
    parts: tuple[str, ...]  # a column, or a date and a clock
    name: Name
    values: Values

    @property
    def may_be_duration(self) -> bool:
        return self.name == "plain" and self.values in ("undated", "clocks")

    @property
    def weight(self) -> int:
        """How likely it is the time. A column that is within 1 of the likeliest could be the time as well."""
        if self.name == "standard":
            return 9
        if self.values in ("clocks", "undated", "worded"):
            return {"event": 2, "end": -2}.get(self.name, -4)
        by_name = {"event": 3, "end": 3, "other": 1}.get(self.name, 2)
        return by_name - (self.values == "days")


def time_candidates(table: Table, taken: Sequence[str]) -> list[Candidate]:
    """The columns that may be the time, the likeliest first. `table.reading` is told all choices."""
    free = [name for name in table.reading.columns if name not in taken and not _OF_THE_CASE.match(name)]
    singles = [single for name in free if (single := _candidate(name, table.cells(name)))]
    days = [single for single in singles if single.values == "days"]
    clocks = [single for single in singles if days and single.values == "clocks"]
    pairs = [(clock, _pair(clock, day)) for clock in clocks for day in _likeliest_days(clock, days)]
    # A day that has its `Time` needs no `Work time`.
    timed = {pair.parts[0] for clock, pair in pairs if clock.name == "plain"}
    found = [pair for clock, pair in pairs if clock.name != "other" or pair.parts[0] not in timed]
    paired = {part for pair in found for part in pair.parts}
    found += [c for c in singles if c.parts[0] not in paired and (c.name, c.values) != ("other", "clocks")]
    found.sort(key=lambda candidate: -candidate.weight)
    other_pairs = (day.parts + clock.parts for day, clock in islice(product(days, clocks), _MAX_PAIRS))
    table.reading.time_candidates = [*dict.fromkeys(map("+".join, [*(c.parts for c in found), *other_pairs]))]
    return found


def worth_reading(table: Table, case: list[str], found: list[Candidate]) -> list[Candidate]:
    """The candidates that neither their names nor the first rows rule out."""
    actual = [c for c in found if not _PLANNED.search(name_key(c.parts[0]))]
    if any(len(c.parts) > 1 or (c.name != "other" and not c.may_be_duration) for c in actual):
        found = actual
    sure = [c.weight for c in found if c.name == "standard" or _varies(table, case, c)]
    likely = [c for c in found if not sure or c.weight >= max(sure) - 1 or c.name == "start"]
    # Beside nothing finer than days, `Time` may hold durations or may order each day's events.
    is_coarse = any(c.values == "days" for c in likely)
    return [c for c in found if c in likely or (is_coarse and c.may_be_duration)]


def is_doubtful(table: Table, time: Candidate) -> bool:
    """Tell whether a time may hold durations or plans. Durations look like early clocks, or like 930."""
    is_early = len(time.parts) > 1 and all(map(_SHORT_CLOCK.fullmatch, table.cells(time.parts[1])))
    is_planned = _PLANNED.search(name_key(time.parts[0]))
    return time.name != "standard" and bool(time.may_be_duration or is_early or is_planned)


def _candidate(column: str, cells: list[str]) -> Candidate | None:
    key = name_key(column)
    name: Name = next((name for name, pattern in _PATTERNS.items() if pattern.fullmatch(key)), "other")
    cells = [cell for cell in cells if cell not in NO_TIME]
    # `End`, `Created` and their like may be a flag or a place.
    is_named = name != "other" and bool(_SAYS_TIME.search(key))
    if not cells:
        return Candidate((column,), name, "instants") if is_named else None
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)).lower()
    says_time = name != "other" or bool(_TIME_WORDS.search(words) and not _DURATION.search(key))
    values = _values(key, says_time, cells)
    if values == "clocks" and _DURATION.search(key):
        return None
    if is_named or values != "undated":
        return Candidate((column,), name, values)
    # Such times count, so that a file without better ones is refused and not left in its order.
    n_worded = sum(bool(_AGO.search(c) or (says_time and (is_age(key, c) or _is_worded(c)))) for c in cells)
    return Candidate((column,), name, "worded") if 2 * n_worded >= len(cells) else None


def _values(key: str, says_time: bool, cells: list[str]) -> Values:
    """Tell what cells hold. An id can look like a date, so numbers are dates only if the name `says_time`."""
    numbers = [cell for cell in cells if re.fullmatch(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?|PT\w+", cell)]
    if 2 * len(numbers) > len(cells):
        # Small whole numbers are durations.
        is_clock = max(map(len, numbers)) > 3 and all(map(_CLOCK_NUMBER.fullmatch, spelled_clocks(numbers)))
        if is_clock and _CLOCK_NAME.search(key):
            return "clocks"
        if not says_time:
            return "undated"
        # One mistyped date is an error. But some durations look like dates by chance.
        are_instants = np.array([bool(_INSTANT_NUMBER.fullmatch(number)) for number in numbers])
        if (are_days(numbers) | are_instants).mean() < (1 if _CLOCK_NAME.search(key) else 0.6):
            return "undated"
        return "instants" if (are_instants & ~are_days(numbers)).any() else "days"
    if 2 * sum(bool(re.search(r"\d\D+\d|\d{8}", cell)) for cell in cells) > len(cells):
        clocks = split_clocks(pa.array(cells))
        if not any(dates := clocks.dates.to_pylist()):
            return "clocks"
        if np.mean(are_days(dates) & [not _NO_DATE.match(cell) for cell in cells]) > 0.5:
            return "instants" if clocks.seconds.any() else "days"
    return "undated"


def _is_worded(cell: str) -> bool:
    """Whether the cell tells a time in its own way, as `2 days ago`, `March 18` and `Q1 2024` do."""
    words = re.findall(r"[a-z]{3,}", cell.lower())
    is_dated = re.search(r"\d[-/:]\d|\d{6} \d|\b(19|20)\d\d(\b|Q)", cell) or any(
        w in calendar_words() for w in words
    )
    is_plain = re.fullmatch(r"[\w\s.,:/+-]{1,40}", cell)  # which a payload under `data` is not
    return bool(is_plain and (_RELATIVE.search(cell) or (is_dated and not re.match(ELAPSED, cell))))


def spelled_clocks(numbers: list[str]) -> list[str]:
    """Spell numbers as clocks: 093000 or 0930, which may have lost their first zero, or parts of a day."""
    width = 6 if max(map(len, numbers)) > 4 else 4

    def clock(text: str) -> str:
        if re.fullmatch(r"0[.,]\d+", text):
            minutes, seconds = divmod(round(float(text.replace(",", ".")) * 86_400), 60)
            return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
        return ":".join(re.findall("..", text.zfill(width))) if text.isdecimal() and len(text) <= 6 else text

    return [clock(text) for text in numbers]


def _likeliest_days(clock: Candidate, days: Sequence[Candidate]) -> list[Candidate]:
    """The dates that a clock may belong to, judged by their names. Where a column stands proves nothing."""

    def stem(candidate: Candidate) -> str:
        words = f"({_TIME}|uhr|clock|day|tag)"
        return re.sub(f"^{words}|{words}$", "", name_key(candidate.parts[0]))

    def doubts(day: Candidate) -> tuple[bool, ...]:
        is_planned = bool(_PLANNED.search(name_key(day.parts[0])))
        return stem(day) != stem(clock), stem(day)[:3] != stem(clock)[:3], is_planned, day.name == "other"

    least = min(map(doubts, days))
    return [day for day in days if doubts(day) == least]


def _pair(clock: Candidate, day: Candidate) -> Candidate:
    name = clock.name if clock.name in ("start", "end") or day.name == "other" else day.name
    return Candidate(day.parts + clock.parts, name, "instants")


def _varies(table: Table, case: list[str], candidate: Candidate) -> bool:
    rows = set(zip(*map(table.cells, (*case, *candidate.parts)), strict=True))
    cases = [row[: len(case)] for row in rows if NO_TIME.isdisjoint(row[len(case) :])]
    return len(set(cases)) < len(cases)

"""Calendar dates in the spellings that exports use, under each order of day, month and year."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache

import numpy as np

from shaining.files.tables.table import name_key
from shaining.numerics.arrays import Bools, Ints

ORDERS = ("day-first", "month-first", "year-first")
UNREADABLE = -1
SERIAL_DAY = r"[34]\d{4}"  # a spreadsheet's number for a day from 1982 to 2036
_SERIAL_ZERO = date(1899, 12, 30)
_LANGUAGES = "en", "de", "de_AT", "fr", "es", "it", "pt", "nl"
# The words between a date's numbers, and the days of the week in Chinese, Japanese and Korean.
_FILLER = re.compile(
    r"weds|sonnabend|st|nd|rd|th|er|de|of|at|um|a|las|uhr|feira|г|r|"
    r"|[年月日号火水木金土曜星期周週一二三四五六天]+|[년월일화수목금토요]+"
)


def day_numbers(texts: Sequence[str]) -> dict[str, Ints]:
    """Read each text as a day number, or as UNREADABLE, under each order of day, month and year."""
    # Beside 290224, the number 30324 is a date that has lost its zero.
    are_serial = all(re.fullmatch(SERIAL_DAY, text) for text in texts if re.fullmatch(r"\d{5,6}", text))
    fields = [_fields(text, are_serial) for text in texts]
    return {order: np.array([_day(parts, order) for parts in fields], np.int64) for order in ORDERS}


def are_days(texts: Sequence[str]) -> Bools:
    return np.asarray(np.any([days != UNREADABLE for days in day_numbers(texts).values()], axis=0))


def years_may_lead(texts: Sequence[str]) -> bool:
    """Tell whether dates may start with the year: `240305` may, and `24/03/05` if its 24 varies least."""
    triples = [numbers for text in texts if "." not in text and len(numbers := re.findall(r"\d+", text)) == 3]
    return texts[0].isdecimal() or len({t[0] for t in triples}) < len({t[2] for t in triples})


@cache
def calendar_words() -> dict[str, int]:
    """The month that a word names, or 0 for a day of the week. A name may be cut short."""
    from babel import Locale  # late, since most dates have no words

    words = {"mrz": 3}  # as Windows shortens März
    for locale in map(Locale.parse, _LANGUAGES):
        for name in locale.days["format"]["wide"].values():
            words |= {key: 0 for end in range(2, 12) if (key := name_key(name[:end])) not in words}
        for width in ("wide", "abbreviated"):
            for month, name in locale.months["format"][width].items():
                words |= {name_key(name)[:end]: month for end in range(3, 12)}
    del words["jui"]  # juin or juillet
    return words


def _fields(text: str, is_serial: bool) -> tuple[list[str], list[int]]:
    """The numbers in a date, and the month of each other word: UNREADABLE for a word that is none."""
    if is_serial and re.fullmatch(SERIAL_DAY, text):
        return str(_SERIAL_ZERO + timedelta(int(text))).split("-"), []
    if re.fullmatch(r"\d{5,8}", text):
        text = text.zfill(len(text) + len(text) % 2)
        # No month is 19 or 20, so these are a century.
        cuts = (2, 4) if len(text) == 6 or text[4:6] in ("19", "20") else (4, 6)
        return [text[: cuts[0]], text[cuts[0] : cuts[1]], text[cuts[1] :]], []
    numbers = re.findall(r"\d+", text)
    words = map(name_key, re.findall(r"[^\W\d_]+", text)) if len(numbers) in (2, 3) else ()
    months = [calendar_words().get(word, UNREADABLE) for word in words if not _FILLER.fullmatch(word)]
    return numbers, [month for month in months if month]


def _day(fields: tuple[list[str], list[int]], order: str) -> int:
    numbers, months = fields
    if len(numbers) + len(months) != 3 or len(months) > 1 or any(len(number) > 4 for number in numbers):
        return UNREADABLE
    year_leads = len(numbers[0]) == 4 or (order == "year-first" and len(numbers[-1]) < 4 and not months)
    year, rest = (numbers[0], numbers[1:]) if year_leads else (numbers[-1], numbers[:-1])
    if len(year) not in (2, 4) or (order == "year-first" and not year_leads and not months):
        return UNREADABLE
    month, day = [*months, *map(int, rest if year_leads or order == "month-first" else rest[::-1])]
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it
    try:
        return date(century + int(year), month, day).toordinal()
    except ValueError:
        return UNREADABLE

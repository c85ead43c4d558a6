"""Calendar dates in the spellings that exports use, under each order of day, month and year."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np

from shaining.files.tables.table import name_key
from shaining.numerics.arrays import Ints

ORDERS = ("day-first", "month-first", "year-first")
UNREADABLE = -1
SERIAL_DAY = r"[34]\d{4}"  # a spreadsheet's number for a day from 1982 to 2036
_SERIAL_ZERO = date(1899, 12, 30)
# English, German, French, Spanish, Italian, Portuguese and Dutch. A name may be cut to three letters or more.
_MONTH_NAMES = (
    "january januar janvier enero gennaio janeiro januari janner",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
# Days of the week, and the words between a date's numbers.
_FILLER = re.compile(
    r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|[a-z]+(tag|dag|di)|mittwoch|dimanche|lunes|martes|miercoles|jueves"
    r"|viernes|sabado|domingo|mo|di|mi|do|fr|sa|so|st|nd|rd|th|er|de|of|at|um|a|las|uhr|г|r|"
    r"|[年月日号火水木金土曜星期周週一二三四五六天]+|[년월일화수목금토요]+"
)


def day_numbers(texts: Sequence[str]) -> dict[str, Ints]:
    """Per order: each text's day number, or UNREADABLE. Only `05/03/24` and its like depend on the order."""
    fields = [_fields(text) for text in texts]
    return {order: np.array([_day(parts, order) for parts in fields], np.int64) for order in ORDERS}


def years_may_lead(texts: Sequence[str]) -> bool:
    """`24/03/05` is rarely year-first, so only if its first field varies less than its last."""
    fields = [_fields(text) for text in texts if "." not in text]
    triples = [numbers for numbers, _ in fields if len(numbers) == 3]
    return len({numbers[0] for numbers in triples}) < len({numbers[2] for numbers in triples})


def _fields(text: str) -> tuple[list[str], list[int]]:
    """The numbers in a date, and the month of each other word: 0 for a word that is no month."""
    if re.fullmatch(r"\d{8}", text):
        # No month is 19 or 20, so these are a century.
        cuts = (2, 4) if text[4:6] in ("19", "20") else (4, 6)
        return [text[: cuts[0]], text[cuts[0] : cuts[1]], text[cuts[1] :]], []
    if re.fullmatch(SERIAL_DAY, text):
        return str(_SERIAL_ZERO + timedelta(int(text))).split("-"), []
    words = [name_key(word) for word in re.findall(r"[^\W\d_]+", text)]
    months = [_MONTHS.get(word, 0) for word in words if word in _MONTHS or not _FILLER.fullmatch(word)]
    return re.findall(r"\d+", text), months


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

"""References to the cells of a worksheet, once some of its rows are deleted."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

_CELL = r"\$?[A-Z]{1,3}\$?\d{1,7}"
_AREA = rf"{_CELL}(?::{_CELL})?|\$?\d{{1,7}}:\$?\d{{1,7}}|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}"
_QUOTED = r"'(?:[^']|''){1,400}'"
_SHEET = rf"{_QUOTED}|(?:\[\d+\])?[\w.:]{{1,70}}"
# Text, quoted names and a table's columns are matched too, so that nothing in them passes for a reference.
_REFERENCE = re.compile(
    rf'"[^"]*"|(?<![\w.$!])(?:(?P<sheet>{_SHEET})!)?(?P<area>{_AREA})(?![\w.(\[!])|{_QUOTED}|\[[^\[\]]*\]'
)
_NUMBER = re.compile(r"\d+")


class DeletedRows(NamedTuple):
    sheet: str
    rows: Sequence[int]  # sorted, and from 1
    were_read: range = range(0)  # from the header to the last event
    table_names: Sequence[str] = ()  # of the ranges that the sheet has as tables

    def row(self, number: int) -> int | None:
        """Its new number, unless it is deleted."""
        above = bisect_left(self.rows, number)
        return None if above < len(self.rows) and self.rows[above] == number else number - above

    def areas(self, text: str) -> str:
        """What is left of a list like `A1 B2:C9`."""
        return " ".join(filter(None, map(self._area, text.split())))

    def formula(self, text: str, on_sheet: bool, is_rule: bool = False) -> str:
        """With `#REF!` for what is deleted. A rule is written for its first row, and moves on to the next."""

        def moved(match: re.Match[str]) -> str:
            if not (area := self._own_area(match, on_sheet)):
                return match[0]
            moves_on = is_rule and not re.search(r"\$\d", area)
            return match[0].removesuffix(area) + (self._area(area, moves_on) or "#REF!")

        return _REFERENCE.sub(moved, text)

    def has_range(self, formula: str, on_sheet: bool) -> bool:
        """Whether it takes a range of the sheet's cells, or a column of one of its tables."""
        ranges = (":" in self._own_area(match, on_sheet) for match in _REFERENCE.finditer(formula))
        return any(ranges) or any(
            name in self.table_names for name in re.findall(r"(?<![\w.])([\w.]+)\[", formula)
        )

    def _own_area(self, match: re.Match[str], on_sheet: bool) -> str:
        sheet = match["sheet"]
        name = sheet and (sheet[1:-1].replace("''", "'") if sheet[0] == "'" else sheet)
        is_own = name.casefold() == self.sheet.casefold() if name else on_sheet
        return match["area"] if is_own and match["area"] else ""

    def _area(self, area: str, moves_on: bool = False) -> str | None:
        if not (re.fullmatch(_AREA, area) and _NUMBER.search(area)):
            return area
        numbers = sorted(map(int, _NUMBER.findall(area)))
        first = numbers[0] - bisect_left(self.rows, numbers[0])
        last = numbers[-1] - bisect_right(self.rows, numbers[-1])
        if last < first and not moves_on:
            return None
        new = {numbers[0]: first, numbers[-1]: max(first, last)}
        return _NUMBER.sub(lambda number: str(new[int(number[0])]), area)

"""Numbers as tables spell them: with a decimal point or comma, groups of thousands, or a percent sign."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from shaining.files.options import Reading
from shaining.files.tables.table import MISSING, Column
from shaining.limits import MAX_NUMBER
from shaining.numerics.arrays import Floats

_PLAIN = re.compile(r"-?(0|\d{4,}|\d+(?!\.\d{3}$))(\.\d+)?(e[-+]?\d+)?", re.ASCII)
_GROUPED = r"[-+]?(?=[{decimal}]?\d)(\d*|[1-9]\d?\d?([{group} '’]\d\d\d)+)([{decimal}]\d*)?(e[-+]?\d+)? ?%?"
_SPELLINGS = {
    d: re.compile(_GROUPED.format(decimal=d, group=g), re.ASCII) for d, g in ((".", ","), (",", "."))
}


def readings(text: str) -> tuple[float | None, float | None]:
    """Read a number with a decimal point, and with a decimal comma. A reading that cannot be is None."""
    if _PLAIN.fullmatch(text):
        return float(text), None if "." in text else float(text)
    text = unicodedata.normalize("NFKC", text).replace("−", "-").lower().strip()
    if text in MISSING:
        return np.nan, np.nan

    def read(mark: str) -> float | None:
        if not _SPELLINGS[mark].fullmatch(text):
            return None
        digits = re.sub(rf"[^-+\de{mark}]", "", text).replace(mark, ".")
        return float(digits) / 100 if text.endswith("%") else float(digits)

    return read("."), read(",")


def is_numeric(column: Column) -> bool:
    """Tell whether most cells are numbers, so that one mistyped cell does not make a column text."""
    texts = [text for text in column.texts[:1000].to_pylist() if text.lower() not in MISSING]
    return 2 * sum(readings(text) != (None, None) for text in texts) >= max(len(texts), 1)


def parse_numbers(columns: Sequence[Column], reading: Reading) -> dict[str, Floats]:
    """Read columns as numbers, with NaN for missing ones. All of them decide what `1.234` means."""
    both = [np.array([readings(text) for text in c.texts.to_pylist()], float).T for c in columns]
    has_points = any((np.isnan(comma) & ~np.isnan(point)).any() for point, comma in both)
    has_commas = any((np.isnan(point) & ~np.isnan(comma)).any() for point, comma in both)
    numbers = {}
    for column, (point, comma) in zip(columns, both, strict=True):
        values = point.copy()
        np.copyto(values, comma, where=np.isnan(point))
        unsure = ~np.isnan(point) & ~np.isnan(comma) & (point != comma)
        # A point is the smaller reading of `1.234`. It is meant, unless something hints at a comma.
        if reading.format != "csv" or (reading.separator != ";" and not has_commas):
            unsure &= point > comma
        if has_commas and not has_points:
            np.copyto(values, comma, where=unsure)
        elif has_points == has_commas:
            column.refuse(
                column.where(unsure),
                "Its mark may be decimal or may group thousands. Add a decimal place, or drop the mark.",
            )
        wrong = ~(np.abs(values) <= MAX_NUMBER)
        for at in np.flatnonzero(wrong).tolist():
            wrong[at] = column.texts[at].as_py().lower() not in MISSING
        column.refuse(column.where(wrong), "Write a finite number there, or leave the cell empty.")
        numbers[column.name] = values[column.codes]
    return numbers

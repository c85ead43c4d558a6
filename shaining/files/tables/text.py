"""Tables in text files: CSV, TSV and their kin."""

import csv
import io
import re
from collections.abc import Iterator, MutableSequence
from contextlib import suppress
from itertools import islice
from typing import IO

from shaining.errors import InputError, LimitError
from shaining.files.options import HEAD_ROWS, ReadLimits, ReadOptions
from shaining.files.tables.rows import IsHeader, find_start, rows_table
from shaining.files.tables.table import Table
from shaining.files.unpacking import Source

SEPARATORS = ",;\t|"
MAX_ROW_CHARACTERS = 2_000_000
_HEAD_CHARACTERS = 500_000


def text_table(source: Source, options: ReadOptions, limits: ReadLimits, is_header: IsHeader) -> Table:
    text = source.text(options.encoding)
    head = text.read(_HEAD_CHARACTERS)
    if not head.strip():
        raise InputError("The file is empty. Download or export it again.")
    if head.count("\0") > len(head) // 4 and not options.encoding:
        raise InputError(
            "This file is no plain text. Save it as CSV in UTF-8, or set encoding (utf-16-le?)."
        ).at("encoding")
    splits = {separator: _head_rows(head, separator) for separator in _separators(head, options)}
    starts = {separator: find_start(rows, is_header, options) for separator, rows in splits.items()}
    source.reading.separator = separator = max(starts, key=lambda candidate: starts[candidate].quality)

    def all_rows() -> Iterator[list[str]]:
        text.seek(0)
        del table.continued_rows[:]
        return _rows(text, separator, table.continued_rows)

    table = rows_table(splits[separator], starts[separator], all_rows, source.reading, limits)
    table.ends_in_row = source.ends_in_line
    return table


def _separators(head: str, options: ReadOptions) -> str:
    if options.separator:
        separator = "\t" if options.separator.lower() in ("tab", "\\t") else options.separator
        if len(separator) != 1 or separator in '"\r\n':
            raise InputError(
                f"The separator {separator[:20]!r} cannot be used. Give one character, or tab."
            ).at("separator")
        return separator
    told = re.match(r'"?sep=([^"\r\n])"?[\r\n]', head)  # Excel's way to name it
    return told[1] if told else SEPARATORS


def _head_rows(head: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    # A wrong separator can make one huge cell. With the right one, `_rows` reports it.
    with suppress(csv.Error):
        rows.extend(islice(reader, HEAD_ROWS))
    return rows


def _rows(text: IO[str], separator: str, continued: MutableSequence[int]) -> Iterator[list[str]]:
    """Read the rows strictly, since an unclosed quote would otherwise swallow the rows after it."""
    size = number = 0

    def lines() -> Iterator[str]:
        nonlocal size
        while line := text.readline(MAX_ROW_CHARACTERS + 1):
            if size:
                continued.append(number + 1)
            size += len(line)
            if size > MAX_ROW_CHARACTERS:
                raise LimitError(
                    f"Row {number + 1} is past the limit of {MAX_ROW_CHARACTERS:,} characters. Shorten it."
                )
            yield line

    try:
        for row in csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True):
            size = 0
            number += 1
            yield row
    except csv.Error as error:
        if "field limit" in str(error):
            raise LimitError(
                f"A cell of row {number + 1} is past the limit of {csv.field_size_limit():,} characters. "
                "Shorten it, or close its quote."
            ) from None
        raise InputError(
            f"Row {number + 1} is malformed or cut off ({error}). "
            "Close each quoted cell right before the separator, and double the quotes inside it."
        ) from None

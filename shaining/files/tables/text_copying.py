"""A text table with some of its rows, byte for byte."""

import io
import re
from collections import Counter
from itertools import chain, islice, repeat
from typing import IO

import numpy as np

from shaining.files.tables.table import Table
from shaining.files.tables.table_copying import note_on_other_rows
from shaining.files.tables.text import SEPARATORS
from shaining.files.unpacking import Source
from shaining.numerics.arrays import Bools, Ints

_WITHOUT_DATA = re.compile(rf'(?:"?sep=.)?[\s"{SEPARATORS}]*')
_KEPT, _REMOVED, _OTHER = range(3)


def copy_text(
    source: Source, table: Table, rows: Ints, kept: Bools, columns: slice | None, out: IO[bytes]
) -> list[str]:
    """Write the header, the kept rows and empty rows, with only these `columns` if some are given.

    A title and a column on the left become empty, so that the options which read the original still fit.
    """
    header, more_lines, n_others = source.reading.header_row or 0, Counter(table.continued_rows), 0
    fates = np.full(rows.max() + 1, _OTHER, np.int8)
    fates[header], fates[rows] = _KEPT, np.where(kept, _KEPT, _REMOVED)
    mark, codec = source.byte_order()
    # Where lines end as in ASCII, Latin-1 finds them too, and gives each byte back as it was.
    codec = "latin-1" if "\r\n".encode(codec) == b"\r\n" and not columns else codec
    source.stream.seek(len(mark))
    out.write(mark)
    lines, text = (io.TextIOWrapper(stream, codec, newline="") for stream in (source.stream, out))
    each_fate = chain(fates[1:].tobytes(), repeat(_OTHER))
    for number, (fate, row) in enumerate(zip(each_fate, lines, strict=False), 1):
        if number in more_lines:
            row += "".join(islice(lines, more_lines[number]))
        if fate == _KEPT:
            text.write(_with_only(row, columns, source.reading.separator or "") if columns else row)
        elif fate == _OTHER and _WITHOUT_DATA.fullmatch(row):
            text.write(row)
        elif fate == _OTHER:
            n_others += 1
            text.write(_line_end(row) if number < header else "")
    lines.detach()
    text.detach()
    return note_on_other_rows(n_others)


def _with_only(row: str, columns: slice, separator: str) -> str:
    """Return the row with these cells as they are spelled, and with empty ones before them."""
    mark = re.escape(separator)
    cells = re.findall(rf'{mark}( *"(?:[^"]|"")*+"|[^{mark}\r\n]*)', separator + row)
    return separator.join([""] * columns.start + cells[columns]) + _line_end(row)


def _line_end(row: str) -> str:
    return row[len(row.rstrip("\r\n")) :]

"""Tables that come as rows of text, from CSV or a worksheet: the search for their header, and the rest."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from shaining.files.options import Reading, ReadLimits, ReadOptions
from shaining.files.tables.table import MAX_COLUMNS, MISSING, Batch, Table, Texts, clean, is_wording

IsHeader = Callable[[Sequence[str]], bool]
Rows = Sequence[Sequence[str]]
AllRows = Callable[[], Iterable[Sequence[str]]]  # reads the rows from the first
_BATCH_CHARACTERS = 500_000
_DATE = re.compile(r"\d[-/.]\w+[-/.]\d|\d:\d\d")


class Start(NamedTuple):
    """The row where a table starts. The separator or sheet with the highest `quality` is chosen."""

    quality: tuple[bool, int]  # whether the row `is_header`, and how many cells it fills
    at: int
    has_header: bool = True


def find_start(head: Rows, is_header: IsHeader, options: ReadOptions) -> Start:
    """Find the first row that `is_header`, or else the fullest row of words, unless data comes first."""
    rows = [[clean(cell) for cell in row[: MAX_COLUMNS + 1]] for row in head] or [[]]
    filled = [sum(map(bool, row)) for row in rows]
    first = next((at for at, n in enumerate(filled) if n > 1), 0)
    if options.header_row == "none":
        return Start((False, filled[first]), first, has_header=False)
    if options.header_row:
        at = min(int(options.header_row), len(rows)) - 1
        return Start((is_header(rows[at]), filled[at]), at)
    header = next((at for at, row in enumerate(rows) if is_header(row)), None)
    # The names that a user gives may be the cells of an event, or the numbers of columns.
    is_given = options.case_column and (options.activity_column or options.classifier)
    if header is not None and not (is_given and _is_data(rows[header], rows[first:])):
        return Start((True, filled[header]), header)
    if _is_data(rows[first], rows[first:]):
        return Start((False, filled[first]), first, has_header=False)
    worded = [at for at, row in enumerate(rows) if filled[at] > 1 and all(map(is_wording, row))]
    at = max(worded, key=filled.__getitem__, default=first)
    return Start((False, filled[at]), at)


def _is_data(row: Sequence[str], rows: Rows) -> bool:
    """Tell whether a row is like the others: it has a date above dates, or half of its cells recur."""
    if list(row) in ([str(n) for n in range(start, start + len(row))] for start in (0, 1)):
        return False  # as pandas names columns
    others = [other for other in rows if other != row]
    alike = []
    for at, cell in enumerate(row):
        column = [other[at][:200] for other in others if at < len(other) and other[at].lower() not in MISSING]
        if cell.lower() in MISSING or not column:
            continue
        if all(_DATE.search(text) for text in (cell, *column)):
            return True
        if 2 * sum(is_wording(text) != is_wording(cell) for text in column) > len(column):
            return False
        alike.append(re.sub(r"\d+", "0", cell) in {re.sub(r"\d+", "0", text) for text in column})
    return 2 * sum(alike) >= max(len(alike), 1)


def rows_table(head: Rows, start: Start, all_rows: AllRows, reading: Reading, limits: ReadLimits) -> Table:
    """The table that begins at `start`. `head` is the first of `all_rows`."""
    below = start.at + start.has_header
    if start.has_header:
        header, reading.header_row = head[start.at] if head else [], below
    else:
        header = [""] * max(map(len, head[below:]), default=0)
        reading.notes.append("The table has no header, so its columns are numbered and its first row counts.")

    def batches(wanted: Sequence[int]) -> Iterator[Batch]:
        return _batches(islice(all_rows(), below, None), below + 1, wanted, table)

    table = Table(header, head[below:], batches, reading, limits)
    table.has_header = start.has_header
    return table


def _batches(rows: Iterable[Texts], first: int, wanted: Sequence[int], table: Table) -> Iterator[Batch]:
    """Make batches from rows that are numbered from `first`, and tell the table of uneven rows."""
    width, stride = len(table.reading.columns), max(len(wanted), 2)
    pick = itemgetter(*[*wanted, wanted[0]][:stride])  # a tuple, even for one column
    numbers: list[int] = []
    cells: list[str] = []
    size = 0

    def batch() -> Batch:
        columns = [cells[at::stride] for at in range(len(wanted))]
        return np.array(numbers, np.int32), [pa.array(c, pa.string()).dictionary_encode() for c in columns]

    for number, row in enumerate(rows, first):
        if len(row) != width:
            if not row:
                continue
            if len(row) < width:
                table.short_rows.append(number)
                row = [*row, *[""] * (width - len(row))]
            elif not table.first_long_row[0] and any(map(clean, row[width:])):
                table.first_long_row = number, len(row)
        picked = pick(row)
        numbers.append(number)
        cells += picked
        size += len("".join(picked)) + stride
        if size > _BATCH_CHARACTERS:
            yield batch()
            numbers, cells, size = [], [], 0
    if numbers:
        yield batch()

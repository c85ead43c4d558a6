"""What the copies of tables share: which columns belong to the log, and notes on what was left out."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shaining.files.options import HEAD_ROWS
from shaining.files.tables.table import Table, is_wording, name_key
from shaining.numerics.arrays import Ints


def columns_of_log(
    table: Table, rows: Ints, ids: pa.Array, declared: Sequence[slice] = ()
) -> tuple[slice, list[str]]:
    """Find the columns that belong to no second table beside the log, and return a note on the others.

    The log has the events in `rows` and the case `ids`. A workbook may have `declared` the columns of tables.
    """
    reading = table.reading
    roles = [value for key, value in reading if value and (key.endswith("_column") or key == "classifier")]
    were_read = np.array([any(f"+{name}+" in f"+{role}+" for role in roles) for name in reading.columns])
    first, last = np.flatnonzero(were_read)[[0, -1]]
    is_named = np.array([name != f"(column {at})" for at, name in enumerate(reading.columns, 1)])
    counts = Counter(chain(*table.head))
    is_list = np.array([_is_list(table, name, ids, counts) for name in reading.columns]) & ~were_read
    ends = np.full(len(is_named), rows.max())
    has_gap = (~is_named & (np.array(table.head, object) == "").all(axis=0)).any()
    if is_list.any() or has_gap or any("nothing" in reason for reason in reading.left_out):
        ends = _last_rows(table, rows)
    is_list &= (ends <= rows.min() + HEAD_ROWS) | (np.array(table.head[-1]) != "")  # a list has no gap
    is_empty = ~is_named & (ends == 0)
    # A second table has a list, or goes on further than totals do. Its other columns end in the same row.
    is_other = is_list | np.isin(ends, ends[(is_list & (ends != rows.max())) | (ends > rows.max())])
    blocks = np.cumsum(is_empty)
    for block in (blocks == number for number in np.unique(blocks[~is_empty])):
        if not were_read[block].any():  # beyond an empty column, attributes must end with the log
            is_other[block] = is_other[block].any() or ends[block].max() != rows.max()
    for columns in declared:
        is_other[columns] |= not were_read[columns].any()
    start = np.flatnonzero(is_other[:first]).max(initial=-1) + 1
    stop = last + 1 + np.append(is_other[last + 1 :], True).argmax()
    gone = [repr(reading.columns[at][:50]) for at in np.flatnonzero(~is_empty) if not start <= at < stop]
    note = f"The columns {', '.join(gone[:20])} were left out, since they are a second table beside the log."
    return slice(int(start), int(stop)), [note] if gone else []


def _is_list(table: Table, name: str, ids: pa.Array, counts: Counter[str]) -> bool:
    """Tell whether a column starts with a list of cases, or of names that recur by their `counts`."""
    cells = table.cells(name)
    listed = list(filter(None, cells))
    is_at_top = all(cells[: len(listed)]) or name.startswith("(column")
    if not listed or not is_at_top or len(set(listed)) < len(listed):
        return False
    # Numbers are ids only under such a name, since amounts may equal ids by chance.
    says_case = re.search(rf"(case|caseid|{name_key(table.reading.case_column or '')})s?\d?$", name_key(name))
    cases = ids.filter(pc.is_in(ids, pa.array(listed, ids.type))).to_pylist()
    known = {text for text in cases if says_case or not text.isdecimal()}
    if 1 < len(listed) <= len(cells) / 2:
        known |= {text for text in listed if counts[text] > 1 and is_wording(text)}
    # An attribute may repeat a cell of its row, as an order's id repeats the case.
    is_foreign = any(
        cell in known and row.count(cell) == 1 for cell, row in zip(cells, table.head, strict=True)
    )
    return is_foreign and 2 * len(known) >= len(listed)


def _last_rows(table: Table, rows: Ints) -> Ints:
    """Find the last row that each column fills. A few cells below the events are totals, and do not count."""
    ends, of_events, n_below = np.zeros((3, len(table.reading.columns)), np.int64)
    last = rows.max()
    for numbers, columns in table.batches(range(len(ends))):
        for at, column in enumerate(columns):
            filled = numbers[np.asarray(pc.not_equal(column.dictionary, ""))[column.indices.to_numpy()]]
            ends[at], of_events[at] = (
                filled.max(initial=ends[at]),
                filled[filled <= last].max(initial=of_events[at]),
            )
            n_below[at] += (filled > last).sum()
    return np.where(n_below > max(2, len(rows) // 10), ends, of_events)


def note_on_other_rows(n_rows: int) -> list[str]:
    """Return the note for a filtered table that lost this many rows which were not read."""
    note = f"Rows without an event ({n_rows:,}), such as titles and totals, were left out."
    return [note] if n_rows else []

"""One way into a table file of any format."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

import pandas as pd

from shaining.errors import InputError
from shaining.files.options import ReadLimits, ReadOptions
from shaining.files.tables.rows import IsHeader
from shaining.files.tables.table import Table
from shaining.files.tables.text import text_table
from shaining.files.tables.typed import as_pandas, frame_table, parquet_table
from shaining.files.tables.workbook import workbook_table
from shaining.files.unpacking import Source, note_guessed_encoding, unpacked


def open_table(source: Source, options: ReadOptions, limits: ReadLimits, is_header: IsHeader) -> Table:
    """Open a table of any format. `is_header` helps to find its header, its separator and its sheet."""
    match source.reading.format:
        case "csv":
            return text_table(source, options, limits, is_header)
        case "xlsx":
            return workbook_table(source, options, limits, is_header)
        case "parquet":
            return parquet_table(source, limits)
        case "json":
            raise InputError("This file is JSON, which is not read as a table. Export CSV.")
    raise InputError("This file is XML or a web page, not a table. Give CSV, xlsx or Parquet.")


@contextmanager
def opened_table(
    path: str | PathLike[str] | pd.DataFrame,
    is_header: IsHeader,
    name: str | None,
    options: ReadOptions | None,
    limits: ReadLimits | None,
) -> Iterator[Table]:
    options, limits = options or ReadOptions(), limits or ReadLimits()
    if isinstance(frame := as_pandas(path), pd.DataFrame):
        yield frame_table(frame, limits)
    else:
        with unpacked(path, limits, name) as source:
            yield open_table(source, options, limits, is_header)
            note_guessed_encoding(source.reading, options.encoding)

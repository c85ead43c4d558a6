"""One way into a table file of any format."""

from shaining.errors import InputError
from shaining.logs.options import ReadLimits, ReadOptions
from shaining.logs.unpacking import Source
from shaining.tables.table import IsHeader, Table
from shaining.tables.text import text_table
from shaining.tables.typed import parquet_table
from shaining.tables.workbook import workbook_table


def open_table(source: Source, options: ReadOptions, limits: ReadLimits, is_header: IsHeader) -> Table:
    """`is_header` tells the header from title rows, the right separator and the right sheet."""
    match source.reading.format:
        case "csv":
            return text_table(source, options, limits, is_header)
        case "xlsx":
            return workbook_table(source, options, limits, is_header)
        case "parquet":
            return parquet_table(source, limits)
    raise InputError("This file is XML or a web page, not a table. Give CSV, xlsx or Parquet.")

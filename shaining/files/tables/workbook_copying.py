"""A new workbook with some rows of one table: their values, types and number formats, and nothing else."""

import io
import math
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any
from xml.etree.ElementTree import Element

import numpy as np
import pyarrow as pa
from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles.cell_style import StyleArray
from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries
from openpyxl.utils.datetime import MAC_EPOCH
from python_calamine import CalamineSheet, CalamineWorkbook, CellError

from shaining.errors import InputError
from shaining.files.safe_xml import local_name, parse_xml, stream_xml
from shaining.files.tables.table import Table
from shaining.files.tables.table_copying import columns_of_log, note_on_other_rows
from shaining.files.unpacking import Source, open_zip
from shaining.numerics.arrays import Bools, Ints

_BOOK = "xl/workbook.xml"
# A workbook spells a control character as _x000D_, and so must escape text that looks like that.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_FIRST_CUSTOM_FORMAT = 164


def copy_workbook(
    source: Source, table: Table, rows: Ints, kept: Bools, ids: pa.Array, out: IO[bytes]
) -> list[str]:
    """Write the header and the kept rows, and return notes on what else was left out."""
    reading, name = source.reading, source.reading.sheet or ""
    source.stream.seek(0)
    sheet = CalamineWorkbook.from_filelike(source.stream).get_sheet_by_name(name, load_merged_cells=False)
    try:
        original = _Original(open_zip(source.stream, table.limits), sheet)
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(
            f"The workbook's formats are damaged ({str(error)[:100]}). Open it and save it again as xlsx."
        ) from None
    header = np.array([reading.header_row] if reading.header_row else [], int)
    of_table = np.append(header, rows) - 1
    columns, of_columns = columns_of_log(table, rows, ids, original.tables)
    filled = np.array([any(value not in (None, "") for value in row[columns]) for row in _values(sheet)])
    written = np.isin(np.arange(len(filled)), np.append(header, rows[kept]) - 1)
    _write(sheet, original, written, columns, (reading.header_row or 1) - 1, out)

    notes = [
        f"The new workbook has only the values and number formats of the sheet {name[:50]!r}. "
        "Any formula became its saved value, and any styles, links, comments, filters and charts are gone."
    ]
    if n_empty := original.unsaved[written][:, columns].sum():
        notes.append(f"Formulas without a saved value ({n_empty:,}) became empty cells.")
    if others := [repr(other[:50]) for other in reading.sheets if other != name]:
        notes.append(f"The other sheets were left out: {', '.join(others[:10])}.")
    return notes + of_columns + note_on_other_rows(np.delete(filled, of_table).sum())


def _values(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """Rows start at the sheet's first, and columns at the first that holds something."""
    return sheet.iter_rows(preserve_errors=True, empty_as_none=True)


def _write(
    sheet: CalamineSheet, original: "_Original", rows: Bools, columns: slice, n_above: int, out: IO[bytes]
) -> None:
    """Write these rows and columns. The header keeps its place, so that the reading options still fit."""
    book = Workbook(write_only=True)
    if original.counts_from_1904:
        book.epoch = MAC_EPOCH
    copy = book.create_sheet(re.sub(r"[\\*?:/\[\]]", " ", sheet.name)[:31])
    start, stop = columns.start, columns.stop
    for at in range(start, stop):
        if width := original.widths[original.left + at : original.left + at + 1].sum():
            copy.column_dimensions[get_column_letter(original.left + at + 1)].width = width

    def cell(value: Any, number: float, style: int) -> Any:
        if value is None:
            return None
        kind, format = None, original.formats.get(style, 0)
        if isinstance(value, CellError):
            value, kind = value.value, "e"
        elif isinstance(value, str):
            value, kind = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", value), "s"
            if not format and not value.startswith(("=", "#")):
                return value  # which openpyxl writes much faster than a cell
        elif not format and type(value) in (int, float) and float(f"{value:.15g}") == number:
            return value
        elif not math.isnan(number):
            # As text it keeps all its digits, and a time is not rounded to milliseconds.
            value, kind = repr(number).removesuffix(".0"), "n"
        new = Cell(copy, 1, 1, style_array=StyleArray([0, 0, 0, format, 0, 0, 0, 0, 0]) if format else None)
        if format in original.format_codes or format >= _FIRST_CUSTOM_FORMAT:
            new.number_format = original.format_codes.get(format, "General")
        new.value = value
        new.data_type = kind or new.data_type
        return new

    for _ in range(n_above):
        copy.append([])
    margin = [None] * (original.left + start)
    for at, values in enumerate(_values(sheet)):
        if rows[at]:
            numbers, styles = (grid[at, start:stop].tolist() for grid in (original.numbers, original.styles))
            copy.append([*margin, *map(cell, values[start:stop], numbers, styles)])
    book.save(whole := io.BytesIO())  # since a zip goes back in its file, which a gzip stream cannot
    out.write(whole.getbuffer())


class _Original:
    """What calamine does not tell of a sheet. The grids have the shape of its `_values`."""

    def __init__(self, archive: zipfile.ZipFile, sheet: CalamineSheet) -> None:
        self.archive = archive
        self.parts = {part.filename.replace("\\", "/").lower(): part for part in archive.infolist()}
        assert sheet.start and sheet.end
        self.left, shape = sheet.start[1], (sheet.end[0] + 1, sheet.width)
        self.numbers, self.styles = np.full(shape, np.nan), np.zeros(shape, np.int32)
        self.unsaved = np.zeros(shape, bool)  # formulas without a value
        self.widths = np.zeros(self.left + sheet.width)

        book, styles = self._root(_BOOK), self._root("xl/styles.xml")
        self.counts_from_1904 = any(tag.get("date1904") in ("1", "true") for tag in book.iter("workbookPr"))
        self.formats = dict(enumerate(int(xf.get("numFmtId", 0)) for xf in styles.findall("cellXfs/xf")))
        codes = styles.findall("numFmts/numFmt")
        self.format_codes = {int(code.attrib["numFmtId"]): code.attrib["formatCode"] for code in codes}
        entry = {entry.get("name"): entry for entry in book.iter("sheet")}[sheet.name]
        path = self._links(_BOOK)[{local_name(key): value for key, value in entry.items()}["id"]]
        tables = (self._root(to) for to in set(self._links(path).values()) if "/tables/" in to)
        bounds = np.array([range_boundaries(table.attrib["ref"])[::2] for table in tables]).reshape(-1, 2)
        self.tables = [slice(*columns) for columns in (bounds - [self.left + 1, self.left]).clip(0)]
        with archive.open(self.parts[path]) as stream:
            self._read_cells(stream)

    def _root(self, path: str) -> Element:
        return parse_xml(self.archive.read(self.parts[path])) if path in self.parts else Element("")

    def _links(self, path: str) -> dict[str, str]:
        """The paths of the parts that this one refers to, by the ids of the links."""
        folder, file = posixpath.split(path)
        links = self._root(f"{folder}/_rels/{file}.rels")
        paths = {link.attrib["Id"]: posixpath.join("/", folder, link.get("Target", "")) for link in links}
        return {key: posixpath.normpath(to).lstrip("/").lower() for key, to in paths.items()}

    def _read_cells(self, stream: IO[bytes]) -> None:
        row = column = 0
        cell: dict[str, str] = {}
        texts: list[str] = []
        height, width = self.styles.shape

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal row, column, cell
            texts.clear()
            if (tag := local_name(tag) if ":" in tag else tag) == "c":
                cell, place = attributes, attributes.get("r", "")
                letters = place.rstrip("0123456789")
                column = column_index_from_string(letters) if letters else column + 1
                row = int(place[len(letters) :] or row)
            elif tag == "row":
                row, column = int(attributes.get("r", row + 1)), 0
            elif tag == "col":
                first, last = int(attributes["min"]), int(attributes["max"])
                self.widths[first - 1 : last] = float(attributes.get("width", 0))

        def end(tag: str) -> None:
            tag = local_name(tag) if ":" in tag else tag
            if tag in ("c", "f", "v") and 0 < row <= height and 0 < column - self.left <= width:
                at = row - 1, column - self.left - 1
                if tag == "c" and "s" in cell:
                    self.styles[at] = int(cell["s"] or 0)
                elif tag == "f":
                    self.unsaved[at] = cell.get("t") != "str"
                elif tag == "v" and texts:
                    self.unsaved[at] = False
                    if cell.get("t", "n") == "n":
                        with suppress(ValueError):
                            self.numbers[at] = float("".join(texts))

        stream_xml(stream, start, end, texts.append)

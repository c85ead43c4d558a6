"""Tables in xlsx workbooks."""

import re
import zipfile
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, reduce
from itertools import islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from shaining.errors import InputError, unknown_name
from shaining.files.options import HEAD_ROWS, ReadLimits, ReadOptions
from shaining.files.safe_xml import local_name, stream_xml, too_deep
from shaining.files.tables.rows import IsHeader, find_start, rows_table
from shaining.files.tables.table import Table, spell
from shaining.files.unpacking import Source, open_zip

_DAMAGED = "The workbook is damaged, or is no xlsx file ({}). Open it and save it again as xlsx or CSV."


def workbook_table(source: Source, options: ReadOptions, limits: ReadLimits, is_header: IsHeader) -> Table:
    _Survey(limits).check(open_zip(source.stream, limits))
    source.stream.seek(0)
    with _calamine_errors():
        book = CalamineWorkbook.from_filelike(source.stream)
        source.reading.sheets = book.sheet_names
        starts = {}
        for name in _candidates(book, options.sheet):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            starts[name] = find_start(list(islice(_rows(sheet), HEAD_ROWS)), is_header, options)
        if not any(start.quality[1] for start in starts.values()):
            raise InputError("The worksheet is empty, or has no header. Save it with its column names.")
        source.reading.sheet = name = max(starts, key=lambda candidate: starts[candidate].quality)
        if sheet.name != name:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)

    def all_rows() -> Iterator[list[str]]:
        with _calamine_errors():
            yield from _rows(sheet)

    head = list(islice(all_rows(), starts[name].at + HEAD_ROWS))
    table = rows_table(head, starts[name], all_rows, source.reading, limits)
    if len(fitting := [repr(name) for name, start in starts.items() if start.quality[0]]) > 1:
        raise table.columns_error(
            f"The sheets {', '.join(fitting)[:300]} all hold such data. Set sheet to one."
        ).at("sheet")
    return table


@contextmanager
def _calamine_errors() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in calamine's Rust code is no Exception, and its class cannot be imported.
        if isinstance(error, CalamineError | OverflowError) or type(error).__name__ == "PanicException":
            raise InputError(_DAMAGED.format(str(error)[:200])) from None
        raise


def _candidates(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    if not wanted:
        return [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    known = {str(number): name for number, name in enumerate(book.sheet_names, 1)}
    known |= {name.strip().casefold(): name for name in book.sheet_names}
    if wanted.strip().casefold() not in known:
        raise unknown_name("sheet", wanted, book.sheet_names).at("sheet")
    return [known[wanted.strip().casefold()]]


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    for row in sheet.iter_rows(preserve_errors=True) if sheet.height else ():
        yield [c if isinstance(c, str) else c.value if isinstance(c, CellError) else spell(c) for c in row]


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    return reduce(lambda number, letter: 26 * number + ord(letter) - ord("A") + 1, letters.upper(), 0)


class _Survey:
    """Sizes a workbook before calamine opens it.

    calamine allocates the whole rectangle that a sheet's cells span, and copies a shared string into each
    cell that uses it. So a file of a few kilobytes could ask for more memory than there is.
    """

    def __init__(self, limits: ReadLimits) -> None:
        self.limits, self.string_lengths = limits, array("q")
        self.text_size = self.depth = self.row = self.column = self.height = self.width = self.n_cells = 0
        self.in_string = self.in_shared_cell = False
        self.index, self.cell_row = "", 0

    def check(self, archive: zipfile.ZipFile) -> None:
        names = [name.lower() for name in archive.namelist()]
        if "xl/workbook.xml" not in names or "xl/workbook.bin" in names:
            raise InputError(_DAMAGED.format("it has no workbook.xml"))
        for part in sorted(archive.infolist(), key=lambda part: "sharedstrings" not in part.filename.lower()):
            if re.search(r"\.xml$|\.rels$|sheets/.*[^/]$", part.filename.lower()) and part.file_size:
                self.row = self.height = self.width = self.n_cells = 0
                with archive.open(part) as stream:
                    stream_xml(stream, self.start, self.end, self.text)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth > self.limits.max_xml_depth:
            raise too_deep(self.limits.max_xml_depth)
        tag = local_name(tag) if ":" in tag else tag
        if tag == "c":
            self.in_shared_cell, self.index = attributes.get("t") == "s", ""
            letters = (reference := attributes.get("r", "")).rstrip("0123456789")
            self.column = _column_number(letters[:10]) or self.column + 1
            self.cell_row = _whole(reference[len(letters) :]) or self.row
            self.n_cells += 1
            if self.n_cells > self.limits.max_sheet_cells:
                self.limits.check("max_sheet_cells", self.n_cells, "cells")
        elif tag == "row":
            self.row, self.column = _whole(attributes.get("r", "")) or self.row + 1, 0
        elif tag == "si":
            self.in_string = True
            self.string_lengths.append(0)
            self.limits.check("max_sheet_cells", len(self.string_lengths), "cells")
        elif tag == "sst":
            self.limits.check("max_sheet_cells", _whole(attributes.get("uniqueCount", "")), "cells")

    def text(self, text: str) -> None:
        if self.in_string:
            self.string_lengths[-1] += len(text)
        elif self.in_shared_cell:
            self.index = (self.index + text).strip().lstrip("0")[:20]

    def end(self, tag: str) -> None:
        self.depth -= 1
        tag = local_name(tag) if ":" in tag else tag
        # Rows that only carry formats reach to the sheet's end, so a cell counts once it has content.
        if tag in ("v", "is") and self.n_cells:
            if self.cell_row > self.height or self.column > self.width:
                self.height, self.width = max(self.height, self.cell_row), max(self.width, self.column)
                self.limits.check("max_sheet_cells", self.height * self.width, "cells")
            if self.in_shared_cell and (index := _whole(self.index)) < len(self.string_lengths):
                self.text_size += self.string_lengths[index]
                self.limits.check("max_unpacked_bytes", self.text_size, "unpacked bytes")
            self.in_shared_cell = False
        elif tag == "si":
            self.in_string = False


def _whole(text: str) -> int:
    return int(text.lstrip("0")[:20] or 0) if text.isdecimal() else 0

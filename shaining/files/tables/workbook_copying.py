"""A workbook without some rows of one sheet. Its XML is edited, since a library that loads and saves it
would drop the values of formulas, and whatever else it has no model of.
"""

import io
import posixpath
import re
import shutil
import zipfile
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder, tostring

import numpy as np
from openpyxl.formula.tokenizer import TokenizerError
from openpyxl.formula.translate import Translator, TranslatorError

from shaining.errors import InputError
from shaining.files.options import ReadLimits
from shaining.files.safe_xml import local_name, parse_xml, stream_xml, too_deep
from shaining.files.tables.references import DeletedRows
from shaining.files.tables.shared_strings import each_string, used_strings
from shaining.files.unpacking import Source, open_zip
from shaining.numerics.arrays import Bools, Ints

_BOOK = "xl/workbook.xml"
_DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
# Parts that belong to a sheet and name its cells, by the ending of their relationship's type.
_OF_SHEET = "/table", "/comments", "/threadedComment", "/vmlDrawing"
_OF_BOOK = re.compile(
    r"\[content_types\]\.xml|xl/((worksheets/|charts/)[^/]+|workbook|_rels/workbook)\.xml.*"
)
# It lists the cells with formulas. Spreadsheets build it anew if it is absent, and complain if it is wrong.
_CHAIN = "calcchain.xml"
_FORMULAS = "f", "definedName"
_RULES = "formula", "formula1", "formula2", "calculatedColumnFormula", "totalsRowFormula"
_ROWS = "\0"  # stands for a sheet's rows or the list of texts, and is in no XML


def copy_workbook(source: Source, rows: Ints, kept: Bools, out: IO[bytes], limits: ReadLimits) -> None:
    """The rows below move up, and what refers to them follows, as when a spreadsheet deletes rows."""
    archive, name = open_zip(source.stream, limits), source.reading.sheet or ""
    parts = {part.filename.replace("\\", "/").lower(): part for part in archive.infolist()}

    def elements(path: str, tag: str) -> list[dict[str, str]]:
        root = parse_xml(archive.read(parts[path]), limits.max_xml_depth) if path in parts else Element("")
        return [{local_name(key): value for key, value in found.items()} for found in root.iter(tag)]

    def related(path: str) -> list[tuple[dict[str, str], str]]:
        folder, file = posixpath.split(path)
        links = elements(f"{folder}/_rels/{file}.rels", "Relationship")
        targets = (posixpath.join("/", folder, link.get("Target", "")) for link in links)
        return [
            (link, posixpath.normpath(to).lstrip("/").lower())
            for link, to in zip(links, targets, strict=True)
        ]

    ids = [sheet.get("id") for sheet in elements(_BOOK, "sheet") if sheet.get("name") == name]
    sheet = next((path for link, path in related(_BOOK) if link.get("Id") in ids and path in parts), None)
    if sheet is None:
        raise InputError("The workbook does not say where its sheet is. Open it and save it again as xlsx.")
    own = {sheet, *(path for link, path in related(sheet) if link.get("Type", "").endswith(_OF_SHEET))}
    were_read = range(source.reading.header_row or rows.min(), rows.max() + 1)
    tables = [t.get("displayName", "") for path in own if "/tables/" in path for t in elements(path, "table")]
    deleted = DeletedRows(name, np.sort(rows[~kept]).tolist(), were_read, tables)
    kinds = {path: link.get("Type", "").lower() for link, path in related(_BOOK)}
    strings, used = [path for path in kinds if kinds[path].endswith("/sharedstrings")], set[int]()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as copy:
        # The list of texts comes last, when it is known which of them the sheets still show.
        for path, part in sorted(parts.items(), key=lambda item: item[0] in strings):
            if path.endswith(_CHAIN):
                continue
            pieces = None
            if path in strings:
                pieces = _only_used(archive.open(part), used, limits)
            elif path in own or _OF_BOOK.fullmatch(path):
                pieces = _Editor(deleted, path in own, limits).edited(archive.read(part), path)
            if strings and kinds.get(path, "").endswith("sheet") and part.file_size:
                used |= used_strings(io.BytesIO(b"".join(pieces)) if pieces else archive.open(part))
            entry = zipfile.ZipInfo(part.filename, part.date_time)
            entry.compress_type = zipfile.ZIP_DEFLATED
            entry.file_size = sum(map(len, pieces)) if pieces else part.file_size  # decides on Zip64
            with copy.open(entry, "w") as target, archive.open(part) as original:
                if pieces:
                    target.writelines(pieces)
                else:
                    shutil.copyfileobj(original, target)
    out.write(packed.getbuffer())


def _only_used(strings: IO[bytes], used: set[int], limits: ReadLimits) -> list[bytes]:
    items: list[bytes] = []
    root = each_string(strings, used, lambda item: items.append(_spelled(item)), limits.max_xml_depth)
    root.text = _ROWS
    return _document(root, items)


class _Editor:
    """Edits one part. `is_own` says that its cells are those of the sheet which loses rows."""

    def __init__(self, deleted: DeletedRows, is_own: bool, limits: ReadLimits) -> None:
        self.deleted, self.is_own, self.limits = deleted, is_own, limits
        self.changed = is_own
        self.builder, self.open = TreeBuilder(), list[Element]()
        self.rows: list[bytes] = []
        self.number = self.size = 0
        self.shared: dict[str | None, tuple[str, str]] = {}  # a formula that many cells have, and its first

    def edited(self, content: bytes, path: str) -> list[bytes] | None:
        """None if it stays as it is."""
        if not content or ("sheets/" in path and not self.is_own and not re.search(rb"[!\[]", content)):
            return None
        if path.endswith(".vml"):
            content = content.replace(b"<br>", b"<br/>")  # Excel leaves these open
        stream_xml(io.BytesIO(content), self._start, self._end, self.builder.data)
        root = self.builder.close()
        self._stays(root)
        return _document(root, self.rows) if self.changed else None

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self.open.append(self.builder.start(tag, attributes))
        if len(self.open) > self.limits.max_xml_depth:
            raise too_deep(self.limits.max_xml_depth)

    def _end(self, tag: str) -> None:
        """Each row is written once it is whole, since a tree of all would take many times their size."""
        self.builder.end(tag)
        element = self.open.pop()
        if len(self.open) == 2 and local_name(self.open[1].tag) == "sheetData":
            del self.open[1][:]
            self._add_row(element)
        elif len(self.open) == 1 and local_name(tag) == "sheetData":
            element.text = _ROWS

    def _add_row(self, row: Element) -> None:
        given = row.get("r", "")[-10:]
        self.number = int(given) if given.isdecimal() else self.number + 1
        number = self.deleted.row(self.number) if self.is_own else self.number
        for cell in row:
            if len(cell) and local_name(cell[0].tag) == "f":
                self._move_formula(cell, stays=number is not None)
            if number and (place := cell.get("r")):
                cell.set("r", f"{place.rstrip('0123456789')}{number}")
        if number:
            row.set("r", str(number))
            self.rows.append(_spelled(row))
            self.size += len(self.rows[-1])
            self.limits.check("max_unpacked_bytes", self.size, "unpacked bytes")

    def _move_formula(self, cell: Element, stays: bool) -> None:
        """One that needs a deleted cell gives way to its value, if the file has that."""
        formula, place = cell[0], cell.get("r", "")
        text, is_shared = formula.text or "", formula.get("t") == "shared"
        if is_shared and text:
            self.shared[formula.get("si")] = text, place
        if not stays:
            return
        if is_shared:
            # Its cells no longer differ by their place alone, so each gets a formula of its own.
            text, origin = self.shared.get(formula.get("si"), ("", ""))
            if not self.is_own and not re.search(r"[!\[]", text):
                return
            text = _translated(text, origin, place)
            formula.attrib = {key: value for key, value in formula.items() if key not in ("t", "si", "ref")}
        formula.text = self.deleted.formula(text, self.is_own)
        self.changed |= formula.text != text
        if self.is_own and (area := formula.get("ref")):
            formula.set("ref", self.deleted.areas(area))
        is_broken = formula.text.count("#REF!") > text.count("#REF!")
        if (is_shared and not text) or (is_broken and any(value.text for value in cell[1:])):
            del cell[0]
        elif self.deleted.rows and self.deleted.has_range(text, self.is_own):
            self._forget_value(cell)

    def _forget_value(self, cell: Element) -> None:
        """A sum of the old rows is wrong, and only Excel would mend it. The table needs its values."""
        if not (self.is_own and self.number in self.deleted.were_read):
            del cell[1:]
            cell.attrib.pop("t", None)
            self.changed = True

    def _stays(self, element: Element) -> bool:
        """Edits all but the rows. What is only about deleted cells goes, as does a list left empty."""
        name, text = local_name(element.tag), element.text or ""
        if name == "sheetViews":
            return True
        if name == "calcPr":
            element.set("fullCalcOnLoad", "1")
            self.changed = True
        elif name in _FORMULAS + _RULES:
            element.text = self.deleted.formula(text, self.is_own, name in _RULES or self.is_own)
            self.changed |= element.text != text
        elif element.get("PartName", element.get("Target", "")).lower().endswith(_CHAIN):
            self.changed = True
            return False
        elif self.is_own and not self._moves(element, name, text):
            return False
        if not (gone := {child for child in element if not self._stays(child)}):
            return True
        # These say which cells their parent is about.
        if any(local_name(child.tag) in ("sqref", "Row", "ClientData") for child in gone):
            return False
        element[:] = [child for child in element if child not in gone]
        if "count" in element.attrib:
            element.set("count", str(len(element)))
        return len(element) > 0 or name == "commentList"

    def _moves(self, element: Element, name: str, text: str) -> bool:
        """Whether some of the cells that it names are left."""
        if name == "sqref":
            element.text = self.deleted.areas(text)
            return bool(element.text)
        if name == "Row" and re.fullmatch(r"\s*\d{1,7}\s*", text):  # of a comment's box, from 0
            number = self.deleted.row(int(text) + 1)
            element.text = str((number or 1) - 1)
            return number is not None
        for key in ("ref", "sqref"):
            if areas := element.get(key):
                if not (left := self.deleted.areas(areas)):
                    return False
                element.set(key, left)
        return True


def _translated(formula: str, origin: str, place: str) -> str:
    """As it reads when it is copied from one cell to another, or empty if that cannot be told."""
    try:
        return str(Translator(f"={formula}", origin).translate_formula(place))[1:]
    except (TokenizerError, TranslatorError, ValueError, LookupError, UnboundLocalError):
        return ""


def _document(root: Element, rows: list[bytes]) -> list[bytes]:
    head, _, tail = _spelled(root).partition(_ROWS.encode())
    return [_DECLARATION, head, *rows, tail]


def _spelled(element: Element) -> bytes:
    """A bare carriage return would be read back as a line feed."""
    return tostring(element, "unicode").replace("\r", "&#13;").encode()

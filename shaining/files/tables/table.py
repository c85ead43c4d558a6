"""A table of text cells, whatever it came from."""

import datetime
import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shaining.errors import InputError, LimitError
from shaining.files.options import HEAD_ROWS, Reading, ReadLimits
from shaining.numerics.arrays import Bools, Ints

PREVIEW_ROWS = 5
MAX_COLUMNS = 16_384
MISSING = frozenset(["", "-", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"])
_PADDING = " \t\r\n\0\xa0\u2007\u202f\u3000\u200b\ufeff"
_TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt(summe|ergebnis)?|total général", re.IGNORECASE)

# Some rows: their numbers, and the cells of the wanted columns as dictionary arrays without nulls.
Batch = tuple[Ints, list[pa.DictionaryArray]]
Batches = Callable[[Sequence[int]], Iterator[Batch]]  # reads the columns at these positions
Texts = Sequence[str]


class ColumnsError(InputError):
    """The columns have to be named. `reading` has the table's columns and first rows, to choose from."""

    reading: Reading


class Column(NamedTuple):
    """Row `i` holds `texts[codes[i]]`, and is row `rows[i]` of the file. The texts differ, and all occur."""

    name: str
    texts: pa.Array
    codes: Ints
    rows: Ints

    def where(self, holds: Bools) -> Bools:
        """Turn a flag for each distinct text into a flag for each row."""
        return np.asarray(holds, bool)[self.codes]

    def equals(self, *texts: str) -> Bools:
        return self.where(pc.is_in(self.texts, pa.array(texts, self.texts.type)))

    def matches(self, pattern: str) -> Bools:
        return self.where(pc.match_substring_regex(self.texts, pattern))

    def keep(self, kept: Bools) -> "Column":
        codes = self.codes[kept]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        return Column(self.name, self.texts.filter(used), (np.cumsum(used) - 1)[codes], self.rows[kept])

    def refuse(self, wrong: Bools, mend: str, error: Callable[[str], InputError] = InputError) -> None:
        """Raise the `error` for the first row that is `wrong`, if any."""
        if wrong.any():
            at = int(wrong.argmax())
            text = self.texts[int(self.codes[at])].as_py()
            content = f"holds {text[:100]!r}" if text else "is empty"
            raise error(f"In row {self.rows[at]}, the column {self.name[:100]!r} {content}. {mend}")


class Table:
    """`reading` is told the column names and a preview. Each run through `batches` reads the file."""

    has_header = True
    ends_in_row = False  # the file has no line end after its last row
    first_long_row = 0, 0  # the number and the cells of the first row that has more than the header

    def __init__(
        self, header: Texts, head: Iterable[Texts], batches: Batches, reading: Reading, limits: ReadLimits
    ) -> None:
        self.batches, self.reading, self.limits = batches, reading, limits
        self.short_rows = array("i")  # the numbers of the rows so far that have fewer cells than the header
        self.continued_rows = array("i")  # in a text file, a row's number for each of its lines but the first
        if len(header) > MAX_COLUMNS:
            raise LimitError(f"The table is past the limit of {MAX_COLUMNS:,} columns. Remove some.")
        seen: Counter[str] = Counter()
        reading.columns = []
        for number, cell in enumerate(header, 1):
            name = clean(cell)[:1000] or f"(column {number})"
            seen[name] += 1
            reading.columns.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        padded = ([*row, *[""] * len(header)][: len(header)] for row in head)
        self.head = [cells for row in padded if any(cells := [clean(cell)[:200] for cell in row])]
        reading.preview = self.head[:PREVIEW_ROWS]

    def columns_error(self, problem: str) -> ColumnsError:
        names = ", ".join(repr(name[:50]) for name in self.reading.columns[:30])
        first = ", ".join(repr(cell[:50]) for row in self.head[:1] for cell in row[:30])
        numbered = f"The table has no header, so its columns are numbered from 1. It starts: {first}"
        error = ColumnsError(f"{problem} {f'The columns are: {names}' if self.has_header else numbered}.")
        error.reading = self.reading
        return error

    def cells(self, name: str) -> list[str]:
        """The column's first cells."""
        at = self.reading.columns.index(name)
        return [row[at] for row in self.head]

    def refuse_short_rows(self, rows: Ints, in_place: Callable[[], Bools]) -> None:
        """Refuse a row that lacks cells at its end, unless something shows that the others are `in_place`."""
        if not self.short_rows or not (short := np.isin(rows, self.short_rows)).any():
            return
        wrong = short & ~in_place()
        wrong[-1] |= self.ends_in_row and short[-1] and short.sum() == 1 and len(rows) > 1
        if wrong.any():
            raise InputError(
                f"Row {rows[wrong.argmax()]} has fewer cells than the table has columns "
                f"({len(self.reading.columns)}), so it is cut off or its cells may have shifted. "
                "Export the file again, or give that row a separator for each empty cell."
            )

    def read(
        self, names: Texts, untrimmed: Texts = (), unmerged: Texts = (), of_numbers: bool = False
    ) -> dict[str, Column]:
        """Read these columns, without empty rows, repeats of the header, a last row of totals and a footer.

        The texts of an `unmerged` column may repeat, which spares hashing millions of timestamps. Only in a
        table `of_numbers` can a row of totals have all its cells filled.
        """
        names = list(dict.fromkeys(names))
        if not names:
            raise InputError("The table is empty: it has no columns. Export it with its data.")
        position = {name: at for at, name in enumerate(self.reading.columns)}
        numbers: list[Ints] = []
        chunks: list[list[pa.DictionaryArray]] = []
        n_rows = n_bytes = 0
        for rows, arrays in self.batches([position[name] for name in names]):
            n_rows += len(rows)
            n_bytes += sum(array.dictionary.nbytes for array in arrays)
            self.limits.check("max_events", n_rows, "events or rows")
            self.limits.check("max_unpacked_bytes", n_bytes // 2, "unpacked bytes")
            longest = max(pc.max(pc.utf8_length(array.dictionary)).as_py() or 0 for array in arrays)
            self.limits.check("max_name_length", longest, "characters in a cell")
            numbers.append(rows)
            chunks.append(arrays)
        if not n_rows:
            raise InputError("The table is empty: it has a header and no rows. Export it with its data.")
        rows = np.concatenate(numbers)
        columns = []
        for name in names:
            parts = [arrays.pop(0) for arrays in chunks]
            columns.append(_join(name, parts, rows, name not in untrimmed, name not in unmerged))
        kept = self._data_rows(columns, of_numbers)
        if not kept.any():
            raise self.columns_error(f"The table has no data under {', '.join(names)[:200]}. Fill it in.")
        columns = columns if kept.all() else [column.keep(kept) for column in columns]
        if of_numbers:
            self.refuse_short_rows(rows[kept], lambda: _has_last_number(columns))
        return {column.name: column for column in columns}

    def _data_rows(self, columns: Sequence[Column], of_numbers: bool) -> Bools:
        blank = np.array([column.equals("") for column in columns])
        empty = np.asarray(blank.all(axis=0))
        header = np.all([column.equals(column.name, "") for column in columns], axis=0) & ~blank.any(axis=0)
        remarks = self._footer(columns, empty)
        number, n_cells = self.first_long_row
        if number and number not in columns[0].rows[remarks]:
            raise InputError(
                f"Row {number} has {n_cells} cells, but the header names {len(self.reading.columns)} "
                "columns. Put quotes around values that hold the separator, or name every column."
            )
        if empty.all():
            return np.zeros_like(empty)
        total, last = np.zeros_like(empty), np.flatnonzero(~empty & ~remarks)[-1]
        cells = zip(columns, _row(columns, last), strict=True)
        n_totals = [column.equals(cell).sum() for column, cell in cells if _TOTAL.fullmatch(cell.rstrip(":"))]
        # A miner that is called Total has other rows, and such an activity or case has its row filled in.
        total[last] = bool(n_totals) and (max(n_totals) == 1 if of_numbers else blank[:, last].any())
        if of_numbers and len(columns) > 2:
            # A line of words below the data, or a row of units right below the header.
            lone = np.flatnonzero((~blank).sum(axis=0) == 1)
            for at in {*lone[-HEAD_ROWS:].tolist(), int(empty.argmin())}:
                row = _row(columns, at)
                # The start of a name that the column holds is what is left of a row that was cut off.
                is_cut = at in lone and any(map(_starts_other_cells, row, columns))
                remarks[at] |= all(map(is_wording, row)) and not (header[at] or total[at] or is_cut)
        for reason, dropped in (
            ("rows of remarks or units", remarks),
            ("rows with nothing in the columns that were read", empty),
            ("repeats of the header", header),
            ("rows of totals", total),
        ):
            if dropped.any():
                self.reading.left_out[reason] = int(dropped.sum())
        return ~(empty | header | total | remarks)

    def _footer(self, columns: Sequence[Column], empty: Bools) -> Bools:
        """Find the lines that follow an empty row at the end of a file, and are unlike the rows above."""
        places, numbers = np.arange(len(empty))[-HEAD_ROWS:], columns[0].rows
        gaps = np.flatnonzero((empty | (np.diff(numbers, prepend=numbers[0]) > 1))[places])
        shapes = [[re.sub(r"\d+", "0", cell) for cell in _row(columns, at)] for at in places if len(gaps)]
        for gap in gaps:
            above, below = (list(filter(any, part)) for part in (shapes[:gap], shapes[gap:]))
            # A word or two without a line end may be what is left of a row that was cut off.
            is_cut = self.ends_in_row and len(below) == 1 and re.fullmatch(r"\w\S*+ ?\S*", "".join(below[0]))
            lines = [row for at, row in enumerate(below) if not at or sum(map(bool, row)) > 1]
            if above and not is_cut and all(_is_remark(row, above) for row in lines):
                return np.asarray(~empty & (np.arange(len(empty)) >= places[gap]))
        return np.zeros_like(empty)


def _is_remark(row: Texts, above: Sequence[Texts]) -> bool:
    """Tell whether a row is incomplete or starts with a sentence, and no cell of it fits the rows above."""
    fits = any(cell and known[at].startswith(cell) for known in above for at, cell in enumerate(row))
    return not fits and ("" in row or all(row[0].count(" ") > known[0].count(" ") for known in above))


def _row(columns: Sequence[Column], at: int) -> list[str]:
    return [clean(column.texts[int(column.codes[at])].as_py()) for column in columns]


def _starts_other_cells(cell: str, column: Column) -> bool:
    return bool(cell) and column.where(pc.starts_with(column.texts, cell)).sum() > 1


def _has_last_number(columns: Sequence[Column]) -> Bools:
    """Whether each row reaches the last column of numbers, which one that has lost a cell does not."""
    last = next((c for c in reversed(columns) if c.matches(r"^[-+−]?[.,]?\d").any()), columns[-1])
    return ~last.equals("")


def _join(name: str, chunks: Sequence[pa.DictionaryArray], rows: Ints, trim: bool, merge: bool) -> Column:
    starts = np.cumsum([0, *(len(chunk.dictionary) for chunk in chunks)], dtype=np.int32)
    codes = np.concatenate([c.indices.to_numpy() + start for c, start in zip(chunks, starts, strict=False)])
    texts = pa.concat_arrays([chunk.dictionary.cast(pa.large_string()) for chunk in chunks])
    if trim:
        texts = pc.utf8_trim(texts, _PADDING)
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pa.array([unicodedata.normalize("NFC", text) for text in texts.to_pylist()], texts.type)
    if not merge:
        return Column(name, texts, codes, rows)
    merged = texts.dictionary_encode()
    return Column(name, merged.dictionary, merged.indices.to_numpy()[codes], rows)


def clean(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip(_PADDING))


def name_key(name: str) -> str:
    """What is left of a column's name without letter case, accents, spaces and punctuation."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name[:200]).casefold()))
    return unicodedata.normalize("NFC", letters)  # which puts Korean syllables together again


def spell(cell: object) -> str:
    """A typed cell as text. Spreadsheets hold every number as a float, and show 7.0 as 7."""
    if isinstance(cell, float | np.floating):
        return str(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        return repr(cell.total_seconds())
    if isinstance(cell, bytes):
        # Zeros may pad a text. An id is spelled in digits, so that no trimming makes two alike.
        text = cell.rstrip(b"\0").decode(errors="surrogateescape")
        return (
            text
            if text.isprintable() and (text == clean(text) != "" or b"\0" not in cell)
            else f"0x{cell.hex()}"
        )
    return "" if cell is None else str(cell)


def is_wording(cell: str) -> bool:
    """Whether the cell holds neither a number nor a coalition. It may be empty."""
    return not re.search(r"\d", cell) or ("=" not in cell and bool(re.search(r"[^\W\deE]{2}", cell)))

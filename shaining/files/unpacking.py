"""Opening a file by what it holds, whatever its name: unpacked, and within the limit of size."""

import codecs
import io
import json
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, NamedTuple, NoReturn, cast

from chardetng_py import detect
from isal import igzip, isal_zlib

from shaining.errors import InputError
from shaining.files.options import Format, Reading, ReadLimits

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_JSON = re.compile(rb'\[\s*[{\[]|\{\s*["}]')
_PIECE = 1 << 20
_SPARE_LINES = 1000  # for a title, the header and empty rows
_UNICODE_CODECS = "utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"
# Quotes, currencies and other lone signs tell no language. The detector would take £ for the Polish Ł.
_SIGNS = re.compile(
    rb"(?<![\x80-\xff])[\x80\x85\x91-\x97\xa0\xa3\xb5]++(?![\x80-\xff])|(?<![@-\xff])[\x80-\xff](?![@-\xff])"
)
# What Windows saves, where the detector names a narrower or an obsolete code page.
_CODE_PAGES = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "windows-874": "cp874", "ISO-8859-4": "cp1252"}
_GUESSED = "The file does not state its encoding, which was guessed to be"
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as xlsx without a password",
    b"%PDF-": "a PDF document. Export the data as CSV",
    b"SQLite format": "an SQLite database. Export one table as CSV. If it is an OCEL log, flatten it first",
    b"7z\xbc\xaf": "a 7z archive. Unpack it first",
    b"Rar!\x1a": "a RAR archive. Unpack it first",
    b"\xfd7zXZ": "an xz archive. Unpack it first",
    b"\x28\xb5\x2f\xfd": "a zstd archive. Unpack it first",
    _GZIP: "packed twice. Unpack it first",
}


class Source(NamedTuple):
    """A file's content, as a stream that can seek."""

    stream: IO[bytes]
    reading: Reading
    sample: bytes  # the first piece that is not ASCII, which shows the encoding
    ends_in_line: bool  # no line end follows the last line

    def text(self, encoding: str | None) -> IO[str]:
        encoding = encoding or _encoding(self.sample)
        try:
            name = codecs.lookup(encoding).name
            text = io.TextIOWrapper(self.stream, "utf-8-sig" if name == "utf-8" else name, newline="")
        except (LookupError, ValueError):
            problem = f"The encoding {encoding!r} is unknown. Set encoding, as in cp1252."
            raise InputError(problem).at("encoding") from None
        self.reading.encoding = name.removesuffix("-sig")
        return text

    def byte_order(self) -> tuple[bytes, str]:
        """Return the byte order mark of the opened `text`, and a codec that neither adds nor drops it."""
        name, head = self.reading.encoding or "utf-8", head_of(self.stream)
        for codec in _UNICODE_CODECS:
            if codec.startswith(name) and head.startswith(mark := "\ufeff".encode(codec)):
                return mark, codec
        return b"", name


def _encoding(sample: bytes) -> str:
    if (marked := json.detect_encoding(sample)) in ("utf-8-sig", "utf-16", "utf-32"):
        return marked
    # A few stray bytes make a damaged UTF-8 file, not one in another encoding.
    n_valid, n_ascii = (len(sample.decode(name, "ignore").encode()) for name in ("utf-8", "ascii"))
    is_utf8 = n_valid - n_ascii >= 2 * (len(sample) - n_valid)
    guess = "utf-8" if is_utf8 else detect(_SIGNS.sub(b"", sample))
    return _CODE_PAGES.get(guess, guess)


def note_guessed_encoding(reading: Reading, given: str | None, activities: Iterable[str] = ()) -> None:
    """Name a guessed encoding with an activity or a column that shows it. No other cell may be stored."""
    if not given and not (reading.encoding or "utf").startswith("utf"):
        name = next((name[:100] for name in (*activities, *reading.columns) if not name.isascii()), None)
        effect = f"That gives the name {name!r}" if name else "No activity or column name depends on it"
        reading.notes.append(f"{_GUESSED} {reading.encoding}. {effect}. If it is wrong, set encoding.")


def warn_of_guessed_encoding(reading: Reading | None) -> None:
    for note in reading.notes if reading else ():
        if note.startswith(_GUESSED):
            warnings.warn(note, UnicodeWarning, stacklevel=3)


@contextmanager
def unpacked(path: str | PathLike[str], limits: ReadLimits, name: str | None = None) -> Iterator[Source]:
    """Errors in the block that come from the file's bytes become `InputError`s that start with `name`."""
    reading = Reading(format="csv")
    try:
        with ExitStack() as stack, _byte_errors(reading):
            try:
                stream: IO[bytes] = stack.enter_context(open(path, "rb"))
            except OSError as error:
                raise InputError(f"Cannot open {str(path)!r}: {error.strerror}. Check the path.") from None
            limits.check("max_unpacked_bytes", Path(path).stat().st_size, "unpacked bytes")
            if head_of(stream).startswith(_GZIP):
                reading.compression = "gzip"
                # The file is inflated twice, to size it and to read it, and isal is the quickest at that.
                stream = cast(IO[bytes], stack.enter_context(igzip.IGzipFile(fileobj=stream)))
            elif head_of(stream).startswith(_ZIP) and (member := _only_member(stream, limits)):
                reading.compression = "zip"
                stream = stack.enter_context(member)
            reading.format = _format(head_of(stream))
            yield Source(stream, reading, *_survey(stream, reading.format, limits))
    except InputError as error:
        if name:
            error.args = (f"{name[:200]!r}: {error}",)
        raise


@contextmanager
def _byte_errors(reading: Reading) -> Iterator[None]:
    try:
        yield
    except (EOFError, igzip.BadGzipFile, isal_zlib.IsalError, zlib.error, zipfile.BadZipFile) as error:  # type: ignore[misc]
        raise InputError(
            f"The packed file is truncated or damaged ({error}). Download or export it again."
        ) from None
    except UnicodeError:
        raise InputError(
            f"The file is not {reading.encoding or 'UTF-8'} text throughout: it is damaged, or mixes "
            "encodings. Save it as UTF-8, or set encoding."
        ).at("encoding") from None


def refuse_ocel() -> NoReturn:
    raise InputError(
        "This is an object-centric log (OCEL), whose events belong to no single case. Flatten it on one "
        "object type, as pm4py.ocel_flattening does, and save that as XES or CSV."
    )


def open_zip(stream: IO[bytes], limits: ReadLimits) -> zipfile.ZipFile:
    """Open a zip within the limit of size. zipfile stops each member at its declared size."""
    try:
        archive = zipfile.ZipFile(stream)
    except (NotImplementedError, ValueError, OSError) as error:
        raise zipfile.BadZipFile(error) from None
    members = archive.infolist()
    limits.check("max_unpacked_bytes", sum(member.file_size for member in members), "unpacked bytes")
    plain = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
    if any(m.flag_bits & 0x61 or m.compress_type not in plain or m.header_offset < 0 for m in members):
        raise InputError("The zip file is encrypted, damaged or packed by a rare method. Unpack it first.")
    return archive


def head_of(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    head = stream.read(1024)
    stream.seek(0)
    return head


def _survey(stream: IO[bytes], kind: Format, limits: ReadLimits) -> tuple[bytes, bool]:
    """Refuse too large a file by counting, which is quicker than parsing, and fill in a `Source`."""
    size = n_events = 0
    sample = end = b""
    while piece := stream.read(_PIECE) + stream.readline(_PIECE):  # so that no character is split
        size, end = size + len(piece), piece[-4:]
        limits.check("max_unpacked_bytes", size, "unpacked bytes")
        if kind == "xes":
            n_events += piece.count(b"<event>")
            limits.check("max_events", n_events, "events")
        elif kind == "csv":
            n_events += piece.count(b"\n") or piece.count(b"\r")
            limits.check("max_events", n_events - _SPARE_LINES, "events or lines")
            if not sample and not piece.isascii():
                sample = piece
    stream.seek(0)
    return sample, not end.rstrip(b"\0").endswith((b"\n", b"\r"))


def _only_member(stream: IO[bytes], limits: ReadLimits) -> IO[bytes] | None:
    """The one file of a zip archive, or None for a workbook."""
    archive = open_zip(stream, limits)
    if any(name.lower().startswith("xl/") for name in archive.namelist()):
        return None
    files = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX/")]
    if len(files) != 1:
        raise InputError(
            f"This zip file holds {len(files)} files and is no xlsx workbook. "
            "Unpack it and give one file, or save a spreadsheet as xlsx or CSV."
        )
    return archive.open(files[0])


def _format(head: bytes) -> Format:
    for magic, what in _FOREIGN.items():
        if head.startswith(magic):
            raise InputError(f"This file is {what}.")
    if head.startswith(_ZIP):
        return "xlsx"
    if head.startswith(b"PAR1"):
        return "parquet"
    # Before the first character, in any encoding of XML: a byte order mark, zero bytes and white space.
    start = head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
    if _JSON.match(start.replace(b"\0", b"")):
        return "json"
    return "xes" if start.startswith(b"<") else "csv"

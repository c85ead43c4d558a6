"""Opening a file by what it holds, whatever its name: unpacked, and within the limit of size."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, cast

from shaining.errors import InputError
from shaining.logs.options import Format, Reading, ReadLimits

_GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_BEST_DEFLATE_RATIO = 1032
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as xlsx without a password",
    b"%PDF-": "a PDF document. Export the data as CSV",
    b"SQLite format": "an SQLite database. Export one table as CSV",
    b"7z\xbc\xaf": "a 7z archive. Unpack it first",
    b"Rar!\x1a": "a RAR archive. Unpack it first",
    b"\xfd7zXZ": "an xz archive. Unpack it first",
    b"\x28\xb5\x2f\xfd": "a zstd archive. Unpack it first",
    _GZIP: "packed twice. Unpack it first",
}


@contextmanager
def unpacked(path: str | PathLike[str], limits: ReadLimits) -> Iterator[tuple[IO[bytes], Reading]]:
    """The content as a seekable stream, and a `Reading` that has its format and compression."""
    reading = Reading(format="csv")
    with ExitStack() as stack:
        try:
            stream: IO[bytes] = stack.enter_context(open(path, "rb"))
        except OSError as error:
            raise InputError(f"Cannot open {str(path)!r}: {error.strerror}. Check the path.") from None
        size = Path(path).stat().st_size
        limits.check("max_unpacked_bytes", size, "unpacked bytes")
        try:
            if _head(stream).startswith(_GZIP):
                reading.compression = "gzip"
                stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream)))
                if size * _BEST_DEFLATE_RATIO > limits.max_unpacked_bytes:
                    _check_size(stream, limits)
            elif _head(stream).startswith(_ZIP) and (member := _only_member(stream, limits)):
                reading.compression = "zip"
                stream = stack.enter_context(member)
            reading.format = _format(_head(stream))
            yield stream, reading
        except (EOFError, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile) as error:
            raise InputError(
                f"The packed file is truncated or damaged ({error}). Download or export it again."
            ) from None


def open_zip(stream: IO[bytes], limits: ReadLimits) -> zipfile.ZipFile:
    """zipfile stops each member at its declared size, so the sum of those is a bound."""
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


def _head(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    head = stream.read(1024)
    stream.seek(0)
    return head


def _check_size(stream: IO[bytes], limits: ReadLimits) -> None:
    """Inflating is far quicker than parsing, so a file that is too large is found before any of that."""
    stream.seek(limits.max_unpacked_bytes + 1)
    limits.check("max_unpacked_bytes", stream.tell(), "unpacked bytes")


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
    if not head:
        raise InputError("The file is empty. Download or export it again.")
    for magic, what in _FOREIGN.items():
        if head.startswith(magic):
            raise InputError(f"This file is {what}.")
    if head.startswith(_ZIP):
        return "xlsx"
    if head.startswith(b"PAR1"):
        return "parquet"
    # Before the first character, in any encoding of XML: a byte order mark, zero bytes and white space.
    return "xes" if head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<") else "csv"

"""Writing a file whole or not at all, packed as its name says."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import IO, cast

from isal import igzip

from shaining.errors import InputError
from shaining.files.options import Compression, Format, Reading

_PACKED: dict[str, Compression] = {".gz": "gzip", ".zip": "zip"}
_FORMATS: dict[str, Format] = {
    ".xes": "xes",
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "json",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}


@contextmanager
def drafted(target: str | PathLike[str]) -> Iterator[Path]:
    """A path to write to, which replaces `target` unless the block fails."""
    path = Path(target).resolve()
    if path.exists() and not path.is_file():
        raise InputError(f"{target} is a folder or a device. Give the name of a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        yield Path(folder, "draft")
        os.replace(Path(folder, "draft"), path)


def refuse_own_input(source: str | PathLike[str], target: str | PathLike[str]) -> None:
    if os.path.exists(source) and os.path.exists(target) and os.path.samefile(source, target):
        raise InputError(f"{target} is the log itself, which is never overwritten. Give another name.")


def compression_for(name: str, original: str, reading: Reading) -> Compression | None:
    """Choose how a copy is packed: as its name's ending says, if that differs from the original's."""
    named, packed = _endings(name)
    if named not in (None, reading.format, _endings(original)[0]):
        raise InputError(
            f"The file keeps its format, {reading.format}, but {name[:200]!r} is the name of another. "
            f"Let it end in .{reading.format}."
        )
    says_nothing = (named, packed) in ((None, None), _endings(original))
    return reading.compression if says_nothing else packed


def _endings(name: str) -> tuple[Format | None, Compression | None]:
    path = PurePath(name.lower())
    packed = _PACKED.get(path.suffix)
    return _FORMATS.get(PurePath(path.stem).suffix if packed else path.suffix), packed


@contextmanager
def packed(path: Path, compression: Compression | None, member: str) -> Iterator[IO[bytes]]:
    """Open `path` for writing with this compression. `member` names the one file of a zip."""
    with ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(path.open("wb"))
        if compression == "gzip":
            stream = cast(IO[bytes], stack.enter_context(igzip.IGzipFile("", "wb", fileobj=stream, mtime=0)))
        elif compression == "zip":
            archive = stack.enter_context(zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED))
            stream = stack.enter_context(archive.open(member, "w", force_zip64=True))
        yield stream

"""A file that came with a request, on its way to a worker."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

Result = TypeVar("Result")


def without_folders(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2][-255:]


class SentFile(NamedTuple):
    name: str  # text to show, and never part of a path
    content: BinaryIO

    def digest(self) -> str:
        self.content.seek(0)
        return hashlib.file_digest(self.content, "sha256").hexdigest()  # type: ignore[call-overload]

    @contextmanager
    def on_disk(self, folder: Path) -> Iterator[Path]:
        with tempfile.NamedTemporaryFile(dir=folder) as file:
            self.content.seek(0)
            shutil.copyfileobj(self.content, file, 1 << 20)
            file.flush()
            yield Path(file.name)

    @contextmanager
    def in_folder(self, parent: Path) -> Iterator[tuple[Path, Path]]:
        """Give a temporary folder for what is made of this file, and the file's path in it."""
        with tempfile.TemporaryDirectory(dir=parent) as folder, self.on_disk(Path(folder)) as path:
            yield Path(folder), path


def within(folder: Path, work: Callable[[], Result]) -> Result:
    """Run `work` with its temporary files in `folder`, so that they go even if the worker is killed."""
    usual, tempfile.tempdir = tempfile.tempdir, str(folder)
    try:
        return work()
    finally:
        tempfile.tempdir = usual

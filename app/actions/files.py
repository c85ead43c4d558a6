"""A file that came with a request, on its way to a worker."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import BinaryIO, NamedTuple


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
        with NamedTemporaryFile(dir=folder) as file:
            self.content.seek(0)
            shutil.copyfileobj(self.content, file, 1 << 20)
            file.flush()
            yield Path(file.name)

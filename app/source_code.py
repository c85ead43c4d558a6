"""The source code that this server runs, which the AGPL asks it to offer."""

import io
import tarfile
from functools import cache
from importlib.metadata import files
from pathlib import Path

import app
import shaining
from app.storage.database import MIGRATIONS


@cache
def source_archive() -> bytes:
    package = Path(app.__file__).resolve().parent
    # A checkout has these beside the packages, and an install in its metadata.
    beside = [package.parent / name for name in ("LICENSE", "README.md", "pyproject.toml", "constraints.txt")]
    listed = [Path(file.locate()) for file in files("shaining") or [] if file.name in ("LICENSE", "METADATA")]
    described = listed if MIGRATIONS.parent == package else [path for path in beside if path.exists()]
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
        for path in (Path(shaining.__file__).parent, package, MIGRATIONS, *described):
            archive.add(path, f"shaining-{shaining.__version__}/{path.name}", filter=_as_source)
    return packed.getvalue()


def _as_source(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Leave compiled and hidden files out of the archive, and the name of the user who owns them."""
    if any(part == "__pycache__" or part.startswith(".") for part in entry.name.split("/")):
        return None
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry

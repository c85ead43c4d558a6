"""The folder of a run: what it was asked for, what is done so far, and in the end its results."""

import fcntl
import glob
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from app.cli.terminal import note, plain
from shaining.errors import InputError

if TYPE_CHECKING:
    from shaining.results import Results

_VERSION = 1

# Gives a model's file in a format, or raises `InputError` if that cannot hold its behaviour.
Writer = Callable[[Any], bytes]


def refuse_results(
    folder: Path, *patterns: str, mend: str = "Choose another --out, or add --overwrite."
) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    for found in (path for pattern in patterns for path in folder.glob(pattern)):
        raise InputError(f"{folder} holds other results already, such as {found.name}. {mend}")


def own_files(folder: Path, pattern: str) -> list[Path]:
    """The files below the folder whose whole path from there matches this regular expression."""
    found = (*folder.glob("*"), *folder.glob("*/*"))
    return [path for path in found if re.fullmatch(pattern, path.relative_to(folder).as_posix())]


def refuse_own_files(folder: Path, earlier: str, log: Path, overwrite: bool) -> None:
    """Refuse a folder whose `own_files` may not be replaced."""
    from shaining.files.packing import refuse_own_input

    refuse_results(folder)
    for path in own_files(folder, earlier):
        refuse_own_input(log, path)
        if not overwrite:
            refuse_results(folder, glob.escape(str(path.relative_to(folder))))


def file_stem(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "_", name)[:100]


def save_model(
    write: Writer, stem: Path, formats: Sequence[str] = ("pnml", "bpmn", "ptml"), quiet: bool = False
) -> list[Path]:
    """In each of the formats that can hold it."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    written = []
    for format in formats:
        path = stem.with_name(f"{stem.name}.{format}")
        try:
            path.write_bytes(write(format))
            written.append(path)
        except InputError as error:
            path.unlink(missing_ok=True)  # an earlier run's file would pass for this model's
            if format != "ptml" and not quiet:  # only trees have a PTML
                note(f"{path.name}: {error}")
    return written


def write_report(results: "Results", folder: Path, quiet: bool) -> list[Path]:
    from shaining.execution import LocalExecutor
    from shaining.report import write_results

    if not quiet:
        note("Writing tables, figures and the report.")
    with LocalExecutor(1) as executor:
        return write_results(results, folder, executor=executor)


def with_fingerprint(request: dict[str, Any], programs: Sequence[object]) -> dict[str, Any]:
    """So that a run goes on only with the programs that began it. The folder holds no command."""
    from shaining.miners.fingerprint import fingerprint

    return request | {"fingerprint": fingerprint(programs)} if programs else request


class RunFolder:
    """`run.json` holds the request and its Idempotency-Key, so asking again finds the same job."""

    def __init__(self, path: Path, request: dict[str, Any], overwrite: bool) -> None:
        self.state, self.archive, record = path / ".state", path / "study.zip", path / "run.json"
        earlier = None if overwrite else _read(record)
        self.resumed = earlier is not None and earlier["request"] == request
        # A server knows a request only as it was first sent: with that name, and its keys in that order.
        sent = earlier if earlier and self.resumed else _new(path, request)
        self.request, self.key, self.name = sent["request"], sent["key"], sent["name"]
        if self.resumed:
            return
        if not overwrite:
            refuse_results(path, record.name, self.archive.name, "report.html")
        # The record goes first, so that a kill cannot leave one study's results under another's request.
        record.unlink(missing_ok=True)
        self.archive.unlink(missing_ok=True)
        self.drop_state()
        draft = path / ".run.json"
        draft.write_text(json.dumps(sent, indent=2))
        draft.replace(record)

    def drop_state(self) -> None:
        shutil.rmtree(self.state, ignore_errors=True)


def _new(path: Path, request: dict[str, Any]) -> dict[str, Any]:
    return {
        "version": _VERSION,
        "key": uuid4().hex,
        "name": plain(path.resolve().name)[:200],
        "request": request,
    }


def _read(record: Path) -> dict[str, Any] | None:
    try:
        content = json.loads(record.read_bytes())
        return (
            content if content["version"] == _VERSION and {"key", "name", "request"} <= set(content) else None
        )
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return None


@contextmanager
def run_folder(path: Path, request: dict[str, Any], overwrite: bool) -> Iterator[RunFolder]:
    refuse_results(path)
    path.mkdir(parents=True, exist_ok=True)
    with locked(path):
        yield RunFolder(path, request, overwrite)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    held = os.open(path, os.O_RDONLY)
    try:
        try:
            # The kernel frees this lock however the process ends.
            fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is using {path}. Wait for it, or choose another --out.") from None
        yield
    finally:
        os.close(held)

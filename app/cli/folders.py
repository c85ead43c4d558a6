"""The files that commands write into a folder, which replace earlier ones only with `--overwrite`."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from app.cli.terminal import note
from shaining.errors import InputError

if TYPE_CHECKING:
    from shaining.results import Results

# Gives a model's file in a format, or raises `InputError` if that cannot hold its behaviour.
Writer = Callable[[Any], bytes]


def refuse_results(folder: Path, pattern: str = "", overwrite: bool = False, log: Path | None = None) -> None:
    """Refuse a folder that has files matching `pattern`, unless `overwrite`. Never overwrite `log`."""
    from shaining.files.packing import refuse_own_input

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    for path in matching_files(folder, pattern):
        if log:
            refuse_own_input(log, path)
        if not overwrite:
            raise InputError(
                f"{folder} holds other results already, such as {path.name}. "
                "Choose another --out, or add --overwrite."
            )


def matching_files(folder: Path, pattern: str) -> list[Path]:
    """List the files whose whole path below the folder matches this regular expression."""
    found = (*folder.glob("*"), *folder.glob("*/*"))
    return [path for path in found if re.fullmatch(pattern, path.relative_to(folder).as_posix())]


def file_stem(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "_", name)[:100]


def save_model(
    write: Writer, stem: Path, formats: Sequence[str] = ("pnml", "bpmn", "ptml"), quiet: bool = False
) -> list[Path]:
    """Write a model in each of the formats that can hold it."""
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

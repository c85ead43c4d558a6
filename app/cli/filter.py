"""The command that writes a log's file again, without what masks remove."""

import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import shaining
from app.cli import options
from app.cli.backends import note_reading
from app.cli.options import AsJson, LogFile, Masks, Server, out_file
from app.cli.terminal import note, print_json, say
from shaining.errors import InputError

if TYPE_CHECKING:
    from shaining.logs.filtering import Filtered


def filter(
    log: LogFile,
    mask: Masks = None,
    out: Annotated[Path | None, out_file("The filtered log, in the format of LOG.")] = None,
    removed: Annotated[
        Path | None, Option(metavar="FILE", help="The cases that were removed or lost events, as CSV.")
    ] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace files that exist, but never LOG.")
    ] = False,
    server: Server = None,
    as_json: AsJson = False,
) -> None:
    """Write a log again without what masks remove, with all its columns, attributes and ids."""
    from shaining.files.csv_export import save_csv
    from shaining.files.packing import drafted
    from shaining.logs.masks import MASKS

    if (masks := options.masks(mask)) is None:
        raise InputError(f"Say what to remove, as in --mask top_variants=20. The masks: {', '.join(MASKS)}.")
    files = [path for path in (out, removed) if path]
    _check(log.path, files, overwrite)
    if removed and removed.suffix.lower() in (".xlsx", ".parquet", ".gz", ".zip"):
        raise InputError("The list of removed cases is CSV. Let the name after --removed end in .csv.")
    warnings.filterwarnings("ignore", category=UnicodeWarning)  # `note_reading` shows a guessed encoding
    with ExitStack() as stack:
        draft = stack.enter_context(drafted(removed)) if removed else None
        worker = shaining if server is None else stack.enter_context(shaining.Client(server))
        found: Filtered = worker.filter_log(log.path, masks, out, **log.options)
        if draft:
            save_csv(found.removed, draft)
    note_reading(found.reading)
    for line in found.notes:
        note(line)
    if as_json:
        print_json(found.model_dump(exclude={"reading": {"preview"}}) | {"files": files})
        return
    say(str(found))
    say(
        f"Wrote {' and '.join(map(str, files))}." if files else "Nothing was written: add --out or --removed."
    )


def _check(log: Path, files: list[Path], overwrite: bool) -> None:
    from shaining.files.packing import refuse_own_input

    if len({path.resolve() for path in files}) < len(files):
        raise InputError("--out and --removed name the same file. Give each its own.")
    for path in files:
        refuse_own_input(log, path)
        if path.is_file() and not overwrite:
            raise InputError(f"{path} exists already. Choose another name, or add --overwrite.")

"""Applying masks to a log file that comes with a request. Nothing of the file is stored."""

import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO, Literal

from app.actions import logs
from app.actions.files import SentFile, within
from app.service import Service
from shaining.files.csv_export import save_csv
from shaining.logs.filtering import Filtered, FilterSummary, filter_file
from shaining.logs.masks import MaskChoice, resolve_masks
from shaining.logs.reading import read_options

Answer = Literal["file", "removed", "summary", "zip"]


def filtered(
    service: Service,
    file: SentFile,
    masks: MaskChoice,
    options: Mapping[str, str],
    log_id: str | None,
    answer: Answer,
    name: str,
    until_sent: ExitStack,
) -> tuple[FilterSummary, BinaryIO]:
    """Filter the file, and return the summary and the open answer, which is gone once it is closed."""
    chosen, digest = resolve_masks(masks), None
    if log_id is not None:
        digest, options = logs.built(service, log_id).id, {**logs.upload_options(service, log_id), **options}
    with file.in_folder(service.database.scratch) as (folder, path):
        out = Path(folder, "file") if answer in ("file", "zip") else None
        settings = read_options(options), service.settings.read_limits, (file.name, name), digest
        work = partial(filter_file, path, chosen, out, *settings)
        summary = service.workers.inputs.call(lambda: _write(within(folder, work), answer, folder))
        return summary, until_sent.enter_context(Path(folder, answer).open("rb"))


def _write(found: Filtered, answer: Answer, folder: Path) -> FilterSummary:
    """Write the answer to the file of its name in `folder`."""
    if answer == "removed":
        save_csv(found.removed, folder / "removed")
    elif answer != "file":
        rows = found.removed.to_json(orient="records")
        (folder / "summary").write_text(f'{found.model_dump_json()[:-1]},"removed":{rows}}}', "utf-8")
    if answer == "zip":
        with zipfile.ZipFile(folder / "zip", "w") as archive:
            archive.write(folder / "summary", "summary.json")
            archive.write(folder / "file", "filtered")
    return FilterSummary(**found.model_dump())

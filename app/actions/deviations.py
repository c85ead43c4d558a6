"""Where a stored log deviates from a stored model."""

from contextlib import ExitStack
from functools import partial
from typing import BinaryIO

from app.actions import logs, models
from app.actions.files import SentFile, within
from app.results.deviations import Kept, write_cases
from app.service import Service
from app.storage.logs import digests_of
from shaining.deviations.answer import Scope
from shaining.logs.reading import read_options


def found(service: Service, model_id: str, log_id: str, scope: Scope) -> Kept:
    """Return the deviations, for which a worker aligns the log unless that was done lately."""
    model, log = models.find(service, model_id).content, service.log(log_id)
    with service.database.read() as session:
        (digest,) = digests_of(session, [log_id])
    return service.workers.analyses.wait(service.deviations.get, digest, log, model, scope.masks)


def picture(service: Service, kept: Kept, format: str, notation: str | None) -> bytes:
    return service.workers.analyses.call(lambda: kept.unpacked().picture(format, notation))


def cases(
    service: Service,
    kept: Kept,
    log_id: str,
    file: SentFile,
    options: dict[str, str],
    format: str,
    until_sent: ExitStack,
) -> BinaryIO:
    """List the deviating cases of the log's file. Return the open answer, which is gone once it is closed."""
    chosen = read_options(logs.upload_options(service, log_id) | options)
    with file.in_folder(service.database.scratch) as (folder, path):
        out = folder / f"cases.{format}"
        work = partial(write_cases, kept, path, file.name, chosen, service.settings.read_limits, out)
        service.workers.inputs.call(partial(within, folder, work))
        return until_sent.enter_context(out.open("rb"))

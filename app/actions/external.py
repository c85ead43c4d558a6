"""Miners that run elsewhere: they download a study's logs, and post models or numbers back."""

from collections.abc import Sequence

from sqlmodel import Session

from app.actions import models
from app.actions.files import SentFile
from app.errors import Conflict
from app.service import Service
from app.storage.jobs import reopen
from app.storage.samples import load_positions
from app.storage.studies import spec_of, store_measured
from app.storage.study_record import StudyRecord
from app.storage.submissions import store_submissions, withdraw_submissions
from app.storage.tables import JobRow
from shaining.errors import InputError, LimitError
from shaining.specs.validation import Mistakes
from shaining.studies.external import ExternalResult, as_measured


def log_positions(service: Service, study_id: str) -> dict[str, list[int]]:
    """Return the positions of each log in the sample of a study that can take results."""
    service.refuse_shipped("study", study_id)
    with service.database.read() as session:
        return load_positions(session, generated_study(service, study_id).key)


def generated_study(service: Service, study_id: str) -> JobRow:
    job = service.job("study", study_id)
    if job.result(StudyRecord).n_logs is None:
        raise Conflict("The study's logs are not generated yet. Wait until its `n_logs` is set.")
    return job


def take_numbers(service: Service, study_id: str, miner: str, results: Sequence[ExternalResult]) -> JobRow:
    spec, positions = spec_of(service.job("study", study_id)), log_positions(service, study_id)
    checked = list(as_measured(spec, positions, miner, results))

    def store(session: Session, job: JobRow) -> None:
        # A reported failure replaces a model that was posted earlier and is not scored yet.
        withdraw_submissions(session, job.key, miner, (result.log_id for result in results if result.cause))
        store_measured(job.key, spec, checked, session)
        reopen(session, job)

    return service.change("study", study_id, store)


def take_models(
    service: Service, study_id: str, miner: str, files: Sequence[SentFile], pool: str | None
) -> JobRow:
    """Store the posted models. The job scores them later, so that a crash loses nothing."""
    log_ids = [log_id_of(file.name) for file in files]
    posted = dict(zip(log_ids, _read_all(service, files, pool), strict=True))

    def store(session: Session, job: JobRow) -> None:
        store_submissions(session, job.key, miner, posted)
        reopen(session, job)

    return service.change("study", study_id, store)


def log_id_of(file_name: str) -> str:
    return file_name.partition(".")[0]


def _read_all(service: Service, files: Sequence[SentFile], pool: str | None) -> list[bytes]:
    """Read the models. An error names each unreadable file, up to the first that passes a limit."""
    read = []
    with Mistakes() as mistakes:
        for at, file in enumerate(files):
            try:
                read.append(models.read(service, file, pool).to_bytes())
            except InputError as error:
                mistakes.add(error.of([]), "files", at)
                if isinstance(error, LimitError):
                    raise error.of(mistakes.found) from None
    return read

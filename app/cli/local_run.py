"""A study on this machine, in a database of its own, so that it goes on after any interruption."""

from collections.abc import Mapping
from contextlib import closing

from sqlmodel import select

from app.cli.folders import RunFolder
from app.jobs.journal import Journal
from app.jobs.store import DatabaseStore
from app.storage.database import Database
from app.storage.jobs import add_job
from app.storage.logs import packed_logs
from app.storage.studies import load_errors
from app.storage.tables import JobRow
from shaining.api.session import Session
from shaining.logs import Log
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.studies.running import run


def run_in(
    folder: RunFolder, spec: StudySpec, logs: Mapping[str, Log], running: Session
) -> tuple[Study, dict[str, str]]:
    """The finished study, and each miner's first error."""
    with closing(Database(folder.state)) as database:
        packed = packed_logs(logs)
        with database.write() as session:
            if not (job := session.exec(select(JobRow)).first()):
                job = JobRow(type="study", name=folder.name, request=spec.model_dump(mode="json"))
                add_job(session, job, packed)
        with Journal(database, job, running.batch) as journal:
            study = run(DatabaseStore(journal), running.batch, running.report)
        with database.read() as session:
            study.failures = load_errors(session, job)
    return study, {miner: error for _, miner, error in reversed(study.failures)}

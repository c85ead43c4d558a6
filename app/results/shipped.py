"""The precomputed studies. They are read from the package, and are no part of the database."""

from pathlib import Path
from typing import NamedTuple, Self

from app.results.sources import ArchivedStudy
from app.settings import Settings
from app.storage.studies import finished_job
from app.storage.study_record import StudyRecord
from app.storage.summaries import Summaries
from app.storage.tables import JobRow
from shaining import archive
from shaining.analyses.tables.stored import carried_summaries
from shaining.specs.sample import LogSource

PAPER, REAL_LIFE = "paper", "real-life"


class ShippedStudy(NamedTuple):
    """A shipped study without its measurements, which only workers need."""

    source: ArchivedStudy
    job: JobRow
    logs: dict[str, LogSource]
    summaries: Summaries

    @classmethod
    def read(cls, id: str, name: str, path: Path) -> Self:
        study = archive.load_study(path)
        logs = {log.log_id: log.source for log in study.sample.logs if log.source}
        job = finished_job(study.spec, len(study.sample.logs), name)
        job.id, job.created_at, job.finished_at = id, path.stat().st_mtime, None
        job.set_result(StudyRecord(n_logs=len(logs), provenance=study.provenance))
        return cls(ArchivedStudy(path.resolve()), job, logs, carried_summaries(study))


def read_shipped(settings: Settings) -> dict[str, ShippedStudy]:
    """Return the shipped studies by id, from the archives that the settings name or the package has."""
    studies = {
        PAPER: ("The paper's study", settings.paper_file or archive.PAPER),
        REAL_LIFE: ("Real-life logs", settings.real_life_file or archive.REAL_LIFE),
    }
    return {id: ShippedStudy.read(id, name, path) for id, (name, path) in studies.items() if path.exists()}

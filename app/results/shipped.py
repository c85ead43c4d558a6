"""The precomputed study. It is read from the package, and is no part of the database."""

from pathlib import Path
from typing import NamedTuple, Self

from app.results.sources import ArchivedStudy
from app.storage.outcomes import Summaries
from app.storage.studies import finished_job
from app.storage.tables import JobRow
from shaining import archive
from shaining.analyses.stored import carried_summaries
from shaining.specs.sample import LogSource

PAPER = "paper"


class ShippedStudy(NamedTuple):
    """All of it but its measurements, which only workers need."""

    source: ArchivedStudy
    job: JobRow
    logs: dict[str, LogSource]
    summaries: Summaries

    @classmethod
    def read(cls, path: Path) -> Self:
        study = archive.load_study(path)
        logs = {log.log_id: log.source for log in study.sample.logs if log.source}
        job = finished_job(study.spec, len(study.sample.logs), "The paper's study")
        job.id, job.created_at, job.finished_at = PAPER, path.stat().st_mtime, None
        job.summary = {"n_logs": len(logs), "provenance": study.provenance}
        return cls(ArchivedStudy(path.resolve()), job, logs, carried_summaries(study))


def read_paper(path: Path | None) -> ShippedStudy | None:
    """The archive at `path`, or else the package's own, if it has one."""
    return ShippedStudy.read(path or archive.PAPER) if path or archive.PAPER.exists() else None

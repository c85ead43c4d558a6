"""Where a worker finds a study, and the studies that it keeps open."""

from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from app.errors import Conflict
from app.storage.database import read_from
from app.storage.jobs import find_job
from app.storage.studies import FinishedStudy, load_study
from app.storage.summaries import load_summaries
from shaining import archive
from shaining.analyses.tables.stored import carried_summaries
from shaining.results import Results
from shaining.specs.spec import StudySpec

# Utilities and measurements, over all open studies: two of the paper's size, or many small ones.
_CAPACITY = 6_000_000
_MAX_OPEN = 32


class ArchivedStudy(NamedTuple):
    path: Path
    version: Hashable = None

    @property
    def id(self) -> str:
        return str(self.path)

    def load(self) -> Results:
        return Results(archive.load_study(self.path))

    def for_copying(self) -> FinishedStudy:
        study = archive.load_study(self.path)
        return FinishedStudy.of(study, carried_summaries(study))


class StoredStudy(NamedTuple):
    """A study in the database. A worker that has another `version` of it open loads it anew."""

    database: Path
    id: str
    version: Hashable = None

    def load(self) -> Results:
        with read_from(self.database) as session:
            job = find_job(session, "study", self.id)
            results = Results(load_study(session, job))
            stored = load_summaries(session, job.key)
        results.study.summaries = {results.stored_key(name, v): data for (v, name), data in stored.items()}
        return results

    def for_copying(self) -> FinishedStudy:
        """Read the study's status, spec and data at one moment, whatever is added to it meanwhile."""
        with read_from(self.database) as session:
            job = find_job(session, "study", self.id)
            if job.status != "succeeded":
                raise Conflict(f"The study is {job.status}. Only one that has succeeded can be copied.")
            return FinishedStudy.of(load_study(session, job), load_summaries(session, job.key))


Source = ArchivedStudy | StoredStudy


def n_utilities(spec: StudySpec) -> int:
    return spec.n_coalitions * len(spec.miners) * len(spec.metrics)


def _size(kept: tuple[Hashable, Results]) -> int:
    study = kept[1].study
    return min(max(n_utilities(study.spec) + study.values.size, _CAPACITY // _MAX_OPEN), _CAPACITY)


_open = LRUCache[str, tuple[Hashable, Results]](_CAPACITY, _size)


def results_of(source: Source) -> Results:
    """Return a study's results, which the worker that calls this keeps open."""
    if source.id not in _open or _open[source.id][0] != source.version:
        _open.pop(source.id, None)
        _open[source.id] = source.version, source.load()
    return _open[source.id][1]

"""The `Store` through which the library's run loop keeps a study's progress in the database."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from sqlmodel import Session

from app.jobs.journal import Journal, Write
from app.storage.logs import find_log
from app.storage.samples import PackedSample, store_sample
from app.storage.studies import COMMAND, drop_outdated, load_study, measured_cells, spec_of, store_cells
from app.storage.study_record import StudyRecord, edited_record
from app.storage.tables import CheckpointRow, JobRow, SampleRow
from shaining.execution import Cancelled
from shaining.specs.provenance import made_here
from shaining.specs.references import ReferenceScores
from shaining.specs.sample import LogSource, Sample
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.studies.store import Measured
from shaining.studies.versions import changed_versions


class DatabaseStore:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._key = journal.job.key
        self._spec = spec_of(journal.job)

    def load(self) -> Study | StudySpec:
        """Load the study, without the work that another version of a miner or a metric began."""
        saved, record = self._read(), self._journal.job.result(StudyRecord)
        if isinstance(saved, Study):
            versions, outdated = changed_versions(saved, record.code_versions)
            outdated += record.outdated
            if versions or outdated:
                self._journal.commit(partial(drop_outdated, self._key, outdated, versions))
            if outdated:
                return self._read()
        return saved

    def _read(self) -> Study | StudySpec:
        with self._journal.database.read() as session:
            # Miners may have been added meanwhile, and results posted for them.
            if not (job := session.get(JobRow, self._key)):
                raise Cancelled
            spec = spec_of(job)
            # An earlier release accepted studies that no machine can hold.
            spec.check_size()
            return load_study(session, job) if session.get(SampleRow, self._key) else spec

    def input_logs(self, log_ids: list[str]) -> Mapping[str, LogSource]:
        with self._journal.database.read() as session:
            return {log_id: find_log(session, log_id) for log_id in log_ids}

    def checkpoint(self) -> bytes | None:
        with self._journal.database.read() as session:
            row = session.get(CheckpointRow, self._key)
            return row.content if row else None

    def save_checkpoint(self, checkpoint: bytes) -> None:
        row = CheckpointRow(job=self._key, content=checkpoint)
        self._journal.add(lambda session: session.merge(row), replaces="checkpoint")

    def save_sample(self, sample: Sample) -> None:
        packed = PackedSample.of(sample)

        def store(session: Session) -> None:
            store_sample(session, self._key, packed)
            self._store_provenance(made_here(COMMAND), session)

        self._journal.commit(store)

    def save_provenance(self, provenance: dict[str, Any]) -> None:
        self._journal.commit(partial(self._store_provenance, provenance))

    def _store_provenance(self, provenance: dict[str, Any], session: Session) -> None:
        with edited_record(session, self._key) as record:
            record.provenance = provenance

    def save_references(self, references: ReferenceScores) -> None:
        self._journal.commit(partial(self._store_references, references.model_dump_json()))

    def _store_references(self, references: str, session: Session) -> None:
        with edited_record(session, self._key) as record:
            record.references = references

    def save_measured(self, measured: Measured) -> None:
        self._journal.gather(self._prepare_measured, measured)

    def _prepare_measured(self, measurements: list[Measured]) -> Write:
        return partial(store_cells, measured_cells(self._key, self._spec, measurements))

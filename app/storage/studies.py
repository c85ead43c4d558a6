"""Storing and loading a study's measurements, and whole studies."""

import time
from collections import defaultdict
from collections.abc import Iterable
from itertools import cycle, islice
from typing import Any, NamedTuple, Self, cast

import numpy as np
from sqlalchemy import delete
from sqlmodel import Session, col, select

from app.storage.arrays import packed, unpacked
from app.storage.samples import PackedSample, load_sample, store_sample
from app.storage.study_record import StudyRecord, edited_record
from app.storage.summaries import (
    PackedUtilities,
    Summaries,
    load_utilities,
    packed_summaries,
    store_summaries,
    store_utilities,
)
from app.storage.tables import JobRow, MeasurementRow, SampleRow, StudyLogRow
from shaining.metrics import Cause
from shaining.specs.kinds import read_spec
from shaining.specs.sample import Sample
from shaining.specs.spec import StudySpec
from shaining.specs.study import CAUSE_CODES, MEASURED, PENDING, Failure, Study
from shaining.studies.store import Measured

# Plain SQL where a study has hundreds of thousands of rows: through the ORM each costs fifty times as much.
# As in `Study.record`, "not measured" never replaces anything.
_RECORD = f"""
    INSERT INTO measurement (job, position, miner, metric, state, value, error) VALUES (?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET state = excluded.state, value = excluded.value, error = excluded.error
    WHERE excluded.state != {CAUSE_CODES[Cause.NOT_MEASURED]}"""
_RECORDED = "SELECT position, miner, metric, state, coalesce(value, 0) FROM measurement WHERE job = ?"
COMMAND = "POST /v1/studies"
_CELLS_AT_ONCE = 100_000
_CELL = np.dtype([("log", "i4"), ("miner", "i4"), ("metric", "i4"), ("state", "i1"), ("value", "f8")])


def spec_of(job: JobRow) -> StudySpec:
    return read_spec(job.request)


def store_measured(key: int, spec: StudySpec, measured: Measured, session: Session) -> None:
    rows = [
        (key, position, measured.miner, spec.metrics.index(name), *cell)
        for name, outcome in measured.measurement.outcomes.items()
        for cell in [
            (CAUSE_CODES[outcome], None, measured.measurement.error)
            if isinstance(outcome, Cause)
            else (MEASURED, outcome, None)
        ]
        for position in measured.logs
    ]
    if rows:
        session.connection().exec_driver_sql(_RECORD, rows)


class FinishedStudy(NamedTuple):
    """A study that was measured elsewhere, packed by a worker so that storing it is quick."""

    spec: StudySpec
    sample: PackedSample
    values: bytes
    states: bytes
    failures: list[tuple[Any, ...]]  # the rows of `measurement` that hold an error, without their job
    utilities: PackedUtilities
    summaries: list[dict[str, Any]]  # the rows, without their job
    record: StudyRecord

    @classmethod
    def of(cls, study: Study, summaries: Summaries | None = None) -> Self:
        values, states = _packed_arrays(study)
        return cls(
            # Without its lattice, which is cached on it and can be large.
            spec=read_spec(study.spec.model_dump()),
            sample=PackedSample.of(study.sample),
            values=values,
            states=states,
            failures=_failure_rows(study) if study.failures else [],
            utilities=PackedUtilities.of(study),
            summaries=packed_summaries(summaries or {}),
            record=StudyRecord(notes=study.notes, provenance=study.provenance),
        )


def _packed_arrays(study: Study) -> tuple[bytes, bytes]:
    return packed(study.values.swapaxes(0, 1), "<f8"), packed(study.states.swapaxes(0, 1), "i1")


def finished_job(spec: StudySpec, n_logs: int, name: str) -> JobRow:
    """Make the job of a study that was measured elsewhere."""
    total = n_logs * len(spec.miners)
    return JobRow(
        type="study",
        name=name,
        status="succeeded",
        stage="done",
        done=total,
        total=total,
        finished_at=time.time(),
        request=spec.model_dump(mode="json"),
    )


def store_finished(session: Session, key: int, study: FinishedStudy) -> None:
    session.get_one(JobRow, key).set_result(study.record)
    row = store_sample(session, key, study.sample)
    row.values, row.states = study.values, study.states
    if study.failures:
        session.connection().exec_driver_sql(_RECORD, [(key, *failure) for failure in study.failures])
    store_utilities(session, key, study.utilities)
    store_summaries(session, key, study.summaries)


def drop_outdated(key: int, outdated: list[int], versions: dict[str, str], session: Session) -> None:
    """Delete the measurements of outdated miners, and note the plug-ins' versions that measure from now."""
    with edited_record(session, key) as record:
        record.outdated, record.code_versions = [], record.code_versions | versions
    row = session.get(SampleRow, key)
    for miner in outdated:
        session.connection().execute(delete(MeasurementRow).filter_by(job=key, miner=miner))
    if outdated and row and row.values and row.states:
        study = load_study(session, session.get_one(JobRow, key))
        study.values[:, outdated], study.states[:, outdated] = np.nan, PENDING
        row.values, row.states = _packed_arrays(study)


def load_study(session: Session, job: JobRow) -> Study:
    """Read the study as far as it is stored. Until generation ends, it has no logs."""
    row, record = session.get(SampleRow, job.key), job.result(StudyRecord)
    study = Study.unmeasured(spec_of(job), load_sample(session, row) if row else Sample())
    # An earlier release noted no versions, and those of today would be the wrong ones.
    study.provenance = {"command": COMMAND} | record.provenance
    study.validation, study.notes = record.validation, record.notes
    if not study.spec.has_logs:
        study.reported = load_utilities(session, job.key, study.spec)
    if row and row.values and row.states:
        for whole, stored in (
            (study.values, unpacked(row.values, "<f8")),
            (study.states, unpacked(row.states, "i1")),
        ):
            first_miners = stored.reshape(-1, len(whole), whole.shape[2]).swapaxes(0, 1)
            whole[:, : first_miners.shape[1]] = first_miners
    recorded = session.connection().connection.cursor().execute(_RECORDED, (job.key,))
    while len(cells := np.fromiter(islice(cast(Iterable[Any], recorded), _CELLS_AT_ONCE), _CELL)):
        known = study.states[cells["log"], cells["miner"], cells["metric"]] != PENDING
        cells = cells[~(known & (cells["state"] == CAUSE_CODES[Cause.NOT_MEASURED]))]
        at = cells["log"], cells["miner"], cells["metric"]
        study.states[at] = cells["state"]
        study.values[at] = np.where(cells["state"] == MEASURED, cells["value"], np.nan)
    if (study.states > MEASURED).any():
        study.failures = load_errors(session, job)
    return study


def _failure_rows(study: Study) -> list[tuple[Any, ...]]:
    """Turn the study's `failures` into rows of `measurement`, with an error for each failed metric."""
    errors, positions = defaultdict(list), study.sample.positions_by_id()
    for log_id, label, error in study.failures:
        if log_id in positions and label in study.spec.labels:
            errors[log_id, study.spec.labels.index(label)].append(error)
    rows = []
    for (log_id, miner), messages in errors.items():
        states = study.states[positions[log_id], miner]
        for (at, metric), error in zip(np.argwhere(states > MEASURED).tolist(), cycle(messages)):
            rows.append((positions[log_id][at], miner, metric, int(states[at, metric]), None, error))
    return rows


def load_errors(session: Session, job: JobRow) -> list[Failure]:
    """Read each failure of the study that has a message."""
    row, log = MeasurementRow, StudyLogRow
    found = (
        select(log.log_id, row.miner, row.error)
        .where(row.job == job.key, log.job == job.key, log.position == row.position)
        .where(col(row.error).is_not(None))
        .distinct()
        .order_by(log.log_id, col(row.miner))
    )
    labels = spec_of(job).labels
    return [Failure(log_id, labels[miner], str(error)) for log_id, miner, error in session.exec(found)]

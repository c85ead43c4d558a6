"""A study's logs, measurements and utilities, to and from their tables."""

import zlib
from collections.abc import Iterable
from typing import Any, cast

import numpy as np
from sqlalchemy import delete
from sqlmodel import Session, col, select

from app.storage.logs import as_source, find_log, hold_logs, store_logs
from app.storage.tables import (
    CheckpointRow,
    JobRow,
    LogRow,
    MeasurementRow,
    SampleRow,
    StudyLogRow,
    UtilityRow,
)
from shaining.generators import build_log
from shaining.metrics import Cause
from shaining.specs.sample import Origin, Sample, SampledLog
from shaining.specs.study import CAUSE_CODES, MEASURED, PENDING, Study, Utilities
from shaining.studies.runner import Measured
from shaining.studies.spec import StudySpec

# Plain SQL where a study has hundreds of thousands of rows: through the ORM each costs fifty times as much.
# An external miner's models and numbers may arrive apart, so "not measured" never replaces anything.
_RECORD = f"""
    INSERT INTO measurement (job, position, miner, metric, state, value, error) VALUES (?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET state = excluded.state, value = excluded.value, error = excluded.error
    WHERE excluded.state != {CAUSE_CODES[Cause.NOT_MEASURED]}"""
_RECORDED = "SELECT position, miner, metric, state, coalesce(value, 0) FROM measurement WHERE job = ?"
_CELL = np.dtype([("log", "i4"), ("miner", "i4"), ("metric", "i4"), ("state", "i1"), ("value", "f8")])


def spec_of(job: JobRow) -> StudySpec:
    return StudySpec.model_validate(job.request)


def store_sample(session: Session, key: int, sample: Sample) -> None:
    store_logs(session, {log.log_id: log.source for log in sample.logs if log.source is not None})
    scored_on = sample.scored_on
    hold_logs(session, key, {scored_on.id: scored_on} if scored_on else {})
    if sample.logs:
        session.connection().exec_driver_sql(
            "INSERT INTO study_log (job, position, log_id, origin) VALUES (?, ?, ?, ?)",
            [(key, at, log.log_id, log.origin) for at, log in enumerate(sample.logs)],
        )
    members = _packed([sample.coalition_of, sample.log_of], "<i4")
    session.add(SampleRow(job=key, scored_on=scored_on.id if scored_on else None, members=members))
    session.connection().execute(delete(CheckpointRow).where(col(CheckpointRow.job) == key))
    job = session.get_one(JobRow, key)
    job.summary = job.summary | {"n_logs": len({log.log_id for log in sample.logs})}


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


def store_study(session: Session, key: int, study: Study) -> None:
    """All of a study that was made elsewhere: imported, or copied."""
    store_sample(session, key, study.sample)
    known = np.nonzero(study.states != PENDING)
    columns = (*known, study.states[known], study.values[known])
    for start in range(0, len(known[0]), 20_000):
        cells = zip(*(column[start : start + 20_000].tolist() for column in columns), strict=True)
        # SQLite stores NaN as NULL.
        session.connection().exec_driver_sql(_RECORD, [(key, *cell, None) for cell in cells])
    store_outcome(key, study, session)


def store_outcome(key: int, study: Study, session: Session) -> None:
    """The utilities, and how many logs each external miner still owes."""
    utilities = study.utilities()
    for miner, metric in np.ndindex(*utilities.value.shape[1:]):
        value, *counts = (column[:, miner, metric] for column in utilities)
        packed = {"numbers": _packed(value, "<f8"), "counts": _packed(counts, "<i4")}
        session.merge(UtilityRow(job=key, miner=miner, metric=metric, **packed))
    owed = {
        label: len({study.sample.logs[at].log_id for at in np.flatnonzero(pending)})
        for label, pending in zip(study.spec.labels, (study.states == PENDING).any(axis=2).T, strict=True)
    }
    job = session.get_one(JobRow, key)
    job.summary = job.summary | {"awaiting": {label: n for label, n in owed.items() if n}}


def load_study(session: Session, job: JobRow) -> Study:
    """What is stored so far. Until generation ends, that is a study without logs."""
    study = Study.unmeasured(spec_of(job), _load_sample(session, job.key))
    study.provenance = job.summary.get("provenance", {})
    if study.spec.kind == "table":
        study.reported = load_utilities(session, job)
    cursor = session.connection().connection.cursor()
    cells = np.fromiter(cast(Iterable[Any], cursor.execute(_RECORDED, (job.key,))), _CELL)
    at = cells["log"], cells["miner"], cells["metric"]
    study.states[at] = cells["state"]
    study.values[at] = np.where(cells["state"] == MEASURED, cells["value"], np.nan)
    return study


def load_errors(session: Session, job: JobRow) -> list[tuple[str, int, str]]:
    """The log, the miner's position and the message of each failure that has one."""
    row, log = MeasurementRow, StudyLogRow
    found = (
        select(log.log_id, row.miner, row.error)
        .where(row.job == job.key, log.job == job.key, log.position == row.position)
        .where(col(row.error).is_not(None))
        .distinct()
        .order_by(log.log_id, col(row.miner))
    )
    return [(log_id, miner, str(error)) for log_id, miner, error in session.exec(found)]


def _load_sample(session: Session, key: int) -> Sample:
    row = session.get(SampleRow, key)
    if row is None:
        return Sample()
    listed = (
        select(StudyLogRow.log_id, StudyLogRow.origin, LogRow.is_recipe, LogRow.content)
        .outerjoin(LogRow, col(LogRow.id) == StudyLogRow.log_id)
        .where(StudyLogRow.job == key)
        .order_by(col(StudyLogRow.position))
    )
    logs = [
        SampledLog(log_id, cast(Origin, origin), None if content is None else as_source(is_recipe, content))
        for log_id, origin, is_recipe, content in session.exec(listed)
    ]
    coalition_of, log_of = _unpacked(row.members, "<i4").reshape(2, -1)
    scored_on = build_log(find_log(session, row.scored_on)) if row.scored_on else None
    return Sample(logs, coalition_of, log_of, scored_on)


def load_utilities(session: Session, job: JobRow) -> Utilities | None:
    """As they were stored when the study ended."""
    spec, rows = spec_of(job), session.exec(select(UtilityRow).filter_by(job=job.key)).all()
    if not rows:
        return None
    shape = len(spec.lattice), len(spec.miners), len(spec.metrics)
    value, counts = np.empty(shape), np.empty((3, *shape), np.int32)
    for row in rows:
        value[:, row.miner, row.metric] = _unpacked(row.numbers, "<f8")
        counts[:, :, row.miner, row.metric] = _unpacked(row.counts, "<i4").reshape(3, -1)
    return Utilities(value, *counts)


def _packed(numbers: Any, dtype: str) -> bytes:
    return zlib.compress(np.asarray(numbers, dtype).tobytes(), 1)


def _unpacked(stored: bytes, dtype: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(stored), dtype).copy()

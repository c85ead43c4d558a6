"""Storing and loading a study's measurements, and whole studies."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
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
from shaining.measuring.trials import Measurement
from shaining.metrics import Cause
from shaining.specs.estimates import Estimate
from shaining.specs.kinds import read_spec
from shaining.specs.references import ReferenceScores
from shaining.specs.sample import Sample
from shaining.specs.spec import StudySpec
from shaining.specs.study import CAUSE_CODES, MEASURED, PENDING, Failure, Study, state_of
from shaining.studies.store import Measured

# Plain SQL where a study has hundreds of thousands of rows: through the ORM each costs fifty times as much.
# As in `Study.record`, "not measured" never replaces anything.
_RECORD = f"""
    INSERT INTO measurement (job, position, miner, metric, state, value, error, low, high)
    VALUES {{rows}}
    ON CONFLICT DO UPDATE SET (state, value, error, low, high) =
        (excluded.state, excluded.value, excluded.error, excluded.low, excluded.high)
    WHERE excluded.state != {CAUSE_CODES[Cause.NOT_MEASURED]}"""
_N_COLUMNS, _ROWS_AT_ONCE = 9, (512, 32, 1)
_ROW = f"({', '.join('?' * _N_COLUMNS)})"
# SQLite stores NaN as null, and the driver passes it on in a fraction of the time that None takes.
_NULL = float("nan")
_RECORDED = """
    SELECT position, miner, metric, state, coalesce(value, 0), low IS NOT NULL
    FROM measurement WHERE job = ?"""
_BOUNDED = "SELECT position, miner, metric, low, high FROM measurement WHERE job = ? AND low IS NOT NULL"
COMMAND = "POST /v1/studies"
_CELLS_AT_ONCE = 100_000
_PLACE = [("log", "i4"), ("miner", "i4"), ("metric", "i4")]
_CELL = np.dtype([*_PLACE, ("state", "i1"), ("value", "f8"), ("estimated", "?")])
_BOUNDS = np.dtype([*_PLACE, ("low", "f8"), ("high", "f8")])


def spec_of(job: JobRow) -> StudySpec:
    return read_spec(job.request)


def store_measured(key: int, spec: StudySpec, measurements: Iterable[Measured], session: Session) -> None:
    store_cells(measured_cells(key, spec, measurements), session)


def measured_cells(key: int, spec: StudySpec, measurements: Iterable[Measured]) -> list[Any]:
    """Return the fields of these measurements' rows of `measurement`, one row after another."""
    metrics = {name: at for at, name in enumerate(spec.metrics)}
    fields: list[Any] = []
    for logs, miner, measurement in measurements:
        for position in logs:
            for name, outcome in measurement.outcomes.items():
                if type(outcome) is float:
                    fields += key, position, miner, metrics[name], MEASURED, outcome, _NULL, _NULL, _NULL
                else:
                    fields += key, position, miner, metrics[name], *_cell(outcome, measurement)
    return fields


def store_cells(fields: list[Any], session: Session) -> None:
    """Store rows of `measurement`, many in each statement, since each waits for the interpreter's lock."""
    done = 0
    for n_rows in _ROWS_AT_ONCE:
        step = n_rows * _N_COLUMNS
        parts = [tuple(fields[at : at + step]) for at in range(done, len(fields) - step + 1, step)]
        if parts:
            session.connection().exec_driver_sql(_RECORD.format(rows=", ".join([_ROW] * n_rows)), parts)
        done += len(parts) * step


def _cell(outcome: float | Cause, measurement: Measurement) -> tuple[Any, ...]:
    """Return the columns of `measurement` from `state` on."""
    if isinstance(outcome, Cause):
        return state_of(outcome, measurement.mined), None, measurement.error, None, None
    return MEASURED, float(outcome), None, *(outcome.ends if isinstance(outcome, Estimate) else (None, None))


class FinishedStudy(NamedTuple):
    """A study that was measured elsewhere, packed by a worker so that storing it is quick."""

    spec: StudySpec
    sample: PackedSample
    values: bytes
    states: bytes
    cells: list[tuple[Any, ...]]  # the rows of `measurement` with an error or an estimate, without their job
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
            cells=(_failure_rows(study) if study.failures else []) + _estimate_rows(study),
            utilities=PackedUtilities.of(study),
            summaries=packed_summaries(summaries or {}),
            record=StudyRecord(
                notes=study.notes,
                provenance=study.provenance,
                references=study.references.model_dump_json() if study.references else None,
            ),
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
    store_cells([field for cell in study.cells for field in (key, *cell)], session)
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
    study.references = ReferenceScores.model_validate_json(record.references) if record.references else None
    if not study.spec.has_logs:
        study.reported = load_utilities(session, job.key, study.spec)
    if row and row.values and row.states:
        for whole, stored in (
            (study.values, unpacked(row.values, "<f8")),
            (study.states, unpacked(row.states, "i1")),
        ):
            first_miners = stored.reshape(-1, len(whole), whole.shape[2]).swapaxes(0, 1)
            whole[:, : first_miners.shape[1]] = first_miners
    has_estimates = False
    for cells in _read(session, _RECORDED, job.key, _CELL):
        has_estimates |= bool(cells["estimated"].any())
        known = study.states[cells["log"], cells["miner"], cells["metric"]] != PENDING
        cells = cells[~(known & (cells["state"] == CAUSE_CODES[Cause.NOT_MEASURED]))]
        at = cells["log"], cells["miner"], cells["metric"]
        study.states[at] = cells["state"]
        study.values[at] = np.where(cells["state"] == MEASURED, cells["value"], np.nan)
    for cells in _read(session, _BOUNDED, job.key, _BOUNDS) if has_estimates else ():
        at = cells["log"], cells["miner"], cells["metric"]
        study.set_bounds(at, np.column_stack([cells["low"], cells["high"]]))
    if (study.states > MEASURED).any():
        study.failures = load_errors(session, job)
    return study


def _read(session: Session, query: str, key: int, dtype: np.dtype) -> Iterator[np.ndarray]:
    """Yield the rows that a query finds for a job, as arrays of bounded size."""
    rows = session.connection().connection.cursor().execute(query, (key,))
    while len(cells := np.fromiter(islice(cast(Iterable[Any], rows), _CELLS_AT_ONCE), dtype)):
        yield cells


def _estimate_rows(study: Study) -> list[tuple[Any, ...]]:
    if study.bounds is None:
        return []
    at = study.estimated
    found = zip(np.argwhere(at).tolist(), study.values[at].tolist(), study.bounds[at].tolist(), strict=True)
    return [(*place, MEASURED, value, None, *ends) for place, value, ends in found]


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
            rows.append(
                (positions[log_id][at], miner, metric, int(states[at, metric]), None, error, None, None)
            )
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

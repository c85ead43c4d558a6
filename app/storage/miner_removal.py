"""Taking miners out of a stored study, whose rows know them by position."""

from collections.abc import Sequence

from sqlalchemy import delete, func, update
from sqlmodel import Session, col, select

from app.storage.arrays import packed, unpacked
from app.storage.jobs import revise
from app.storage.studies import spec_of
from app.storage.study_record import edited_record
from app.storage.tables import (
    JobRow,
    MeasurementRow,
    SampleRow,
    StudyLogRow,
    SubmissionRow,
    SummaryRow,
    UtilityRow,
)
from shaining.specs.spec import StudySpec
from shaining.studies.miner_removal import positions_of, without_miners


def remove_miners(session: Session, job: JobRow, labels: Sequence[str]) -> None:
    """Remove miners from a study that is not running. One that had succeeded renews its summaries."""
    before = spec_of(job)
    spec = without_miners(before, labels)
    kept, execute = positions_of(before, spec.labels), session.connection().execute
    # The utilities stay, since an imported table has its counts of logs nowhere else.
    for table in (MeasurementRow, UtilityRow):
        execute(delete(table).filter_by(job=job.key).where(col(table.miner).not_in(kept)))
        for new, old in enumerate(kept):
            if new != old:
                execute(update(table).filter_by(job=job.key, miner=old).values(miner=new))
    execute(delete(SubmissionRow).filter_by(job=job.key).where(col(SubmissionRow.miner).in_(labels)))
    execute(delete(SummaryRow).filter_by(job=job.key))
    if row := session.get(SampleRow, job.key):
        _keep_arrays(session, row, before, kept)
    with edited_record(session, job.key) as record:
        record.awaiting = {label: n for label, n in record.awaiting.items() if label not in labels}
        record.outdated = [kept.index(at) for at in record.outdated if at in kept]
    job.request = spec.model_dump(mode="json")
    revise(job)


def _keep_arrays(session: Session, row: SampleRow, spec: StudySpec, kept: list[int]) -> None:
    """Take the other miners out of the arrays that an imported or copied study came with."""
    if not (row.values and row.states):
        return
    n_logs = session.exec(select(func.count()).where(StudyLogRow.job == row.job)).one()
    # Only an imported table lists no logs, and its arrays have all its miners.
    shape = (-1, n_logs * len(spec.metrics)) if n_logs else (len(spec.miners), -1)
    values, states = unpacked(row.values, "<f8").reshape(shape), unpacked(row.states, "i1").reshape(shape)
    first = [at for at in kept if at < len(values)]
    row.values, row.states = packed(values[first], "<f8"), packed(states[first], "i1")

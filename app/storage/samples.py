"""A study's logs, and the coalitions that they count for, to and from their tables."""

from collections import defaultdict
from typing import NamedTuple, Self, cast

from sqlalchemy import delete
from sqlmodel import Session, col, select

from app.storage.logs import as_source, find_log, hold_logs, store_logs
from app.storage.packing import packed, unpacked
from app.storage.tables import (
    CheckpointRow,
    InputRow,
    JobRow,
    LogRow,
    SampleRow,
    StudyLogRow,
)
from shaining.generators import build_log
from shaining.logs import Log
from shaining.specs.sample import LogSource, Origin, Recipe, Sample, SampledLog, imported_rows


class PackedSample(NamedTuple):
    """Made before the database's one writer is taken."""

    sources: dict[str, LogSource]
    # Each log's id and origin. The rows of an imported table are not listed, but counted.
    listed: list[tuple[str, str]]
    recipes: dict[int, Recipe]  # by position
    n_logs: int
    n_distinct: int
    scored_on: Log | None
    members: bytes
    feature_values: bytes | None

    @classmethod
    def of(cls, sample: Sample) -> Self:
        is_table = all(log.origin == "imported" for log in sample.logs)
        return cls(
            sources={log.log_id: log.source for log in sample.logs if log.source is not None},
            listed=[] if is_table else [(log.log_id, log.origin) for log in sample.logs],
            recipes={at: log.source for at, log in enumerate(sample.logs) if isinstance(log.source, Recipe)},
            n_logs=len(sample.logs),
            n_distinct=len({log.log_id for log in sample.logs}),
            scored_on=sample.scored_on,
            members=packed([sample.coalition_of, sample.log_of], "<i4"),
            feature_values=None if sample.feature_values is None else packed(sample.feature_values, "<f8"),
        )


def store_sample(session: Session, key: int, sample: PackedSample) -> SampleRow:
    store_logs(session, sample.sources)
    scored_on = sample.scored_on
    hold_logs(session, key, {scored_on.id: scored_on} if scored_on else {})
    if sample.listed:
        session.connection().exec_driver_sql(
            "INSERT INTO study_log (job, position, log_id, origin) VALUES (?, ?, ?, ?)",
            [(key, at, *log) for at, log in enumerate(sample.listed)],
        )
    _hold_own_recipes(session, key, sample.recipes)
    row = SampleRow(job=key, members=sample.members, feature_values=sample.feature_values)
    row.scored_on = scored_on.id if scored_on else None
    session.add(row)
    session.connection().execute(delete(CheckpointRow).where(col(CheckpointRow.job) == key))
    job = session.get_one(JobRow, key)
    job.summary = job.summary | {"n_logs": sample.n_distinct}
    return row


def _hold_own_recipes(session: Session, key: int, recipes: dict[int, Recipe]) -> None:
    """Equal logs are stored once, but two processes can give the same log.

    A recipe that is not the stored one is kept as an input of the job, under `<job>/<position>`.
    """
    stored = select(StudyLogRow.position, LogRow.content).where(
        StudyLogRow.job == key, LogRow.id == StudyLogRow.log_id
    )
    others = (
        at for at, content in session.exec(stored) if at in recipes and recipes[at].to_bytes() != content
    )
    hold_logs(session, key, {f"{key}/{at}": recipes[at] for at in others})


def _own_recipes(session: Session, key: int) -> dict[int, Recipe]:
    held = select(InputRow.log_id, LogRow.content).where(
        InputRow.job == key, col(InputRow.log_id).startswith(f"{key}/"), LogRow.id == InputRow.digest
    )
    return {int(name.partition("/")[2]): Recipe.from_bytes(content) for name, content in session.exec(held)}


def load_positions(session: Session, key: int) -> dict[str, list[int]]:
    """Where each distinct log stands in the study's sample."""
    positions = defaultdict(list)
    listed = select(StudyLogRow.log_id, StudyLogRow.position).filter_by(job=key)
    for log_id, position in session.exec(listed.order_by(col(StudyLogRow.position))):
        positions[log_id].append(position)
    return dict(positions)


def load_sample(session: Session, row: SampleRow) -> Sample:
    listed = (
        select(StudyLogRow.log_id, StudyLogRow.origin, LogRow.is_recipe, LogRow.content)
        .outerjoin(LogRow, col(LogRow.id) == StudyLogRow.log_id)
        .where(StudyLogRow.job == row.job)
        .order_by(col(StudyLogRow.position))
    )
    logs = [
        SampledLog(log_id, cast(Origin, origin), None if content is None else as_source(is_recipe, content))
        for log_id, origin, is_recipe, content in session.exec(listed)
    ]
    for at, recipe in _own_recipes(session, row.job).items():
        logs[at] = logs[at]._replace(source=recipe)
    coalition_of, log_of = unpacked(row.members, "<i4").reshape(2, -1)
    logs = logs or imported_rows(int(log_of.max(initial=-1)) + 1)
    scored_on = build_log(find_log(session, row.scored_on)) if row.scored_on else None
    values = unpacked(row.feature_values, "<f8").reshape(len(logs), -1) if row.feature_values else None
    return Sample(logs, coalition_of, log_of, scored_on, values)

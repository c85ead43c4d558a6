"""Storing and loading a study's sample: its logs, and the coalitions that they count for."""

from collections import defaultdict
from typing import NamedTuple, Self, cast

from sqlalchemy import delete
from sqlmodel import Session, col, select

from app.storage.arrays import packed, unpacked
from app.storage.logs import PackedLog, as_source, find_log, hold_logs, packed_logs, store_logs
from app.storage.study_record import edited_record
from app.storage.tables import CheckpointRow, InputRow, LogRow, SampleRow, StudyLogRow
from shaining.generators import build_log
from shaining.specs.sample import Origin, Recipe, Sample, SampledLog, imported_rows


class PackedSample(NamedTuple):
    """A sample in its stored form, which is made before the transaction that stores it."""

    logs: dict[str, PackedLog]
    # Each log's id and origin. The rows of an imported table are not listed, but counted.
    listed: list[tuple[str, str]]
    recipes: dict[int, bytes]  # by position
    n_logs: int
    n_distinct: int
    scored_on: PackedLog | None
    members: bytes
    feature_values: bytes | None

    @classmethod
    def of(cls, sample: Sample) -> Self:
        is_table = all(log.origin == "imported" for log in sample.logs)
        sources, scored_on = dict(enumerate(log.source for log in sample.logs)), sample.scored_on
        return cls(
            logs=packed_logs({log.log_id: log.source for log in sample.logs if log.source is not None}),
            listed=[] if is_table else [(log.log_id, log.origin) for log in sample.logs],
            recipes={at: source.to_bytes() for at, source in sources.items() if isinstance(source, Recipe)},
            n_logs=len(sample.logs),
            n_distinct=len({log.log_id for log in sample.logs}),
            scored_on=PackedLog.of(scored_on.id, scored_on) if scored_on else None,
            members=packed([sample.coalition_of, sample.log_of], "<i4"),
            feature_values=None if sample.feature_values is None else packed(sample.feature_values, "<f8"),
        )


def store_sample(session: Session, key: int, sample: PackedSample) -> SampleRow:
    store_logs(session, sample.logs.values())
    scored_on = sample.scored_on
    hold_logs(session, key, {scored_on.id: scored_on} if scored_on else {})
    if sample.listed:
        session.connection().exec_driver_sql(
            "INSERT INTO study_log (job, position, log_id, origin) VALUES (?, ?, ?, ?)",
            [(key, at, *log) for at, log in enumerate(sample.listed)],
        )
    _hold_other_recipes(session, key, sample.recipes)
    row = SampleRow(job=key, members=sample.members, feature_values=sample.feature_values)
    row.scored_on = scored_on.id if scored_on else None
    session.add(row)
    session.connection().execute(delete(CheckpointRow).where(col(CheckpointRow.job) == key))
    with edited_record(session, key) as record:
        record.n_logs = sample.n_distinct
    return row


def _hold_other_recipes(session: Session, key: int, recipes: dict[int, bytes]) -> None:
    """Keep each log's recipe. Equal logs are stored once, but two processes can give the same log.

    A recipe that is not the stored one is kept as an input of the job, under `<job>/<position>`.
    """
    stored = select(StudyLogRow.position, LogRow.content).where(
        StudyLogRow.job == key, LogRow.id == StudyLogRow.log_id
    )
    others = (at for at, content in session.exec(stored) if recipes.get(at, content) != content)
    hold_logs(session, key, {f"{key}/{at}": PackedLog(f"{key}/{at}", True, recipes[at]) for at in others})


def _other_recipes(session: Session, key: int) -> dict[int, Recipe]:
    held = select(InputRow.log_id, LogRow.content).where(
        InputRow.job == key, col(InputRow.log_id).startswith(f"{key}/"), LogRow.id == InputRow.digest
    )
    return {int(name.partition("/")[2]): Recipe.from_bytes(content) for name, content in session.exec(held)}


def load_positions(session: Session, key: int) -> dict[str, list[int]]:
    """Return the positions of each distinct log in the study's sample."""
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
    for at, recipe in _other_recipes(session, row.job).items():
        logs[at] = logs[at]._replace(source=recipe)
    coalition_of, log_of = unpacked(row.members, "<i4").reshape(2, -1)
    logs = logs or imported_rows(int(log_of.max(initial=-1)) + 1)
    scored_on = build_log(find_log(session, row.scored_on)) if row.scored_on else None
    values = unpacked(row.feature_values, "<f8").reshape(len(logs), -1) if row.feature_values else None
    return Sample(logs, coalition_of, log_of, scored_on, values)

"""Storing and loading the summaries and the utilities of a study that has succeeded."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from sqlalchemy import insert
from sqlmodel import Session, col, select

from app.storage.arrays import packed, unpacked
from app.storage.study_record import edited_record
from app.storage.tables import SummaryRow, UtilityRow
from shaining.analyses.tables.stored import STORED, VERSIONS
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study, Utilities
from shaining.specs.valuation import VALUATIONS, Valuation

# A larger summary is neither stored nor held by the process that answers requests.
MAX_SUMMARY_BYTES = 4 << 20
# By valuation and name.
Summaries = Mapping[tuple[Valuation, str], bytes]
_BY_KEY = {valuation.key: valuation for valuation in VALUATIONS}


class PackedUtilities(NamedTuple):
    """A study's utilities, and how many logs each miner lacks. A worker packs them for storing."""

    rows: list[dict[str, Any]]  # of the table `utility`, without their job
    awaiting: dict[str, int]

    @classmethod
    def of(cls, study: Study) -> Self:
        utilities, rows = study.utilities(), []
        for miner, metric in np.ndindex(*utilities.value.shape[1:]):
            value, *counts = (column[:, miner, metric] for column in utilities)
            rows.append(
                {
                    "miner": miner,
                    "metric": metric,
                    "numbers": packed(value, "<f8"),
                    "counts": packed(counts, "<i4"),
                }
            )
        return cls(rows, study.owed())


def store_utilities(session: Session, key: int, utilities: PackedUtilities) -> None:
    rows = [row | {"job": key} for row in utilities.rows]
    session.connection().execute(insert(UtilityRow).prefix_with("OR REPLACE"), rows)
    with edited_record(session, key) as record:
        record.awaiting = utilities.awaiting


def load_utilities(session: Session, key: int, spec: StudySpec) -> Utilities | None:
    """Read the utilities that were stored when the study ended, if it has."""
    rows = session.exec(select(UtilityRow).filter_by(job=key)).all()
    if not rows:
        return None
    shape = len(spec.lattice), len(spec.miners), len(spec.metrics)
    value, counts = np.empty(shape), np.zeros((len(Utilities._fields) - 1, *shape), np.int32)
    for row in rows:
        value[:, row.miner, row.metric] = unpacked(row.numbers, "<f8")
        runs = unpacked(row.counts, "<i4").reshape(-1, shape[0])
        counts[: len(runs), :, row.miner, row.metric] = runs
    return Utilities(value, *counts)


def packed_summaries(summaries: Summaries) -> list[dict[str, Any]]:
    """Return the rows for `store_summaries`, without their job."""
    return [
        {
            "baseline": valuation.key,
            "name": name,
            "version": VERSIONS[name],
            "content": zlib.compress(content, 1),
        }
        for (valuation, name), content in summaries.items()
    ]


def store_summaries(session: Session, key: int, rows: list[dict[str, Any]]) -> None:
    for row in rows:
        session.connection().execute(insert(SummaryRow).prefix_with("OR REPLACE"), row | {"job": key})


def load_summaries(session: Session, key: int, names: Sequence[str] = STORED) -> Summaries:
    wanted = select(SummaryRow).filter_by(job=key).where(col(SummaryRow.name).in_(names))
    return {
        (_BY_KEY[row.baseline], row.name): zlib.decompress(row.content)
        for row in session.exec(wanted)
        if row.version == VERSIONS[row.name]
    }

"""Pages and streams of a table's rows. Those of a summary need only its stored form, and not the study."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from shaining.analyses.query import Filters, RowFilter, asked_valuation, select
from shaining.analyses.rows import Row
from shaining.analyses.tables.catalogue import Analysis
from shaining.analyses.tables.columns import Columns, flatten, frame_of, records
from shaining.analyses.tables.listings import Listing
from shaining.analyses.tables.notes import Coverage, cell_notes, measure_notes, study_notes
from shaining.errors import InputError
from shaining.specs.spec import StudySpec
from shaining.specs.valuation import AttributionMethod, Baseline, Valuation

_FRAME_ROWS = 20_000
_NOT_OF_ACTIVITIES = (
    "A study of activities has no rows in this table. See the table activities, which takes `versus` to "
    "compare two miners."
)
ABOUT = "baseline", "attribution", "partial", "notes"


@dataclass(frozen=True)
class Page:
    """Some rows of a table, how many there are in all, and what a reader of them should know."""

    columns: Columns
    row: type[Row]
    total: int
    baseline: Baseline
    attribution: AttributionMethod
    partial: bool
    notes: list[str]

    @property
    def valuation(self) -> Valuation:
        return Valuation(self.baseline, self.attribution)

    @property
    def about(self) -> dict[str, Any]:
        """What holds for the whole table, as a frame's `attrs` and the API's answer have it."""
        return {name: getattr(self, name) for name in ABOUT}

    @cached_property
    def frame(self) -> pd.DataFrame:
        frame = frame_of(self.columns, self.row)
        frame.attrs = self.about
        return frame

    @property
    def items(self) -> list[dict[str, Any]]:
        """The rows as their row model has them: ready for JSON, with coalitions as objects and no NaN."""
        return records(self.columns, self.row)


class FilteredTable:
    """The rows of one table that some filters choose. Raises `InputError` for a value that doesn't exist."""

    def __init__(
        self,
        analysis: Analysis,
        spec: StudySpec,
        coverage: Coverage,
        filters: Filters,
        rows: Callable[[RowFilter], Listing],
        first_notes: Sequence[str] = (),
    ) -> None:
        chosen = select(spec, filters)
        self.coverage = coverage
        self._row = analysis.row
        self._listing = rows(chosen) if analysis.suits(spec) else Listing(0, lambda *_: {})
        self._notes = [*first_notes, *study_notes(spec, coverage, asked_valuation(spec, filters))]
        if analysis.about_games:
            self._notes += cell_notes(spec, coverage, chosen)
        if not analysis.suits(spec):
            self._notes.append(_NOT_OF_ACTIVITIES)
        elif not self._listing.total and analysis.when_empty:
            self._notes.append(analysis.when_empty)
        self._notes += measure_notes(spec, chosen)

    def page(self, limit: int | None, offset: int) -> Page:
        if offset < 0 or (limit or 0) < 0:
            raise InputError("Neither limit nor offset can be negative.")
        total, coverage = self._listing.total, self.coverage
        stop = total if limit is None else min(total, offset + limit)
        columns = self._listing.rows(offset, stop) if offset < stop else {}
        return Page(columns, self._row, total, *coverage.valuation, coverage.partial, list(self._notes))

    def frames(self) -> Iterator[pd.DataFrame]:
        """Yield all rows for a CSV file, in at least one frame of bounded size, with lists as `a;b`."""
        for start in range(0, self._listing.total or 1, _FRAME_ROWS):
            yield flatten(self.page(_FRAME_ROWS, start).frame, self._row)


def summary_rows(columns: Columns, spec: StudySpec, chosen: RowFilter) -> Listing:
    """List the rows of a summary that the filters choose. A filter without a column keeps them all."""
    everything = set(range(len(next(iter(columns.values())))))

    def about(names: Sequence[str], positions: Sequence[int], *keys: str) -> set[int]:
        wanted, present = {names[at] for at in positions}, [columns[key] for key in keys if key in columns]
        if not wanted or not present:
            return everything
        return {
            at
            for column in present
            for at, cell in enumerate(column)
            if (not wanted.isdisjoint(cell) if type(cell) is list else cell in wanted)
        }

    miner = about(spec.labels, chosen.miner, "miner", "miners")
    metric = about(spec.metrics, chosen.metric, "metric")
    feature = about(sorted(spec.features), chosen.feature, "feature", "other_feature")
    # A ranking is across miners or across metrics, so a miner and a metric select one each.
    either = "mean_rank" in columns and chosen.miner and chosen.metric
    kept = sorted((miner | metric if either else miner & metric) & feature)

    def rows(start: int, stop: int) -> Columns:
        return {name: [column[at] for at in kept[start:stop]] for name, column in columns.items()}

    return Listing(len(kept), rows)

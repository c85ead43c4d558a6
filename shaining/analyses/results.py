"""The one way to a study's results: whole tables, pages of them, or streams."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from threading import Lock
from typing import Any, TypeVar, Unpack, get_args

import pandas as pd

from shaining.analyses.attribution import Attribution
from shaining.analyses.catalogue import ANALYSES, COMMON_FILTERS
from shaining.analyses.evidence import Evidence
from shaining.analyses.listings import Listing
from shaining.analyses.lookup import lookup
from shaining.analyses.notes import cell_notes, study_notes
from shaining.analyses.query import Filters, select
from shaining.analyses.rows import Lookup
from shaining.analyses.tables import flatten, from_stored, narrow, records, to_stored, typed
from shaining.errors import InputError, unknown_name
from shaining.specs.study import Study
from shaining.studies.spec import Baseline

Kept = TypeVar("Kept")
_FRAME_ROWS = 20_000
# Raise this whenever a summary's numbers or columns change: stored ones are then computed anew.
SUMMARY_VERSION = 2


@dataclass(frozen=True)
class Page:
    """Some rows of a table, how many there are in all, and what a reader of them should know."""

    frame: pd.DataFrame
    total: int
    baseline: Baseline
    partial: bool
    notes: list[str]

    @property
    def items(self) -> list[dict[str, Any]]:
        """The rows as their row model has them: ready for JSON, with coalitions as objects and no NaN."""
        return records(self.frame)


class Results:
    """The analyses of a study as it is now. Make a new one after the study has changed.

    Each table is computed once, and threads may share the object. A frame holds coalitions as
    `name=value;...`, and its `attrs` hold `baseline`, `partial` and `notes`.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.partial = study.partial
        self._kept: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def utilities(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("utilities", **filters)

    def logs(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("logs", **filters)

    def measurements(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("measurements", **filters)

    def shapley(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("shapley", **filters)

    def importance(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("importance", **filters)

    def effects(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("effects", **filters)

    def ranking(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("ranking", **filters)

    def correlations(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("correlations", **filters)

    def robustness(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("robustness", **filters)

    def feasibility(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("feasibility", **filters)

    def feasibility_map(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("feasibility_map", **filters)

    def interactions(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("interactions", **filters)

    def portfolio(self, **filters: Unpack[Filters]) -> pd.DataFrame:
        return self.table("portfolio", **filters)

    def lookup(self, values: Mapping[str, float | None], **filters: Unpack[Filters]) -> Lookup:
        """Each miner's expected metrics and each feature's contribution, for a log's feature values."""
        _check(filters, COMMON_FILTERS, "A lookup")
        attribution, selection = self.attribution(filters.get("baseline")), select(self.study.spec, filters)
        found = lookup(attribution, values, selection)
        found.notes[:0] = study_notes(attribution, filters.get("baseline"))
        return found

    def table(self, name: str, **filters: Unpack[Filters]) -> pd.DataFrame:
        """All rows of one of the `ANALYSES`."""
        return self.page(name, limit=None, **filters).frame

    def page(self, name: str, limit: int | None = 100, offset: int = 0, **filters: Unpack[Filters]) -> Page:
        """Raises `InputError` for a table or filter that doesn't exist."""
        if offset < 0 or (limit or 0) < 0:
            raise InputError("Neither limit nor offset can be negative.")
        listing = self._listing(name, filters)
        stop = listing.total if limit is None else min(listing.total, offset + limit)
        frame = typed([listing.rows(offset, stop)] if offset < stop else [], ANALYSES[name].row)
        baseline = self.attribution(filters.get("baseline")).baseline
        notes = self.notes(**filters)
        if not listing.total and ANALYSES[name].when_empty:
            notes.append(ANALYSES[name].when_empty)
        frame.attrs = {"baseline": baseline, "partial": self.partial, "notes": notes}
        return Page(frame, listing.total, baseline, self.partial, notes)

    def frames(self, name: str, **filters: Unpack[Filters]) -> Iterator[pd.DataFrame]:
        """All rows for a CSV file: in at least one frame of bounded size, with lists as `a;b`.

        Bad filters raise at the call, before a stream has begun.
        """
        listing, row = self._listing(name, filters), ANALYSES[name].row
        if not listing.total:
            return iter([typed([], row)])
        return (
            flatten(typed([listing.rows(start, min(start + _FRAME_ROWS, listing.total))], row), row)
            for start in range(0, listing.total, _FRAME_ROWS)
        )

    def notes(self, **filters: Unpack[Filters]) -> list[str]:
        """What is missing or degenerate among the chosen miners and metrics."""
        asked = filters.get("baseline")
        attribution = self.attribution(asked)
        return study_notes(attribution, asked) + cell_notes(attribution, select(self.study.spec, filters))

    def attribution(self, baseline: Baseline | None = None) -> Attribution:
        """The games under a baseline, by default the study's. Without an empty coalition, it is zero."""
        if baseline not in (None, *get_args(Baseline)):
            raise unknown_name("baseline", str(baseline), get_args(Baseline))
        evidence = self._once("evidence", lambda: Evidence(self.study))
        no_prior = self.study.spec.kind == "table" and not evidence.members.indptr[1]
        used: Baseline = "zero" if no_prior else baseline or self.study.spec.baseline
        return self._once(used, lambda: Attribution(evidence, used))

    def summaries(self) -> dict[str, bytes]:
        """Every summary under each baseline, as `Study.summaries` keeps them for a later start."""
        attributions = [self.attribution(baseline) for baseline in get_args(Baseline)]
        return {
            _key(name, attribution): to_stored(self._summary(name, attribution))
            for attribution in attributions
            for name, analysis in ANALYSES.items()
            if analysis.summary
        }

    def _listing(self, name: str, filters: Filters) -> Listing:
        if name not in ANALYSES:
            raise unknown_name("table", name, ANALYSES)
        analysis = ANALYSES[name]
        _check(filters, analysis.filters, f"The table {name}")
        selection = select(self.study.spec, filters)
        attribution = self.attribution(filters.get("baseline"))
        if analysis.listing:
            return analysis.listing(attribution, selection)
        frame = narrow(self._summary(name, attribution), attribution.evidence, selection)
        return Listing(len(frame), lambda start, stop: frame[start:stop])

    def _summary(self, name: str, attribution: Attribution) -> pd.DataFrame:
        analysis = ANALYSES[name]

        def compute() -> pd.DataFrame:
            if self.study.summaries and (stored := self.study.summaries.get(_key(name, attribution))):
                return from_stored(stored, analysis.row)
            assert analysis.summary
            needed = [self._summary(other, attribution) for other in analysis.needs]
            return typed(list(analysis.summary(attribution, *needed)), analysis.row)

        return self._once((name, attribution.baseline), compute)

    def _once(self, key: Hashable, compute: Callable[[], Kept]) -> Kept:
        # A lock per key, so that a slow table keeps only those waiting who want it too.
        with self._locks.setdefault(key, Lock()):
            if key not in self._kept:
                self._kept[key] = compute()
        kept: Kept = self._kept[key]
        return kept


def _key(name: str, attribution: Attribution) -> str:
    """It holds the study's fingerprint, so a summary never outlives the data that it came from."""
    return f"{SUMMARY_VERSION}-{attribution.evidence.fingerprint}-{attribution.baseline}-{name}"


def _check(filters: Filters, known: tuple[str, ...], subject: str) -> None:
    for key, value in filters.items():
        if key not in (Filters.__optional_keys__ if value is None else known):
            raise InputError(f"{subject} has no filter {key!r}. Use: {', '.join(known)}.")

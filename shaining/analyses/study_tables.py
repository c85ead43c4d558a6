"""The one way to a study's tables: whole tables, pages of them, or streams."""

import json
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import partial
from itertools import compress
from threading import Lock
from typing import Any, Self, TypeVar, Unpack

import numpy as np
import pandas as pd
from cachetools import LRUCache

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.games.attribution import Attribution
from shaining.analyses.games.pairing import PairedStudy, failure_notes, meaning_notes, paired_study
from shaining.analyses.marginal.games import MarginalAttribution
from shaining.analyses.marginal.regression import Regression
from shaining.analyses.prediction.lookup import Expectations
from shaining.analyses.query import Filters, RowFilter, asked_valuation, check_filters, select
from shaining.analyses.rows import Lookup
from shaining.analyses.statistics.replicates import attribution_of
from shaining.analyses.tables.catalogue import ANALYSES, COMMON_FILTERS
from shaining.analyses.tables.columns import Columns, columns_of, frame_of, typed
from shaining.analyses.tables.listings import Listing
from shaining.analyses.tables.notes import Coverage, measure_notes, study_notes, time_notes
from shaining.analyses.tables.own_effects import OwnEffects
from shaining.analyses.tables.pages import FilteredTable, Page, summary_rows
from shaining.analyses.tables.stored import (
    COVERAGE,
    STORED,
    fingerprint,
    prepared_valuations,
    read_table,
    sources_of,
    summary_key,
)
from shaining.errors import unknown_name
from shaining.specs.kinds import ActivitiesSpec
from shaining.specs.study import Study
from shaining.specs.valuation import LEAST_MARGINAL_LOGS, Valuation

Kept = TypeVar("Kept")
_KEPT_COMPARISONS = 3


class StudyTables:
    """The analyses of a study as it is now. Make a new one after the study has changed.

    Each table is computed once, and threads may share the object. A frame holds coalitions as
    `name=value;...`, and its `attrs` hold `baseline`, `attribution`, `partial` and `notes`.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.partial = study.partial
        self._kept: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}
        self._comparisons = LRUCache[Hashable, Self](_KEPT_COMPARISONS)

    @property
    def expectations(self) -> Expectations:
        return self._once("expectations", lambda: Expectations(self.attribution().arrays))

    def prepare_lookups(self) -> None:
        """Fit all that the first lookup of a log would wait for."""
        self.expectations.prepare()
        for cell in self.attribution().cells():
            _ = cell.utility, cell.attribution.entangled

    def lookup(self, values: Mapping[str, float | None], **filters: Unpack[Filters]) -> Lookup:
        """Return each miner's expected metrics and each feature's contribution, for a log's features."""
        check_filters(filters, COMMON_FILTERS, "A lookup")
        source, filters = self.compared(filters)
        spec = source.study.spec
        asked = asked_valuation(spec, filters)
        chosen, coverage = select(spec, filters), source.coverage(asked)
        found = source.expectations.lookup(source.attribution(asked), values, chosen)
        found.notes[:0] = source.versus_notes(filters) + study_notes(spec, coverage, asked)
        found.notes += time_notes(spec, coverage, chosen) + measure_notes(spec, chosen)
        return found

    def compared(self, filters: Filters) -> tuple[Self, Filters]:
        """Return the tables that answer these filters, and the filters that are left to apply to them.

        Under `versus`, they are the results of the study of differences.
        """
        if filters.get("versus") is None:
            return self, filters
        chosen = select(self.study.spec, filters)
        assert chosen.versus is not None
        with self._locks.setdefault("comparisons", Lock()):
            if (key := (chosen.miners, chosen.versus)) not in self._comparisons:
                self._comparisons[key] = type(self)(paired_study(self.study, *key))
            return self._comparisons[key], filters | {"miner": None, "versus": None}

    def versus_notes(self, filters: Filters, about_games: bool = True) -> list[str]:
        """Say what the numbers of a study of differences mean, and which failures they leave out."""
        if not isinstance(study := self.study, PairedStudy) or not study.sample.logs:
            return []
        metrics = select(study.spec, {"metric": filters.get("metric")}).metrics
        failures = self._once(("failures", metrics), lambda: failure_notes(study, metrics))
        return meaning_notes(study) * about_games + failures

    def table(self, name: str, **filters: Unpack[Filters]) -> pd.DataFrame:
        """Return all rows of one of the `ANALYSES`."""
        return self.page(name, limit=None, **filters).frame

    def page(self, name: str, limit: int | None = 100, offset: int = 0, **filters: Unpack[Filters]) -> Page:
        """Return some rows of a table. Raises `InputError` for a table or filter that doesn't exist."""
        return self.filtered(name, **filters).page(limit, offset)

    def frames(self, name: str, **filters: Unpack[Filters]) -> Iterator[pd.DataFrame]:
        """Yield all rows for a CSV file, in at least one frame of bounded size, with lists as `a;b`.

        Bad filters raise at the call, before a stream has begun.
        """
        return self.filtered(name, **filters).frames()

    def filtered(self, name: str, **filters: Unpack[Filters]) -> FilteredTable:
        if name not in ANALYSES:
            raise unknown_name("table", name, ANALYSES)
        analysis = ANALYSES[name]
        check_filters(filters, analysis.filters, f"The table {name}")
        source, left = self.compared(filters)
        coverage, notes = (
            source.coverage(asked_valuation(self.study.spec, filters)),
            source.versus_notes(left, analysis.about_games),
        )
        if analysis.compares:
            source, left = self, filters
        rows = partial(source._listing, name, coverage.valuation)
        return FilteredTable(analysis, source.study.spec, coverage, left, rows, notes)

    def attribution(self, valuation: Valuation | None = None) -> Attribution:
        """Return the games under a baseline and an attribution, by default the study's."""
        used = self._used(valuation)
        arrays = self._once("arrays", lambda: StudyArrays(self.study))
        if used.attribution == "marginal":
            return self._once(used, lambda: MarginalAttribution(arrays, used, self._regression))
        return self._once(used, lambda: attribution_of(arrays, used))

    def _regression(self) -> Regression:
        return self._once("regression", lambda: Regression(self.attribution().arrays))

    def coverage(self, valuation: Valuation | None = None) -> Coverage:
        used = self._used(valuation)
        return self._once((COVERAGE, used), lambda: Coverage.model_validate_json(self.stored(COVERAGE, used)))

    def stored(self, name: str, valuation: Valuation | None = None) -> bytes:
        """Return one of `STORED` in its stored form. It is computed unless the study carries it."""
        used = self._used(valuation)
        key = self.stored_key(name, used)
        return self.study.summaries.get(key) or self._once(key, lambda: self._work_out(name, used))

    def stored_key(self, name: str, valuation: Valuation | None = None) -> str:
        return summary_key(
            self._once("fingerprint", lambda: fingerprint(self.study)), self._used(valuation), name
        )

    def summaries(self) -> dict[str, bytes]:
        """Return the summaries that `Study.summaries` keeps for a later start."""
        wanted = [(name, each) for each in prepared_valuations(self.study.spec) for name in STORED]
        return {self.stored_key(*each): self.stored(*each) for each in wanted}

    def _used(self, asked: Valuation | None) -> Valuation:
        """Return the valuation that applies, which is the one asked for as far as the study allows it."""
        spec, sample = self.study.spec, self.study.sample
        baseline, method = asked or spec.valuation
        has_prior = self._once("has_prior", lambda: spec.has_logs or bool((sample.coalition_of == 0).any()))
        marginal = method == "marginal" and self._once("can_adjust", lambda: _can_adjust(self.study))
        baseline = "prior" if isinstance(spec, ActivitiesSpec) else baseline if has_prior else "zero"
        return Valuation(baseline, "marginal" if marginal else "conditional")

    def _listing(self, name: str, valuation: Valuation, chosen: RowFilter) -> Listing:
        if listing := ANALYSES[name].listing:
            return listing(self.attribution(valuation), chosen)
        return summary_rows(self._summary(name, valuation), self.study.spec, chosen)

    def _summary(self, name: str, valuation: Valuation) -> Columns:
        stored = {each: self.stored(each, valuation) for each in (COVERAGE, *sources_of(name))}
        return self._once((name, valuation), lambda: read_table(name, stored))

    def _frame(self, name: str, valuation: Valuation) -> pd.DataFrame:
        return frame_of(self._summary(name, valuation), ANALYSES[name].row)

    def _work_out(self, name: str, valuation: Valuation) -> bytes:
        attribution = self.attribution(valuation)
        if name == COVERAGE:
            return Coverage.of(attribution).model_dump_json(exclude_defaults=True).encode()
        analysis = ANALYSES[name]
        assert analysis.summary
        needed = [self._frame(other, valuation) for other in analysis.needs]
        marginal = self._used(Valuation("prior", "marginal"))
        if analysis.checked and valuation.attribution != marginal.attribution:
            needed.append(OwnEffects(self.study.spec, self._frame("findings", marginal), self._regression()))
        unstored = dict.fromkeys(set(analysis.columns).difference(analysis.stored_columns), 0)
        parts = analysis.summary(attribution, *needed) if analysis.suits(self.study.spec) else ()
        frame = typed([part.assign(**unstored) for part in parts], analysis.row)
        return json.dumps(columns_of(frame[analysis.stored_columns]), allow_nan=False).encode()

    def _once(self, key: Hashable, compute: Callable[[], Kept]) -> Kept:
        # A lock per key, so that a slow table keeps only those waiting who want it too.
        with self._locks.setdefault(key, Lock()):
            if key not in self._kept:
                self._kept[key] = compute()
        kept: Kept = self._kept[key]
        return kept


def _can_adjust(study: Study) -> bool:
    """Return whether the study has enough drawn logs with known features to hold the other features equal."""
    if not study.spec.drifts or (values := study.sample.feature_values) is None:
        return False
    known = compress(study.sample.logs, np.asarray(np.isfinite(values).any(axis=1)))
    return len({log.log_id for log in known}) >= LEAST_MARGINAL_LOGS

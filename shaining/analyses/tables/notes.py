"""What a reader of any table should know: what is unfinished, missing or without variation."""

from itertools import product
from typing import Self

import numpy as np
from pydantic import BaseModel

from shaining.analyses.games.attribution import Attribution
from shaining.analyses.games.gaps import GapCounts, gaps_text
from shaining.analyses.games.pairing import TIMED_APART
from shaining.analyses.names import metric_name, miner_name
from shaining.analyses.query import RowFilter
from shaining.specs.precision import precision_notes
from shaining.specs.spec import StudySpec
from shaining.specs.valuation import (
    LEAST_MARGINAL_LOGS,
    SIZE_FEATURES,
    AttributionMethod,
    Baseline,
    Valuation,
)
from shaining.studies.kinds import kind_of
from shaining.studies.kinds.words import in_sentence

_NAMED = 6
GAPS_NOTE = "Some logs are absent or estimated"


class Coverage(BaseModel):
    """How much a study has under one valuation. The notes need no more, and it is stored like a summary."""

    baseline: Baseline
    partial: bool
    has_logs: bool
    n_complete: list[list[int]]  # [miner, metric]: the complete games
    constant: list[list[bool]]  # [miner, metric]
    gaps: GapCounts
    timed_apart: bool = False
    attribution: AttributionMethod = "conditional"

    @property
    def valuation(self) -> Valuation:
        return Valuation(self.baseline, self.attribution)

    @classmethod
    def of(cls, attribution: Attribution) -> Self:
        arrays = attribution.arrays
        return cls(
            baseline=attribution.baseline,
            attribution=attribution.method,
            partial=arrays.study.partial,
            has_logs=bool(len(arrays.log_ids)),
            n_complete=np.count_nonzero(attribution.complete, axis=2).tolist(),
            constant=arrays.constant.tolist(),
            gaps=GapCounts.of(arrays),
            timed_apart=arrays.study.timed_apart(),
        )


def study_notes(spec: StudySpec, coverage: Coverage, asked: Valuation) -> list[str]:
    if not coverage.has_logs:
        return ["The study has no logs yet, so there are no results."]
    notes = [spec.cut.note] if spec.cut else []
    notes += kind_of(spec).notes
    if coverage.partial:
        notes.append("The study is not finished. These results rest on what is measured so far.")
    if asked.baseline != coverage.baseline:
        notes.append(
            "The table has no empty coalition, so the baseline is zero."
            if coverage.baseline == "zero"
            else kind_of(spec).words.fill("In this kind of study, the baseline is always {baseline}.")
        )
    if asked.attribution != coverage.attribution:
        notes.append(_why_conditional(spec))
    lacking = [size for name, size in SIZE_FEATURES.items() if name not in spec.kept_features]
    if lacking and coverage.attribution == "marginal":
        notes.append(
            f"The study has not kept its logs' number of {' or of '.join(lacking)}, so that could not be "
            "held equal, and a feature may get credit for it."
        )
    return notes


def _why_conditional(spec: StudySpec) -> str:
    """Say why the attribution `marginal` does not apply to a study."""
    if spec.has_logs and not spec.drifts:
        player = kind_of(spec).words.player
        return f"The study sets each {player} itself, so no other drifts, and both attributions are the same."
    lack = (
        f"The study has fewer than {LEAST_MARGINAL_LOGS} distinct logs with known feature values"
        if spec.has_logs
        else "An imported table has no feature values of logs"
    )
    return (
        f"{lack}, so the other features cannot be held equal. The attribution is conditional, as in the "
        "paper: a feature also gets credit for those that occur together with it."
    )


def time_notes(spec: StudySpec, coverage: Coverage, chosen: RowFilter) -> list[str]:
    return [TIMED_APART] * (coverage.timed_apart and spec.metrics.index("exec_time") in chosen.metrics)


def measure_notes(spec: StudySpec, chosen: RowFilter) -> list[str]:
    return precision_notes(spec.precision, (spec.metrics[at] for at in chosen.metrics))


def _n_gaps(gaps: dict[str, int]) -> int:
    return gaps["n_absent"] + gaps["n_estimated"]


def cell_notes(spec: StudySpec, coverage: Coverage, chosen: RowFilter) -> list[str]:
    if not coverage.has_logs:
        return []
    notes, n_games = time_notes(spec, coverage, chosen), spec.n_games
    counts = {(m, k): coverage.n_complete[m][k] for m, k in product(chosen.miners, chosen.metrics)}
    metrics = [in_sentence(metric_name(metric)) for metric in spec.metrics]

    def named(cells: list[tuple[int, int]]) -> str:
        names = [f"{metrics[k]} of {miner_name(spec.labels[m])}" for m, k in cells]
        return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if names[_NAMED:] else "")

    if empty := [cell for cell, n in counts.items() if not n]:
        notes.append(
            f"No game is complete for {named(empty)}, so there are no Shapley values. "
            "The feasibility table gives the causes."
        )
    if holes := [n for n in counts.values() if 0 < n < n_games]:
        span = " to ".join(f"{n:,}" for n in sorted({min(holes), max(holes)}))
        notes.append(
            f"Where coalitions lack a utility, {span} of the {n_games:,} games are complete. "
            "The others are left out, and nothing is imputed."
        )
    if constant := [(m, k) for (m, k), n in counts.items() if n and coverage.constant[m][k]]:
        player = kind_of(spec).words.player
        notes.append(f"The same on every log, so that no {player} can explain it: {named(constant)}.")
    alike: dict[str, list[tuple[int, int]]] = {}
    for cell in (cell for cell, n in counts.items() if n):
        if text := gaps_text(coverage.gaps.of_cell(*cell)):
            alike.setdefault(text, []).append(cell)
    if alike:
        # Those with the most gaps come first, since only some are named.
        order = sorted(alike, key=lambda text: -_n_gaps(coverage.gaps.of_cell(*alike[text][0])))
        parts = [f"{named(alike[text])} ({text})" for text in order[:_NAMED]] + ["others"] * bool(
            order[_NAMED:]
        )
        notes.append(f"{GAPS_NOTE} for {'; '.join(parts)}.")
    return notes

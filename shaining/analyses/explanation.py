"""What a study of one log found."""

from collections import Counter
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from shaining.analyses.games.attribution import Cell
from shaining.analyses.games.combinations import Combination, best_combination, effects_alone
from shaining.analyses.rows import OTHER_FEATURES, Measurability
from shaining.analyses.study_tables import StudyTables
from shaining.errors import InputError
from shaining.games.shapley import group_means
from shaining.metrics import Cause
from shaining.numerics.arrays import or_none
from shaining.specs.estimates import MARK_MEANING, Bounds, estimate_fields
from shaining.specs.expected import Expected, Forecast, LeftOut, NoExpectation
from shaining.specs.kinds import FeaturesSpec, MaskEffect, MasksSpec, ScoreOn
from shaining.specs.precision import WHOLE_CASES, HeldPrecision, precision_notes
from shaining.specs.study import CAUSE_OF
from shaining.specs.valuation import Baseline, Valuation

_ROUNDING = 1e-9
Status = Literal["explained", "undefined", "out_of_reach", "unexplained", "pending"]


class FeatureOfLog(BaseModel):
    feature: str
    value: float | None
    status: Status = Field(
        description="`out_of_reach`: the study has no logs with such a value. `unexplained`: it has none "
        "like this log in another way."
    )
    n_games: int = Field(description="The games that hold it and have logs for all their coalitions.")


class MetricExplanation(Measurability):
    """One miner's result on one metric, and what each player adds to it."""

    miner: str
    metric: str
    measured: float | None = Field(description="On the log itself.")
    cause: Cause | None = Field(description="Why `measured` is absent.")
    empty: float | None = Field(description="v(empty). For masks it equals `measured`.")
    masked: float | None = Field(description="For masks: with all of them, `empty` plus the contributions.")
    contributions: dict[str, float | None] = Field(
        description=f"Each player's Shapley value. `{OTHER_FEATURES}` stands for all the predictors."
    )
    n_games: dict[str, int]
    alone: dict[str, float | None] = Field({}, description="For masks: what each changes as the only one.")
    best: Combination | None = Field(None, description="For masks: those that do best together.")
    expected: float | None = Field(None, description="For features: `empty` plus the contributions.")
    low: float | None = Field(None, description="The 90 % prediction interval of `expected`.")
    high: float | None = None
    expected_cause: NoExpectation | None = Field(None, description="Why `expected` is absent.")
    rest: float | None = Field(None, description="`measured` less `expected`: what no feature explains.")
    intervals: dict[str, tuple[float, float]] = Field({}, description="Of each contribution, at 95 %.")
    unclear: list[str] = Field([], description="The contributions whose interval holds zero.")
    estimated: bool = Field(False, description="`measured` is an estimate.")
    bounds: Bounds | None = Field(None, description="Of `measured`, if it has proven ones.")


class Explanation(BaseModel):
    kind: Literal["features", "masks"]
    log_id: str
    baseline: Baseline
    partial: bool
    precision: HeldPrecision = Field(WHOLE_CASES, description="As in the study's spec.")
    score_on: ScoreOn | None = None
    source: str | None = Field(None, description="The shipped study that the expectations come from.")
    features: list[FeatureOfLog] = []
    masks: list[MaskEffect] = []
    results: list[MetricExplanation]
    best: list[Combination] = Field(
        [], description="For masks: each miner's best, by `fscore`, or without it by the first metric."
    )
    left_out: list[LeftOut] = Field([], description="As in a lookup, with the predictors.")
    notes: list[str] = []

    def frame(self, alone: bool = False) -> pd.DataFrame:
        """Return per miner and metric the measured value, and each player's share or its effect alone."""
        index = pd.MultiIndex.from_tuples(
            [(r.miner, r.metric) for r in self.results], names=["miner", "metric"]
        )
        sums = (
            {"baseline": "empty", "expected": "expected", "rest": "rest"} if self.kind == "features" else {}
        )
        rows = [
            {
                "measured": r.measured,
                **(r.alone if alone else r.contributions),
                **{name: getattr(r, key) for name, key in sums.items()},
            }
            for r in self.results
        ]
        frame = pd.DataFrame(rows, index, dtype=float)
        frame.attrs = {"precision": self.precision}
        return frame


def explanation(results: StudyTables, valuation: Valuation | None = None) -> Explanation:
    """Return what a `features` or `masks` study has found so far."""
    spec = results.study.spec
    if not isinstance(spec, MasksSpec | FeaturesSpec):
        raise InputError(
            f"A {spec.kind} study explains no log. Ask for a study of kind 'features' or 'masks'."
        )
    attribution = results.attribution(valuation)
    cells = [attribution.cell(*at) for at in np.ndindex(len(spec.miners), len(spec.metrics))]
    parts = _by_masks(spec, cells) if isinstance(spec, MasksSpec) else _by_features(results, spec, cells)
    notes = dict.fromkeys([*parts.get("notes", ()), *precision_notes(spec.precision, spec.metrics)])
    parts |= {"precision": spec.precision, "notes": list(notes)}
    found = Explanation(
        kind=spec.kind, log_id=spec.log_id, baseline=attribution.baseline, partial=results.partial, **parts
    )
    if any(one.estimated or one.share_estimated for one in found.results) and MARK_MEANING not in found.notes:
        found.notes.append(MARK_MEANING)
    return found


def forecast(results: StudyTables, spec: FeaturesSpec, labels: dict[str, str]) -> Forecast:
    """Return what a study expects of the spec's log. `labels` maps the spec's miners to the study's."""
    values = spec.values_of_log
    found = results.lookup(values, baseline="prior", miner=list(labels.values()), metric=spec.metrics)
    expected = []
    for label, theirs in labels.items():
        for row in (row for row in found.expected if row.miner == theirs):
            shares = [c for c in found.contributions if (c.miner, c.metric) == (theirs, row.metric)]
            renamed = {
                "miner": label,
                "contributions": {c.feature: c.shapley_value for c in shares},
                "half_widths": {
                    c.feature: (c.ci_high - c.ci_low) / 2
                    for c in shares
                    if c.ci_low is not None and c.ci_high is not None
                },
            }
            expected.append(Expected(**row.model_dump(include=set(Expected.model_fields)) | renamed))
    return Forecast(expected=expected, left_out=found.left_out, notes=found.notes)


def _measured(cell: Cell) -> MetricExplanation:
    """Return what a miner scored on the log itself, with every contribution still absent."""
    arrays, study = cell.arrays, cell.arrays.study
    given = [(log, cell.miner, cell.metric) for log in np.flatnonzero(arrays.origins == "given").tolist()]
    n_games = Counter(arrays.features[cell.features.ravel()])
    fields = estimate_fields({"measured": study.value_at(given[0]) if given else None})
    return MetricExplanation(
        estimated=bool(fields["estimated"]),
        bounds=fields["bounds"].get("measured"),
        miner=arrays.miners[cell.miner],
        metric=arrays.metrics[cell.metric],
        measured=or_none(study.values[given[0]]) if given else None,
        cause=CAUSE_OF[study.states[given[0]]] if given else None,
        empty=or_none(cell.utility[0]),
        masked=or_none(cell.utility[-1]) if arrays.exact else None,
        contributions=dict.fromkeys(study.spec.features),
        n_games={name: n_games[name] for name in study.spec.features},
    )


def _by_masks(spec: MasksSpec, cells: list[Cell]) -> dict[str, Any]:
    """Return the fields of an explanation by masks, whose contributions are those of the study's games."""
    found = list(map(_measured, cells))
    for result, cell in zip(found, cells, strict=True):
        means = group_means(cell.shapley, cell.features, len(spec.features)).mean
        result.contributions.update(zip(cell.arrays.features, map(or_none, means), strict=True))
        _, n_logs, _, n_absent, n_estimated, _ = (
            part[:, cell.miner, cell.metric].sum() for part in cell.arrays.utilities
        )
        result.share_estimated = float(n_estimated / max(n_logs + n_absent, 1))
        result.alone = effects_alone(cell.arrays.study, spec, cell.miner, cell.metric)
        result.best = best_combination(cell.arrays, spec, cell.miner, cell.metric)
    leading = "fscore" if "fscore" in spec.metrics else spec.metrics[0]
    best = [result.best for result in found if result.best and result.metric == leading]
    return {"results": found, "score_on": spec.masking.score_on, "masks": spec.masking.effects, "best": best}


def _by_features(results: StudyTables, spec: FeaturesSpec, cells: list[Cell]) -> dict[str, Any]:
    """Return the fields of an explanation by features, whose contributions are those of a lookup.

    The study's logs answer for the miners that no shipped study has answered for.
    """
    found, attribution = list(map(_measured, cells)), cells[0].attribution
    forecasts = [spec.forecast] if spec.forecast else []
    answered = {row.miner for each in forecasts for row in each.expected}
    if others := {label: label for label in spec.labels if label not in answered}:
        forecasts.append(forecast(results, spec, others))
    expected = {(row.miner, row.metric): row for each in forecasts for row in each.expected}
    for result in found:
        _expect(result, expected[result.miner, result.metric], attribution.baseline)

    arrays, sample = attribution.arrays, results.study.sample
    reached = np.isin(arrays.lattice.games, sample.coalition_of).all(axis=1)
    counts = np.bincount(arrays.seat_features[reached].ravel(), minlength=len(spec.features))
    n_games = dict(zip(arrays.lattice.features, counts.tolist(), strict=True))
    explained = {
        name for result in found for name, value in result.contributions.items() if value is not None
    }
    left_out = {item.feature: item for each in forecasts for item in each.left_out}

    def status(name: str) -> Status:
        if name in explained:
            return "explained"
        if results.partial and others:
            return "pending"
        return "out_of_reach" if name in left_out else "unexplained"

    features = [
        FeatureOfLog(feature=name, value=value, status=status(name), n_games=n_games[name])
        for name, (value,) in spec.features.items()
    ] + [FeatureOfLog(feature=name, value=None, status="undefined", n_games=0) for name in spec.undefined]
    return {
        "results": found,
        "features": features,
        "left_out": list(left_out.values()),
        "notes": list(dict.fromkeys(note for each in forecasts for note in each.notes)),
        "source": spec.forecast.study if spec.forecast else None,
    }


def _expect(result: MetricExplanation, row: Expected, baseline: Baseline) -> None:
    result.expected, result.low, result.high, result.expected_cause = row.value, row.low, row.high, row.cause
    result.share_measured, result.share_estimated = row.share_measured, row.share_estimated
    result.empty = row.baseline_value if baseline == "prior" else 0
    players = [name for name in row.contributions if name != OTHER_FEATURES]
    for name, value in row.contributions.items():
        if value is None:
            continue
        if baseline == "zero" and name in players:
            value += (row.baseline_value or 0) / len(players)
        result.contributions[name] = value
        if name in row.half_widths:
            low, high = result.intervals[name] = value - row.half_widths[name], value + row.half_widths[name]
            result.unclear += [name] * (low < 0 < high and high - low > _ROUNDING)
    if row.value is not None and result.measured is not None:
        result.rest = result.measured - row.value

"""What a study of one log found."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from shaining.analyses.arrays import StudyArrays
from shaining.analyses.attribution import Attribution, Cell
from shaining.errors import InputError
from shaining.games.shapley import group_means
from shaining.metrics import Cause
from shaining.numerics.arrays import or_none
from shaining.specs.kinds import FeaturesSpec, MaskEffect, MasksSpec, ScoreOn
from shaining.specs.spec import Baseline
from shaining.specs.study import CAUSE_CODES

_CAUSES = {code: cause for cause, code in CAUSE_CODES.items()}


class FeatureOfLog(BaseModel):
    feature: str
    value: float | None
    status: Literal["explained", "undefined", "out_of_reach", "pending"] = Field(
        description="`out_of_reach`: no game that holds it has logs for all its coalitions."
    )
    n_games: int = Field(description="The games that hold it and have logs for all their coalitions.")


class MetricExplanation(BaseModel):
    """One miner's result on one metric, and what each player adds to it."""

    miner: str
    metric: str
    measured: float | None = Field(description="On the log itself.")
    cause: Cause | None = Field(description="Why `measured` is absent.")
    empty: float | None = Field(description="v(empty). For masks it equals `measured`.")
    masked: float | None = Field(description="For masks: with all of them, `empty` plus the contributions.")
    contributions: dict[str, float | None] = Field(
        description="Each player's mean Shapley value over its complete games; null without any."
    )
    n_games: dict[str, int]


class Explanation(BaseModel):
    """For `features`, the contributions describe logs like this one, and need not add up to `measured`."""

    kind: Literal["features", "masks"]
    log_id: str
    baseline: Baseline
    partial: bool
    score_on: ScoreOn | None = None
    features: list[FeatureOfLog] = []
    masks: list[MaskEffect] = []
    results: list[MetricExplanation]

    def frame(self) -> pd.DataFrame:
        """Per miner and metric: the value on the log itself, then what each player adds."""
        index = pd.MultiIndex.from_tuples(
            [(r.miner, r.metric) for r in self.results], names=["miner", "metric"]
        )
        return pd.DataFrame(
            [{"measured": r.measured, **r.contributions} for r in self.results], index, dtype=float
        )


def explanation(attribution: Attribution) -> Explanation:
    """What a `features` or `masks` study has found so far."""
    study = attribution.arrays.study
    spec, own = study.spec, dict[str, Any]()
    match spec:
        case MasksSpec():
            own = {"score_on": spec.masking.score_on, "masks": spec.masking.effects}
        case FeaturesSpec():
            own = {"features": _features_of_log(attribution.arrays, spec)}
        case _:
            raise InputError(
                f"A {spec.kind} study explains no log. Ask for a study of kind 'features' or 'masks'."
            )
    cells = (attribution.cell(*at) for at in np.ndindex(len(spec.miners), len(spec.metrics)))
    return Explanation(
        kind=spec.kind,
        log_id=spec.log_id,
        baseline=attribution.baseline,
        partial=study.partial,
        results=[_explained(cell) for cell in cells],
        **own,
    )


def _features_of_log(arrays: StudyArrays, spec: FeaturesSpec) -> list[FeatureOfLog]:
    lattice, sample = arrays.lattice, arrays.study.sample
    reached = np.isin(lattice.games, sample.coalition_of).all(axis=1)
    counts = np.bincount(arrays.seat_features[reached].ravel(), minlength=len(lattice.features))
    n_games = dict(zip(lattice.features, counts.tolist(), strict=True))
    otherwise: Literal["out_of_reach", "pending"] = "out_of_reach" if sample.logs else "pending"
    return [
        FeatureOfLog(
            feature=f, value=value, status="explained" if n_games[f] else otherwise, n_games=n_games[f]
        )
        for f, (value,) in spec.features.items()
    ] + [FeatureOfLog(feature=f, value=None, status="undefined", n_games=0) for f in spec.undefined]


def _explained(cell: Cell) -> MetricExplanation:
    arrays, study = cell.arrays, cell.arrays.study
    given = [(log, cell.miner, cell.metric) for log in np.flatnonzero(arrays.origins == "given")]
    means = group_means(cell.shapley, cell.features, len(arrays.features))
    positions = {name: arrays.lattice.features.index(name) for name in study.spec.features}
    return MetricExplanation(
        miner=arrays.miners[cell.miner],
        metric=arrays.metrics[cell.metric],
        measured=or_none(study.values[given[0]]) if given else None,
        cause=_CAUSES.get(int(study.states[given[0]])) if given else None,
        empty=or_none(cell.utility[0]),
        masked=or_none(cell.utility[-1]) if arrays.exact else None,
        contributions={name: or_none(means.mean[at]) for name, at in positions.items()},
        n_games={name: int(means.n[at]) for name, at in positions.items()},
    )

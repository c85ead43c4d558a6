"""The answer of a study of one log."""

from typing import Literal

import pandas as pd
from pydantic import BaseModel, Field, computed_field

from shaining.analyses.games.blame import HarmfulPair
from shaining.analyses.games.combinations import Combination
from shaining.analyses.names import metric_name, miner_name
from shaining.analyses.rows import OTHER_FEATURES, Measurability
from shaining.metrics import Cause
from shaining.specs.estimates import Bounds
from shaining.specs.expected import LeftOut, NoExpectation
from shaining.specs.kinds import ActivityOfLog, MaskEffect, Sampling, ScoreOn
from shaining.specs.precision import WHOLE_CASES, HeldPrecision
from shaining.specs.valuation import AttributionMethod, Baseline
from shaining.studies.kinds.words import enumerated, in_sentence

DOES_NOT_HOLD = "The explanation does not hold for this log"
Status = Literal["explained", "undefined", "out_of_reach", "unexplained", "pending"]

Verdict = Literal[
    "confirmed",
    "opposite",
    "smaller",
    "larger",
    "unforeseen",
    "outweighed",
    "no_change",
    "unclear",
    "unmeasured",
]
VERDICT_NAMES: dict[Verdict, str] = {
    "confirmed": "confirmed",
    "opposite": "contradicted",
    "smaller": "far smaller",
    "larger": "far larger",
    "unforeseen": "not foreseen",
    "outweighed": "outweighed",
    "no_change": "no change",
    "unclear": "unclear",
    "unmeasured": "not measured",
}


class FeatureOfLog(BaseModel):
    feature: str
    value: float | None
    status: Status = Field(
        description="`out_of_reach`: the study has no logs with such a value. `unexplained`: it has none "
        "like this log in another way."
    )
    n_games: int = Field(description="The games that hold it and have logs for all their coalitions.")


class Check(BaseModel):
    """What it measures to act on one feature's contribution, by the mask that changes the feature.

    The model is mined from the masked log and scored on it, as when that log is evaluated by itself.
    """

    mask: str
    value_after: float | None = Field(description="The feature's value on the masked log.")
    measured: float | None = Field(description="The metric on the masked log.")
    cause: Cause | None = Field(description="Why `measured` is absent.")
    change: float | None = Field(description="From the log itself to the masked log, as measured.")
    estimated: bool = Field(description="`change` rests on an estimate.")
    expected_change: float | None = Field(description="As the study expects it, from all features.")
    contribution_change: float | None = Field(
        description="How far this feature's contribution moves. It is 0 if the feature keeps its value."
    )
    verdict: Verdict = Field(
        description="Of `change` against `contribution_change`. `opposite` and `smaller` contradict the "
        "contribution. `smaller` and `larger` are by more than a factor of three. `unforeseen`: next to "
        "no change was promised. `outweighed`: the other features that the mask changes count for more, "
        "as the study expects."
    )
    actionable: bool = Field(
        False, description="The explanation holds, the verdict is `confirmed`, and the metric gets better."
    )
    sentence: str = Field("", description="The verdict in words.")

    @computed_field(description="The verdict is `opposite` or `smaller`.")  # type: ignore[prop-decorator]
    @property
    def contradicts(self) -> bool:
        return self.verdict in ("opposite", "smaller")


class MetricExplanation(Measurability):
    """One miner's result on one metric, and what each player adds to it."""

    miner: str
    metric: str
    holds: bool | None = Field(
        None,
        description="For features: whether `measured` lies in the expected interval. Null if that cannot be "
        "told, as for an absent value, a run time, or an estimate that may lie on either side.",
    )
    caution: str | None = Field(
        None,
        description="Why `holds` is not true, or why activities have no shares. Show it before all else.",
    )
    finding: str | None = Field(None, description="What stands out, in words.")
    measured: float | None = Field(description="On the log itself.")
    cause: Cause | None = Field(description="Why `measured` is absent.")
    empty: float | None = Field(description="v(empty). For masks it equals `measured`.")
    masked: float | None = Field(description="For masks: with all of them, `empty` plus the contributions.")
    contributions: dict[str, float | None] = Field(
        description=f"Each player's Shapley value. `{OTHER_FEATURES}` stands for all the predictors."
    )
    n_games: dict[str, int]
    alone: dict[str, float | None] = Field(
        {},
        description="What each mask changes alone, or what `drop_activities` does for each activity.",
    )
    most_blamed: list[str] = Field(
        [], description="Up to five activities whose intervals of harm lie clearly above those of all others."
    )
    pairs: list[HarmfulPair] = Field([], description="For activities: up to ten, the worst first.")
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
    attribution: AttributionMethod = Field("conditional", description="That of the contributions.")
    checks: dict[str, Check] = Field({}, description="For features: by each that a mask changes.")

    @property
    def rests_on_estimates(self) -> bool:
        return bool(self.estimated or self.share_estimated or any(c.estimated for c in self.checks.values()))


class Explanation(BaseModel):
    kind: Literal["features", "masks", "activities"]
    log_id: str
    baseline: Baseline
    attribution: AttributionMethod = "conditional"
    partial: bool
    precision: HeldPrecision = Field(WHOLE_CASES, description="As in the study's spec.")
    score_on: ScoreOn | None = None
    source: str | None = Field(None, description="The shipped study that the expectations come from.")
    features: list[FeatureOfLog] = []
    masks: list[MaskEffect] = []
    activities: list[ActivityOfLog] = Field([], description="The players, the most frequent first.")
    sampling: Sampling | None = Field(None, description="For activities.")
    results: list[MetricExplanation]
    best: list[Combination] = Field(
        [], description="For masks: each miner's best, by `fscore`, or without it by the first metric."
    )
    left_out: list[LeftOut] = Field([], description="As in a lookup, with the predictors.")
    notes: list[str] = []

    @computed_field(description="Where the explanation does not hold. Show it before all else.")  # type: ignore[prop-decorator]
    @property
    def warning(self) -> str | None:
        failing: dict[str, list[str]] = {}
        for result in self.results:
            if result.holds is False:
                failing.setdefault(result.miner, []).append(in_sentence(metric_name(result.metric)))
        if not failing:
            return None
        where = "; ".join(f"{enumerated(names)} of {miner_name(label)}" for label, names in failing.items())
        return f"{DOES_NOT_HOLD} where the measured value lies outside the expected interval: {where}."

    @property
    def leading_metric(self) -> str:
        """The metric that a summary is about. Fitness comes first, but many miners always reach 1."""
        metrics = [result.metric for result in self.results]
        return "precision" if "precision" in metrics else metrics[0]

    def frame(self, alone: bool = False) -> pd.DataFrame:
        """Return per miner and metric the measured value, and each player's share or its effect alone."""
        index = pd.MultiIndex.from_tuples(
            [(r.miner, r.metric) for r in self.results], names=["miner", "metric"]
        )
        by_shares = self.kind == "features" and not alone
        sums = {"baseline": "empty", "expected": "expected", "rest": "rest"} if by_shares else {}
        rows = [
            {
                **(r.alone if alone else r.contributions),
                **{name: getattr(r, key) for name, key in sums.items()},
            }
            for r in self.results
        ]
        frame = pd.DataFrame(rows, index, dtype=float)
        measured = pd.Series([r.measured for r in self.results], index, float)
        frame.insert(0, "measured", measured, allow_duplicates=True)  # An activity may have that name.
        if by_shares:
            frame.insert(0, "holds", pd.array([r.holds for r in self.results], "boolean"))
        frame.attrs = {"precision": self.precision, "attribution": self.attribution, "warning": self.warning}
        return frame

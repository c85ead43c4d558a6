"""What a study expects of one log, as far as another study's spec keeps it."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import BaseModel, Field

from shaining.specs.validation import Strict
from shaining.specs.valuation import AttributionMethod

NoExpectation = Literal["out_of_range", "far_from_all", "too_few_logs", "no_features", "no_complete_game"]


class LeftOut(BaseModel):
    feature: str
    value: float | None
    cause: Literal["below_range", "above_range", "undefined", "not_given", "not_in_study", "too_few_logs"]
    low: float | None = Field(description="The study's smallest value of the feature.")
    high: float | None


class Expected(Strict):
    """What a study expects of one miner on one metric for a log, under the baseline `prior`."""

    miner: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    cause: NoExpectation | None
    share_measured: float | None
    share_estimated: float | None = None
    baseline_value: float | None
    contributions: dict[str, float | None]
    half_widths: dict[str, float] = Field(description="Of the contributions' 95 % intervals.")
    masked_values: dict[str, float | None] = Field({}, description="`value` for the log under each mask.")
    masked_contributions: dict[str, float | None] = Field(
        {}, description="Each feature's contribution for the log under the mask that changes it."
    )


class Outlook(Strict):
    """What a study expects of a log under one attribution."""

    expected: list[Expected]
    left_out: list[LeftOut]
    notes: list[str]
    attribution: AttributionMethod = "conditional"

    def without_miners(self, labels: Sequence[str]) -> Self:
        return self.model_copy(update={"expected": [row for row in self.expected if row.miner not in labels]})


class Forecast(Outlook):
    study: str | None = Field(None, description="The shipped study that gave it.")
    marginal: Outlook | None = Field(None, description="The same under `marginal`. Earlier releases lack it.")

    def under(self, attribution: AttributionMethod) -> Outlook:
        return self.marginal if attribution == "marginal" and self.marginal else self

    def without_miners(self, labels: Sequence[str]) -> Self:
        marginal = self.marginal and self.marginal.without_miners(labels)
        return super().without_miners(labels).model_copy(update={"marginal": marginal})

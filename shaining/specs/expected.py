"""What a study expects of one log, as far as another study's spec keeps it."""

from typing import Literal

from pydantic import BaseModel, Field

from shaining.specs.validation import Strict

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


class Forecast(Strict):
    study: str | None = Field(None, description="The shipped study that gave it.")
    expected: list[Expected]
    left_out: list[LeftOut]
    notes: list[str]

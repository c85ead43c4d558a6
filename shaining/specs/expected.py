"""What a study expects of one log, in the form in which another study's spec keeps it."""

from typing import Literal

from pydantic import Field

from shaining.specs.validation import Strict

NoExpectation = Literal["out_of_range", "far_from_all", "too_few_logs", "no_features", "no_complete_game"]


class Expected(Strict):
    """Under the baseline `prior`."""

    miner: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    cause: NoExpectation | None
    baseline_value: float | None
    contributions: dict[str, float | None]
    half_widths: dict[str, float] = Field(description="Of the contributions' 95 % intervals.")


class Forecast(Strict):
    study: str | None = Field(None, description="The shipped study that gave it.")
    expected: list[Expected]
    notes: list[str]

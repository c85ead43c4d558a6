"""The options of the built-in generators."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from shaining import limits
from shaining.specs.validation import Id, Strict


def _ascending(span: tuple[int, int]) -> tuple[int, int]:
    if span[0] > span[1]:
        raise ValueError(f"Write the range as [low, high]: {list(span)} descends.")
    return span


_Traces = Annotated[int, Field(ge=1, le=limits.MAX_GENERATED_TRACES)]
_Activities = Annotated[int, Field(ge=1, le=limits.MAX_GENERATED_ACTIVITIES)]
_TraceSpan = Annotated[tuple[_Traces, _Traces], AfterValidator(_ascending)]
_ActivitySpan = Annotated[tuple[_Activities, _Activities], AfterValidator(_ascending)]
_USUAL_EVENTS = 80_000
_REALISTIC_DRAW = 5  # times the work of a native one
_GediWeight = Literal["sequence", "choice", "parallel", "loop", "or", "silent", "duplicate", "lt_dependency"]
_GediRange = Annotated[list[Annotated[float, Field(ge=0, le=1)]], Field(min_length=1, max_length=2)]
_OPERATORS = "sequence", "choice", "parallel", "loop", "or"
# The weights of the paper's config, from which the native generator draws too.
GEDI_WEIGHTS: dict[str, list[float]] = {
    **{name: [0.01, 1.0] for name in ("sequence", "choice", "parallel", "loop", "silent", "lt_dependency")},
    "duplicate": [0.0],
    "or": [0.0],
}


class Space(Strict):
    """The sizes of the logs that a generator draws, each as [low, high]."""

    traces: _TraceSpan = (10, 300)
    activities: _ActivitySpan = (5, 30)

    @property
    def relative_size(self) -> float:
        """Traces times activities, with 1 for the default space. Most work grows about as this does."""
        default = Space()
        return sum(self.traces) * sum(self.activities) / (sum(default.traces) * sum(default.activities))

    @property
    def relative_draw(self) -> float:
        """The work of one draw, with 1 for the default space."""
        return self.relative_size

    @property
    def most_events(self) -> int:
        """The limit of events for a log. One with more is drawn again."""
        return limits.MAX_GENERATED_EVENTS


class RealisticOptions(Space):
    traces: _TraceSpan = (100, 50_000)
    activities: _ActivitySpan = (3, 150)
    max_events: int = Field(
        _USUAL_EVENTS,
        ge=100,
        le=limits.MAX_GENERATED_EVENTS,
        description="Of a log's variants together. A log with more is drawn again.",
    )

    @property
    def relative_size(self) -> float:
        """Work grows with variants, so the limit of events counts, and the number of cases hardly does."""
        return (
            sum(self.activities)
            / sum(RealisticOptions().activities)
            * (self.max_events / _USUAL_EVENTS) ** 0.5
        )

    @property
    def relative_draw(self) -> float:
        return _REALISTIC_DRAW * self.relative_size

    @property
    def most_events(self) -> int:
        return self.max_events


class GediOptions(Space):
    n_trials: int = Field(200, ge=1, le=100_000, description="Of the optimisation for each log.")
    config_space: dict[_GediWeight, _GediRange] = Field(
        {},
        validate_default=True,
        description="The weights of GEDI's tree generator, each as [low, high] or [fixed].",
    )

    @field_validator("config_space")
    @classmethod
    def _complete(cls, given: dict[str, list[float]]) -> dict[str, list[float]]:
        weights = {name: sorted(set(span)) for name, span in (GEDI_WEIGHTS | given).items()}
        if not any(max(weights[operator]) for operator in _OPERATORS):
            raise ValueError("It gives every operator the weight 0. Raise at least one.")
        return weights


class StoredOptions(Strict):
    log_ids: list[Id] = Field(
        [], max_length=limits.MAX_BASE_SAMPLE, validate_default=True, description="By default all uploads."
    )

    @field_validator("log_ids")
    @classmethod
    def _distinct(cls, given: list[str]) -> list[str]:
        if not given:
            raise ValueError("The generator 'stored' needs logs. List them under 'log_ids'.")
        return sorted(set(given))


class NoOptions(Strict):
    pass

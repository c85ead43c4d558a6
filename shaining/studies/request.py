"""A study as a user asks for it."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, model_validator

from shaining import limits
from shaining.logs.masks import Thresholds
from shaining.measuring.choices import MeasuringRequest
from shaining.specs.kinds import ScoreOn
from shaining.specs.parts import GeneratorSpec
from shaining.specs.spec import Baseline
from shaining.specs.validation import Id, Strict, shape_of
from shaining.studies.format_1 import is_format_1, upgraded_spec

_Number = Annotated[float, Field(strict=True, ge=-1e15, le=1e15)]


class Span(Strict):
    """`steps` equidistant values from `min` to `max`."""

    min: _Number
    max: _Number
    steps: int = Field(ge=1, le=limits.MAX_VALUES)


Targets = Annotated[
    Annotated[list[_Number], Field(max_length=limits.MAX_VALUES), Tag("plain")]
    | Annotated[Span, Tag("object")],
    Discriminator(shape_of),
]


class _GeneratingRequest(MeasuringRequest):
    tolerance: dict[str, Annotated[_Number, Field(ge=0)]] = Field(
        {}, description="Per feature. By default half the smallest gap between its values."
    )
    max_players: int | None = Field(None, ge=1, le=limits.MAX_PLAYERS)
    replicates: int = Field(3, ge=1, le=limits.MAX_REPLICATES)
    seed: int = Field(0, ge=0, lt=2**53)
    baseline: Baseline = "prior"
    generator: GeneratorSpec = GeneratorSpec()
    base_sample: int | None = Field(None, ge=1, le=limits.MAX_BASE_SAMPLE)
    max_draws: int | None = Field(None, ge=1, le=limits.MAX_DRAWS, description="The base sample included.")
    search_draws: int | None = Field(None, ge=0, le=limits.MAX_DRAWS)


class StudyRequest(_GeneratingRequest):
    """A study of a grid of feature values. Only `features`, or a `preset`, is required."""

    kind: Literal["grid"] = "grid"
    preset: str | None = None
    features: dict[str, Targets] | None = Field(None, max_length=limits.MAX_FEATURES)

    @model_validator(mode="before")
    @classmethod
    def _from_a_stored_spec(cls, given: Any) -> Any:
        """A grid's stored spec can be asked for again. Its `scales` follow from its metrics."""
        if not isinstance(given, dict):
            return given
        current = upgraded_spec(given) if is_format_1(given) else given
        return {key: value for key, value in current.items() if key != "scales"}


class FeaturesRequest(_GeneratingRequest):
    """Explain a log by its own feature values. The generator's space is sized to it, unless it is given."""

    kind: Literal["features"]
    log_id: Id
    features: list[str] | None = Field(
        None, min_length=1, max_length=limits.MAX_FEATURES, description="By default the paper's eight."
    )


class MasksRequest(MeasuringRequest):
    """Explain a log by taking characteristics out of it."""

    kind: Literal["masks"]
    log_id: Id
    thresholds: Thresholds = Thresholds()
    score_on: ScoreOn = Field("original", description="The log that a masked log's model is scored on.")


def _kind(request: Any) -> Any:
    return request.get("kind", "grid") if isinstance(request, Mapping) else getattr(request, "kind", None)


AnyStudyRequest = Annotated[
    Annotated[StudyRequest, Tag("grid")]
    | Annotated[FeaturesRequest, Tag("features")]
    | Annotated[MasksRequest, Tag("masks")],
    Discriminator(
        _kind,
        custom_error_type="kind",
        custom_error_message="Give an object whose 'kind' is 'grid' (the default), 'features' or 'masks'",
    ),
]

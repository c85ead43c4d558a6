"""A study as a user asks for it."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag, field_validator, model_validator

from shaining import limits
from shaining.logs.masks import DEFAULT_MASKS, MaskChoice, Thresholds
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


class Bins(Strict):
    """Intervals that each hold about the same share of the generator's logs."""

    bins: int = Field(ge=1, le=limits.MAX_BINS)


class Edges(Strict):
    """The intervals between these edges. The first and the last edge may be null, for no bound."""

    edges: list[_Number | None] = Field(min_length=2, max_length=limits.MAX_BINS + 1)
    values: list[_Number] | None = Field(
        None,
        description="What results call each interval. By default the median of the generator's logs in it.",
    )

    @model_validator(mode="after")
    def _ascend(self) -> Self:
        if None in self.edges[1:-1]:
            raise ValueError("Only the first and the last edge can be null.")
        edges = [edge for edge in self.edges if edge is not None]
        if edges != sorted(set(edges)):
            raise ValueError("Give the edges in ascending order, each once.")
        if self.values is not None and not (
            len(self.values) == len(self.edges) - 1
            and self.values == sorted(set(self.values))
            and all(
                (low is None or low <= value) and (high is None or value <= high)
                for (low, high), value in zip(pairwise(self.edges), self.values, strict=True)
            )
        ):
            raise ValueError("Give one value inside each interval, or leave 'values' out.")
        return self


def _form(targets: Any) -> str:
    keys = dict(targets) if shape_of(targets) == "object" else {}
    return "binned" if "bins" in keys else "edged" if "edges" in keys else shape_of(targets)


Targets = Annotated[
    Annotated[list[_Number], Field(max_length=limits.MAX_VALUES), Tag("plain")]
    | Annotated[Span, Tag("object")]
    | Annotated[Bins, Tag("binned")]
    | Annotated[Edges, Tag("edged")],
    Discriminator(_form),
]


class _GeneratingRequest(MeasuringRequest):
    tolerance: dict[str, Annotated[_Number, Field(ge=0)]] = Field(
        {}, description="Per feature. By default half the smallest gap between its values."
    )
    predictors: list[str] | None = Field(
        None,
        max_length=limits.MAX_FEATURES,
        description="Further fast features from which `lookup` predicts. By default those of `real-life`, "
        "and none if an explanation names its features.",
        exclude_if=lambda names: names is None,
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
        request = {key: value for key, value in current.items() if key != "scales"}
        features, edges = request.get("features"), request.get("edges")
        if isinstance(features, dict) and isinstance(edges, dict) and edges.keys() <= features.keys():
            bins = {
                name: {"edges": own, "values": features[name]} for name, own in request.pop("edges").items()
            }
            request["features"] = features | bins
        return request


class FeaturesRequest(_GeneratingRequest):
    """Explain a log by its own feature values. Without further settings, the study `real-life` answers."""

    kind: Literal["features"]
    log_id: Id
    features: list[str] | None = Field(
        None,
        min_length=1,
        max_length=limits.MAX_FEATURES,
        description="By default the players of `real-life`.",
    )
    generator: GeneratorSpec = GeneratorSpec(name="realistic")

    @field_validator("generator", mode="before")
    @classmethod
    def _realistic_unless_named(cls, given: Any) -> Any:
        return {"name": "realistic", **given} if isinstance(given, Mapping) else given


class MasksRequest(MeasuringRequest):
    """Explain a log by taking characteristics out of it."""

    kind: Literal["masks"]
    log_id: Id
    masks: MaskChoice = Field(
        list(DEFAULT_MASKS), min_length=1, description="The players: names, or each with its threshold."
    )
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

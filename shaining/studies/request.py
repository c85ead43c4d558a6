"""A study as a user asks for it."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator, model_validator

from shaining import limits
from shaining.errors import InputError
from shaining.execution import Limits
from shaining.logs.masks import DEFAULT_MASKS, MaskChoice, Thresholds
from shaining.measuring.choices import MeasuringRequest
from shaining.specs.kinds import ScoreOn
from shaining.specs.parts import GeneratorSpec
from shaining.specs.spec import Baseline
from shaining.specs.validation import Id, Strict, refuse_repeats, shape_of
from shaining.studies.format_1 import is_format_1, upgraded_spec
from shaining.studies.presets import PRESETS

_Number = Annotated[float, Field(strict=True, ge=-1e15, le=1e15)]


class Span(Strict):
    """`steps` equidistant values from `min` to `max`."""

    min: _Number
    max: _Number
    steps: int = Field(ge=1, le=limits.MAX_VALUES)


def values_of(name: str, targets: list[float] | Span) -> list[float]:
    """In ascending order. Raises `InputError`."""
    if isinstance(targets, Span):
        if targets.min > targets.max or (targets.steps == 1 and targets.min != targets.max):
            raise InputError(f"The range of {name} needs 'min' below 'max' and at least 2 'steps'.")
        # Twelve digits keep a value as users would type it: 0.3, not 0.30000000000000004.
        targets = [float(f"{value:.12g}") for value in np.linspace(targets.min, targets.max, targets.steps)]
    if not targets:
        raise InputError(f"The list of values of {name} is empty. Give it at least one value.")
    refuse_repeats(f"{name} value", targets)
    return sorted(value + 0.0 for value in targets)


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


_Listed = Annotated[list[_Number], Field(max_length=limits.MAX_VALUES), Tag("plain")]
_Spanned = Annotated[Span, Tag("object")]
Targets = Annotated[
    _Listed | _Spanned | Annotated[Bins, Tag("binned")] | Annotated[Edges, Tag("edged")],
    Discriminator(_form),
]


def _realistic_unless_named(given: Any) -> Any:
    return {"name": "realistic", **given} if isinstance(given, Mapping) else given


_Realistic = Annotated[GeneratorSpec, BeforeValidator(_realistic_unless_named)]


class _SamplingRequest(MeasuringRequest):
    max_players: int | None = Field(None, ge=1, le=limits.MAX_PLAYERS)
    seed: int = Field(0, ge=0, lt=2**53)
    baseline: Baseline = "prior"


class _GeneratingRequest(_SamplingRequest):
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
    replicates: int = Field(3, ge=1, le=limits.MAX_REPLICATES)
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
    generator: _Realistic = GeneratorSpec(name="realistic")


class FactorsRequest(_SamplingRequest):
    """Set the generator's settings, or miners' parameters, and attribute the change to them."""

    kind: Literal["factors"] = "factors"
    preset: str | None = None
    factors: dict[str, Annotated[_Listed | _Spanned, Discriminator(shape_of)]] | None = Field(
        None, max_length=limits.MAX_FEATURES, description="The values of each. GET /v1/factors lists them."
    )
    replicates: int = Field(
        30,
        ge=2,
        le=limits.MAX_REPLICATES,
        description="The processes, each of which is played under every coalition.",
    )
    generator: _Realistic = GeneratorSpec(name="realistic")
    limits: Limits = Field(
        Limits(), validate_default=True, description="By default 10 seconds and 200,000 states."
    )

    @field_validator("limits")
    @classmethod
    def _with_tighter_defaults(cls, given: Limits) -> Limits:
        """A hard process comes once per coalition. Defaults stay unset, so that a server may lower them."""
        tighter: dict[str, Any] = {"seconds": 10.0, "states": 200_000, **given.model_dump(exclude_unset=True)}
        return Limits.model_construct(given.model_fields_set, **tighter)

    @model_validator(mode="before")
    @classmethod
    def _from_a_stored_spec(cls, given: Any) -> Any:
        """A stored spec has its factors as `features`, and the other kinds' keys empty."""
        if not (isinstance(given, dict) and {"features", "scales"} <= given.keys()):
            return given
        unused = ("features", "scales", *(key for key in given.keys() - cls.model_fields if not given[key]))
        return {"factors": given["features"]} | {key: given[key] for key in given if key not in unused}


class MasksRequest(MeasuringRequest):
    """Explain a log by taking characteristics out of it."""

    kind: Literal["masks"]
    log_id: Id
    masks: MaskChoice = Field(
        list(DEFAULT_MASKS), min_length=1, description="The players: names, or each with its threshold."
    )
    thresholds: Thresholds = Thresholds()
    score_on: ScoreOn = Field("original", description="The log that a masked log's model is scored on.")


def kind_of(request: Any) -> Any:
    """As it is named, or else as its `factors` or its preset imply."""
    if not isinstance(request, Mapping):
        return getattr(request, "kind", None)
    implied = "factors" if "factors" in request else PRESETS.get(str(request.get("preset")), {}).get("kind")
    return request.get("kind", implied or "grid")


REQUESTS: dict[str, type[MeasuringRequest]] = {
    "grid": StudyRequest,
    "factors": FactorsRequest,
    "features": FeaturesRequest,
    "masks": MasksRequest,
}
AnyStudyRequest = Annotated[
    Annotated[StudyRequest, Tag("grid")]
    | Annotated[FactorsRequest, Tag("factors")]
    | Annotated[FeaturesRequest, Tag("features")]
    | Annotated[MasksRequest, Tag("masks")],
    Discriminator(
        kind_of,
        custom_error_type="kind",
        custom_error_message="Give an object whose 'kind' is 'grid' (the default), 'factors', 'features' "
        "or 'masks'",
    ),
]

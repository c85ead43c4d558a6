"""A study as a user asks for it, and the checks of its fields."""

from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Discriminator, Field, Tag, TypeAdapter, field_validator, model_validator

from shaining import limits
from shaining.errors import InputError, unknown_name
from shaining.execution import Limits
from shaining.features import REAL_LIFE_FEATURES, find_feature
from shaining.generators import GENERATORS, options_of
from shaining.logs.masks import DEFAULT_MASKS, Thresholds
from shaining.measuring.choices import MeasuringRequest, Metrics, Miners, resolve_miners
from shaining.metrics import METRICS
from shaining.specs.fields import (
    AllowedLimits,
    ChosenMasks,
    Context,
    FeatureName,
    LogId,
    MetricName,
    checked,
)
from shaining.specs.kinds import ScoreOn
from shaining.specs.parts import GeneratorSpec
from shaining.specs.precision import WHOLE_CASES, PrecisionChoice
from shaining.specs.spec import check_players
from shaining.specs.validation import Mistakes, Strict, parse, within
from shaining.specs.valuation import AttributionMethod, Baseline
from shaining.studies.factors import factors_generator, find_factor, with_their_miners
from shaining.studies.format_1 import is_format_1, upgraded_spec
from shaining.studies.presets import PRESETS
from shaining.studies.targets import FactorValues, Targets

_LOG_IDS = TypeAdapter(list[LogId])


def _check_preset(name: str, context: Context) -> None:
    if name not in PRESETS:
        raise unknown_name("preset", name, PRESETS)
    kind = requested_kind(PRESETS[name])
    if kind != (asked := context.fields.get("kind", kind)):
        raise InputError(
            f"The preset {name!r} is of the kind {kind!r}, and the request of the kind {asked!r}. "
            "Use another preset, or none."
        )


def _check_generator(asked: GeneratorSpec, context: Context) -> None:
    with within("name"):
        if GENERATORS[asked.name].name == "masks":
            raise InputError(
                "The generator 'masks' works on one log. Ask for 'kind': 'masks' with a 'log_id'."
            )
    # A server fills in all its uploads later.
    uploads = {"log_ids": ["all"]} if asked.name == "stored" and "log" in context.finders else {}
    with Mistakes() as mistakes:
        with mistakes.at():
            options_of(GeneratorSpec.model_validate(uploads | asked.model_dump()))
        with mistakes.at("log_ids"):
            parse(_LOG_IDS, asked.options.get("log_ids") or [], context)


def _check_any_feature(features: Mapping[str, Any] | None, context: Context) -> None:
    if not features and "preset" in context.fields:
        raise InputError(f"Name at least one feature under 'features', or a preset: {', '.join(PRESETS)}.")


def _choose_default_features(names: list[str] | None, context: Context) -> None:
    for name in REAL_LIFE_FEATURES if names is None else ():
        context.choose("feature", name)


def _check_factor(name: str, context: Context) -> None:
    if "." in name and "miners" not in context.fields:
        # A miner's parameter cannot be looked up until the miners are right.
        context.player = None
        context.chosen["factor"].append(None)
        return
    miners = resolve_miners(context.fields.get("miners") or with_their_miners([name]))
    context.choose_player("factor", name, lambda name: find_factor(name, miners))


def _check_any_factor(factors: Mapping[str, Any] | None, context: Context) -> None:
    if not factors and "preset" in context.fields:
        raise InputError("Name at least one factor under 'factors', as in {\"noise\": [0, 0.05, 0.2]}.")


def refuse_without_process(metric: str, generator: str) -> None:
    if METRICS[metric].needs_process and not GENERATORS[generator].play_fresh:
        raise InputError(
            f"The metric {metric!r} needs the process behind each log, which only a study on 'native' or "
            "'realistic' logs knows. Use 'generalization' for other logs."
        )


def _check_measurable(metric: str, context: Context) -> None:
    if generator := context.fields.get("generator"):
        refuse_without_process(metric, generator.name)


def _check_max_players(max_players: int | None, context: Context) -> None:
    for player in ("feature", "factor"):
        if max_players and context.chosen[player]:
            check_players(max_players, len(context.chosen[player]), player)


def _check_tolerance(name: str, context: Context) -> None:
    feature, players = find_feature(name), context.chosen["feature"]
    if players and feature not in players:
        raise InputError(f"'tolerance' names {name!r}, which is not among the study's features. Remove it.")
    if feature in context.chosen["binned"]:
        raise InputError(f"'tolerance' names {name!r}, whose bins have edges instead. Remove it.")


def _check_predictor(name: str, context: Context) -> None:
    generator = context.fields.get("generator")
    if generator and not GENERATORS[generator.name].keeps_features:
        raise InputError(f"The generator {generator.name!r} keeps no feature values. Remove 'predictors'.")
    if not (feature := context.choose("predictor", name, find_feature)).fast:
        raise InputError(f"The feature {feature.name!r} is too slow to be a predictor. Choose a fast one.")


def check_draws(max_draws: int | None, base_sample: int | None) -> None:
    if max_draws and base_sample and max_draws < base_sample:
        raise InputError(
            f"max_draws includes the base sample. Set it to at least base_sample, {base_sample}."
        )


def _realistic_unless_named(given: Any) -> Any:
    return {"name": "realistic", **given} if isinstance(given, Mapping) else given


_Preset = Annotated[str, checked(_check_preset)]
_MetricsOfOneLog = Metrics[
    Annotated[MetricName, checked(lambda name, _: refuse_without_process(name, "masks"))]
]
_Realistic = Annotated[GeneratorSpec, BeforeValidator(_realistic_unless_named)]


# pydantic validates the fields of a model's last base class first. These three classes are such bases, since
# the checks of the other fields depend on theirs.
class _Grid(Strict):
    kind: Literal["grid"] = "grid"
    preset: _Preset | None = None
    features: Annotated[dict[FeatureName, Targets] | None, checked(_check_any_feature)] = Field(
        None, max_length=limits.MAX_FEATURES, validate_default=True
    )
    generator: Annotated[GeneratorSpec, checked(_check_generator)] = GeneratorSpec()


class _FeaturesOfLog(Strict):
    kind: Literal["features"]
    log_id: LogId
    features: Annotated[list[FeatureName] | None, checked(_choose_default_features)] = Field(
        None,
        min_length=1,
        max_length=limits.MAX_FEATURES,
        validate_default=True,
        description="By default the players of `real-life`.",
    )
    generator: Annotated[_Realistic, checked(_check_generator)] = GeneratorSpec(name="realistic")


class _ManyMeasurements(MeasuringRequest):
    limits: AllowedLimits = Field(
        Limits(), validate_default=True, description="By default 10 seconds and 200,000 states."
    )

    @field_validator("limits")
    @classmethod
    def _with_tighter_defaults(cls, given: Limits) -> Limits:
        """A hard log comes once per coalition. Defaults stay unset, so that a server may lower them."""
        tighter: dict[str, Any] = {"seconds": 10.0, "states": 200_000, **given.model_dump(exclude_unset=True)}
        return Limits.model_construct(given.model_fields_set, **tighter)


class _Factors(_ManyMeasurements):
    kind: Literal["factors"] = "factors"
    preset: _Preset | None = None
    factors: Annotated[
        dict[Annotated[str, checked(_check_factor)], FactorValues] | None, checked(_check_any_factor)
    ] = Field(
        None,
        max_length=limits.MAX_FEATURES,
        validate_default=True,
        description="The values of each. GET /v1/factors lists them.",
    )


class _SamplingRequest(Strict):
    max_players: Annotated[int | None, checked(_check_max_players)] = Field(None, ge=1, le=limits.MAX_PLAYERS)
    seed: int = Field(0, ge=0, lt=2**53)
    baseline: Baseline = "prior"
    attribution: AttributionMethod | None = Field(
        None,
        description="What tables and figures show unless they are asked for the other. By default "
        "`marginal`, each feature's own effect. `conditional` is the paper's method, and its preset's.",
        exclude_if=lambda method: method is None,
    )
    precision: PrecisionChoice = WHOLE_CASES


class _GeneratingRequest(_SamplingRequest, MeasuringRequest):
    metrics: Metrics[Annotated[MetricName, checked(_check_measurable)]] = None
    tolerance: dict[
        Annotated[str, checked(_check_tolerance)], Annotated[float, Field(strict=True, ge=0, le=1e15)]
    ] = Field({}, description="Per feature. By default half the smallest gap between its values.")
    predictors: list[Annotated[str, checked(_check_predictor)]] | None = Field(
        None,
        max_length=limits.MAX_FEATURES,
        description="Further fast features from which `lookup` predicts. By default those of `real-life`, "
        "and none if an explanation names its features.",
        exclude_if=lambda names: names is None,
    )
    replicates: int = Field(3, ge=1, le=limits.MAX_REPLICATES)
    base_sample: int | None = Field(None, ge=1, le=limits.MAX_BASE_SAMPLE)
    max_draws: Annotated[
        int | None, checked(lambda n, context: check_draws(n, context.fields.get("base_sample")))
    ] = Field(None, ge=1, le=limits.MAX_DRAWS, description="The base sample included.")
    search_draws: int | None = Field(None, ge=0, le=limits.MAX_DRAWS)


class StudyRequest(_GeneratingRequest, _Grid):
    """A study of a grid of feature values. Only `features`, or a `preset`, is required."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_stored_spec(cls, given: Any) -> Any:
        """A grid's stored spec can be asked for again. Its `scales` and `controls` follow from the rest."""
        if not isinstance(given, dict):
            return given
        current = upgraded_spec(given) if is_format_1(given) else given
        request = {key: value for key, value in current.items() if key not in ("scales", "controls")}
        features, edges = request.get("features"), request.get("edges")
        if isinstance(features, dict) and isinstance(edges, dict) and edges.keys() <= features.keys():
            bins = {
                name: {"edges": ends, "values": features[name]} for name, ends in request.pop("edges").items()
            }
            request["features"] = features | bins
        return request


class FeaturesRequest(_GeneratingRequest, _FeaturesOfLog):
    """Explain a log by its own feature values. Without further settings, the study `real-life` answers."""

    try_masks: bool = Field(
        True,
        description="Also measure the log under each mask that changes one of the features. With the default "
        "features, that is up to five more logs to mine.",
    )


class FactorsRequest(_SamplingRequest, _Factors):
    """Set the generator's settings, or miners' parameters, and attribute the change to them."""

    replicates: int = Field(
        30,
        ge=2,
        le=limits.MAX_REPLICATES,
        description="The processes, each of which is played under every coalition.",
    )
    generator: Annotated[_Realistic, checked(lambda asked, _: factors_generator(asked))] = GeneratorSpec(
        name="realistic"
    )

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
    log_id: LogId
    metrics: _MetricsOfOneLog = None
    masks: ChosenMasks = Field(
        list(DEFAULT_MASKS), min_length=1, description="The players: names, or each with its threshold."
    )
    thresholds: Thresholds = Thresholds()
    score_on: ScoreOn = Field("original", description="The log that a masked log's model is scored on.")
    precision: PrecisionChoice = WHOLE_CASES


class ActivitiesRequest(_ManyMeasurements):
    """Explain a log by its activities."""

    kind: Literal["activities"]
    log_id: LogId
    miners: Miners | None = Field(
        None, description="By default `inductive`, and `directly-follows` with `keep` 1."
    )
    metrics: _MetricsOfOneLog = Field(
        None, description="By default `precision`, and with `miners` also `fscore`."
    )
    coalitions: int | None = Field(
        None,
        ge=1,
        le=limits.MAX_DRAWN_COALITIONS,
        description="The most sets of activities to measure. By default 2,047, or fewer in a large log.",
    )
    seed: int = Field(0, ge=0, lt=2**53)
    precision: PrecisionChoice = WHOLE_CASES


def requested_kind(request: Any) -> Any:
    """Return the kind that a request names, or else the one that its `factors` or its preset imply."""
    if not isinstance(request, Mapping):
        return getattr(request, "kind", None)
    implied = "factors" if "factors" in request else PRESETS.get(str(request.get("preset")), {}).get("kind")
    return request.get("kind", implied or "grid")


LogRequest = FeaturesRequest | MasksRequest | ActivitiesRequest
Request = TypeVar("Request", bound=Strict)
REQUESTS: dict[str, type[Any]] = {
    "grid": StudyRequest,
    "factors": FactorsRequest,
    "features": FeaturesRequest,
    "masks": MasksRequest,
    "activities": ActivitiesRequest,
}
AnyStudyRequest = Annotated[
    Annotated[StudyRequest, Tag("grid")]
    | Annotated[FactorsRequest, Tag("factors")]
    | Annotated[FeaturesRequest, Tag("features")]
    | Annotated[MasksRequest, Tag("masks")]
    | Annotated[ActivitiesRequest, Tag("activities")],
    Discriminator(
        requested_kind,
        custom_error_type="kind",
        custom_error_message="Give an object whose 'kind' is 'grid' (the default), 'factors', 'features', "
        "'masks' or 'activities'",
    ),
]


def with_preset(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the request with its preset's keys in place of those that it leaves out or sets to null."""
    preset = PRESETS.get(str(given.get("preset")), {})
    if requested_kind(preset) != requested_kind(given):
        return dict(given)
    filled = dict(given) | {key: value for key, value in preset.items() if given.get(key) is None}
    if "limits" in preset and isinstance(given.get("limits"), Mapping):
        filled["limits"] = preset["limits"] | dict(given["limits"])
    return filled


def expanded(request: Request) -> Request:
    """Return the request with its preset's keys, as if they had been given."""
    return parse(type(request), with_preset(request.model_dump(exclude_unset=True)))


def check_study(given: Mapping[str, Any], context: Context, kinds: Collection[str] = tuple(REQUESTS)) -> Any:
    """Reads the request for a study of one of these kinds, and raises one `InputError` for its mistakes.

    It is checked together with its preset, and returned without the preset's keys.
    """
    if (kind := str(requested_kind(given))) not in kinds:
        raise _unknown_kind(given, context, kinds)
    # A server lowers a preset's limits to its own, and refuses only those that the request states.
    request = parse(REQUESTS[kind], with_preset(given) | {"limits": given.get("limits", {})}, context)
    return parse(REQUESTS[kind], given) if given.get("preset") else request


def _unknown_kind(given: Mapping[str, Any], context: Context, kinds: Collection[str]) -> InputError:
    """The error also has the mistakes in the other keys, read as the kind that has most of those keys."""
    nearest = min(kinds, key=lambda kind: len(given.keys() - REQUESTS[kind].model_fields.keys()))
    mistakes = Mistakes()
    mistakes.add(InputError(f"Set it to one of {', '.join(map(repr, kinds))}, or leave it out."), "kind")
    with mistakes.at():
        check_study({**given, "kind": nearest}, context)
    mistakes.found = [mistake for mistake in mistakes.found if mistake.path and mistake.path[0] in given]
    return mistakes.error()

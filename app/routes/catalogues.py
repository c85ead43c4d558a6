"""The catalogues of this server's features, factors, miners, masks, metrics, generators and presets."""

from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import AfterValidator, Field

from app.http.downloads import offers
from app.http.paging import Paging, page_of
from app.http.route import checked_in_request, new_router
from shaining.advice.request import ADVISED_MINERS
from shaining.features import FEATURES, find_feature
from shaining.features.usual_ranges import UsualRange
from shaining.generators import GENERATORS
from shaining.logs.masks import DEFAULT_MASKS, MASKS, Threshold, Thresholds, describe_mask
from shaining.metrics import DEFAULT_METRICS, METRICS
from shaining.miners import DEFAULT_MINERS, MINERS, Parameter
from shaining.schemas import Answer, Items
from shaining.studies import factors
from shaining.studies.presets import PRESETS

router = new_router("/v1", "catalogues")


class WholePaging(Paging):
    """A catalogue is short, so its first page holds all of it."""

    limit: int = Field(1000, ge=0, le=10_000)


def _known(kind: str) -> AfterValidator:
    return checked_in_request(lambda name, context: context.find(kind, name))


class FeatureFilter(WholePaging):
    feature: list[Annotated[str, _known("feature")]] = Field([], description="A name or short name.")


class MinerFilter(WholePaging):
    miner: list[Annotated[str, _known("miner")]] = Field([])


class MetricFilter(WholePaging):
    metric: list[Annotated[str, _known("metric")]] = Field([])


Whole = Annotated[WholePaging, Query()]


class Part(Answer):
    name: str
    description: str


class FeatureInfo(Part):
    short: str | None = Field(description="The paper's eight also answer to this name.")
    paper_range: tuple[float, float] | None
    low: float | None = Field(description="No log with events has less. Null if no bound is known.")
    high: float | None
    usual: dict[str, UsualRange] = Field(description="By the name of the generator whose logs were measured.")
    is_count: bool
    is_share: bool = Field(description="It is a part of a whole, and reads well as a percentage.")
    fast: bool = Field(description="If not, FEEED or a plug-in computes it, which can take much longer.")


class FactorInfo(Part):
    low: float = Field(description="The least value that a study can set.")
    high: float
    suggested: list[float] = Field(description="Values to start with.")
    is_count: bool
    is_share: bool


class MinerInfo(Part):
    parameters: dict[str, Parameter]
    default: bool = False
    advised: bool = Field(False, description="Whether advice tries it when a request names no miners.")


class MaskInfo(Part):
    threshold: str | None = Field(
        description="Its key among the `thresholds` of a masks study, if it has one."
    )
    value: Threshold = Field(
        description="The default threshold, for which `description` says what it removes. It is an empty "
        "list if the mask takes the names of activities, which a request then has to give."
    )
    default: bool = Field(description="Whether it plays in a masks study that names no masks.")


class MetricInfo(Part):
    higher_is_better: bool
    low: float | None = Field(description="The least value that it can have, if that is known.")
    high: float | None
    needs_process: bool = Field(description="Whether it has a value only on the generated logs of a study.")
    default: bool = Field(False, description="Whether it is measured when a request names no metrics.")


class GeneratorInfo(Part):
    options: dict[str, Any] = Field(description="The JSON Schema of what a request may set beside its name.")


class Preset(Answer):
    name: str
    request: dict[str, Any] = Field(description="What the preset stands for in POST /v1/studies.")


def _catalogue(parts: Iterable[object], row: type[Part], paging: Paging, name: str) -> Response:
    return page_of([row.model_validate(part, from_attributes=True) for part in parts], paging, row, name)


@router.get("/features", response_model=Items[FeatureInfo], responses=offers("text/csv"))
async def list_features(query: Annotated[FeatureFilter, Query()]) -> Response:
    """List the features of logs. A study's target outside `low` and `high` gets a 422."""
    return _catalogue(
        [find_feature(name) for name in query.feature] or FEATURES, FeatureInfo, query, "features"
    )


@router.get("/factors", response_model=Items[FactorInfo], responses=offers("text/csv"))
async def list_factors(paging: Whole) -> Response:
    """List what a study of the kind `factors` can set: generator settings and miner parameters."""
    return _catalogue(factors.list_factors(), FactorInfo, paging, "factors")


@router.get("/miners", response_model=Items[MinerInfo], responses=offers("text/csv"))
async def list_miners(query: Annotated[MinerFilter, Query()]) -> Response:
    chosen = [MINERS[name] for name in query.miner] or MINERS
    miners = (
        vars(miner) | {"default": miner.name in DEFAULT_MINERS, "advised": miner.name in ADVISED_MINERS}
        for miner in chosen
    )
    return _catalogue(miners, MinerInfo, query, "miners")


@router.get("/masks", response_model=Items[MaskInfo], responses=offers("text/csv"))
async def list_masks(paging: Whole) -> Response:
    masks = [
        MaskInfo(
            name=name,
            description=describe_mask(name, value),
            threshold=MASKS[name].threshold,
            value=value,
            default=name in DEFAULT_MASKS,
        )
        for name, value in Thresholds().of(MASKS).items()
    ]
    return page_of(masks, paging, MaskInfo, "masks")


@router.get("/metrics", response_model=Items[MetricInfo], responses=offers("text/csv"))
async def list_metrics(query: Annotated[MetricFilter, Query()]) -> Response:
    chosen = [METRICS[name] for name in query.metric] or METRICS
    metrics = (vars(metric) | {"default": metric.name in DEFAULT_METRICS} for metric in chosen)
    return _catalogue(metrics, MetricInfo, query, "metrics")


@router.get("/generators", response_model=Items[GeneratorInfo], responses=offers("text/csv"))
async def list_generators(paging: Whole) -> Response:
    described = (vars(one) | {"options": one.options.model_json_schema()} for one in GENERATORS)
    return _catalogue(described, GeneratorInfo, paging, "generators")


@router.get("/presets", response_model=Items[Preset], responses=offers("text/csv"))
async def list_presets(paging: Whole) -> Response:
    return page_of(
        [Preset(name=name, request=request) for name, request in PRESETS.items()], paging, Preset, "presets"
    )

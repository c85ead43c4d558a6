"""What masks do alone and together. A Shapley value is neither: it is a mask's share of what all do."""

import numpy as np
from pydantic import BaseModel, Field

from shaining.analyses.games.arrays import StudyArrays
from shaining.analyses.games.gaps import utility_spans
from shaining.logs.masks import Threshold
from shaining.numerics.arrays import or_none
from shaining.specs.estimates import EstimatedMetrics, MetricBounds, estimate_fields
from shaining.specs.kinds import MasksSpec
from shaining.specs.parts import Scale
from shaining.specs.study import Study

# Removing data is not worth a gain of less than this share of the metric's range, or else of its value.
_NEGLIGIBLE = 0.005


class Combination(BaseModel):
    """The fewest masks with which a miner comes within `negligible` of its best value of a metric."""

    miner: str
    metric: str
    masks: dict[str, Threshold] = Field(description="As an evaluation takes them. Empty if none helps.")
    value: float
    negligible: float = Field(
        0, description="No other combination gains more. It is 0.5 % of the metric's range, or of its value."
    )
    log_id: str = Field(description="The masked log.")
    metrics: dict[str, float | None] = Field(description="All that was measured with these masks.")
    estimated: EstimatedMetrics = []
    bounds: MetricBounds = {}
    unclear: bool = Field(
        False,
        description="Another combination may do better, since some are estimated or could not be scored.",
    )


def negligible_change(scale: Scale | None, value: float) -> float:
    """Return how far a metric with this value may change without that being worth a mask."""
    if scale and scale.low is not None and scale.high is not None:
        return _NEGLIGIBLE * (scale.high - scale.low)
    return _NEGLIGIBLE * abs(value)


def effects_alone(study: Study, spec: MasksSpec, miner: int, metric: int) -> dict[str, float | None]:
    """Return what each mask changes when no other acts."""
    values = study.utilities().value[:, miner, metric]
    number_of = {tuple(spec.lattice.coalition(number)): number for number in range(len(values))}
    return {name: or_none((values[number_of[name,]] - values[0]).round(12)) for name in spec.features}


def best_combination(arrays: StudyArrays, spec: MasksSpec, miner: int, metric: int) -> Combination | None:
    """Return the fewest masks that give about the best value, or None until all combinations are measured."""
    study, values, name = arrays.study, arrays.utilities.value[:, miner], spec.metrics[metric]
    merits = (spec.direction(name) * values[:, metric]).round(12)
    if study.partial or np.isnan(merits).all():
        return None
    # Masks are worth only a gain that holds wherever the estimates lie in their spans.
    least, most = (spec.direction(name) * utility_spans(arrays, metric)[:, miner, :: spec.direction(name)]).T
    slack, scored = negligible_change(spec.scales.get(name), np.nanmax(merits)), ~np.isnan(merits)
    close = np.flatnonzero(scored & (most.round(12) >= least[scored].max().round(12) - slack)).tolist()
    best = min(close, key=lambda n: (len(spec.masks_of(n)), -merits[n]))
    log = study.sample.log_of[study.sample.coalition_of == best][0]
    metrics = {each: study.value_at((log, miner, at)) for at, each in enumerate(spec.metrics)}
    return Combination(
        miner=spec.labels[miner],
        metric=name,
        masks=spec.masks_of(best),
        value=values[best, metric],
        negligible=slack,
        log_id=study.sample.logs[log].log_id,
        metrics=metrics,
        unclear=bool((np.delete(most, best).round(12) > (least[best] + slack).round(12)).any()),
        **estimate_fields(metrics),
    )

"""What masks do alone and together. A Shapley value is neither: it is a mask's share of what all do."""

import numpy as np
from pydantic import BaseModel, Field

from shaining.logs.masks import Threshold
from shaining.numerics.arrays import or_none
from shaining.specs.kinds import MasksSpec
from shaining.specs.study import Study


class Combination(BaseModel):
    """The masks with which a miner does best on a metric. Of equals, it has the fewest."""

    miner: str
    metric: str
    masks: dict[str, Threshold] = Field(description="As an evaluation takes them. Empty if none helps.")
    value: float
    log_id: str = Field(description="The masked log.")
    metrics: dict[str, float | None] = Field(description="All that was measured with these masks.")


def effects_alone(study: Study, spec: MasksSpec, miner: int, metric: int) -> dict[str, float | None]:
    """Return what each mask changes when no other acts."""
    values = study.utilities().value[:, miner, metric]
    number_of = {tuple(spec.lattice.coalition(number)): number for number in range(len(values))}
    return {name: or_none((values[number_of[name,]] - values[0]).round(12)) for name in spec.features}


def best_combination(study: Study, spec: MasksSpec, miner: int, metric: int) -> Combination | None:
    """Return the masks with the best value of the metric, or None until all combinations are measured."""
    values, name = study.utilities().value[:, miner], spec.metrics[metric]
    merits = (spec.direction(name) * values[:, metric]).round(12)
    if study.partial or np.isnan(merits).all():
        return None
    best = min(np.flatnonzero(merits == np.nanmax(merits)).tolist(), key=lambda n: len(spec.masks_of(n)))
    return Combination(
        miner=spec.labels[miner],
        metric=name,
        masks=spec.masks_of(best),
        value=values[best, metric],
        log_id=study.sample.logs[study.sample.log_of[study.sample.coalition_of == best][0]].log_id,
        metrics=dict(zip(spec.metrics, map(or_none, values[best]), strict=True)),
    )

"""The logs of a study of masks or of activities: the given log under each set of them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from shaining.execution import calling
from shaining.generators.activities import projections
from shaining.generators.base import GeneratorContext
from shaining.logs import Log
from shaining.logs.masks import Masks, Threshold
from shaining.progress import Progress
from shaining.specs.kinds import ActivitiesSpec, MasksSpec
from shaining.specs.sample import Sample, SampledLog


def generate(context: GeneratorContext) -> Iterator[Progress | Sample]:
    spec = context.spec
    if isinstance(spec, ActivitiesSpec):
        yield projections(spec, context.logs[spec.log_id])
        return
    assert isinstance(spec, MasksSpec)
    log, lattice = context.logs[spec.log_id], spec.lattice
    yield Progress("masking", 0, 1)
    sets = [spec.masks_of(number) for number in range(1, len(lattice))]
    masked = context.batch.run(calling(partial(_masked, log, sets)))
    yield Progress("masking", 1, 1)
    numbers = np.arange(len(lattice), dtype=np.int32)
    logs = [SampledLog(log.id, "given", log), *masked]
    yield Sample(logs, numbers, numbers.copy(), log if spec.masking.score_on == "original" else None)


def _masked(log: Log, sets: list[dict[str, Threshold]]) -> list[SampledLog]:
    masks = Masks(log)
    return [SampledLog(left.id, "masked", left) for left in map(masks.apply, sets)]

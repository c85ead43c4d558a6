"""The logs of a `masks` study: the given log under each set of masks."""

from collections.abc import Iterator

import numpy as np

from shaining.generators.base import GeneratorContext
from shaining.logs.masks import Masks
from shaining.progress import Progress
from shaining.specs.kinds import MasksSpec
from shaining.specs.sample import Sample, SampledLog


def generate(context: GeneratorContext) -> Iterator[Progress | Sample]:
    spec = context.spec
    assert isinstance(spec, MasksSpec)
    log, lattice = context.logs[spec.log_id], spec.lattice
    masks = Masks(log, spec.masking.thresholds)
    logs = [SampledLog(log.id, "given", log)]
    for number in range(1, len(lattice)):
        masked = masks.apply(lattice.coalition(number))
        logs.append(SampledLog(masked.id, "masked", masked))
        yield Progress("masking", number + 1, len(lattice))
    numbers = np.arange(len(lattice), dtype=np.int32)
    yield Sample(logs, numbers, numbers.copy(), log if spec.masking.score_on == "original" else None)

"""The logs of a study of factors. A replicate is one draw from the prior, played under every coalition."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from shaining.execution import calling
from shaining.generators.base import GeneratorContext
from shaining.generators.factors import SETTINGS
from shaining.progress import Progress
from shaining.registry import call
from shaining.specs.sample import Sample, SampledLog


def generate(context: GeneratorContext) -> Iterator[Progress | Sample]:
    spec, lattice = context.spec, context.spec.lattice
    # Coalitions that differ only in miners' parameters have the same log.
    settings = [
        tuple(player for player in lattice.coalition(number).items() if player[0] in SETTINGS)
        for number in range(len(lattice))
    ]
    distinct = list(dict.fromkeys(settings))
    draw = partial(
        call, "shaining.generators.realistic_replicates:draw", context.options, distinct, spec.seed
    )
    tasks = (calling(partial(draw, replicate)) for replicate in range(spec.replicates))
    logs: list[SampledLog] = []
    for done, drawn in enumerate(context.batch.map(tasks, ordered=True), 1):
        for coalition, fixed in enumerate(settings):
            log_id, recipe = drawn[fixed]
            logs.append(SampledLog(log_id, "varied" if coalition else "base", recipe))
        yield Progress("drawing", done, spec.replicates)
    positions = np.arange(len(logs), dtype=np.int32)
    yield Sample(logs, positions % len(lattice), positions)

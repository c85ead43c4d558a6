"""A grid study on logs that exist already. They are its base sample, and nothing is searched for."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from shaining.execution import Limits, Worker, WorkerFailure
from shaining.features import Feature, compute_features, find_feature
from shaining.generators.base import GeneratorContext
from shaining.generators.targets import as_sample, coalitions_met
from shaining.logs import Log
from shaining.numerics.arrays import Floats
from shaining.progress import Progress
from shaining.specs.sample import Sample, SampledLog


def generate(context: GeneratorContext) -> Iterator[Progress | Sample]:
    spec = context.spec
    logs = [context.logs[log_id] for log_id in spec.generator.log_ids]
    features = [find_feature(name) for name in spec.lattice.features]
    tasks = (partial(_profile, log, features, spec.limits) for log in logs)
    met = []
    for values in context.batch.map(tasks, ordered=True):
        met.append(coalitions_met(spec, values))
        yield Progress("profiling", len(met), len(logs))
    yield as_sample([SampledLog(log.id, "base", log) for log in logs], met)


def _profile(log: Log, features: list[Feature], limits: Limits, worker: Worker) -> Floats:
    """A feature that passes a limit is unknown, and so meets no target."""
    warm_up = partial(compute_features, Log.from_traces(["ab"]))
    values: dict[str, float | None] = {}
    for group in [[f for f in features if f.fast], *([f] for f in features if not f.fast)]:
        try:
            (found,) = worker.stream(partial(_features, log, group), limits, {"features": warm_up})
        except WorkerFailure:
            continue
        values |= found
    return np.array([values.get(feature.name) for feature in features], float)


def _features(log: Log, features: list[Feature]) -> Iterator[dict[str, float | None]]:
    yield compute_features(log, features)

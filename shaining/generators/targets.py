"""What all generators share: when a log meets a target, and how logs become a sample."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from shaining.execution import WorkerFailure
from shaining.features import find_feature
from shaining.features.worker_tasks import feature_outcomes
from shaining.generators.base import GeneratorContext
from shaining.logs import Log
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.specs.kinds import GeneratedSpec
from shaining.specs.sample import Sample, SampledLog


def profiles(logs: Sequence[Log], context: GeneratorContext) -> Iterator[Floats]:
    """Yield each log's feature values. A value that is undefined or passes a limit is NaN."""
    features = [find_feature(name) for name in context.spec.kept_features]
    tasks = (partial(feature_outcomes, log, features, context.spec.limits) for log in logs)
    for outcomes in context.batch.map(tasks, ordered=True):
        yield np.array([None if isinstance(o, WorkerFailure) else o for o in outcomes.values()], float)


def meeting(spec: GeneratedSpec, values: Floats) -> Bools:
    """Tell which logs meet which coalitions, as [coalition, log]. `values` is [log, feature]."""
    lattice = spec.lattice
    met = np.ones((len(lattice), len(values)), bool)
    for at, name in enumerate(lattice.features):
        lows, highs = spec.intervals(name)
        near = (lows[:, None] <= values[:, at]) & (values[:, at] <= highs[:, None])
        # A feature that a coalition does not hold has the position -1.
        met &= np.vstack([near, np.ones(len(values), bool)])[lattice.players[:, at]]
    return met


def coalitions_met(spec: GeneratedSpec, values: Floats) -> Ints:
    """The coalitions that one log meets, given its feature values in the lattice's order."""
    return np.flatnonzero(meeting(spec, np.array([values])))


def as_sample(logs: list[SampledLog], coalitions: Sequence[Ints], values: Sequence[Floats]) -> Sample:
    """A sample of these logs, given the coalitions that each counts for and its feature values."""
    log_of = np.repeat(np.arange(len(logs), dtype=np.int32), [len(met) for met in coalitions])
    coalition_of = np.concatenate([np.zeros(0, np.int32), *coalitions], dtype=np.int32)
    return Sample(logs, coalition_of, log_of, feature_values=np.array(values, float) if logs else None)

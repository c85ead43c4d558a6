"""What all generators share: when a log meets a target, and how logs become a sample."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from shaining.numerics.arrays import Floats, Ints
from shaining.specs.sample import Sample, SampledLog

if TYPE_CHECKING:
    from shaining.studies.spec import StudySpec


def reach(spec: "StudySpec", feature: str) -> float:
    """The tolerance, and a little: a value halfway between two targets meets both, however it is rounded."""
    return spec.tolerance[feature] + 1e-10 * max(1, *map(abs, spec.features[feature]))


def coalitions_met(spec: "StudySpec", values: Floats) -> Ints:
    """For feature values in the lattice's order. NaN meets no target, and any log the empty coalition."""
    lattice = spec.lattice
    met = np.ones(len(lattice), bool)
    for at, (name, targets) in enumerate(zip(lattice.features, lattice.values, strict=True)):
        near = np.abs(targets - values[at]) <= reach(spec, name)
        # A feature that a coalition does not hold has the position -1.
        met &= np.append(near, True)[lattice.players[:, at]]
    return np.flatnonzero(met)


def as_sample(logs: list[SampledLog], coalitions: Sequence[Ints]) -> Sample:
    """Each log counts for the coalitions at its position."""
    log_of = np.repeat(np.arange(len(logs), dtype=np.int32), [len(met) for met in coalitions])
    return Sample(logs, np.concatenate([np.zeros(0, int), *coalitions]).astype(np.int32), log_of)

"""The logs of a study of activities: the given log, with only the events of each coalition."""

from functools import partial
from hashlib import sha256

import numpy as np

from shaining.execution import Batch, calling
from shaining.logs import Log
from shaining.logs.masks import masked
from shaining.specs.kinds import ActivitiesSpec
from shaining.specs.sample import Sample, SampledLog


def projections(spec: ActivitiesSpec, log: Log) -> Sample:
    """List the log and then the other coalitions, the largest first. `ActivitiesKind` gives their sources."""
    ids = (
        sha256(f"{log.id} {block}".encode()).hexdigest()[:24] for block in list(spec.lattice.blocks)[-2:0:-1]
    )
    logs = [SampledLog(log.id, "given", log), *(SampledLog(each, "projected", None) for each in ids)]
    positions = np.arange(len(logs), dtype=np.int32)
    return Sample(logs, spec.n_coalitions - positions, positions)


def without_emptied_cases(spec: ActivitiesSpec, log: Log, batch: Batch) -> list[SampledLog]:
    """Return what `drop_activities` leaves for each player that is `emptying`, unlike its coalition."""
    masks = ({"drop_activities": spec.activities_of([name])} for name in spec.emptying)
    left = batch.map((calling(partial(masked, mask, log)) for mask in masks), ordered=True)
    return [SampledLog(each.id, "masked", each) for each in left]

"""The dry run of a join: what is left to measure, and how long that takes on a few of its logs."""

from statistics import fmean
from time import monotonic
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from shaining.execution import Worker
from shaining.specs.kinds import AnySpec
from shaining.specs.sample import Sample
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.studies.planning import Plan
from shaining.studies.running import pending_tasks

_TIMED_LOGS = 60
_TIMING_SECONDS = 10


class JoinPlan(Plan):
    games: int = Field(description="Those whose coalitions all have logs.")
    logs: int
    owed: dict[str, int] = Field(description="Per miner that has work to do: on how many logs.")
    timed_logs: int = Field(description="The logs that were measured for `seconds`.")
    spec: AnySpec


class Rehearsal(NamedTuple):
    """A few logs of a joined study, at random, and what the whole of it owes."""

    spec: StudySpec
    few: list[Study]  # each of one log
    owed: dict[str, int]

    @classmethod
    def of(cls, study: Study) -> Self:
        distinct = [positions[0] for positions in study.sample.positions_by_id().values()]
        logs = np.random.default_rng(0).permutation(distinct)[: _TIMED_LOGS + 1]
        few = [
            Study(study.spec, Sample([study.sample.logs[at]]), study.values[[at]], study.states[[at]])
            for at in logs
        ]
        return cls(study.spec, few, study.owed())

    def plan(self, workers: int, worker: Worker) -> JoinPlan:
        """A task. The first log also loads the miners, so its time counts only once, unless it is alone."""
        spec, seconds, errors = self.spec, list[float](), dict[str, list[str]]()
        assert spec.cut
        for one in self.few:
            began = monotonic()
            for task in pending_tasks(one):
                _, miner, measurement = task(worker)
                if measurement.error:
                    errors.setdefault(spec.labels[miner], []).append(measurement.error)
            seconds.append(monotonic() - began)
            if sum(seconds[1:]) > _TIMING_SECONDS or seconds[0] > 3 * _TIMING_SECONDS:
                break
        waiting = [miner.label for miner in spec.miners if miner.external and miner.label in self.owed]
        return JoinPlan(
            coalitions=spec.n_coalitions,
            games=spec.cut.n_games,
            logs=spec.cut.n_logs,
            workers=workers,
            seconds=round(seconds[0] + fmean(seconds[1:] or seconds) * spec.cut.n_logs / max(workers, 1)),
            warnings=[
                *(
                    f"{label!r} failed on {len(own)} of {len(seconds)} timed logs. The first: {own[0]}"
                    for label, own in errors.items()
                ),
                *(f"{label!r} runs elsewhere, so its time is not in the estimate." for label in waiting),
            ],
            owed=self.owed,
            timed_logs=len(seconds),
            spec=spec,
        )

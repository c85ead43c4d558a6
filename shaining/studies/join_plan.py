"""The dry run of a join: what is left to measure, and how long that takes on a few of its logs."""

from math import floor
from statistics import fmean
from time import monotonic
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field

from shaining.execution import Worker
from shaining.specs.causes import Cause
from shaining.specs.kinds import AnySpec
from shaining.specs.sample import Sample
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.studies.plan import Plan
from shaining.studies.references import reference_logs, references_on
from shaining.studies.run_loop import pending_tasks

_TIMED_LOGS = 60
_TIMING_SECONDS = 10


class JoinPlan(Plan):
    games: int = Field(description="The games whose coalitions all have logs.")
    logs: int
    owed: dict[str, int] = Field(description="Per miner that has work to do: on how many logs.")
    timed_logs: int = Field(description="The logs that were measured for `seconds`.")
    spec: AnySpec


class Rehearsal(NamedTuple):
    """The few logs of a joined study that a dry run times, and the work that the whole study has left."""

    spec: StudySpec
    few: list[Study]  # a study for each of the logs
    owed: dict[str, int]
    referenced: int  # the number of logs on which the references are measured

    @classmethod
    def of(cls, study: Study) -> Self:
        distinct = [positions[0] for positions in study.sample.positions_by_id().values()]
        logs = np.random.default_rng(0).permutation(distinct)[: _TIMED_LOGS + 1]
        few = [
            Study(study.spec, Sample([study.sample.logs[at]]), study.values[[at]], study.states[[at]])
            for at in logs
        ]
        return cls(study.spec, few, study.owed(), len(reference_logs(study)))

    def plan(self, workers: int, worker: Worker) -> JoinPlan:
        """Measure the logs in a worker, and estimate the time of the whole join.

        The first log also loads the miners, so its time is left out of the mean, unless it is the only one.
        """
        spec, seconds, errors = self.spec, list[float](), dict[tuple[str, str], list[str]]()
        assert spec.cut
        for number, one in enumerate(self.few):
            began = monotonic()
            for task in pending_tasks(one):
                _, miner, measurement = task(worker)
                if measurement.error:
                    failed = not measurement.mined or Cause.MINER_ERROR in measurement.causes.values()
                    how = "failed" if failed else "could not be scored"
                    errors.setdefault((spec.labels[miner], how), []).append(measurement.error)
            # The references get the same share of these logs as of all. The first log loads their miners.
            share = self.referenced / spec.cut.n_logs
            if floor(number * share) > floor((number - 1) * share) and (log := one.sample.logs[0].source):
                references_on(spec, log, worker)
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
                    f"{label!r} {how} on {len(texts)} of {len(seconds)} timed logs. The first: {texts[0]}"
                    for (label, how), texts in errors.items()
                ),
                *(f"{label!r} runs elsewhere, so its time is not in the estimate." for label in waiting),
            ],
            owed=self.owed,
            timed_logs=len(seconds),
            spec=spec,
        )

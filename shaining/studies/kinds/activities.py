"""A study that explains one log by its activities."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from shaining import limits as most
from shaining.errors import InputError
from shaining.execution import Batch, Limits, Worker
from shaining.games.sampling import counts_by_size, least_by_size
from shaining.generators.activities import without_emptied_cases
from shaining.logs import Log
from shaining.logs.log import tally
from shaining.measuring.choices import resolve_miners
from shaining.metrics import scales_of
from shaining.specs.kinds import ActivitiesSpec, ActivityOfLog
from shaining.specs.parts import MinerSpec
from shaining.specs.sample import Buildable, Projection, Sample, SampledLog
from shaining.studies.kinds.base import Effort, Kind
from shaining.studies.kinds.words import Words, enumerated
from shaining.studies.request import ActivitiesRequest

# These are quick, and change smoothly enough from coalition to coalition for a small sample.
# Their models fit every case, so all the harm shows in precision.
DEFAULT_MINERS = (
    MinerSpec(name="inductive", label="inductive"),
    MinerSpec(name="directly-follows", label="directly-follows:keep=1", params={"keep": 1}),
)
# The CPU seconds for each such miner that the default sample aims at, and the most coalitions that it has.
_SECONDS, _MOST_BY_DEFAULT = 14, 2**11 - 1
_USUAL_SECONDS = 0.01  # for a log of the default space


class ActivitiesKind(Kind[ActivitiesSpec]):
    spec_type = ActivitiesSpec
    words = Words(
        "Activities of a log",
        player="activity",
        players="the activities of one log",
        chance="sampling",
        start="no activity",
        baseline="the best end of the metric's range",
        caveat="",
    )
    if_absent = (
        "a regression stood in for those, with intervals that allow for any value in the metric's range"
    )

    def __init__(self, spec: ActivitiesSpec) -> None:
        super().__init__(spec)
        self.names, self.notes = {name: name for name in spec.features}, self._notes()

    def _notes(self) -> list[str]:
        spec, notes = self.spec, []
        if not spec.sampling.exact:
            notes.append(
                f"The shares are estimated from a sample of {spec.n_coalitions:,} coalitions. "
                "Four times as many would about halve the intervals."
            )
        for group in (one for one in spec.activities if one.members):
            notes.append(
                f"The log has more than {most.MAX_ACTIVITY_PLAYERS} activities, so the "
                f"{len(group.members):,} rarest are one player."
            )
        if endless := [metric for metric in spec.metrics if spec.best_end(metric) is None]:
            notes.append(
                f"No best end is stated for {enumerated(endless)}, so the shares start from the best value "
                "that the miner has on a single activity."
            )
        return notes

    @staticmethod
    def resolve_for_log(
        request: ActivitiesRequest, log: Log, limits: Limits, worker: Worker
    ) -> ActivitiesSpec:
        players = worker.call(partial(players_of, log), limits)
        asked = request.coalitions or min(int(_SECONDS / _seconds(len(log.events))), _MOST_BY_DEFAULT)
        if request.coalitions and asked < (least := sum(least_by_size(len(players)))):
            raise InputError(f"This log's {len(players)} players need at least {least} coalitions.").at(
                "coalitions"
            )
        # A miner that leaves an activity's cases out loses no precision by it, but F-score.
        metrics = list(request.metrics or ["precision", *["fscore"] * bool(request.miners)])
        spec = ActivitiesSpec(
            features={one.activity: [1.0] for one in players},
            max_players=len(players),
            miners=resolve_miners(request.miners or DEFAULT_MINERS),
            metrics=metrics,
            precision=request.precision,
            scales=scales_of(metrics),
            seed=request.seed,
            limits=request.limits,
            log_id=request.log_id,
            activities=players,
            coalitions_by_size=counts_by_size(len(players), asked),
            n_variant_events=len(log.events),
        )
        spec.check_size()
        return spec

    def effort(self) -> Effort:
        spec = self.spec
        return Effort(
            spec.n_coalitions + len(spec.emptying),
            relative_size=_seconds(spec.n_variant_events) / _USUAL_SECONDS,
        )

    def extra_logs(self, inputs: Mapping[str, Log], batch: Batch) -> list[SampledLog]:
        return without_emptied_cases(self.spec, inputs[self.spec.log_id], batch)

    def source_of(self, sample: Sample, position: int) -> Buildable | None:
        if sample.logs[position].origin != "projected":
            return sample.logs[position].source
        log, players = sample.logs[0].source, self.spec.lattice.coalition(self.spec.n_coalitions - position)
        assert isinstance(log, Log)
        return Projection(log, frozenset(self.spec.activities_of(players)))

    def describe_player(self, name: str, plain: str) -> str:
        return f'"{name}"'

    def describe_logs(self, sample: Sample) -> Iterator[str]:
        yield (
            "A coalition's log has only the events of its activities, and keeps the cases that this leaves "
            "empty. Each model was mined from that log and scored on it."
        )

    def describe_coalitions(self) -> str:
        drawn = f" Those of each size were drawn at random (seed {self.spec.seed})."
        n_all = f"2^{self.spec.max_players} - 1"
        measured = f"We measured {self.spec.n_coalitions:,} of the {n_all} non-empty coalitions."
        return measured + drawn * (not self.spec.sampling.exact)

    def describe_solving(self) -> str:
        if self.spec.sampling.exact:
            return "Shapley values were computed exactly"
        return (
            "Shapley values and their 95 % intervals were estimated by sampling, stratified by size and with "
            "a kernel ridge regression as a control variate"
        )


def players_of(log: Log) -> list[ActivityOfLog]:
    """Return the log's activities, the most frequent first. Past the limit, the rarest are one player."""
    n = len(log.activities)
    events, _ = tally(log.events, log.offsets, log.counts, n)
    order = np.argsort(-np.array(events), kind="stable")
    names = [log.activities[code] for code in order]
    n_single = n if n <= most.MAX_ACTIVITY_PLAYERS else most.MAX_ACTIVITY_PLAYERS - 1
    groups: dict[str, list[str]] = {name: [] for name in names[:n_single]}
    if rare := names[n_single:]:
        group = f"{len(rare):,} rare activities"
        while group in log.activities:
            group = f"({group})"
        groups[group] = sorted(rare)
    players = np.minimum(np.argsort(order), n_single)[log.events]
    events, cases = tally(players, log.offsets, log.counts, len(groups))
    starts, counts = log.offsets[:-1][log.lengths > 0], log.counts[log.lengths > 0]
    lows, highs = np.minimum.reduceat(players, starts), np.maximum.reduceat(players, starts)
    sole = np.bincount(lows, counts * (lows == highs), len(groups))
    return [
        ActivityOfLog(
            activity=name, n_events=events[at], n_cases=cases[at], n_sole_cases=int(sole[at]), members=members
        )
        for at, (name, members) in enumerate(groups.items())
    ]


def _seconds(n_variant_events: int) -> float:
    """Return about the CPU seconds of one coalition. The sample's size follows this, and never a clock."""
    return float(0.0016 + n_variant_events**0.6 / 87_000)

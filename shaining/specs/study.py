"""A study's data: its logs, their measurements, and the utilities that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from shaining.games.lattice import Lattice
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.specs.causes import Cause
from shaining.specs.estimates import Estimate
from shaining.specs.provenance import SHIPPED_TIMES
from shaining.specs.references import ReferenceScores
from shaining.specs.sample import Sample
from shaining.specs.spec import StudySpec

# The state of a measurement: one of these two, or the code of the cause of its absence.
PENDING, MEASURED = 0, 1
# The cause of each state. Stored studies hold the positions, so add new ones at the end.
CAUSE_OF = (
    *(None, None, Cause.TIMEOUT, Cause.MEMORY, Cause.BUDGET, Cause.NO_FINAL_MARKING),
    *(Cause.MINER_ERROR, Cause.METRIC_ERROR, Cause.NOT_MEASURED, Cause.TIMEOUT, Cause.MEMORY),
)
CAUSE_CODES = {cause: CAUSE_OF.index(cause) for cause in Cause}
# A limit that is passed after the discovery is no failure of the miner, so it has a code of its own.
SCORING_CODES = {Cause.TIMEOUT: 9, Cause.MEMORY: 10}
# The states that say that the miner failed. The other absences are the scoring's.
MINERS_CODES = tuple(
    CAUSE_CODES[cause] for cause in (*SCORING_CODES, Cause.MINER_ERROR, Cause.NO_FINAL_MARKING)
)


def state_of(outcome: float | Cause, mined: bool) -> int:
    """Return the state of a measurement with this outcome. `mined` says that the discovery had succeeded."""
    if not isinstance(outcome, Cause):
        return MEASURED
    return SCORING_CODES[outcome] if mined and outcome in SCORING_CODES else CAUSE_CODES[outcome]


class Utilities(NamedTuple):
    """The utilities of a study, with their counts of logs. Each array is [coalition, miner, metric]."""

    value: Floats  # the mean over the measured logs; NaN without any
    n_logs: Ints  # the logs in that mean
    n_searched: Ints  # those of them that came from the search
    n_failed: Ints  # further logs of the coalition, whose measurement failed
    n_estimated: Ints  # the logs in the mean whose value is an estimate
    n_miner_failed: Ints  # those of `n_failed` on which the miner failed, and not the scoring


class Failure(NamedTuple):
    """What a miner, by its label, or a metric said as it failed on a log."""

    log_id: str
    miner: str
    error: str


@dataclass
class Study:
    """A study's spec, its logs and their measurements.

    `values` and `states` are [log, miner, metric], in the order of the sample and of the spec.
    `bounds` adds an axis for the low and the high end. They are NaN unless the value is an estimate, and
    infinite where it has no such bound. A study without any estimate has None.
    """

    spec: StudySpec
    sample: Sample
    values: Floats  # NaN unless MEASURED
    states: Ints
    reported: Utilities | None = None  # an imported table's own counts of logs, which its rows don't show
    provenance: dict[str, Any] = field(default_factory=dict)  # what made the study
    summaries: dict[str, bytes] = field(default_factory=dict, repr=False)  # from an archive, by cache key
    notes: list[str] = field(default_factory=list, repr=False)  # what a service said of its request
    failures: list[Failure] = field(default_factory=list, repr=False)  # as far as a service kept them
    validation: list[dict[str, Any]] = field(default_factory=list, repr=False)  # from an archive: that table
    bounds: Floats | None = field(default=None, repr=False)
    references: ReferenceScores | None = field(default=None, repr=False)  # of a joined study, once measured

    @classmethod
    def unmeasured(cls, spec: StudySpec, sample: Sample) -> Self:
        shape = len(sample.logs), len(spec.miners), len(spec.metrics)
        return cls(spec, sample, np.full(shape, np.nan), np.full(shape, PENDING, np.int8))

    @property
    def lattice(self) -> Lattice:
        return self.spec.lattice

    @property
    def partial(self) -> bool:
        """Whether logs or measurements are still to come."""
        return not self.sample.logs or bool((self.states == PENDING).any())

    @property
    def estimated(self) -> Bools:
        """Whether each [log, miner, metric] is an estimate."""
        if self.bounds is None:
            return np.zeros(self.states.shape, bool)
        return np.asarray(~np.isnan(self.bounds[..., 0]) & (self.states == MEASURED))

    @property
    def miner_failed(self) -> Bools:
        """Whether each [log, miner, metric] is absent through the miner, and not through the scoring."""
        states = self.states
        # Older studies and tables have no `SCORING_CODES`, but any metric's value shows a model.
        mined = (states == MEASURED).any(axis=2) & [not miner.external for miner in self.spec.miners]
        at_limit = (states == CAUSE_CODES[Cause.TIMEOUT]) | (states == CAUSE_CODES[Cause.MEMORY])
        is_miners = np.isin(np.arange(len(CAUSE_OF)), MINERS_CODES)[states]
        return np.asarray(is_miners & ~(at_limit & mined[..., None]))

    def value_at(self, at: tuple[int, int, int]) -> float | None:
        """Return one measurement, which may be an `Estimate`, or None if it has no value."""
        if self.states[at] != MEASURED:
            return None
        bounds = self.bounds_at(at)
        return float(self.values[at]) if bounds is None else Estimate(self.values[at], *bounds)

    def bounds_at(self, at: Any) -> Floats | None:
        """Return the bounds of these measurements, or None if none of them is an estimate."""
        return None if self.bounds is None or np.isnan(found := self.bounds[at]).all() else found

    def set_bounds(self, at: Any, bounds: Any) -> None:
        """Give these measurements bounds, which makes them estimates. None makes them exact."""
        if self.bounds is None and bounds is not None:
            self.bounds = np.full((*self.values.shape, 2), np.nan)
        if self.bounds is not None:
            self.bounds[at] = np.nan if bounds is None else bounds

    def take_over(self, at: Any, source: "Study", theirs: Any) -> None:
        """Copy the measurements `theirs` of another study to `at`. Both index [log, miner, metric]."""
        self.values[at], self.states[at] = source.values[theirs], source.states[theirs]
        self.set_bounds(at, source.bounds_at(theirs))

    def timed_apart(self, *miners: int) -> bool:
        """Whether some of these miners, by default of all, have shipped run times and others have not."""
        shipped = self.provenance.get(SHIPPED_TIMES, ())
        chosen = [self.spec.miners[at] for at in miners] or self.spec.miners
        sides = {miner.label in shipped and not miner.external for miner in chosen}
        return "exec_time" in self.spec.metrics and len(sides) > 1

    def owed(self) -> dict[str, int]:
        """Count, for each miner with work left, the distinct logs on which it is still to be measured."""
        pending = (self.states == PENDING).any(axis=2).T
        logs = ({self.sample.logs[at].log_id for at in np.flatnonzero(own)} for own in pending)
        return {label: len(ids) for label, ids in zip(self.spec.labels, logs, strict=True) if ids}

    def record(
        self, log: int, miner: int, outcomes: Mapping[str, float | Cause], mined: bool = False
    ) -> None:
        """Record outcomes. Results may come in parts, so `not_measured` never replaces an earlier one."""
        if list(outcomes) == self.spec.metrics and set(map(type, outcomes.values())) == {float}:
            # The usual case, in a third of the time.
            self.values[log, miner], self.states[log, miner] = list(outcomes.values()), MEASURED
            self.set_bounds((log, miner), None)
            return
        for name, outcome in outcomes.items():
            at = log, miner, self.spec.metrics.index(name)
            if outcome is Cause.NOT_MEASURED and self.states[at] != PENDING:
                continue
            self.values[at] = np.nan if isinstance(outcome, Cause) else outcome
            self.states[at] = state_of(outcome, mined)
            self.set_bounds(at, outcome.ends if isinstance(outcome, Estimate) else None)

    def membership(self) -> sparse.csr_array:
        """Return a matrix [coalition, log] that is 1 where the log counts for the coalition."""
        pairs = self.sample.coalition_of, self.sample.log_of
        return sparse.csr_array((np.ones(len(pairs[0])), pairs), (len(self.lattice), len(self.sample.logs)))

    def extremes(self) -> tuple[Floats, Floats]:
        """Return the lowest and highest value, per [miner, metric], of the logs that have a coalition."""
        values = self.values[np.bincount(self.sample.log_of, minlength=len(self.values)) > 0]
        return np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)

    def utilities(self) -> Utilities:
        members = self.membership()
        shape = _, n_miners, n_metrics = len(self.lattice), *self.values.shape[1:]

        def total(per_log: np.ndarray) -> Floats:
            flat = per_log.reshape(len(per_log), n_miners * n_metrics).astype(float)
            return np.asarray(members @ flat).reshape(shape)

        measured = self.states == MEASURED
        searched = np.array([log.origin == "searched" for log in self.sample.logs], bool)[:, None, None]
        counts = [
            total(kept).astype(np.int32) if kept.any() else np.zeros(shape, np.int32)
            for kept in (
                measured,
                measured & searched,
                self.states > MEASURED,
                self.estimated,
                self.miner_failed,
            )
        ]
        with np.errstate(invalid="ignore"):
            means = total(np.where(measured, self.values, 0)) / counts[0]
        # Rounding in the sum must not make a constant metric vary.
        return Utilities(means.clip(*self.extremes()), *(self.reported[1:] if self.reported else counts))

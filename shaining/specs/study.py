"""A study's data: its logs, their measurements, and the utilities that follow from them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from shaining.games.lattice import Lattice
from shaining.numerics.arrays import Floats, Ints
from shaining.specs.causes import Cause
from shaining.specs.provenance import SHIPPED_TIMES
from shaining.specs.sample import Sample
from shaining.specs.spec import StudySpec

# The state of a measurement: one of these two, or the code of the cause of its absence.
PENDING, MEASURED = 0, 1
CAUSE_CODES = {cause: code for code, cause in enumerate(Cause, 2)}


class Utilities(NamedTuple):
    """The utilities of a study, with their counts of logs. Each array is [coalition, miner, metric]."""

    value: Floats  # the mean over the measured logs; NaN without any
    n_logs: Ints  # the logs in that mean
    n_searched: Ints  # those of them that came from the search
    n_failed: Ints  # further logs of the coalition, whose measurement failed


class Failure(NamedTuple):
    """What a miner, by its label, or a metric said as it failed on a log."""

    log_id: str
    miner: str
    error: str


@dataclass
class Study:
    """A study's spec, its logs and their measurements.

    `values` and `states` are [log, miner, metric], in the order of the sample and of the spec.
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

    def record(self, log: int, miner: int, outcomes: Mapping[str, float | Cause]) -> None:
        """Record outcomes. Results may come in parts, so `not_measured` never replaces an earlier one."""
        for name, outcome in outcomes.items():
            at = log, miner, self.spec.metrics.index(name)
            if outcome is Cause.NOT_MEASURED and self.states[at] != PENDING:
                continue
            self.values[at] = np.nan if isinstance(outcome, Cause) else outcome
            self.states[at] = CAUSE_CODES[outcome] if isinstance(outcome, Cause) else MEASURED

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
        _, n_miners, n_metrics = self.values.shape

        def total(per_log: np.ndarray) -> Floats:
            flat = per_log.reshape(len(per_log), n_miners * n_metrics).astype(float)
            return np.asarray(members @ flat).reshape(-1, n_miners, n_metrics)

        measured = self.states == MEASURED
        searched = np.array([log.origin == "searched" for log in self.sample.logs], bool)[:, None, None]
        counts = [
            total(kept).astype(np.int32) for kept in (measured, measured & searched, self.states > MEASURED)
        ]
        with np.errstate(invalid="ignore"):
            means = total(np.where(measured, self.values, 0)) / counts[0]
        # Rounding in the sum must not make a constant metric vary.
        return Utilities(means.clip(*self.extremes()), *(self.reported[1:] if self.reported else counts))

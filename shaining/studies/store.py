"""The contract of a store, in which a running study keeps its work, and the store that is in memory."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

from shaining.measuring.trials import Measurement
from shaining.specs.provenance import made_here
from shaining.specs.references import ReferenceScores
from shaining.specs.sample import LogSource, Sample
from shaining.specs.spec import StudySpec
from shaining.specs.study import Failure, Study


class Measured(NamedTuple):
    """One miner's measurement of one log, which stands at these positions of the sample."""

    logs: list[int]
    miner: int
    measurement: Measurement

    def record_in(self, study: Study) -> "Measured":
        for log in self.logs:
            study.record(log, self.miner, self.measurement.outcomes, self.measurement.mined)
        return self


class Store(Protocol):
    """The run loop saves each step here, so that a later run over the same store goes on from there."""

    def load(self) -> Study | StudySpec:
        """Return the study with all that is saved of it, or only its spec until its sample is saved."""

    def input_logs(self, log_ids: list[str]) -> Mapping[str, LogSource]:
        """Return the logs that the study was given, by their ids."""

    def checkpoint(self) -> bytes | None:
        """Return the generator's last checkpoint, or an earlier one. A saved sample leaves none."""

    def save_checkpoint(self, checkpoint: bytes) -> None: ...

    def save_sample(self, sample: Sample) -> None:
        """Save the generated logs, together with the provenance of this process."""

    def save_provenance(self, provenance: dict[str, Any]) -> None: ...

    def save_measured(self, measured: Measured) -> None:
        """Save a measurement, which the run has recorded already in the study that `load` gave."""

    def save_references(self, references: ReferenceScores) -> None: ...


class MemoryStore:
    """A store that ends with the process. `failures` has the error messages, of which a study has none."""

    def __init__(self, start: Study | StudySpec, logs: Mapping[str, LogSource] | None = None) -> None:
        self.failures: list[Failure] = []
        self._saved = start
        self._logs = logs or {}
        self._checkpoint: bytes | None = None

    def load(self) -> Study | StudySpec:
        return self._saved

    def input_logs(self, log_ids: list[str]) -> Mapping[str, LogSource]:
        return {log_id: self._logs[log_id] for log_id in log_ids}

    def checkpoint(self) -> bytes | None:
        return self._checkpoint

    def save_checkpoint(self, checkpoint: bytes) -> None:
        self._checkpoint = checkpoint

    def save_sample(self, sample: Sample) -> None:
        assert isinstance(self._saved, StudySpec)
        self._saved, self._checkpoint = Study.unmeasured(self._saved, sample), None
        self._saved.provenance = made_here()

    def save_provenance(self, provenance: dict[str, Any]) -> None:
        self._study.provenance = provenance

    def save_measured(self, measured: Measured) -> None:
        if error := measured.measurement.error:
            log_id = self._study.sample.logs[measured.logs[0]].log_id
            self.failures.append(Failure(log_id, self._study.spec.labels[measured.miner], error))

    def save_references(self, references: ReferenceScores) -> None:
        self._study.references = references

    @property
    def _study(self) -> Study:
        assert isinstance(self._saved, Study)
        return self._saved


def first_errors(failures: list[Failure]) -> list[str]:
    """Return a sentence for each miner that has failed, with its first error."""
    first = {label: error for _, label, error in reversed(failures)}
    return [
        f"Some measurements of {label!r} are absent. The first: {first[label]}" for label in sorted(first)
    ]

"""Where a running study keeps its work, so that another run can go on from there."""

from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any, NamedTuple, Protocol

from pydantic import TypeAdapter, ValidationError

from shaining.measuring.trials import Measurement
from shaining.specs.causes import Cause
from shaining.specs.provenance import made_here
from shaining.specs.sample import LogSource, Sample
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study

_LINE = TypeAdapter(tuple[list[int], int, dict[str, float | Cause], str | None])


class Measured(NamedTuple):
    """One miner's measurement of one log, which stands at these positions of the sample."""

    logs: list[int]
    miner: int
    measurement: Measurement

    def record_in(self, study: Study) -> "Measured":
        for log in self.logs:
            study.record(log, self.miner, self.measurement.outcomes)
        return self


class Store(Protocol):
    def load(self) -> Study | StudySpec:
        """The study with all that is saved of it, or only its spec until its sample is saved."""

    def input_logs(self, log_ids: list[str]) -> Mapping[str, LogSource]: ...

    def checkpoint(self) -> bytes | None:
        """The last one that the generator gave, or an earlier one."""

    def save_checkpoint(self, checkpoint: bytes) -> None: ...

    def save_sample(self, sample: Sample) -> None:
        """With the provenance of this process."""

    def save_provenance(self, provenance: dict[str, Any]) -> None: ...

    def save_measured(self, measured: Measured) -> None:
        """The run has recorded it in the study that `load` gave."""


class MemoryStore:
    """For the library. It also keeps each miner's first error, since a study holds only the causes."""

    def __init__(self, start: Study | StudySpec, logs: Mapping[str, LogSource] | None = None) -> None:
        self.errors: dict[int, str] = {}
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
        self.save_provenance(made_here())

    def save_provenance(self, provenance: dict[str, Any]) -> None:
        assert isinstance(self._saved, Study)
        self._saved.provenance = provenance

    def save_measured(self, measured: Measured) -> None:
        if measured.measurement.error:
            self.errors.setdefault(measured.miner, measured.measurement.error)


class FileStore(MemoryStore):
    """Adds a line to a file for each measurement, and first takes in those that the file has.

    A miner's error is not kept, since its cause may be mended by the next run.
    """

    def __init__(self, study: Study, file: IO[bytes]) -> None:
        super().__init__(study)
        self._file = file
        file.seek(0)
        for line in file:
            # A kill may have cut a line short.
            with suppress(ValidationError):
                logs, miner, outcomes, error = _LINE.validate_json(line)
                super().save_measured(Measured(logs, miner, Measurement(outcomes, error)).record_in(study))

    def save_measured(self, measured: Measured) -> None:
        super().save_measured(measured)
        logs, miner, found = measured
        if Cause.MINER_ERROR not in found.outcomes.values():
            self._file.write(b"\n" + _LINE.dump_json((logs, miner, found.outcomes, found.error)))
            self._file.flush()

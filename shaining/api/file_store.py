"""The store behind `keep=` and the command line, which keeps a study's work in the files of one folder."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from shaining.archive import load_study, write_archive
from shaining.files.packing import drafted
from shaining.measuring.trials import Measurement
from shaining.specs.causes import Cause
from shaining.specs.estimates import StoredOutcome
from shaining.specs.references import ReferenceScores
from shaining.specs.sample import LogSource, Sample
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.studies.store import Measured, MemoryStore

MEASUREMENTS = "measurements.jsonl"
_SAMPLE, _CHECKPOINT, _PROVENANCE = "sample.zip", "checkpoint", "provenance.json"


class _Line(NamedTuple):
    """One measurement, as a line of the file holds it."""

    positions: list[int]
    miner: int
    outcomes: dict[str, StoredOutcome]
    error: str | None
    mined: bool = False


_REFERENCES = "references.json"
_LINE = TypeAdapter(_Line)


class FileStore(MemoryStore):
    """A store that begins with all that its folder holds, which must be the work of the same study.

    A measurement with a miner's error is not kept, since the cause may be mended before the next run.
    """

    def __init__(self, start: Study | StudySpec, logs: Mapping[str, LogSource], folder: Path) -> None:
        if (folder / _SAMPLE).exists():
            asked, start = start.spec if isinstance(start, Study) else start, load_study(folder / _SAMPLE)
            # The same work serves either attribution.
            start.spec.attribution = asked.attribution
        super().__init__(start, logs)
        self.folder = folder
        with suppress(FileNotFoundError):
            self._checkpoint = (folder / _CHECKPOINT).read_bytes()
        with suppress(FileNotFoundError):
            super().save_provenance(json.loads((folder / _PROVENANCE).read_bytes()))
        with suppress(FileNotFoundError):
            super().save_references(ReferenceScores.model_validate_json((folder / _REFERENCES).read_bytes()))
        with suppress(FileNotFoundError), (folder / MEASUREMENTS).open("rb") as lines:
            for line in lines:
                # A kill may have cut a line short.
                with suppress(ValidationError):
                    positions, miner, outcomes, error, mined = _LINE.validate_json(line)
                    measured = Measured(positions, miner, Measurement(outcomes, error, mined=mined))
                    super().save_measured(measured.record_in(self._study))

    def save_checkpoint(self, checkpoint: bytes) -> None:
        super().save_checkpoint(checkpoint)
        with self._replacing(_CHECKPOINT) as file:
            file.write(checkpoint)

    def save_sample(self, sample: Sample) -> None:
        super().save_sample(sample)
        with self._replacing(_SAMPLE) as file:
            write_archive(self._study, file, None, {})
        (self.folder / _CHECKPOINT).unlink(missing_ok=True)

    def save_provenance(self, provenance: dict[str, Any]) -> None:
        super().save_provenance(provenance)
        with self._replacing(_PROVENANCE) as file:
            file.write(json.dumps(provenance).encode())

    def save_measured(self, measured: Measured) -> None:
        super().save_measured(measured)
        positions, miner, found = measured
        if Cause.MINER_ERROR not in found.outcomes.values():
            with (self.folder / MEASUREMENTS).open("ab") as file:
                line = _Line(positions, miner, found.outcomes, found.error, found.mined)
                file.write(b"\n" + _LINE.dump_json(line))

    def save_references(self, references: ReferenceScores) -> None:
        super().save_references(references)
        with self._replacing(_REFERENCES) as file:
            file.write(references.model_dump_json().encode())

    @contextmanager
    def _replacing(self, name: str) -> Iterator[IO[bytes]]:
        """A file that is written whole or not at all, also if the power is cut."""
        with drafted(self.folder / name) as draft, draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

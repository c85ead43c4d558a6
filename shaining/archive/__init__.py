"""A whole study in one file: a zip of JSON and NumPy arrays, which runs no code when it is read."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any, get_args
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
from pydantic import BaseModel

from shaining import limits
from shaining.analyses import StudyTables
from shaining.analyses.rows import ValidationRow
from shaining.analyses.tables.stored import check_summaries
from shaining.defaults import none_as_default
from shaining.errors import InputError, unknown_name
from shaining.files.packing import drafted
from shaining.logs import Log
from shaining.specs.kinds import ActivitiesSpec, read_spec
from shaining.specs.provenance import SHIPPED_TIMES, made_here
from shaining.specs.references import ReferenceScores
from shaining.specs.sample import LogSource, Origin, Recipe, Sample, SampledLog
from shaining.specs.study import CAUSE_OF, MEASURED, Failure, Study, Utilities
from shaining.studies.format_1 import upgraded_spec

FORMAT, VERSION = "shaining-study", 3
PAPER, REAL_LIFE = (
    Path(__file__).resolve().parents[1] / "data" / name for name in ("paper.zip", "real-life.zip")
)
_SOURCES: dict[str, type[Log] | type[Recipe]] = {"log": Log, "recipe": Recipe}


class _Messages(BaseModel):
    notes: list[str]
    failures: list[Failure]


@none_as_default
def save_study(
    study: Study, path: str | Path, provenance: Mapping[str, Any] | None = None, summaries: bool = True
) -> None:
    """Save a study as an archive, which is written whole or not at all.

    `provenance` adds to the study's own, or else to this process's command and versions. With `summaries`,
    the analyses are computed now and carried along, so that the file answers at once.
    """
    with drafted(path) as draft, draft.open("wb") as file:
        write_archive(study, file, provenance, StudyTables(study).summaries() if summaries else {})


def write_archive(
    study: Study, target: IO[bytes], provenance: Mapping[str, Any] | None, summaries: Mapping[str, bytes]
) -> None:
    sample = study.sample
    sources = [log.source for log in sample.logs] + [sample.scored_on]
    packed = [b"" if source is None else source.to_bytes() for source in sources]
    header = {
        "format": FORMAT,
        "version": VERSION,
        "provenance": {**(study.provenance or made_here()), **(provenance or {})},
        "spec": study.spec.model_dump(mode="json"),
    }
    logs = {
        "log_id": [log.log_id for log in sample.logs],
        "origin": [log.origin for log in sample.logs],
        "source": [_kind(source) for source in sources],
        "bytes": [len(stored) for stored in packed],
    }
    estimated = study.estimated
    arrays = {
        "values": study.values,
        "states": study.states,
        **({} if study.bounds is None else {"bounds": study.bounds[estimated], "estimated": estimated}),
        "coalition_of": sample.coalition_of,
        "log_of": sample.log_of,
        **({} if sample.feature_values is None else {"feature_values": sample.feature_values}),
        **({f"reported/{name}": a for name, a in study.reported._asdict().items()} if study.reported else {}),
    }
    messages = {"notes": study.notes, "failures": study.failures}
    files = {
        "study.json": json.dumps(header, indent=1).encode(),
        "logs.json": json.dumps(logs).encode(),
        "sources.bin": b"".join(packed),
        **({"validation.json": json.dumps(study.validation).encode()} if study.validation else {}),
        **({"references.json": study.references.model_dump_json().encode()} if study.references else {}),
        **({"messages.json": json.dumps(messages).encode()} if any(messages.values()) else {}),
        **{f"summaries/{key}": data for key, data in summaries.items()},
    }
    with ZipFile(target, "w") as archive:
        for name, data in files.items():
            archive.writestr(_entry(name), data)
        for name, array in arrays.items():
            with archive.open(_entry(f"{name}.npy"), "w", force_zip64=True) as file:
                np.save(file, array, allow_pickle=False)


@none_as_default
def load_study(path: str | Path, name: str | None = None, summaries: bool = True) -> Study:
    """Read an archive. Raises `InputError` for another file, a damaged one, or one of a later release.

    `name` stands for the path in messages. Without `summaries`, the stored ones are left unread.
    """
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    try:
        with file, ZipFile(file) as archive:
            header = json.loads(archive.read("study.json"))
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] <= VERSION:
                study = _checked(_read(archive, header, summaries))
                if Path(path).resolve() in (PAPER, REAL_LIFE):
                    study.provenance[SHIPPED_TIMES] = study.spec.labels
                return study
    # Zip, deflate, JSON and NumPy each have errors of their own for damaged bytes, too many to list.
    except Exception as error:
        raise InputError(
            f"{name or path} is not a study archive, or is damaged. Save or copy it again."
        ) from error
    raise InputError(
        f"{name or path} has format version {header['version']}, and this release reads up to {VERSION}. "
        "Upgrade SHAining."
    )


def load_paper() -> Study:
    """The finished `paper` study that the package carries. Each call gives a copy of its own."""
    return load_study(PAPER)


def load_real_life() -> Study:
    """The finished `real-life` study that the package carries. Each call gives a copy of its own."""
    return load_study(REAL_LIFE)


def open_study(where: str | os.PathLike[str]) -> Study:
    """Read a shipped study by its name, the study in the folder of a run, or an archive."""
    shipped = {"paper": PAPER, "real-life": REAL_LIFE}
    path = shipped.get(str(where), Path(where))
    if not (path.suffix or path.exists()):
        raise unknown_name("study", str(where), shipped)
    return load_study(path / "study.zip" if path.is_dir() else path)


def _read(archive: ZipFile, header: Mapping[str, Any], summaries: bool) -> Study:
    def array(name: str) -> np.ndarray:
        with archive.open(f"{name}.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    names, logs = archive.namelist(), json.loads(archive.read("logs.json"))
    *sources, scored_on = _unpack(
        archive.read("sources.bin"), logs["source"], logs["bytes"], header["version"]
    )
    sample = Sample(
        [SampledLog(*log) for log in zip(logs["log_id"], logs["origin"], sources, strict=True)],
        array("coalition_of"),
        array("log_of"),
        scored_on if isinstance(scored_on, Log) else None,
        array("feature_values") if "feature_values.npy" in names else None,
    )
    spec = read_spec(upgraded_spec(header["spec"]) if header["version"] == 1 else header["spec"])
    study = Study(spec, sample, array("values"), array("states"), provenance=dict(header["provenance"]))
    if "reported/value.npy" in names:
        stated = [array(f"reported/{name}") for name in Utilities._fields if f"reported/{name}.npy" in names]
        # The last two counts came with format 3.
        study.reported = Utilities(*stated, *[np.zeros_like(stated[1])] * 2 * (header["version"] < 3))
    if "bounds.npy" in names:
        study.set_bounds(array("estimated").astype(bool, casting="no"), array("bounds"))
    if "validation.json" in names:
        rows = json.loads(archive.read("validation.json"))
        study.validation = [ValidationRow.model_validate(row).model_dump() for row in rows]
    if "references.json" in names:
        study.references = ReferenceScores.model_validate_json(archive.read("references.json"))
    if "messages.json" in names:
        messages = _Messages.model_validate_json(archive.read("messages.json"))
        study.notes, study.failures = messages.notes, messages.failures
    stored = [name for name in names if summaries and name.startswith("summaries/")]
    study.summaries = {name.removeprefix("summaries/"): archive.read(name) for name in stored}
    return study


def _checked(study: Study) -> Study:
    """Return the study, or raise `ValueError` if its parts don't fit together."""
    spec, sample = study.spec, study.sample
    n_logs, cells = len(sample.logs), (len(spec.miners), len(spec.metrics))

    def are_below(numbers: np.ndarray, stop: int) -> bool:
        return numbers.dtype.kind == "i" and bool(((numbers >= 0) & (numbers < stop)).all())

    if not (
        1 <= spec.max_players <= len(spec.features)
        and (spec.max_players <= limits.MAX_PLAYERS or isinstance(spec, ActivitiesSpec))
        and all(spec.features.values())
        and spec.n_coalitions <= limits.MAX_COALITIONS
        and all(cells)
        and all(isinstance(log.log_id, str) for log in sample.logs)
        and {log.origin for log in sample.logs} <= set(get_args(Origin))
        and study.values.shape == study.states.shape == (n_logs, *cells)
        and study.values.dtype == float
        and are_below(study.states, len(CAUSE_OF))
        and np.isfinite(study.values[study.states == MEASURED]).all()
        and _are_within_bounds(study)
        and sample.coalition_of.shape == sample.log_of.shape == (sample.log_of.size,)
        and are_below(sample.coalition_of, spec.n_coalitions + 1)
        and are_below(sample.log_of, n_logs)
        and (
            sample.feature_values is None or sample.feature_values.shape == (n_logs, len(spec.kept_features))
        )
        and all(part.shape == (spec.n_coalitions + 1, *cells) for part in study.reported or ())
    ):
        raise ValueError("The parts of the study don't fit together.")
    check_summaries(study.summaries)
    return study


def _are_within_bounds(study: Study) -> bool:
    if study.bounds is None:
        return True
    estimated = ~np.isnan(study.bounds).all(axis=-1)
    (lows, highs), values = study.bounds[estimated].T, study.values[estimated]
    return bool(((lows <= values) & (values <= highs)).all())


def _unpack(
    packed: bytes, kinds: Sequence[str | None], sizes: Sequence[int], version: int
) -> list[LogSource | None]:
    if sum(sizes) != len(packed):
        raise ValueError("The sizes of the logs don't add up.")
    readers: dict[str, Callable[[bytes], LogSource]] = {
        kind: type_.from_bytes for kind, type_ in _SOURCES.items()
    }
    if version == 1:
        # A recipe did not name its generator and version, since there was only one.
        readers["recipe"] = partial(Recipe, "native", 1)
    return [
        readers[kind](packed[end - size : end]) if kind else None
        for kind, size, end in zip(kinds, sizes, np.cumsum(sizes).tolist(), strict=True)
    ]


def _kind(source: LogSource | None) -> str | None:
    return next((kind for kind, type_ in _SOURCES.items() if isinstance(source, type_)), None)


def _entry(name: str) -> ZipInfo:
    """Return a zip entry without a date, so that the same study gives the same bytes."""
    entry = ZipInfo(name)
    entry.compress_type = ZIP_DEFLATED
    return entry

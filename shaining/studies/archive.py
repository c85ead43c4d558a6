"""A whole study in one file: a zip of JSON and NumPy arrays, which runs no code when it is read."""

import json
import os
import platform
import shlex
import sys
import zlib
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np

from shaining.errors import InputError
from shaining.logs import Log
from shaining.specs.sample import LogSource, Recipe, Sample, SampledLog
from shaining.specs.study import Study, Utilities
from shaining.studies.spec import StudySpec

FORMAT, VERSION = "shaining-study", 2
PAPER = Path(__file__).resolve().parents[1] / "data" / "paper.zip"
_PACKAGES = "shaining", "pm4py", "feeed", "gedi", "numpy", "scipy", "numba", "highspy", "autorank"
_SOURCES: dict[str, type[Log] | type[Recipe]] = {"log": Log, "recipe": Recipe}


def save_study(
    study: Study, path: str | Path, provenance: Mapping[str, Any] | None = None, summaries: bool = True
) -> None:
    """Write the file whole or not at all.

    `provenance` adds to the study's own, or else to this process's command and versions. With `summaries`,
    the analyses are computed now and carried along, so that the file answers at once.
    """
    from shaining.analyses import Results

    path, sample = Path(path), study.sample
    sources = [log.source for log in sample.logs] + [sample.scored_on]
    packed = [b"" if source is None else source.to_bytes() for source in sources]
    header = {
        "format": FORMAT,
        "version": VERSION,
        "provenance": {**(study.provenance or _provenance()), **(provenance or {})},
        "spec": study.spec.model_dump(mode="json"),
    }
    logs = {
        "log_id": [log.log_id for log in sample.logs],
        "origin": [log.origin for log in sample.logs],
        "source": [_kind(source) for source in sources],
        "bytes": [len(stored) for stored in packed],
    }
    arrays = {
        "values": study.values,
        "states": study.states,
        "coalition_of": sample.coalition_of,
        "log_of": sample.log_of,
        **({f"reported/{name}": a for name, a in study.reported._asdict().items()} if study.reported else {}),
    }
    files = {
        "study.json": json.dumps(header, indent=1).encode(),
        "logs.json": json.dumps(logs).encode(),
        "sources.bin": b"".join(packed),
        **{
            f"summaries/{key}": data
            for key, data in (Results(study).summaries() if summaries else {}).items()
        },
    }
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder, path.name)
        with ZipFile(draft, "w") as archive:
            for name, data in files.items():
                archive.writestr(_entry(name), data)
            for name, array in arrays.items():
                with archive.open(_entry(f"{name}.npy"), "w", force_zip64=True) as file:
                    np.save(file, array, allow_pickle=False)
        os.replace(draft, path)


def load_study(path: str | Path) -> Study:
    """Raises `InputError` for a file that is no study archive, is damaged, or is from a later release."""
    try:
        with ZipFile(path) as archive:
            header = json.loads(archive.read("study.json"))
            if header["format"] != FORMAT:
                raise ValueError(header["format"])
            if header["version"] <= VERSION:
                return _read(archive, header)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None
    except (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a study archive, or is damaged. Save or copy it again.") from error
    raise InputError(
        f"{path} has format version {header['version']}, and this release reads up to {VERSION}. "
        "Upgrade SHAining."
    )


def load_paper() -> Study:
    """The finished `paper` study that the package carries. Each call gives a copy of its own."""
    return load_study(PAPER)


def _read(archive: ZipFile, header: Mapping[str, Any]) -> Study:
    def array(name: str) -> np.ndarray:
        with archive.open(f"{name}.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    logs = json.loads(archive.read("logs.json"))
    *sources, scored_on = _unpack(
        archive.read("sources.bin"), logs["source"], logs["bytes"], header["version"]
    )
    sample = Sample(
        [SampledLog(*log) for log in zip(logs["log_id"], logs["origin"], sources, strict=True)],
        array("coalition_of"),
        array("log_of"),
        scored_on if isinstance(scored_on, Log) else None,
    )
    names = archive.namelist()
    study = Study(StudySpec.model_validate(header["spec"]), sample, array("values"), array("states"))
    shape = len(sample.logs), len(study.spec.miners), len(study.spec.metrics)
    if not study.values.shape == study.states.shape == shape:
        raise ValueError("The measurements don't fit the spec.")
    if "reported/value.npy" in names:
        study.reported = Utilities(*(array(f"reported/{name}") for name in Utilities._fields))
    study.provenance = header["provenance"]
    study.summaries = {
        name.removeprefix("summaries/"): archive.read(name) for name in names if name.startswith("summaries/")
    }
    return study


def _unpack(
    packed: bytes, kinds: Sequence[str | None], sizes: Sequence[int], version: int
) -> list[LogSource | None]:
    ends = np.cumsum(sizes).tolist()
    return [
        Recipe("native", 1, packed[end - size : end])
        if (kind, version) == ("recipe", 1)
        else _SOURCES[kind].from_bytes(packed[end - size : end])
        if kind
        else None
        for kind, size, end in zip(kinds, sizes, ends, strict=True)
    ]


def _kind(source: LogSource | None) -> str | None:
    return next((kind for kind, type_ in _SOURCES.items() if isinstance(source, type_)), None)


def _entry(name: str) -> ZipInfo:
    """Without a date, so that the same study gives the same bytes."""
    entry = ZipInfo(name)
    entry.compress_type = ZIP_DEFLATED
    return entry


def _provenance() -> dict[str, Any]:
    # Options can hold keys and private paths, and archives get shared. A caller that knows better says so.
    versions = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
    return {"command": shlex.quote(Path(sys.argv[0]).name), "versions": versions}

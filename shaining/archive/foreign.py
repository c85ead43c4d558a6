"""A study archive that anyone may have made. Nothing in it is believed before it has been checked."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field
from pydantic_core import from_json

from shaining import limits as most
from shaining.archive import load_study
from shaining.errors import InputError, LimitError
from shaining.files.options import ReadLimits
from shaining.files.unpacking import open_zip
from shaining.generators import GENERATORS, build_log
from shaining.generators.activities import projections
from shaining.generators.priors import prior_of
from shaining.generators.recipes import VERSIONS, ProcessRecipe
from shaining.logs import Log
from shaining.miners import MINERS
from shaining.specs.kinds import ActivitiesSpec
from shaining.specs.provenance import SHIPPED_TIMES
from shaining.specs.sample import LogSource, Recipe, Sample
from shaining.specs.study import MEASURED, PENDING, Study
from shaining.studies.authors import MAX_REQUEST_BYTES
from shaining.studies.kinds import resolve

_PIECE = 1 << 20
_FIRST_NAME_AT = 30  # in a zip file
# Building this many takes about as long as opening the trusted archives.
_FEW_LOGS = 1_000


class _Provenance(BaseModel):
    """The keys of a study's provenance that SHAining itself reads."""

    versions: dict[str, str] | None = None
    later_versions: list[dict[str, str]] = []
    shipped_times: list[str] = Field([], alias=SHIPPED_TIMES)


def is_archive(path: Path) -> bool:
    """Return whether a file is a study archive. One that is cut off is known by its first entry."""
    try:
        with zipfile.ZipFile(path) as archive:
            return "study.json" in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        with path.open("rb") as file:
            return file.read(_FIRST_NAME_AT + len("study.json"))[_FIRST_NAME_AT:] == b"study.json"


def read_archive(path: Path, name: str, limits: ReadLimits, trusted: Sequence[Path] = ()) -> Study:
    """Read and check an archive, without its summaries, which cannot be checked. Raises `InputError`.

    A log that one of the `trusted` archives has too, under the same id, is not built.
    """
    shown = repr(name[:200])
    with _refusing(shown), path.open("rb") as file, open_zip(file, limits) as archive:
        _check_sizes(archive, limits)
    study = load_study(path, shown, summaries=False)
    with _refusing(shown):
        if not study.sample.logs:
            return _not_begun(study)
        _check_parts(study)
        _check_logs(study, limits, trusted)
    return study


def outdated_miners(path: Path, study: Study) -> list[int]:
    """Return the positions of the miners that an earlier version of them left unfinished in an archive."""
    with zipfile.ZipFile(path) as archive:
        if from_json(archive.read("study.json"))["version"] > 1:
            return []
    pending = study.states == PENDING
    return [
        at
        for at, miner in enumerate(study.spec.miners)
        if miner.name == "split" and not miner.external and pending[:, at].any() and not pending[:, at].all()
    ]


@contextmanager
def _refusing(shown: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args, error.mistakes = (f"{shown}: {error}",), ()
        raise
    # As in `load_study`: damaged bytes raise too many kinds of error to list.
    except Exception as error:
        raise InputError(f"{shown} is a damaged study archive. Save or copy it again.") from error


def _check_sizes(archive: zipfile.ZipFile, limits: ReadLimits) -> None:
    for name in {"study.json", "validation.json", "references.json"}.intersection(archive.namelist()):
        if archive.getinfo(name).file_size > MAX_REQUEST_BYTES:
            raise LimitError(f"Its {name} is past the limit of {MAX_REQUEST_BYTES:,} bytes.")
        from_json(archive.read(name))  # refuses what no answer could hold: deep nesting, halves of characters
    logs, size = from_json(archive.read("logs.json")), sum(entry.file_size for entry in archive.infolist())
    limits.check("max_events", len(logs["log_id"]), "logs or rows")
    # Each log is deflated once more.
    with archive.open("sources.bin") as sources:
        for kind, n_bytes in zip(logs["source"], logs["bytes"], strict=True):
            _require(n_bytes >= 0)
            rest, inflating = sources.read(n_bytes), zlib.decompressobj()
            while kind == "log" and (piece := inflating.decompress(rest, _PIECE)):
                size, rest = size + len(piece), inflating.unconsumed_tail
                limits.check("max_unpacked_bytes", size, "unpacked bytes")


def _require(*conditions: Any) -> None:
    if not all(conditions):
        raise ValueError("The parts of the study don't fit together.")


def _not_begun(study: Study) -> Study:
    """Return a study that has no logs yet. Its spec must be one that a request could ask for."""
    if study.spec.input_logs:
        raise InputError(
            "The study was saved before it had logs, so it lacks the uploads that it is about. Save it again "
            "once its n_logs is set, or upload those and start it anew."
        )
    begun = Study.unmeasured(resolve(study.spec.model_dump(mode="json")), Sample())
    begun.notes = study.notes
    return begun


def _check_parts(study: Study) -> None:
    spec, sample = study.spec, study.sample
    spec.check_size()
    _Provenance.model_validate(study.provenance)
    _require(
        len(set(spec.labels)) == len(spec.labels),
        len(set(spec.metrics)) == len(spec.metrics),
        all(len(set(values)) == len(values) for values in spec.features.values()),
        all(len(edges) == len(spec.features[name]) + 1 for name, edges in spec.edges.items()),
        (np.abs(study.values[study.states == MEASURED]) <= most.MAX_NUMBER).all(),
        np.isnan(study.values[study.states != MEASURED]).all(),
        sample.feature_values is None or sample.feature_values.dtype.kind == "f",
        all(counts.dtype.kind == "i" and (counts >= 0).all() for counts in (study.reported or ())[1:]),
        all((log.origin != "imported") == spec.has_logs for log in sample.logs),
        all((log.source is None) == (log.origin in ("imported", "projected")) for log in sample.logs),
        _has_its_projections(study),
        spec.has_logs or sample.log_of.max() + 1 == len(sample.logs),
        not spec.causal or len(sample.logs) == len(spec.lattice) * spec.replicates,
        not spec.explained_log or any(log.origin == "given" for log in sample.logs),
    )
    # What is still to be measured may be resumed, and then gets only what a request could give it.
    for miner, pending in zip(spec.miners, (study.states == PENDING).any(axis=(0, 2)), strict=True):
        if pending and not miner.external and miner.name in MINERS:
            MINERS[miner.name].complete(miner.params)


def _has_its_projections(study: Study) -> bool:
    """Tell whether the sample has just the projections that follow from the spec."""
    spec, sample = study.spec, study.sample
    if not isinstance(spec, ActivitiesSpec):
        return all(log.origin != "projected" for log in sample.logs)
    log, n = sample.logs[0].source, spec.n_coalitions
    if not (isinstance(log, Log) and sorted(spec.activities_of(spec.features)) == list(log.activities)):
        return False
    due = projections(spec, log)
    return (
        sample.logs[:n] == due.logs
        and [each.origin for each in sample.logs[n:]] == ["masked"] * len(spec.emptying)
        and np.array_equal([sample.coalition_of, sample.log_of], [due.coalition_of, due.log_of])
    )


def _check_logs(study: Study, limits: ReadLimits, trusted: Sequence[Path]) -> None:
    """Check that each log has its id. Equal ids share one stored log, so a wrong id would change others."""
    sample = study.sample
    sources = [(log.log_id, log.source) for log in sample.logs if log.source is not None]
    if sample.scored_on:
        sources.append((sample.scored_on.id, sample.scored_on))
    unknown = dict.fromkeys(sources)
    for path in trusted if len(unknown) > _FEW_LOGS else ():
        if not unknown:
            break
        for log in load_study(path, summaries=False).sample.logs:
            if isinstance(log.source, Recipe):
                unknown.pop((log.log_id, log.source), None)
    for log_id, source in unknown:
        if _built(source, limits).id != log_id:
            raise InputError(f"The log {log_id[:100]!r} has other traces than its id says. Save it again.")


def _built(source: LogSource, limits: ReadLimits) -> Log:
    if isinstance(source, Recipe):
        _check_recipe(source, limits)
    log = build_log(source)
    if isinstance(source, Recipe) and not log.n_variants:
        raise LimitError(f"A generated log is past the limit of {most.MAX_GENERATED_EVENTS:,} events.")
    _require(len(log.offsets) == len(log.counts) + 1, (log.counts > 0).all(), (log.lengths >= 0).all())
    # In floats, since a count may be large enough to overflow.
    counts = log.counts.astype(float)
    limits.check("max_events", int(max(counts.sum(), counts @ log.lengths)), "events or cases in a log")
    limits.check("max_activities", len(log.activities), "activities")
    if isinstance(source, Log):
        limits.check("max_name_length", max(map(len, log.activities), default=0), "characters in a name")
        limits.check(
            "max_total_name_length", sum(map(len, log.activities)), "characters in all names together"
        )
        "".join(log.activities).encode()  # raises for a name that is no text
        _require(
            len(set(log.activities)) == len(log.activities),
            log.offsets[-1] == len(log.events),
            log.events.max(initial=-1) < len(log.activities),
        )
        _require(log == Log.from_codes(log.activities, log.events, log.offsets, log.counts))
    return log


def _check_recipe(recipe: Recipe, limits: ReadLimits) -> None:
    """Check that a recipe is safe to play, since the compiled code that plays it checks no bounds."""
    if not (recipe.generator in GENERATORS and GENERATORS[recipe.generator].play):
        raise InputError(f"Its logs need the generator {recipe.generator[:100]!r}. Install that plug-in.")
    if recipe.generator in VERSIONS:
        stored = ProcessRecipe.from_bytes(recipe.data)
        limits.check("max_events", stored.n_traces, "cases in a log")
        if stored.n_traces > most.MAX_GENERATED_TRACES:
            raise LimitError(f"A generated log is past the limit of {most.MAX_GENERATED_TRACES:,} traces.")
        _require(stored.n_traces > 0, prior_of(recipe.generator).is_playable(stored.process))

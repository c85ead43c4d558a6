"""The summaries that a study carries, so that it answers without working them out."""

import json
from collections.abc import Mapping
from hashlib import blake2b
from itertools import product

import numpy as np

from shaining.analyses.tables.catalogue import ANALYSES
from shaining.analyses.tables.columns import Columns, columns_of, frame_of, typed
from shaining.analyses.tables.notes import Coverage
from shaining.specs.kinds import FeaturesSpec
from shaining.specs.spec import StudySpec
from shaining.specs.study import Study
from shaining.specs.valuation import VALUATIONS, Valuation

COVERAGE, _COVERAGE_VERSION = "coverage", 3
# What is stored for each valuation. A summary comes after those that it needs.
STORED = (COVERAGE, *(name for name, analysis in ANALYSES.items() if analysis.summary))
VERSIONS = {name: ANALYSES[name].version if name in ANALYSES else _COVERAGE_VERSION for name in STORED}


def fingerprint(study: Study) -> str:
    """Return a digest of everything that the summaries depend on."""
    spec, sample, lattice = study.spec, study.sample, study.lattice
    named = spec.kind, spec.seed, spec.max_players, spec.labels, spec.metrics, lattice.features
    digest = blake2b(json.dumps([*named, [log.log_id for log in sample.logs]]).encode(), digest_size=8)
    grid = np.cumsum([0, *map(len, lattice.values)]), np.concatenate(lattice.values)
    for array in (*grid, sample.coalition_of, sample.log_of, np.nan_to_num(study.values), study.states):
        digest.update(np.ascontiguousarray(array, "<f8").data)
    if study.bounds is not None and (estimated := study.estimated).any():
        digest.update(np.flatnonzero(estimated).astype("<i8").data)
        digest.update(study.bounds[estimated].astype("<f8").data)
    return digest.hexdigest()


def summary_key(fingerprint: str, valuation: Valuation, name: str) -> str:
    """Return a summary's key in `Study.summaries`. The fingerprint keeps it from outliving its data."""
    return f"{VERSIONS[name]}-{fingerprint}-{valuation.key}-{name}"


def prepared_valuations(spec: StudySpec) -> list[Valuation]:
    """Return the valuations that are summarised beforehand: all, where the attributions can differ."""
    if isinstance(spec, FeaturesSpec) and spec.forecast:
        # Its explanation needs no summary, and their regressions take several times as long as the study.
        return []
    return [
        each for each in VALUATIONS if spec.drifts or each.attribution in (spec.attribution, "conditional")
    ]


def carried_summaries(study: Study) -> dict[tuple[Valuation, str], bytes]:
    """Return the stored summaries that still hold for the study as it is, by valuation and name."""
    digest = fingerprint(study)
    keys = {each: summary_key(digest, *each) for each in product(VALUATIONS, STORED)}
    return {each: study.summaries[key] for each, key in keys.items() if key in study.summaries}


def sources_of(name: str) -> tuple[str, ...]:
    """Return the stored summaries from which a short table is read."""
    return (name,) if name in STORED else ANALYSES[name].needs


def read_table(name: str, stored: Mapping[str, bytes]) -> Columns:
    """Return a short table, given the stored form of `COVERAGE` and of each of its `sources_of`."""
    analysis, sources = ANALYSES[name], {each: _read_summary(each, stored[each]) for each in sources_of(name)}
    coverage = Coverage.model_validate_json(stored[COVERAGE])
    for each, columns in sources.items():
        if ANALYSES[each].has_gaps:
            columns |= coverage.gaps.columns(columns)
        columns["attribution"] = [coverage.attribution] * len(columns["baseline"])
    if not analysis.derived:
        return sources[name]
    frames = (frame_of(columns, ANALYSES[each].row) for each, columns in sources.items())
    return columns_of(typed([analysis.derived(*frames)], analysis.row))


def _read_summary(name: str, stored: bytes) -> Columns:
    """Return the columns of a stored summary. Raises `ValueError` if it is damaged."""
    columns = json.loads(stored)
    if list(columns) != ANALYSES[name].stored_columns or len(set(map(len, columns.values()))) != 1:
        raise ValueError(f"The summary {name} has other columns than its table.")
    return dict(columns)


def check_summaries(summaries: dict[str, bytes]) -> None:
    """Check the stored summaries that this release would use, and raise `ValueError` for a damaged one."""
    for key, stored in summaries.items():
        version, _, _, name = key.split("-")
        if version == str(VERSIONS.get(name)):
            Coverage.model_validate_json(stored) if name == COVERAGE else _read_summary(name, stored)

"""A finished study from a table of utilities. Each row stands for a log, and repeats are replicates."""

from os import PathLike

import numpy as np
import pandas as pd

from shaining import limits as spec_limits
from shaining.errors import InputError, LimitError
from shaining.files.options import Reading, ReadLimits, ReadOptions
from shaining.files.tables.opening import opened_table
from shaining.files.unpacking import warn_of_guessed_encoding
from shaining.metrics import Cause, scales_of
from shaining.numerics.arrays import Bools, Ints
from shaining.specs.kinds import TableSpec
from shaining.specs.parts import MinerSpec
from shaining.specs.sample import Sample, imported_rows
from shaining.specs.spec import StudySpec
from shaining.specs.study import CAUSE_CODES, MEASURED, Study, Utilities
from shaining.studies.table_forms import COUNTS, Entries, Features, is_utilities_header, read_entries


def import_table(
    path: str | PathLike[str] | pd.DataFrame,
    name: str | None = None,
    features: Features | None = None,
    options: ReadOptions | None = None,
    limits: ReadLimits | None = None,
) -> Study:
    """Read a table of utilities as a study.

    `features` lists the feature columns, if FEEED doesn't know all. A benchmark needs their values.
    """
    study, reading = read_utilities(path, name, features, options, limits)
    warn_of_guessed_encoding(reading)
    return study


def read_utilities(
    path: str | PathLike[str] | pd.DataFrame,
    name: str | None = None,
    features: Features | None = None,
    options: ReadOptions | None = None,
    limits: ReadLimits | None = None,
) -> tuple[Study, Reading]:
    """Do what `import_table` does, and also return how the file was read."""
    with opened_table(path, is_utilities_header, name, options, limits) as table:
        return _study(read_entries(table, features)), table.reading


def _study(entries: Entries) -> Study:
    measured = ~np.isnan(entries.value)
    if not measured.any():
        raise InputError("The table holds no value of any metric. Fill them in.")
    spec = _spec(entries)
    coalition = _numbers(entries.coalitions, spec)[entries.row]
    shape = len(spec.lattice), len(spec.miners), len(spec.metrics)
    cell = np.ravel_multi_index((coalition, entries.miner.codes, entries.metric.codes), shape)

    # The n-th entry of a coalition, miner and metric belongs to the coalition's n-th log.
    has_log = measured | _failed(entries)
    replicate = pd.Series(cell[has_log]).groupby(cell[has_log]).cumcount().to_numpy()
    spec.replicates = int(replicate.max()) + 1
    if spec.replicates > spec_limits.MAX_BASE_SAMPLE:
        raise LimitError(
            f"A coalition is past the limit of {spec_limits.MAX_BASE_SAMPLE:,} rows. Average them."
        )
    keys, log = np.unique(coalition[has_log] * spec.replicates + replicate, return_inverse=True)
    _check_cells(len(keys), spec)
    logs = imported_rows(len(keys))
    sample = Sample(logs, (keys // spec.replicates).astype(np.int32), np.arange(len(keys), dtype=np.int32))

    study = Study.unmeasured(spec, sample)
    study.states[:] = CAUSE_CODES[Cause.NOT_MEASURED]
    at = log, entries.miner.codes[has_log], entries.metric.codes[has_log]
    study.values[at] = entries.value[has_log]
    study.states[at] = np.where(measured, MEASURED, _cause_codes(entries))[has_log]
    study.set_bounds(at, None if entries.bounds is None else entries.bounds[has_log])
    has_prior = measured[coalition == 0].any()
    spec.baseline = "prior" if has_prior and entries.baseline != "zero" else "zero"
    if entries.counts:
        study.reported = _reported(study.utilities(), entries, cell)
    return study


def _spec(entries: Entries) -> TableSpec:
    frame = entries.coalitions
    grid = {str(name): (np.unique(column.dropna()) + 0.0).tolist() for name, column in frame.items()}
    grid = {name: grid[name] for name in sorted(grid) if grid[name]}
    if not grid:
        raise InputError("No row of the table has a feature value. Give each row its coalition's targets.")
    max_players = int(frame.notna().sum(axis=1).max())
    for what, found, limit in (
        ("features", len(grid), spec_limits.MAX_FEATURES),
        ("players in a coalition", max_players, spec_limits.MAX_PLAYERS),
        ("values of one feature", max(map(len, grid.values())), spec_limits.MAX_VALUES),
    ):
        if found > limit:
            raise LimitError(
                f"The table has {found:,} {what}, and the limit is {limit:,}. A feature's cell holds the "
                "target of the row's coalition, and is empty if the feature is not in it."
            )
    spec = TableSpec(
        features=grid,
        max_players=max_players,
        miners=[MinerSpec(name=label, label=label) for label in entries.miner.categories],
        metrics=list(entries.metric.categories),
        scales=scales_of(entries.metric.categories),
    )
    spec.check_size()
    return spec


def _check_cells(n_rows: int, spec: StudySpec) -> None:
    if n_rows * len(spec.miners) * len(spec.metrics) > spec_limits.MAX_UTILITIES:
        raise LimitError(
            f"The table is past the limit of {spec_limits.MAX_UTILITIES:,} rows times miners times metrics. "
            "Split it."
        )


def _numbers(coalitions: pd.DataFrame, spec: StudySpec) -> Ints:
    """Return the number that each row's coalition has in the lattice."""
    frame = coalitions[list(spec.lattice.features)]
    groups = frame.groupby(list(frame.columns), dropna=False, sort=False).ngroup().to_numpy()
    distinct = frame.to_numpy()[np.unique(groups, return_index=True)[1]].tolist()
    players = ({f: v for f, v in zip(frame.columns, row, strict=True) if v == v} for row in distinct)
    return np.array([spec.lattice.number(coalition) for coalition in players], np.int64)[groups]


def _failed(entries: Entries) -> Bools:
    """Whether an entry without a value had a log all the same. An export also lists unreached coalitions."""
    if entries.cause is not None:
        return ~np.asarray(entries.cause.isin(["unreached", "pending"]))
    if "n_failed" in entries.counts:
        return entries.counts["n_failed"] > 0
    return np.ones(len(entries.value), bool)


def _cause_codes(entries: Entries) -> Ints | int:
    unknown = CAUSE_CODES[Cause.NOT_MEASURED]
    if entries.cause is None:
        return unknown
    codes = [CAUSE_CODES.get(cause, unknown) for cause in entries.cause.categories]
    return np.asarray(np.array(codes)[entries.cause.codes])


def _reported(counted: Utilities, entries: Entries, cell: Ints) -> Utilities:
    """Return the utilities with the table's counts of logs, summed over the rows of a coalition."""
    shape = counted.value.shape
    totals = {name: np.bincount(cell, entries.counts[name], counted.value.size) for name in entries.counts}
    if max(total.max() for total in totals.values()) > np.iinfo(np.int32).max:
        raise InputError(f"The counts of one coalition add up to over 2 billion. Check {', '.join(COUNTS)}.")
    stated = {name: total.astype(np.int32).reshape(shape) for name, total in totals.items()}
    return Utilities(counted.value, *(stated.get(name, getattr(counted, name)) for name in COUNTS))

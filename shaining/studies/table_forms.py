"""The forms that a table of utilities takes, each read into the same list of entries."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from shaining import limits
from shaining.errors import InputError, LimitError
from shaining.features.aliases import feature_names
from shaining.files.csv_export import restore
from shaining.files.tables.numbers import is_numeric, parse_numbers
from shaining.files.tables.table import Column, Table, clean, name_key
from shaining.games.lattice import parse_coalition
from shaining.metrics import METRICS
from shaining.numerics.arrays import Floats, Ints
from shaining.studies.authors import coalitions_of_logs

Features = Mapping[str, Sequence[float]] | Sequence[str]
COUNTS = "n_logs", "n_searched", "n_failed", "n_estimated", "n_miner_failed"
MAX_METRICS = 64
_MAX_NAME = 100
_ROLES = {
    name_key(role): role for role in ("coalition", "miner", "metric", "value", "cause", "baseline", *COUNTS)
}
_ROLES |= {"algorithm": "miner", "utility": "value"}
_MARKS = "estimated", "low", "high"
_DERIVED = "attribution", "adjusted_value"
_ROUNDING = 1e-9
_BOOKKEEPING = re.compile(r"(row|log|run)?(id|no|nr|number)?|index|seed|replicate|(column|unnamed)\d+")
_BENCHMARK_COLUMN = re.compile(r"(fitness|precision|fscore|size|pnsize|cfc|exectime|benchtime)[_ ](.+)", re.I)


@dataclass
class Entries:
    """A table's contents in long form: each array has one item per row, miner and metric."""

    coalitions: pd.DataFrame  # [row, feature]: the target, or NaN
    row: Ints
    miner: pd.Categorical
    metric: pd.Categorical
    value: Floats
    counts: dict[str, Floats] = field(default_factory=dict)
    cause: pd.Categorical | None = None
    baseline: str | None = None
    bounds: Floats | None = None  # [entry, end], as in `Study.bounds`


def is_utilities_header(cells: Sequence[str]) -> bool:
    keys = {name_key(cell) for cell in cells if cell}
    has_miner = len(keys) > 2 and "miner" in map(_ROLES.get, keys)
    return has_miner or ("log" in keys and any(map(_BENCHMARK_COLUMN.fullmatch, cells)))


def read_entries(table: Table, features: Features | None) -> Entries:
    names = table.reading.columns
    if not is_utilities_header(names):
        raise table.columns_error(
            "No column is called miner. A table of utilities has the columns miner, one per feature and one "
            "per metric; or coalition, miner, metric and value."
        )
    keys = [name_key(re.sub(r" \(\d+\)$", "", name)) or name for name in names]
    if len(set(keys)) < len(keys):
        repeated = next(name for at, name in enumerate(names) if keys[at] in keys[:at])
        raise table.columns_error(f"The column {repeated[:100]!r} repeats an earlier one. Give each once.")
    roles = {_ROLES[key]: name for key, name in zip(keys, names, strict=True) if key in _ROLES}
    if "miner" not in roles:
        return _benchmark(table, features)
    # Names keep their marks and padding until `restore` has seen them.
    columns = table.read(
        names, [roles[role] for role in ("miner", "metric") if role in roles], of_numbers=True
    )
    named = {role: columns.pop(name) for role, name in roles.items()}
    is_long = "metric" in named and "value" in named
    # In the wide form these would be metrics.
    marks = {
        key: columns.pop(name) for key, name in zip(keys, names, strict=True) if is_long and key in _MARKS
    }
    # An export has these, but a table cannot hold other features equal, so only its measured values count.
    columns = {name: column for name, column in columns.items() if not (is_long and name in _DERIVED)}
    players, metrics = _sort_columns(table, columns, named, features, is_long)
    counted = [role for role in COUNTS if role in named]
    measures = [named["value"]] if is_long else [columns[name] for name in metrics]
    ends = [marks[key] for key in ("low", "high") if key in marks]
    numbers = parse_numbers(
        [*measures, *ends, *(named[role] for role in counted), *(columns[name] for name in players)],
        table.reading,
    )
    n_rows = len(named["miner"].codes)
    row = np.tile(np.arange(n_rows), len(measures))
    if "coalition" in named:
        coalitions = _parsed(named["coalition"])
    else:
        coalitions = pd.DataFrame({feature: numbers[name] for name, feature in players.items()})
    entries = Entries(
        coalitions,
        row,
        _labels("miner", named["miner"], coalitions)[row],
        _labels("metric", named["metric"], coalitions) if is_long else _each(list(metrics.values()), n_rows),
        np.concatenate([numbers[column.name] for column in measures]),
        {role: _counts(named[role], numbers[named[role].name])[row] for role in counted},
        _categories(named["cause"], named["cause"].texts.to_pylist())[row] if "cause" in named else None,
        _baseline(named["baseline"]) if "baseline" in named else None,
    )
    entries.bounds = _bounds(entries, marks, numbers)
    return entries


def _bounds(entries: Entries, marks: Mapping[str, Column], numbers: Mapping[str, Floats]) -> Floats | None:
    """Return the bounds of the entries that are estimates: by `estimated`, `n_estimated` or a bound."""
    value, bounds = entries.value, np.tile([-np.inf, np.inf], (len(entries.value), 1))
    estimated = entries.counts.get("n_estimated", np.zeros(len(value))) > 0
    if "estimated" in marks:
        estimated |= marks["estimated"].equals("True", "true", "TRUE", "1")
    for end, (key, sign) in enumerate((("low", 1), ("high", -1))):
        if key in marks:
            given = numbers[marks[key].name]
            beyond = sign * (given - value) > _ROUNDING * np.maximum(np.abs(value), 1)
            marks[key].refuse(beyond, "The value must lie between low and high.")
            known = ~np.isnan(given)
            bounds[known, end], estimated = (
                sign * np.minimum(sign * given, sign * value)[known],
                estimated | known,
            )
    estimated &= ~np.isnan(value)
    return np.where(estimated[:, None], bounds, np.nan) if estimated.any() else None


def _sort_columns(
    table: Table,
    columns: Mapping[str, Column],
    named: Mapping[str, Column],
    features: Features | None,
    is_long: bool,
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the columns of features and those of metrics, each with the name that it stands for."""
    known = feature_names()
    metric_names = {name_key(metric.name): metric.name for metric in METRICS} | {"f1": "fscore"}
    if features:
        wanted = {
            known.get(name_key(name), name_key(name)): known.get(name_key(name), name) for name in features
        }
        players = {n: wanted[key] for n in columns if (key := known.get(name_key(n), name_key(n))) in wanted}
        if "coalition" not in named and (absent := set(wanted.values()) - set(players.values())):
            raise table.columns_error(
                f"No column holds the feature {min(absent)[:100]!r}. Check 'features'."
            ).at("features")
    else:
        players = {name: known[name_key(name)] for name in columns if name_key(name) in known}
    if len(set(players.values())) < len(players):
        raise table.columns_error("Two columns stand for the same feature. Give each feature once.")
    if "coalition" in named:
        players = {}
    elif not players:
        raise table.columns_error(
            "No column is called coalition or has a feature's name. Set 'features'."
        ).at("features")

    others = {name: column for name, column in columns.items() if name not in players}
    metrics = {name: metric_names[name_key(name)] for name in others if name_key(name) in metric_names}
    strangers = [
        column
        for name, column in others.items()
        if name not in metrics and not _BOOKKEEPING.fullmatch(name_key(name)) and is_numeric(column)
    ]
    if players and not features:
        keys = [named["miner"], *([named["metric"]] if is_long else []), *(columns[name] for name in players)]
        _refuse_hidden_features(table, strangers, keys)
    metrics = {} if is_long else metrics | {column.name: restore(column.name) for column in strangers}
    if not metrics and not is_long:
        raise table.columns_error("No column holds a metric. Add one per metric, or both metric and value.")
    _check_names("metric", list(metrics.values()), MAX_METRICS)
    if unused := [repr(name[:50]) for name in others if name not in metrics]:
        table.reading.notes.append(f"These columns were not used: {', '.join(unused[:30])}.")
    return players, metrics


def _refuse_hidden_features(table: Table, strangers: Sequence[Column], keys: Sequence[Column]) -> None:
    """A feature that is taken for a metric would turn different coalitions into replicates of one."""
    with_gaps = [column for column in strangers if column.equals("", "NA", "nan", "NaN").any()]
    if with_gaps and pd.DataFrame([column.codes for column in keys]).T.duplicated().any():
        raise table.columns_error(
            f"The column {with_gaps[0].name[:100]!r} may be a feature or a metric. "
            "Correct its name, or list all features under 'features'."
        ).at("features")


def _benchmark(table: Table, features: Features | None) -> Entries:
    """Read the authors' form: a row per log, named after its targets, and a column per metric and miner."""
    if not features or not isinstance(features, Mapping):
        raise InputError(
            "This is a benchmark table, whose log names hold the targets without their decimal points. Set "
            "'features' to each feature's values, in the order in which the names have them."
        ).at("features")
    log = next(name for name in table.reading.columns if name_key(name) == "log")
    parts = {
        name: found.groups() for name in table.reading.columns if (found := _BENCHMARK_COLUMN.fullmatch(name))
    }
    columns = table.read(table.reading.columns, of_numbers=True)
    coalitions = coalitions_of_logs(columns[log], features)
    values = np.concatenate(list(parse_numbers([columns[name] for name in parts], table.reading).values()))
    metrics = [metric.lower().replace("exectime", "exec_time") for metric, _ in parts.values()]
    miners = [miner for _, miner in parts.values()]
    _check_names("miner", list(dict.fromkeys(miners)), limits.MAX_MINERS)
    n_rows = len(coalitions)
    # The authors write -1 where there is no result.
    values[values == -1] = np.nan
    row = np.tile(np.arange(n_rows), len(parts))
    return Entries(coalitions, row, _each(miners, n_rows), _each(metrics, n_rows), values)


def _parsed(column: Column) -> pd.DataFrame:
    if len(column.texts) > limits.MAX_COALITIONS + 1:
        raise LimitError(f"The table is past the limit of {limits.MAX_COALITIONS:,} coalitions. Split it.")
    known = feature_names()
    spelt: dict[str, str] = {}
    targets: dict[str, Floats] = {}
    for at, text in enumerate(column.texts.to_pylist()):
        try:
            coalition = parse_coalition(restore(text))
        except InputError:
            coalition = {"": np.nan}
        for name, value in coalition.items():
            if name not in spelt:
                spelt[name] = known.get(name_key(name), name)
                targets.setdefault(spelt[name], np.full(len(column.texts), np.nan))
                _check_names("feature", [feature or "?" for feature in targets], limits.MAX_FEATURES)
            held = targets[spelt[name]]
            if not name or not abs(value) < np.inf or held[at] == held[at]:
                column.refuse(column.codes == at, "Write it as name=number;name=number, each feature once.")
            held[at] = value
    return pd.DataFrame({name: values[column.codes] for name, values in targets.items()})


def _labels(kind: str, column: Column, coalitions: pd.DataFrame) -> pd.Categorical:
    """Read a column of names. `ILP` is `ilp` retyped, unless both have a row for one coalition."""
    names = [restore(text) for text in column.texts.to_pylist()]
    column.refuse(column.where(np.array([not name for name in names])), "Fill it in, or remove the row.")
    most = MAX_METRICS if kind == "metric" else limits.MAX_MINERS
    twins: dict[str, list[int]] = {}
    for code in np.argsort(-np.bincount(column.codes), kind="stable").tolist():
        twins.setdefault(unicodedata.normalize("NFKC", clean(names[code])).casefold().rstrip("."), []).append(
            code
        )
    _check_names(kind, list(twins), most)
    for codes in (codes for codes in twins.values() if len(codes) > 1):
        rows = np.isin(column.codes, codes)
        spelt = coalitions[rows].assign(**{"": column.codes[rows]}).drop_duplicates()
        if len(coalitions.columns) and not spelt.duplicated(list(coalitions.columns)).any():
            for code in codes:
                names[code] = names[codes[0]]
    _check_names(kind, list(dict.fromkeys(names)), most)
    return _categories(column, names)


def _categories(column: Column, names: list[str]) -> pd.Categorical:
    return _each(names, 1)[column.codes]


def _each(names: list[str], times: int) -> pd.Categorical:
    codes = {name: code for code, name in enumerate(dict.fromkeys(names))}
    return pd.Categorical.from_codes(np.repeat([codes[name] for name in names], times), list(codes))


def _check_names(kind: str, names: Sequence[str], most: int) -> None:
    if len(names) > most:
        raise LimitError(f"The table is past the limit of {most} {kind}s. Split it.")
    if len(set(names)) < len(names):
        raise InputError(f"Two columns stand for the same {kind}. Give each {kind} once.")
    for name in names:
        if len(name) > _MAX_NAME:
            raise LimitError(
                f"The {kind} {name[:50]!r}... is past the limit of {_MAX_NAME} characters. Shorten it."
            )


def _counts(column: Column, numbers: Floats) -> Floats:
    column.refuse(~((numbers >= 0) & (numbers <= 1e9) & (numbers % 1 == 0)), "Write a count there.")
    return numbers


def _baseline(column: Column) -> str:
    names = np.array([text.lower() for text in column.texts.to_pylist()])
    first = str(names[column.codes[0]])
    wrong = (names != first) | (first not in ("prior", "zero"))
    column.refuse(column.where(wrong), "Write prior in every row, or zero in every row.")
    return first

"""The events of a table that has one row per event."""

import re

import numpy as np
import pyarrow.compute as pc

from shaining.files.names import activity_name
from shaining.files.options import HEAD_ROWS, ReadOptions
from shaining.files.tables.table import Column, Table
from shaining.files.unpacking import note_guessed_encoding
from shaining.logs.columns import Roles, find_roles, given_columns, has_object_name, joined, paired
from shaining.logs.events import KINDS_PER_ACTIVITY
from shaining.logs.lifecycle import Events, is_lifecycle, transition_in
from shaining.logs.ordering import order_events
from shaining.logs.time_columns import Candidate, is_doubtful, time_candidates, worth_reading
from shaining.numerics.arrays import Bools, Ints

# What a spreadsheet shows where a formula failed. As case ids, they would merge unrelated events.
_SHEET_ERRORS = "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#NV", "#BEZUG!", "#WERT!"
_INCOMPLETE = "Every event needs a case and an activity. Fill it in, or remove the row."
_ROUNDED = (
    "A spreadsheet has rounded these ids, so different cases cannot be told apart. Export the log again "
    "with its ids as text, or set case_column to another column."
)
_SCIENTIFIC = r"^\d(?:[.,](\d+))?([eE]\+?)(\d\d?)$"
_SHEET_DIGITS = 15  # a spreadsheet keeps no more of a number
_MAX_TRANSITIONS = 200


def read_events(table: Table, options: ReadOptions) -> Events:
    roles = find_roles(table, options)
    times = time_candidates(table, [*roles.case, *roles.activity])
    candidates = worth_reading(table, roles.case, times)
    if (given := given_columns(table, "time", options)) is not None:
        starts = [c for c in candidates if c.name == "start" and c.parts != tuple(given)]
        candidates = [Candidate(tuple(given), "standard", "instants"), *starts[:1]] if given else []
    names = [*roles.case, *roles.activity, *roles.lifecycles]
    unmerged = [c.parts[0] for c in candidates if len(c.parts) == 1] + roles.orders
    wanted = [*names, *(name for candidate in candidates for name in candidate.parts), *roles.orders]
    columns = table.read(wanted, unmerged=[name for name in unmerged if name not in names])
    case, activity = (joined([columns[name] for name in role], "+") for role in (roles.case, roles.activity))
    table.limits.check("max_activities", len(activity.texts), "activities")
    activities = activity.texts.to_pylist()
    note_guessed_encoding(table.reading, options.encoding, map(activity_name, activities))
    for name in roles.case:
        _check_cases(table, columns[name], options)
    unnamed = activity.where(np.array([not activity_name(name) for name in activities]))
    activity.refuse(unnamed | activity.equals("+" * (len(roles.activity) - 1), *_SHEET_ERRORS), _INCOMPLETE)
    order = order_events(table, columns, case.codes, candidates, roles.orders, options)
    if any("+".join(c.parts) == table.reading.time_column and is_doubtful(table, c) for c in candidates):
        _refuse_if_scrambled(table, case.codes, activity.codes, order)
    table.refuse_short_rows(case.rows, lambda: _in_place(table, roles, activity))
    others = ["+".join(time.parts) for time in times if time.name != "start"]
    others = [name for name in others if name != table.reading.time_column]
    if others and not options.time_column:
        table.reading.notes.append(f"Not taken for the time of the events: {str(others[:10])[1:-1]}.")

    offsets, rows = np.concatenate([[0], np.cumsum(np.bincount(case.codes))]), case.rows[order]
    for stage in (columns[name] for name in roles.lifecycles):
        if len(stage.texts) > _MAX_TRANSITIONS and not options.lifecycle_column:
            continue
        pairs, codes = paired(activity, stage)
        table.limits.check("max_activities", len(pairs[0]) // KINDS_PER_ACTIVITY, "activities")
        transitions = [transition_in(stage.name, text) for text in stage.texts.to_pylist()]
        kinds = [(activities[a], transitions[t]) for a, t in zip(*pairs, strict=True)]
        events = Events(kinds, codes[order], offsets, rows, case.texts)
        if is_lifecycle(events, stage.name, bool(options.lifecycle_column), table.reading):
            table.reading.lifecycle_column = stage.name
            # Where one column says complete throughout, another may tell the starts.
            if len(stage.texts) > 1 or stage.name == roles.lifecycles[-1]:
                return events
    return Events([(name, "") for name in activities], activity.codes[order], offsets, rows, case.texts)


def _refuse_if_scrambled(table: Table, cases: Ints, activities: Ints, order: Ints) -> None:
    """Refuse a time that makes activities follow each other in more ways than the file's order does."""

    def n_successions(rows: Ints) -> int:
        codes = activities[rows].astype(np.int64)
        return len(np.unique((codes[:-1] * (codes.max() + 1) + codes[1:])[np.diff(cases[rows]) == 0]))

    by_activity = np.count_nonzero(np.diff(activities)) <= activities.max()  # an order that tells nothing
    if not by_activity and n_successions(order) > n_successions(np.argsort(cases, kind="stable")):
        raise table.columns_error(
            f"The column {table.reading.time_column!r} may hold durations or plans: it orders the events "
            "less regularly than the file does. Set time_column to it, to another column or to none."
        ).at("time_column")


def _check_cases(table: Table, case: Column, options: ReadOptions) -> None:
    case.refuse(case.equals("", *_SHEET_ERRORS), _INCOMPLETE)
    case.refuse(
        case.where(_rounded(case)), _ROUNDED, lambda problem: table.columns_error(problem).at("case_column")
    )
    if not options.case_column and has_object_name(case.name):
        n_cases, n_events = len(case.texts), len(case.codes)
        if n_cases == n_events > 1 or (n_cases == 1 and n_events > HEAD_ROWS):
            raise table.columns_error(
                f"No column is called case, and {case.name!r} has {n_cases:,} values in {n_events:,} rows. "
                "Set case_column."
            ).at("case_column")
        table.reading.notes.append(f"No column is called case, so {case.name!r} was taken for it.")


def _rounded(case: Column) -> Bools:
    """Whether each id has lost digits, as 4.50001E+11 has, or a long one with zeros after the 15th."""
    wrong, lengths = np.zeros(len(case.texts), bool), pc.utf8_length(case.texts).to_numpy()
    is_whole = np.asarray(pc.ascii_is_decimal(case.texts))
    scientific = np.flatnonzero(pc.match_substring_regex(case.texts, _SCIENTIFIC))
    parts = [re.findall(_SCIENTIFIC, text)[0] for text in case.texts.take(scientific).to_pylist()]
    # Beside ids of its length that have all their digits, a short one only lacks zeros.
    exact = {*np.unique(lengths[is_whole]), *(len(d) + 1 for d, _, power in parts if len(d) == int(power))}
    for at, (decimals, mark, power) in zip(scientific, parts, strict=True):
        # Without a point or a sign, 1E5 is as likely a code. R writes 100000 as 1e+05, which is shorter.
        is_meant = not (decimals or "+" in mark) or ("e" in mark and lengths[at] <= int(power) <= 10)
        wrong[at] = len(decimals) < int(power) and not is_meant and int(power) + 1 not in exact
    long = is_whole & (lengths > _SHEET_DIGITS)
    ids = case.texts.filter(long)
    are_padded = pc.all(pc.match_substring_regex(ids, rf"^[1-9]\d{{{_SHEET_DIGITS - 1}}}0+$")).as_py()
    use_all_digits = pc.any(pc.match_substring_regex(ids, rf"^\d{{{_SHEET_DIGITS - 2}}}0?[1-9]")).as_py()
    n_zeros = (lengths[long] - _SHEET_DIGITS).sum()  # three are no chance
    return wrong | long if n_zeros >= 3 and are_padded and use_all_digits else wrong


def _in_place(table: Table, roles: Roles, activity: Column) -> Bools:
    """Whether a row is in place, as a time after its activity or a full row with that activity shows."""
    reading = table.reading
    last = max(map(reading.columns.index, [*roles.case, *roles.activity]))
    times = [name for name in reading.columns[last:] if name in (reading.time_column or "").split("+")]
    if times or len(reading.columns) - 1 == last or not any(any(row[last + 1 :]) for row in table.head):
        return np.ones(len(activity.codes), bool)
    return np.isin(activity.codes, activity.codes[~np.isin(activity.rows, table.short_rows)])

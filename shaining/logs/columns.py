"""Which columns of a table hold the case, the activity, the time and the lifecycle."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shaining.files.options import ReadOptions
from shaining.files.tables.table import Table, name_key
from shaining.logs.times import looks_like_dates

_ID = "(id|identifier|key|number|no|nr|nummer|name)"
_TIME = "(timestamp|datetime|time|date|ts|at|on)"
# Patterns of `name_key`s, the surest first.
_USUAL_NAMES = {
    "case": (
        "caseconceptname",
        "case(id|identifier|key)",
        f"case{_ID}?|idcase",
        f"trace{_ID}?|(process)?instance{_ID}|processinstance|procinstid",
        f"(fall|vorgangs?|dossier|cas|caso|zaak){_ID}?|(id|no?|numero)(de|du|do)?(dossier|cas|caso)",
    ),
    "activity": (
        "(event)?conceptname",
        "activity(name|label)?(en)?",
        "aktivitat|aktivitaet|activite|actividad|atividade|attivita|activiteit",
        "event(name|label)|task(name)?",
        "event|action(name)?|(process)?step(name)?|tatigkeit|ereignis|schritt|tache|etape|evenement",
        "activity(id|type|code)|eventtype|operation",
    ),
    "time": (
        "(event)?timetimestamp",
        f"(complete|completed|completion|end|finish|finished){_TIME}|{_TIME}(complete|end)",
        "(event|activity)?(timestamp|datetime)(utc)?|event(time|date)|ts|zeitstempel|zeitpunkt|horodatage",
        "complete|end|ende|endzeit|enddatum|(date(de)?)?fin",
        f"(start|started|begin){_TIME}|{_TIME}start|start|startzeit|startdatum|beginn|(date(de)?)?debut",
        "date|datum|fecha|time|zeit|uhrzeit|heure|hora",
    ),
    "lifecycle": ("(event)?lifecycletransition", "(event|activity)?lifecycle(state|status)?", "transition"),
}
_PATTERNS = {role: [re.compile(pattern) for pattern in patterns] for role, patterns in _USUAL_NAMES.items()}
# Names that often stand for something else: a duration, a flag, a place.
_VAGUE = re.compile("complete|end|ende|fin|start|beginn|debut")
# A typed date is spelled with this clock.
MIDNIGHT = r" 00:00:00[.0]*$"


class Roles(NamedTuple):
    case: str
    activity: list[str]  # joined by +
    times: list[list[str]]  # the candidates, which have to agree; each a column, or a date and a clock
    lifecycle: str | None


def is_log_header(cells: Sequence[str], options: ReadOptions) -> bool:
    activity = options.classifier or options.activity_column
    return all(
        _named(given, cells) if given else _usual(role, cells)
        for role, given in (("case", options.case_column), ("activity", activity))
    )


def find_roles(table: Table, options: ReadOptions) -> Roles:
    """`table.reading` is told each choice as it is made, so that an error carries those before it."""
    reading = table.reading
    activity = _choose(table, "activity", options.classifier or options.activity_column)
    if len(activity) > 1:
        reading.classifier = "+".join(activity)
    elif activity:
        reading.activity_column = activity[0]
    case = _choose(table, "case", options.case_column)
    reading.case_column = case[0] if case else None
    lifecycle = _choose(table, "lifecycle", options.lifecycle_column)
    reading.lifecycle_column = lifecycle[0] if lifecycle else None
    if missing := [role for role, found in (("case", case), ("activity", activity)) if not found]:
        raise table.columns_error(
            f"No column is recognised as the {' or the '.join(missing)}. "
            f"Set {' and '.join(f'{role}_column' for role in missing)}."
        )
    if len(case) > 1 or len(lifecycle) > 1 or case[0] in activity:
        raise table.columns_error("The case and the lifecycle need one column each, of their own. Set them.")
    return Roles(case[0], activity, _times(table, options, [*case, *activity]), reading.lifecycle_column)


def _choose(table: Table, role: str, given: str | None) -> list[str]:
    columns = table.reading.columns
    if given:
        if named := _named(given, columns):
            return named
        if given.lower() == "none" and role in ("time", "lifecycle"):
            return []
        raise table.columns_error(f"There is no column {given[:100]!r}. Set {role}_column to another.")
    found = _usual(role, columns)
    if len({tuple(_cells(table, name)) for name in found}) > 1:
        raise table.columns_error(f"Both {found[0]!r} and {found[1]!r} may be the {role}. Set {role}_column.")
    return found[:1]


def _times(table: Table, options: ReadOptions, taken: Sequence[str]) -> list[list[str]]:
    if options.time_column:
        return [chosen] if (chosen := _choose(table, "time", options.time_column)) else []
    free = [name for name in table.reading.columns if name not in taken and any(_cells(table, name))]
    empty = [name for name in table.reading.columns if not any(_cells(table, name))]
    clocks = [name for name in free if looks_like_dates(_cells(table, name), clock_alone=True)]
    dates = [name for name in free if looks_like_dates(_cells(table, name))]
    days = [name for name in dates if not any(":" in re.sub(MIDNIGHT, "", c) for c in _cells(table, name))]
    plausible = [name for name in free if name in dates + clocks or not _VAGUE.fullmatch(name_key(name))]
    chosen = _usual("time", plausible) or _usual("time", empty)
    if not chosen:
        # `case:` marks an attribute of the whole case, which cannot order its events.
        chosen = [name for name in dates if not name.lower().startswith("case:")]
    if set(chosen) & set(dates) - set(days) and _usual("time", chosen):
        chosen = [name for name in chosen if name not in days]  # the day of a timestamp that is there in full
    candidates = []
    for name in chosen:
        # A date and its time of day may stand in two columns, such as End date and End time.
        pairs = [[day, clock] for day in days for clock in clocks if name in (day, clock)]
        alike = [pair for pair in pairs if name_key(pair[0])[:3] == name_key(pair[1])[:3]]
        candidates += alike or pairs or [[name]]
    return [list(parts) for parts in dict.fromkeys(map(tuple, candidates))]


def _cells(table: Table, name: str) -> list[str]:
    at = table.reading.columns.index(name)
    return [row[at] for row in table.head]


def _usual(role: str, names: Sequence[str]) -> list[str]:
    """The columns with the surest name for this role. The suffix of a repeated name does not count."""
    keys = {name: name_key(re.sub(r" \(\d+\)$", "", name)) for name in names}
    for pattern in _PATTERNS[role]:
        if found := [name for name, key in keys.items() if pattern.fullmatch(key)]:
            return found
    return []


def _named(given: str, names: Sequence[str]) -> list[str]:
    """The column of this name, however it is spelled, or else the columns that it joins with `+`."""
    by_key = {name_key(name): name for name in reversed(names) if name_key(name)}
    for parts in ([given], given.split("+")):
        found = [part.strip() if part.strip() in names else by_key.get(name_key(part), "") for part in parts]
        if all(found):
            return found
    return []

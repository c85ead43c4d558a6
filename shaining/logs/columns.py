"""Which columns of a table hold the case and the activity, and which may hold the lifecycle and the order."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shaining.errors import Mistake
from shaining.files.options import ReadOptions
from shaining.files.tables.numbers import readings
from shaining.files.tables.table import Column, Table, name_key
from shaining.files.unpacking import refuse_ocel
from shaining.logs.lifecycle import has_lifecycle_name, may_be_lifecycle
from shaining.numerics.arrays import Ints

_ID = "(id|identifier|uu?id|guid|key|number|num|no|nr|nbr|nummer|name|ref|reference|code)"
_NUMBER = "(number|num|no|nr|index|idx|id|key|counter)?"
# What is usually the case, in a table that has no column of that name.
_OBJECT = "ticket|incident|(sales|purchase|work)order|claim|patient|encounter|session|auftrags?"
_OBJECT_ID = (
    f"({_OBJECT}|issue|order|po|(service)?request|sr|service|application|loan|invoice|journey|workflow|process"
    "|beleg|bestell)(id|key|number|num|no|nr|nummer)|patient"
)
# Patterns of `name_key`s, the surest first.
_USUAL_NAMES = {
    "case": (
        "caseconceptname",
        "case(id|identifier|key)",
        f"(case)?case{_ID}?|(id|no|nr|num|number)case",
        f"trace{_ID}?|(process|workflow)?instance{_ID}|processinstance|procinstid",
        f"(fall|vorgangs?|dossier|cas|caso|zaak){_ID}?|(id|no?|num|numero)(de|del|du|do)?(dossier|cas|caso)"
        "|(案例|案件|ケース|케이스)(id|编号|番号|번호)?",
        _OBJECT_ID,
        _OBJECT,
    ),
    "activity": (
        "(event)?conceptname",
        "activity(name|label)?(en)?",
        "aktivitat|aktivitaet|activite|actividad|atividade|attivita|activiteit|活动(名称)?|活動|활동",
        "event(name|label)|task(name)?|actname",
        "event|action(name)?|(process)?step(name)?|tatigkeit|ereignis|schritt|tache|etape|evenement",
        "activity(id|type|code|de)|eventtype|operation",
    ),
}
_PATTERNS = {role: [re.compile(pattern) for pattern in patterns] for role, patterns in _USUAL_NAMES.items()}
_SURE_ORDER = re.compile(
    f"(event|activity)?(sort(ing)?(order|column)?|seq(uence)?|ordering){_NUMBER}"
    "|(event|activity|step)(order|index|idx|position)|sortierung|reihenfolge"
)
# These may as well number purchase orders or their items.
_VAGUE_ORDER = re.compile(f"order|pos(ition)?|rank|step{_NUMBER}|event(number|num|no|nr)|sysmodcount")


class Roles(NamedTuple):
    case: list[str]  # columns that are joined by +
    activity: list[str]  # the same
    lifecycles: list[str]  # the candidates, the surest first
    orders: list[str]  # the candidates, the surest first


def is_log_header(cells: Sequence[str], options: ReadOptions) -> bool:
    activity = options.classifier or options.activity_column
    return all(
        _named(given, {cell: cell for cell in cells}) if given else _usual(role, cells)
        for role, given in (("case", options.case_column), ("activity", activity))
    )


def find_roles(table: Table, options: ReadOptions) -> Roles:
    """Choose the columns of each role. `table.reading` is told each choice, so that errors carry them."""
    reading = table.reading
    activity = _choose(table, "activity", options)
    if len(activity) > 1:
        reading.classifier = "+".join(activity)
    elif activity:
        reading.activity_column = activity[0]
    case = _choose(table, "case", options)
    reading.case_column = "+".join(case) or None
    if not case and any(name.startswith("ocel:") for name in reading.columns):
        refuse_ocel()
    if missing := [role for role, found in (("case", case), ("activity", activity)) if not found]:
        raise table.columns_error(_unrecognised(*missing)).of(
            Mistake((f"{role}_column",), str(table.columns_error(_unrecognised(role)))) for role in missing
        )
    free = [name for name in reading.columns if name not in (*case, *activity)]
    lifecycles, orders = (given_columns(table, role, options) for role in ("lifecycle", "order"))
    for role, given in (("lifecycle", lifecycles), ("order", orders)):
        if len(given or ()) > 1:
            raise table.columns_error(f"The {role} takes one column. Choose one.").at(f"{role}_column")
    if set(case) & set(activity):
        raise table.columns_error("No column can be both the case and the activity. Choose two.").about(
            "case_column", "activity_column"
        )
    if lifecycles is None:
        lifecycles = [name for name in reading.columns if has_lifecycle_name(name)]
        lifecycles += [one for one in free if one not in lifecycles and may_be_lifecycle(table.cells(one))]
    if orders is None:
        keeps_file_order = (options.time_column or "").lower() == "none"
        orders = [] if keeps_file_order else [name for name in free if _may_be_order(table, name)]
    return Roles(case, activity, lifecycles, sorted(orders, key=lambda name: not has_order_name(name)))


def has_order_name(column: str) -> bool:
    """bupaR's `.order` is sure by its dot."""
    return column == ".order" or bool(_SURE_ORDER.fullmatch(name_key(column)))


def has_object_name(column: str) -> bool:
    return bool(re.fullmatch(f"{_OBJECT_ID}|{_OBJECT}", name_key(column)))


def given_columns(table: Table, role: str, options: ReadOptions) -> list[str] | None:
    """The columns that the role's option names: none for `none`, and None if it is not set."""
    given = (role == "activity" and options.classifier) or getattr(options, f"{role}_column")
    if not given:
        return None
    columns = table.reading.columns
    names = {name: name for name in columns}
    if not table.has_header and table.head:
        # A column goes by its number, or by its first cell if the case and the activity both do.
        first = dict(zip(table.head[0][::-1], columns[::-1], strict=True))
        chosen = options.classifier or options.activity_column or "0"
        by_cell = not chosen.isdecimal() and is_log_header(list(first), options)
        names |= first if by_cell else {str(number): name for number, name in enumerate(columns, 1)}
    if named := _named(given, names):
        return named
    if given.lower() == "none" and role not in _PATTERNS:
        return []
    mend = ", or header_row to none if there is no header" if given.isdecimal() and table.has_header else ""
    option = "classifier" if role == "activity" and options.classifier else f"{role}_column"
    problem = f"There is no column {given[:100]!r}. Set {role}_column to another{mend}."
    raise table.columns_error(problem).at(option)


def _unrecognised(*roles: str) -> str:
    options = " and ".join(f"{role}_column" for role in roles)
    return f"No column is recognised as the {' or the '.join(roles)}. Set {options}."


def paired(left: Column, right: Column) -> tuple[tuple[Ints, Ints], Ints]:
    """Return the distinct pairs of two columns' codes, and the number of each row's pair."""
    coded = pa.array(left.codes.astype(np.int64) * len(right.texts) + right.codes).dictionary_encode()
    return np.divmod(coded.dictionary.to_numpy(), len(right.texts)), coded.indices.to_numpy()


def joined(parts: Sequence[Column], glue: str) -> Column:
    whole = parts[0]
    for part in parts[1:]:
        (left, right), codes = paired(whole, part)
        between = pa.scalar(glue, pa.large_string())
        texts = pc.binary_join_element_wise(whole.texts.take(left), part.texts.take(right), between)
        whole = Column(f"{whole.name}+{part.name}", pc.utf8_trim_whitespace(texts), codes, part.rows)
    return whole


def _choose(table: Table, role: str, options: ReadOptions) -> list[str]:
    if given := given_columns(table, role, options):
        return given
    found = _usual(role, table.reading.columns)
    # A key and an id of the same thing differ as text, but make the same cases.
    columns = [table.cells(name) for name in found]
    if len({tuple(map(cells.index, cells) if role == "case" else cells) for cells in columns}) > 1:
        problem = f"Both {found[0]!r} and {found[1]!r} may be the {role}. Set {role}_column."
        raise table.columns_error(problem).at(f"{role}_column")
    return found[:1]


def _may_be_order(table: Table, name: str) -> bool:
    is_named = has_order_name(name) or _VAGUE_ORDER.fullmatch(name_key(name))
    return bool(is_named) and any(cell and readings(cell) != (None, None) for cell in table.cells(name))


def _usual(role: str, names: Sequence[str]) -> list[str]:
    """The columns with the surest name for this role. The suffix of a repeated name does not count."""
    keys = {name: name_key(re.sub(r" \(\d+\)$", "", name)) for name in names}
    for pattern in _PATTERNS[role]:
        if found := [name for name, key in keys.items() if pattern.fullmatch(key)]:
            return found
    return []


def _named(given: str, names: Mapping[str, str]) -> list[str]:
    """The column that goes by this name, however it is spelled, or else those that it joins with `+`."""
    by_key = {name_key(name): names[name] for name in reversed(list(names)) if name_key(name)}
    for parts in ([given], given.split("+")):
        found = [names.get(part.strip()) or by_key.get(name_key(part), "") for part in parts]
        if all(found):
            return found
    return []

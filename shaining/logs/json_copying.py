"""A JSON log with some of its traces, and without the keys that may tell of the others."""

import json
import re
from collections.abc import Iterator
from itertools import compress, islice
from typing import IO, Any

import numpy as np

from shaining.files.metadata_copying import may_tell_of
from shaining.files.tables.table import name_key
from shaining.logs.json_log import JsonLog
from shaining.logs.removal import Removal

_IDS = re.compile("(case|trace|variant)?ids?|cases|(case|trace|variant)(names?|keys?)|caseconceptname")
_ABOUT = re.compile("meta(data)?|info|about|header|source|export|attributes")
_MAX_KEYS, _MAX_REMARK = 50, 2_000  # since each removed id is looked for in each of their characters


def copy_json(log: JsonLog, plan: Removal, out: IO[bytes]) -> list[str]:
    """Write what stays of the items, their ids and the keys that hold nothing of a case, and return notes."""
    items, kept, dropped = log.content[log.key], list[Any](), dict[str, None]()
    for at in np.flatnonzero(plan.cases).tolist():
        stays = plan.events[log.events.offsets[at] : log.events.offsets[at + 1]].tolist()
        if log.key == "traces":
            kept.append(list(compress(items[at], stays)))
            continue
        # A list as long as the trace may be about its events, and would no longer line up.
        stale = [key for key, value in items[at].items() if _is_list(value, stays) and not all(stays)]
        dropped |= dict.fromkeys(key for key in stale if key != "activities")
        left = list(compress(items[at]["activities"], stays))
        kept.append({key: items[at][key] for key in items[at] if key not in stale} | {"activities": left})
    lists = [value for value in log.content.values() if _is_list(value, items)]
    gone = {text for values in lists for text in _texts(list(compress(values, ~plan.cases)))}
    gone -= {text for values in lists for text in _texts(list(compress(values, plan.cases)))}
    content: dict[str, Any] = {}
    for at, (key, value) in enumerate(log.content.items()):
        if key == log.key or (at < _MAX_KEYS and _is_harmless(key, value, gone)):
            content[key] = kept if key == log.key else value
        elif _IDS.fullmatch(name_key(key)) and _is_list(value, items):
            content[key] = list(compress(value, plan.cases))
        else:
            dropped[key] = None
    out.write(json.dumps(content, ensure_ascii=False).encode())
    keys = ", ".join(repr(key[:50]) for key in islice(dropped, 10))
    return [f"These keys were left out, since they may describe what was removed: {keys}."] if keys else []


def _is_list(value: Any, as_long_as: list[Any]) -> bool:
    return isinstance(value, list) and len(value) == len(as_long_as)


def _is_harmless(key: str, value: Any, gone: set[str]) -> bool:
    """Tell whether a key holds nothing of a case. Lists and other objects may have an entry for each."""
    if isinstance(value, dict) and _ABOUT.fullmatch(name_key(key)):
        plain = (
            not isinstance(part, dict) and _is_harmless(name, part, gone) for name, part in value.items()
        )
        return len(value) <= _MAX_KEYS and all(plain)
    is_short = not isinstance(value, list | dict) and len(str(value)) <= _MAX_REMARK
    return is_short and not may_tell_of(key, str(value), gone)


def _texts(value: Any) -> Iterator[str]:
    """Yield every single value that is in a JSON value, as text."""
    if isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    else:
        yield str(value)

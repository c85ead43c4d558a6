"""The last step of every reader: from ordered events to a log, by the lifecycle rule."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shaining.errors import InputError
from shaining.files.options import Reading, ReadLimits
from shaining.logs.log import Log
from shaining.numerics.arrays import Ints

# An activity has few transitions (XES names 13), so more kinds than this mean a wrongly chosen column.
KINDS_PER_ACTIVITY = 20


class Events(NamedTuple):
    """Case `c` is `codes[offsets[c]:offsets[c + 1]]`, and a code indexes `kinds`."""

    kinds: Sequence[tuple[str, str]]  # activity and lifecycle transition
    codes: Ints
    offsets: Ints


def to_log(events: Events, reading: Reading, limits: ReadLimits) -> Log:
    """With both `start` and `complete` events, only the latter count. `reading` is told what that drops."""
    kinds, codes, offsets = events
    if not len(codes):
        raise InputError("The log is empty: it has no events. Export it again with its data.")
    # An accent can be stored with its letter or after it, and both are the same name.
    kinds = [(unicodedata.normalize("NFC", name), transition) for name, transition in kinds]
    names = {name: code for code, name in enumerate(dict.fromkeys(name for name, _ in kinds))}
    limits.check("max_events", len(codes), "events")
    limits.check("max_activities", len(names), "activities")
    limits.check("max_name_length", max(map(len, names)), "characters in a name")
    reading.events_read = len(codes)
    spellings: dict[str, str] = {}
    twins = [
        (spellings[key], n) for n in names if spellings.setdefault(key := n.casefold().strip(" ."), n) != n
    ]
    if twins:
        reading.notes.append(f"{twins[0][0][:100]!r} and {twins[0][1][:100]!r} count as two activities.")
    transitions = [transition.strip().lower() for _, transition in kinds]
    if {"start", "complete"} <= set(transitions):
        dropped: Counter[str] = Counter()
        for transition, n in zip(transitions, np.bincount(codes).tolist(), strict=True):
            if transition != "complete":
                dropped[f"events with lifecycle {transition[:40] or 'not set'}"] += n
        reading.left_out.update(dropped.most_common(KINDS_PER_ACTIVITY))
        reading.notes.append(
            "The log has both start and complete events, so only complete events count. "
            "Set lifecycle_column to none to keep all."
        )
        kept = np.array([transition == "complete" for transition in transitions])[codes]
        codes, offsets = codes[kept], np.concatenate([[0], np.cumsum(kept)])[offsets]
    activity_of = np.array([names[name] for name, _ in kinds], np.int32)
    return Log.from_codes(list(names), activity_of[codes], offsets)

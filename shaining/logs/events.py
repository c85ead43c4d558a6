"""The last step of every reader: from ordered events to a log, by the lifecycle rule."""

from collections import Counter

import numpy as np

from shaining.errors import InputError
from shaining.files.names import activity_name, caseless
from shaining.files.options import Reading, ReadLimits
from shaining.logs.lifecycle import Events, counted_kinds, reason_for
from shaining.logs.log import Log
from shaining.numerics.arrays import Ints

# An activity has few transitions (XES names 13), so more kinds than this mean a wrongly chosen column.
KINDS_PER_ACTIVITY = 20


def to_log(events: Events, reading: Reading, limits: ReadLimits, counts: Ints | None = None) -> Log:
    """Make a log of the events that count. `counts` says how many cases each case stands for."""
    kinds, codes, offsets = events.kinds, events.codes, events.offsets
    if not len(codes):
        raise InputError("The log is empty: it has no events. Export it again with its data.")
    kinds = [(activity_name(name), transition) for name, transition in kinds]
    names = {name: code for code, name in enumerate(dict.fromkeys(name for name, _ in kinds))}
    limits.check("max_events", len(codes), "events")
    limits.check("max_activities", len(names), "activities")
    limits.check("max_name_length", max(map(len, names)), "characters in a name")
    limits.check("max_total_name_length", sum(map(len, names)), "characters in all names together")
    reading.events_read = len(codes) if counts is None else int(np.diff(offsets) @ counts)
    spellings: dict[str, str] = {}
    keys = {name: caseless(name).strip(" .") for name in names}
    twins = [(spellings[key], name) for name, key in keys.items() if spellings.setdefault(key, name) != name]
    if twins:
        reading.notes.append(f"{twins[0][0][:100]!r} and {twins[0][1][:100]!r} count as two activities.")
    if reading.lifecycle_column and not all(counted := counted_kinds(kinds)):
        dropped: Counter[str] = Counter()
        for (_, transition), is_counted, n in zip(kinds, counted, np.bincount(codes).tolist(), strict=True):
            if not is_counted:
                dropped[reason_for(transition)] += n
        reading.left_out.update(dropped.most_common(KINDS_PER_ACTIVITY))
        reading.notes.append(
            f"By the lifecycle in {reading.lifecycle_column[:100]!r}, an activity counts when it completes. "
            "Set lifecycle_column to none to keep all events."
        )
        kept = np.array(counted)[codes]
        codes, offsets = codes[kept], np.concatenate([[0], np.cumsum(kept)])[offsets]
    activity_of = np.array([names[name] for name, _ in kinds], np.int32)
    return Log.from_codes(list(names), activity_of[codes], offsets, counts)

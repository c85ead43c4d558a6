"""Which cases and events of a file go when masks are applied to its log."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from shaining.files.names import activity_name
from shaining.files.tables.table import MISSING, Table, clean, name_key
from shaining.logs.lifecycle import Events, Stage, counted_kinds, stage_of
from shaining.logs.log import Log
from shaining.logs.masks import MASKS, Masks, Threshold
from shaining.numerics.arrays import Bools, Ints

_INSTANCE = re.compile("(event)?conceptinstance|activityinstance(id)?")


class Removal(NamedTuple):
    masked: Log
    cases: Bools  # which stay
    events: Bools  # likewise, with those that the lifecycle leaves out
    removed: pd.DataFrame  # by their numbers, the cases that go or lose events
    notes: list[str]


class Counted(NamedTuple):
    kinds: list[tuple[str, str]]  # those of the events, spelt as in the log
    counted: Bools  # per event, whether it counts by the lifecycle
    activities: Ints  # per event, its code in the log, or the next one if the log lacks its activity
    offsets: Ints  # of each case among the events that count
    variants: Ints  # per case


def is_instance_name(name: str) -> bool:
    """Whether a column or attribute of this name tells which start belongs to which completion."""
    return bool(_INSTANCE.fullmatch(name_key(name)))


def instance_code(instance: str) -> int:
    """A number that stands for the id of an activity's instance, and is 0 if the id is missing."""
    return 0 if (text := clean(instance)).lower() in MISSING else hash(text)


def table_instances(table: Table, rows: Ints) -> Ints:
    """The `instance_code` of each of these rows."""
    codes, names = np.zeros(rows.max() + 1, np.int64), table.reading.columns
    if wanted := [at for at, name in enumerate(names) if is_instance_name(name)]:
        for numbers, columns in table.batches(wanted):
            for cells in columns:
                known = np.array([instance_code(text) for text in cells.dictionary.to_pylist()], np.int64)
                found = known[cells.indices.to_numpy()]
                is_given = (numbers < len(codes)) & (found != 0)
                codes[numbers[is_given]] = found[is_given]
    return codes[rows]


def counted_events(events: Events, log: Log, by_lifecycle: bool) -> Counted:
    """Find the events that were read as `log` in it."""
    kinds = [(activity_name(name), transition) for name, transition in events.kinds]
    counted = np.array(counted_kinds(kinds) if by_lifecycle else [True] * len(kinds))[events.codes]
    code = {name: at for at, name in enumerate(log.activities)}
    activities = np.array([code.get(name, len(code)) for name, _ in kinds], np.int32)[events.codes]
    offsets = np.concatenate([[0], np.cumsum(counted)])[events.offsets]
    variants = log.variant_numbers(activities[counted], offsets)
    return Counted(kinds, counted, activities, offsets, variants)


def removal(
    events: Events,
    log: Log,
    masks: Mapping[str, Threshold],
    by_lifecycle: bool,
    instances: Callable[[], Ints] | None,
) -> Removal:
    """Decide what stays of the events that were read as `log`. `instances` gives their `instance_code`s."""
    kinds, counted, activities, offsets, variants = counted_events(events, log, by_lifecycle)
    case_of = np.repeat(np.arange(len(events.offsets) - 1), np.diff(events.offsets))

    all_masks = Masks(log)
    kept_variants, kept_events = all_masks.kept(masks)
    alone = {name: all_masks.kept_by(name, masks) for name in masks}
    cases = kept_variants[variants]
    kept = cases[case_of]
    in_log = np.arange(offsets[-1]) + np.repeat(log.offsets[variants] - offsets[:-1], np.diff(offsets))
    kept[counted] = kept_events[in_log]

    notes = []
    if not counted.all():
        stages = np.array([stage_of(transition) for _, transition in kinds])[events.codes]
        at = np.flatnonzero(cases[case_of])
        groups = case_of[at] * (len(log.activities) + 1) + activities[at]
        owners = _owners(groups, stages[at], counted[at])
        if instances and (codes := instances()[at]).any():
            owners = _owners_by_instance(groups, codes, stages[at], counted[at], owners)
        # What never completes goes if its activity goes from all cases. An empty trace stays whole.
        left = all_masks.kept({name: value for name, value in masks.items() if MASKS[name].of_events})[1]
        is_left = np.bincount(log.events[left], minlength=len(log.activities)) > 0
        is_left = np.append(is_left, "keep_activities" not in masks)  # for those that the log lacks
        unowned = is_left[activities[at]] | (np.diff(offsets) == 0)[case_of[at]]
        kept[at] = np.where(owners < 0, unowned, kept[at[owners]])
        if (risen := _counting(kinds, events.codes, kept) & ~counted).any():
            kept &= ~risen
            notes.append(
                f"Events that never complete ({risen.sum():,}) were removed too, since they would count in "
                "the filtered file."
            )
    removed = _per_variant(log, kept_variants, kept_events, alone).iloc[variants].reset_index(drop=True)
    return Removal(all_masks.apply(masks), cases, kept, removed[removed["masks"] != ""], notes)


def _owners(groups: Ints, stages: Ints, counted: Bools) -> Ints:
    """Find the counted event that each event belongs to within its group (a case's activity), or -1.

    That is the next counted one. But where as many start as complete, the first start belongs to the first
    completion and so on, since they may overlap.
    """
    by_group = pd.Series(counted).groupby(groups)
    number, total = by_group.cumsum().to_numpy() - counted, by_group.transform("sum").to_numpy()
    by_stage = pd.Series(counted).groupby([groups, stages])
    pairs = ~counted & np.isin(stages, [Stage.SCHEDULE, Stage.START]) & (by_stage.transform("size") == total)
    number = np.where(pairs, np.maximum(number, by_stage.cumcount()), number)
    ranked = np.flatnonzero(counted)[np.argsort(groups[counted], kind="stable")]
    return np.append(ranked, -1)[
        np.where(number < total, np.searchsorted(groups[ranked], groups) + number, -1)
    ]


def _owners_by_instance(groups: Ints, instances: Ints, stages: Ints, counted: Bools, by_order: Ints) -> Ints:
    """Find the completion that each event belongs to, which is the one that has its instance.

    The owner `by_order` stands where it or the event has no instance, and in a log whose instances pair
    nothing, as when each event has its own.
    """
    codes, distinct = pd.factorize(instances)
    groups = pd.factorize(groups)[0] * len(distinct) + codes
    owners, has_id = _owners(groups, stages, counted), instances != 0
    # Equal times may have put a start after its completion.
    last = pd.Series(owners).groupby(groups).transform("max").to_numpy()
    owners = np.where(has_id & (owners < 0), last, owners)
    if not (has_id & ~counted & (owners >= 0)).any():
        return by_order
    return np.where((owners < 0) & ~(has_id & has_id[by_order]), by_order, owners)


def _counting(kinds: Sequence[tuple[str, str]], codes: Ints, kept: Bools) -> Bools:
    """Tell for each event whether it would count in a log of only the kept events."""
    counts, left = np.zeros(len(kinds), bool), np.unique(codes[kept])
    counts[left] = counted_kinds([kinds[kind] for kind in left])
    return counts[codes] & kept


def _per_variant(
    log: Log, variants: Bools, events: Bools, alone: Mapping[str, tuple[Bools, Bools]]
) -> pd.DataFrame:
    def lost(kept: Bools) -> Ints:
        return np.diff(np.concatenate([[0], np.cumsum(~kept)])[log.offsets])

    names = np.full(log.n_variants, "", object)
    for name, (variants_alone, events_alone) in alone.items():
        names[np.where(variants, lost(events_alone) > 0, ~variants_alone)] += f", {name}"
    return pd.DataFrame(
        {
            "outcome": np.array(["removed", "shortened"], object)[variants.astype(int)],
            "masks": [joined[2:] for joined in names],
            "events": log.lengths,
            "events_removed": lost(events),
        }
    )

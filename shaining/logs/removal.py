"""From what masks remove of a log's variants to the cases and events of its file."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from shaining.files.names import activity_name
from shaining.logs.lifecycle import Events, Stage, counted_kinds, stage_of
from shaining.logs.log import Log
from shaining.logs.masks import MASKS, Masks, Threshold
from shaining.numerics.arrays import Bools, Ints


class Removal(NamedTuple):
    masked: Log
    cases: Bools  # which stay
    events: Bools  # likewise, with those that the lifecycle leaves out
    removed: pd.DataFrame  # by their numbers, the cases that go or lose events
    notes: list[str]


def removal(events: Events, log: Log, masks: Mapping[str, Threshold], by_lifecycle: bool) -> Removal:
    """`log` is what these events were read as."""
    kinds = [(activity_name(name), transition) for name, transition in events.kinds]
    counted = np.array(counted_kinds(kinds) if by_lifecycle else [True] * len(kinds))[events.codes]
    code = {name: at for at, name in enumerate(log.activities)}
    activities = np.array([code.get(name, len(code)) for name, _ in kinds], np.int32)[events.codes]
    case_of = np.repeat(np.arange(len(events.offsets) - 1), np.diff(events.offsets))
    offsets = np.concatenate([[0], np.cumsum(counted)])[events.offsets]
    variants = _variants(log, activities[counted], offsets)

    all_masks = Masks(log)
    kept_variants, kept_events = all_masks.kept(masks)
    alone = {name: all_masks.kept({name: threshold}) for name, threshold in masks.items()}
    cases = kept_variants[variants]
    kept = cases[case_of]
    in_log = np.arange(offsets[-1]) + np.repeat(log.offsets[variants] - offsets[:-1], np.diff(offsets))
    kept[counted] = kept_events[in_log]

    notes = []
    if not counted.all():
        stages = np.array([stage_of(transition) for _, transition in kinds])[events.codes]
        at = np.flatnonzero(cases[case_of])
        owners = _owners(case_of[at] * (len(code) + 1) + activities[at], stages[at], counted[at])
        # What never completes goes if its activity goes from all cases. An empty trace stays whole.
        left = all_masks.kept({name: value for name, value in masks.items() if MASKS[name].of_events})[1]
        is_left = np.append(np.bincount(log.events[left], minlength=len(code)) > 0, True)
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


def _variants(log: Log, activities: Ints, offsets: Ints) -> Ints:
    """The number of each case's variant."""
    known, coded = log.events.astype(np.int32).tobytes(), activities.tobytes()
    numbers = {known[4 * a : 4 * b]: at for at, (a, b) in enumerate(pairwise(log.offsets.tolist()))}
    return np.array([numbers[coded[4 * a : 4 * b]] for a, b in pairwise(offsets.tolist())])


def _owners(groups: Ints, stages: Ints, counted: Bools) -> Ints:
    """Per event: the counted one of its group (a case's activity) that it belongs to, or -1.

    That is the next. But where as many start as complete, the first start belongs to the first completion
    and so on, since they may overlap.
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


def _counting(kinds: Sequence[tuple[str, str]], codes: Ints, kept: Bools) -> Bools:
    """Per event: whether it would count in a log of only those that are kept."""
    counts, left = np.zeros(len(kinds), bool), np.unique(codes[kept])
    counts[left] = counted_kinds([kinds[kind] for kind in left])
    return counts[codes] & kept


def _per_variant(
    log: Log, variants: Bools, events: Bools, alone: Mapping[str, tuple[Bools, Bools]]
) -> pd.DataFrame:
    def lost(kept: Bools) -> Ints:
        return np.diff(np.concatenate([[0], np.cumsum(~kept)])[log.offsets])

    names = np.full(log.n_variants, "", object)
    for name, (own_variants, own_events) in alone.items():
        names[np.where(variants, lost(own_events) > 0, ~own_variants)] += f", {name}"
    return pd.DataFrame(
        {
            "outcome": np.array(["removed", "shortened"], object)[variants.astype(int)],
            "masks": [joined[2:] for joined in names],
            "events": log.lengths,
            "events_removed": lost(events),
        }
    )

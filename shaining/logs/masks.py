"""Masks: each takes one characteristic out of a log."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from operator import not_
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from shaining.errors import InputError, unknown_name
from shaining.files.names import activity_name
from shaining.logs.log import Log
from shaining.numerics.arrays import Bools, Floats, Ints

# True stands for a mask's default threshold, and is all that a mask without one takes. Two take names.
Threshold = bool | int | float | list[str]
# Masks as a request gives them: their names, or each with its threshold.
MaskChoice = list[str] | dict[str, Threshold]
_Names = Annotated[list[str], AfterValidator(lambda names: sorted(set(map(activity_name, names))))]
_NAMES_IN_A_PHRASE = 5


class Thresholds(BaseModel):
    """What counts as rare and as an unusual length, and which activities stay or go."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    variant_count: int = Field(1, ge=0, le=10**9, description="A variant seen at most this often is rare.")
    activity_share: float = Field(0.05, ge=0, le=1, description="An activity in fewer of the traces is rare.")
    start_share: float = Field(0.05, ge=0, le=1, description="A start of fewer of the traces is rare.")
    fence: float = Field(1.5, ge=0, le=1e6, description="Tukey's fences, in interquartile ranges of length.")
    top_variants: int = Field(20, ge=1, le=10**9, description="How many of the most frequent variants stay.")
    pair_share: float = Field(
        0.01, ge=0, le=1, description="A directly-follows pair in fewer of the traces is rare."
    )
    end_share: float = Field(0.05, ge=0, le=1, description="An end of fewer of the traces is rare.")
    keep_activities: _Names = Field([], description="The only activities that stay.", exclude_if=not_)
    drop_activities: _Names = Field([], description="The activities that go.", exclude_if=not_)

    def of(self, names: Iterable[str]) -> dict[str, Threshold]:
        """Return each of the named masks with its threshold."""
        return {name: getattr(self, key) if (key := MASKS[name].threshold) else True for name in names}

    def updated(self, choice: Sequence[str] | Mapping[str, Threshold]) -> "Thresholds":
        """Return a copy with the thresholds that the choice gives, or raise `InputError`."""
        updated = self.model_dump()
        for name in choice:
            if name not in MASKS:
                raise unknown_name("mask", name, MASKS)
            value = choice[name] if isinstance(choice, Mapping) else True
            if name in NAMING_MASKS and value is not False:
                _refuse_without_names(name, value)
            if isinstance(value, bool):
                continue
            if (key := MASKS[name].threshold) is None:
                raise InputError(f"The mask {name!r} has no threshold. Give it as true.")
            try:
                Thresholds.model_validate({key: value})
            except ValidationError as error:
                raise InputError(f"The threshold of the mask {name!r}: {error.errors()[0]['msg']}.") from None
            updated[key] = value
        return Thresholds(**updated)


def _refuse_without_names(mask: str, value: object) -> None:
    if not (value and isinstance(value, list | tuple | set | frozenset)):
        raise InputError(
            f'The mask {mask!r} takes a list of one or more activities, as in {{"{mask}": ["Pay"]}}.'
        )


def resolve_masks(
    choice: Sequence[str] | Mapping[str, Threshold], defaults: Thresholds | None = None
) -> dict[str, Threshold]:
    """Give each chosen mask its threshold, in the order of `MASKS`, or raise `InputError`."""
    thresholds = (defaults or Thresholds()).updated(choice)
    off = [name for name in choice if isinstance(choice, Mapping) and choice[name] is False]
    return thresholds.of(name for name in MASKS if name in choice and name not in off)


def naming_masks(masks: Mapping[str, Threshold]) -> dict[str, Threshold]:
    """Return those of the masks that name activities."""
    return {name: masks[name] for name in NAMING_MASKS if name in masks}


def check_activities(masks: Mapping[str, Threshold], log: Log) -> None:
    """Raise `InputError` if one of these resolved masks names an activity that the log lacks."""
    known = set(map(activity_name, log.activities))
    for mask, names in masks.items():
        for name in names if isinstance(names, list) else ():
            if name not in known:
                error = unknown_name("activity", name, known, n_near=3)
                is_joined = all(activity_name(part) in known for part in name.split(","))
                advice = " Give each name on its own, since a comma can be part of one." * is_joined
                raise InputError(f"{error}{advice}").at("masks", mask)


class Masks:
    """The masks of one log.

    Those that name activities act first. What each other one removes is decided on the log that they leave,
    so the order of masks does not matter.
    """

    def __init__(self, log: Log) -> None:
        self.log = log
        self._variant_of = np.repeat(np.arange(log.n_variants), log.lengths)
        self._projections: dict[str, tuple[Masks, Ints, Ints]] = {}

    def kept(self, masks: Mapping[str, Threshold]) -> tuple[Bools, Bools]:
        """Find which of the log's variants and events stay. A trace that loses all events goes."""
        naming = naming_masks(masks)
        if not 0 < len(naming) < len(masks):
            return self._kept_at_once(masks)
        variants, events = self._kept_at_once(naming)
        if variants.any():
            left, numbers, positions = self._projection(naming)
            variants_left, events_left = left.kept(
                {name: masks[name] for name in masks if name not in naming}
            )
            variants[variants.copy()], events[events.copy()] = variants_left[numbers], events_left[positions]
        return variants, events

    def kept_by(self, name: str, masks: Mapping[str, Threshold]) -> tuple[Bools, Bools]:
        """Find the variants and events that one of these masks spares, after those that act first."""
        first = {other: masks[other] for other in takewhile(name.__ne__, NAMING_MASKS) if other in masks}
        before, after = self.kept(first), self.kept({**first, name: masks[name]})
        return after[0] | ~before[0], after[1] | ~before[1]

    def _projection(self, naming: Mapping[str, Threshold]) -> tuple["Masks", Ints, Ints]:
        """The masks of the log that `naming` leaves, and where each kept variant and event is in that log."""
        if (key := repr(naming)) not in self._projections:
            left, (_, events, offsets) = self.apply(naming), self._left(naming)
            numbers = left.variant_numbers(np.unique(events, return_inverse=True)[1], offsets)
            shifts = np.repeat(left.offsets[numbers] - offsets[:-1], np.diff(offsets))
            self._projections[key] = Masks(left), numbers, np.arange(len(events)) + shifts
        return self._projections[key]

    def _kept_at_once(self, masks: Mapping[str, Threshold]) -> tuple[Bools, Bools]:
        log = self.log
        variants, events = np.ones(log.n_variants, bool), np.ones(len(log.events), bool)
        for name, threshold in masks.items():
            target = events if MASKS[name].of_events else variants
            target &= ~MASKS[name].removed(self, threshold)
        events &= variants[self._variant_of]
        return variants & (self._per_variant(events) | (log.lengths == 0)), events

    def apply(self, masks: Mapping[str, Threshold]) -> Log:
        """The log without what these masks remove."""
        counts, events, offsets = self._left(masks)
        return Log.from_codes(self.log.activities, events, offsets, counts)

    def _left(self, masks: Mapping[str, Threshold]) -> tuple[Ints, Ints, Ints]:
        """The counts, events and offsets of the variants that stay, some of which may have become equal."""
        log, (variants, events) = self.log, self.kept(masks)
        lengths = np.bincount(self._variant_of[events], minlength=log.n_variants)
        offsets = np.concatenate([[0], np.cumsum(lengths[variants])])
        return log.counts[variants], log.events[events], offsets

    def rare_variants(self, count: float) -> Bools:
        return self.log.counts <= count

    def beyond_top(self, k: float) -> Bools:
        """Flag the variants beyond the most frequent ones. The log's canonical order breaks ties."""
        beyond = np.ones(self.log.n_variants, bool)
        beyond[np.argsort(-self.log.counts, kind="stable")[: int(k)]] = False
        return beyond

    def rare_activities(self, share: float) -> Bools:
        return self._activity_shares < share

    def rare_pairs(self, share: float) -> Bools:
        return self._per_variant(self._pair_shares < share)

    def rare_starts(self, share: float) -> Bools:
        return self._rare_at(self.log.offsets[:-1], share)

    def rare_ends(self, share: float) -> Bools:
        return self._rare_at(self.log.offsets[1:] - 1, share)

    def length_outliers(self, fence: float) -> Bools:
        lengths, order = self.log.lengths, np.argsort(self.log.lengths)
        # Among the cases sorted by length, each variant reaches from one rank to another.
        counts, ends = self.log.counts[order], np.cumsum(self.log.counts[order])
        ranks = np.column_stack([ends - counts, ends - 1]).ravel()
        low, high = np.interp(np.array([0.25, 0.75]) * ranks[-1], ranks, np.repeat(lengths[order], 2))
        outliers: Bools = (lengths < low - fence * (high - low)) | (lengths > high + fence * (high - low))
        return outliers

    def repeats(self, _: float) -> Bools:
        repeats: Bools = self._follows & (np.diff(self.log.events, prepend=-1) == 0)
        return repeats

    def named(self, names: list[str]) -> Bools:
        """Flag the events of these activities. A part of a log, such as a fold, may lack some of them."""
        wanted = set(names)
        return np.array([activity_name(name) in wanted for name in self.log.activities], bool)[
            self.log.events
        ]

    @cached_property
    def _follows(self) -> Bools:
        """Tell for each event whether another comes before it in its trace."""
        follows: Bools = np.diff(self._variant_of, prepend=-1) == 0
        return follows

    @cached_property
    def _activity_shares(self) -> Floats:
        return self._shares(self.log.events)

    @cached_property
    def _pair_shares(self) -> Floats:
        """Give each event the share of traces with the pair that ends in it, or 1 if it starts a trace."""
        events = self.log.events.astype(np.int64)
        pairs = np.where(self._follows, np.roll(events, 1) * len(self.log.activities) + events, -1)
        return np.where(self._follows, self._shares(np.unique(pairs, return_inverse=True)[1]), 1)

    def _shares(self, codes: np.ndarray) -> Floats:
        """Give each event the share of the traces that have its code."""
        log, n_codes = self.log, int(codes.max(initial=0)) + 1
        variant, code = np.divmod(np.unique(self._variant_of * n_codes + codes), n_codes)
        return (np.bincount(code, log.counts[variant]) / log.n_cases)[codes]

    def _rare_at(self, positions: np.ndarray, share: float) -> Bools:
        log = self.log
        filled = log.lengths > 0
        activities = log.events[positions[filled]]
        rare = np.zeros(log.n_variants, bool)
        rare[filled] = (np.bincount(activities, log.counts[filled]) / log.n_cases < share)[activities]
        return rare

    def _per_variant(self, events: Bools) -> Bools:
        """Whether each variant has one of these events."""
        return np.bincount(self._variant_of[events], minlength=self.log.n_variants) > 0


class Mask(NamedTuple):
    threshold: str | None  # its field of `Thresholds`
    removed: Callable[[Masks, Any], Bools]  # per variant, or with `of_events` per event
    describe: Callable[[Any], str]  # what it removes, as a noun phrase
    of_events: bool = False


def _percent(share: float) -> str:
    return f"{100 * share:g} %"


def _activities(names: list[str]) -> str:
    if not names:
        return "the activities that are named"
    shown, rest = ", ".join(map(repr, names[:_NAMES_IN_A_PHRASE])), len(names) - _NAMES_IN_A_PHRASE
    return f"the {'activity' if len(names) == 1 else 'activities'} {shown}" + f" and {rest} more" * (rest > 0)


def top_variants(k: Threshold) -> str:
    return "the most frequent variant" if k == 1 else f"the {k} most frequent variants"


MASKS = {
    "rare_variants": Mask(
        "variant_count",
        Masks.rare_variants,
        lambda count: "variants seen once" if count == 1 else f"variants seen at most {count} times",
    ),
    "rare_activities": Mask(
        "activity_share",
        Masks.rare_activities,
        lambda share: f"activities in under {_percent(share)} of the traces",
        of_events=True,
    ),
    "rare_starts": Mask(
        "start_share",
        Masks.rare_starts,
        lambda share: f"traces whose first activity starts under {_percent(share)} of them",
    ),
    "length_outliers": Mask(
        "fence",
        Masks.length_outliers,
        lambda fence: f"traces whose length is {f'over {fence:g} IQR ' if fence else ''}beyond the quartiles",
    ),
    "repeats": Mask(None, Masks.repeats, lambda _: "immediate repeats of an activity", of_events=True),
    "top_variants": Mask(
        "top_variants",
        Masks.beyond_top,
        lambda k: f"all but {top_variants(k)}",
    ),
    "rare_pairs": Mask(
        "pair_share",
        Masks.rare_pairs,
        lambda share: f"traces with a directly-follows pair that is in under {_percent(share)} of them",
    ),
    "rare_ends": Mask(
        "end_share",
        Masks.rare_ends,
        lambda share: f"traces whose last activity ends under {_percent(share)} of them",
    ),
    "keep_activities": Mask(
        "keep_activities",
        lambda masks, names: ~masks.named(names),
        lambda names: f"all but {_activities(names)}",
        of_events=True,
    ),
    "drop_activities": Mask("drop_activities", Masks.named, _activities, of_events=True),
}
NAMING_MASKS = ("keep_activities", "drop_activities")
# The masks that apply to any log, since they need no names of activities.
GENERAL_MASKS = tuple(name for name in MASKS if name not in NAMING_MASKS)
DEFAULT_MASKS = ("rare_variants", "rare_activities", "rare_starts", "length_outliers", "repeats")
# For each feature that a mask is there to change, that mask. An explanation by features tries it.
MASK_FOR_FEATURE = {
    **dict.fromkeys(("n_unique_activities", "rare_activity_share", "activities_q1"), "rare_activities"),
    **dict.fromkeys(("mean_branching", "detour_share"), "rare_variants"),
    **dict.fromkeys(("ratio_top_5_variants", "skewness_variant_occurrence"), "rare_variants"),
    **dict.fromkeys(("either_order_share", "rare_edge_share", "two_way_edge_share"), "rare_pairs"),
    **dict.fromkeys(("rework_share", "self_loop_activity_share", "self_loop_share"), "repeats"),
    **dict.fromkeys(("n_unique_start_activities", "start_activities_q1"), "rare_starts"),
    **dict.fromkeys(("trace_len_variance", "trace_len_kurtosis"), "length_outliers"),
    "mandatory_activity_share": "rare_ends",
}


def describe_mask(name: str, threshold: Threshold) -> str:
    """Say in a sentence what a mask removes."""
    phrase = MASKS[name].describe(threshold)
    return f"{phrase[0].upper()}{phrase[1:]}."


def masked(masks: Mapping[str, Threshold], log: Log) -> Log:
    return Masks(log).apply(masks) if masks else log

"""Masks: each takes one characteristic out of a log."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from shaining.logs.log import Log
from shaining.numerics.arrays import Bools


class Thresholds(BaseModel):
    """What counts as rare, and as an unusual length."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    variant_count: int = Field(1, ge=0, le=10**9, description="A variant seen at most this often is rare.")
    activity_share: float = Field(0.05, ge=0, le=1, description="An activity in fewer of the traces is rare.")
    start_share: float = Field(0.05, ge=0, le=1, description="A start of fewer of the traces is rare.")
    fence: float = Field(1.5, ge=0, le=1e6, description="Tukey's fences, in interquartile ranges of length.")

    def describe(self) -> dict[str, str]:
        """What each mask removes, by its name."""
        seen = "once" if self.variant_count == 1 else f"at most {self.variant_count} times"
        return {
            "rare_variants": f"Variants seen {seen}.",
            "rare_activities": f"Activities in under {100 * self.activity_share:g} % of the traces.",
            "rare_starts": f"Traces whose first activity starts under {100 * self.start_share:g} % of them.",
            "length_outliers": f"Traces whose length is over {self.fence:g} IQR beyond the quartiles.",
            "repeats": "Immediate repeats of an activity.",
        }


class _Removal(NamedTuple):
    variants: Bools
    events: Bools


class Masks:
    """The masks of one log. What each removes is decided on that log, so their order does not matter."""

    def __init__(self, log: Log, thresholds: Thresholds) -> None:
        self._log = log
        self._variant_of = np.repeat(np.arange(log.n_variants), log.lengths)
        no_variant, no_event = np.zeros(log.n_variants, bool), np.zeros(len(log.events), bool)
        self._removals = {
            "rare_variants": _Removal(log.counts <= thresholds.variant_count, no_event),
            "rare_activities": _Removal(no_variant, self._rare_activities(thresholds.activity_share)),
            "rare_starts": _Removal(self._rare_starts(thresholds.start_share), no_event),
            "length_outliers": _Removal(self._length_outliers(thresholds.fence), no_event),
            "repeats": _Removal(no_variant, self._repeats()),
        }

    def apply(self, names: Collection[str]) -> Log:
        """The log without what these masks remove. A trace that loses all its events goes too."""
        log = self._log
        variants, events = np.ones(log.n_variants, bool), np.ones(len(log.events), bool)
        for name in names:
            variants &= ~self._removals[name].variants
            events &= ~self._removals[name].events
        events &= variants[self._variant_of]
        lengths = np.bincount(self._variant_of[events], minlength=log.n_variants)
        variants &= (lengths > 0) | (log.lengths == 0)
        offsets = np.concatenate([[0], np.cumsum(lengths[variants])])
        return Log.from_codes(log.activities, log.events[events], offsets, log.counts[variants])

    def _rare_activities(self, share: float) -> Bools:
        log = self._log
        pairs = np.unique(self._variant_of * len(log.activities) + log.events)
        variant, activity = np.divmod(pairs, len(log.activities))
        return (np.bincount(activity, log.counts[variant]) / log.n_cases < share)[log.events]

    def _rare_starts(self, share: float) -> Bools:
        log = self._log
        filled = log.lengths > 0
        starts = log.events[log.offsets[:-1][filled]]
        rare = np.zeros(log.n_variants, bool)
        rare[filled] = (np.bincount(starts, log.counts[filled]) / log.n_cases < share)[starts]
        return rare

    def _length_outliers(self, fence: float) -> Bools:
        lengths = self._log.lengths
        low, high = np.quantile(np.repeat(lengths, self._log.counts), [0.25, 0.75])
        outliers: Bools = (lengths < low - fence * (high - low)) | (lengths > high + fence * (high - low))
        return outliers

    def _repeats(self) -> Bools:
        same_trace = np.diff(self._variant_of, prepend=-1) == 0
        repeats: Bools = same_trace & (np.diff(self._log.events, prepend=-1) == 0)
        return repeats

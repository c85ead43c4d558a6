"""Which trials meet the conditions, which is the best, and which are on the Pareto front."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from shaining.advice.request import AdviceRequest
from shaining.advice.space import is_allowed
from shaining.advice.trials import Outcome
from shaining.measuring.scoring import table_of, unbeaten, weighted_scores, worst_and_best
from shaining.numerics.arrays import Floats
from shaining.specs.estimates import Estimate

FRONT_METRICS = ("fitness", "precision", "size")
# Masks that add less quality than this are not worth the data that they remove.
_NEGLIGIBLE = 0.002
_PENALTY, _PENALTY_PER_SHORTFALL = 0.05, 2


class TrialRanking:
    """The trials that have a sound model, the best first. The order of `outcomes` does not matter.

    An estimate counts with the worse end of its span, so that no model is advised on a guess.
    """

    def __init__(self, request: AdviceRequest, outcomes: Iterable[Outcome]) -> None:
        self._weights = request.weights or {}
        needed = {*FRONT_METRICS, "fitting", "soundness", *self._weights}
        needed |= {*request.metrics, *request.at_least, *request.at_most}
        complete = (one for one in outcomes if all(isinstance(one.values.get(n), float) for n in needed))
        # Sharing out the gain also tries the defaults of parameters that the request sets.
        allowed = (one for one in complete if not one.thorough or is_allowed(request, one.setting))
        sound = [one for one in allowed if one.values["soundness"]]
        eligible = [one for one in sound if not request.shortfall(at_worst(one.metrics))]
        shown = eligible or sound
        self._among = table_of([one.metrics for one in shown], list(self._weights))
        miners = [miner.name for miner in request.miner_specs()]
        order = zip(self.scores([at_worst(one.metrics) for one in shown]).tolist(), shown, strict=True)
        self.ranked = [
            one for _, one in sorted(order, key=lambda pair: (-pair[0], *_simplicity(pair[1], miners)))
        ]
        self.negligible = _NEGLIGIBLE * request.seeks_quality
        self.best = self._without_idle_masks(self.ranked[0]) if eligible else None
        self.closest = self.best or min(
            self.ranked, key=lambda one: request.shortfall(one.metrics), default=None
        )

    def _without_idle_masks(self, top: Outcome) -> Outcome:
        """Return the trial with the fewest of the top one's masks that loses no more than is negligible."""
        own = top.setting
        fewer = [
            one
            for one in self.ranked
            if (one.setting.miner, one.setting.params) == (own.miner, own.params)
            and one.setting.masks.items() <= own.masks.items()
        ]
        scores = self.scores([at_worst(one.metrics) for one in fewer])
        close = (
            one for one, score in zip(fewer, scores, strict=True) if score >= scores[0] - self.negligible
        )
        return min(close, key=lambda one: len(one.setting.masks))

    def scores(self, metrics: Sequence[Mapping[str, float | None]]) -> Floats:
        return weighted_scores(table_of(metrics, list(self._weights)), self._weights, self._among)

    @cached_property
    def front(self) -> list[Outcome]:
        """The trials on the Pareto front. Where several have equal values, only the best ranked is kept."""
        values = table_of([one.metrics for one in self.ranked], FRONT_METRICS).round(12)
        firsts = np.sort(np.unique(values, axis=0, return_index=True)[1])
        return [self.ranked[at] for at in firsts[unbeaten(values[firsts], FRONT_METRICS)]]


def at_worst(metrics: Mapping[str, float | None]) -> Mapping[str, float | None]:
    """Return the metrics with each estimate at the worse end of its span."""
    if not (names := [name for name, value in metrics.items() if isinstance(value, Estimate)]):
        return metrics
    return {**metrics, **dict(zip(names, worst_and_best([metrics], names)[0][0].tolist(), strict=True))}


def merits(request: AdviceRequest, outcomes: Sequence[Outcome]) -> Floats:
    """Return what steers the search: each score, less a penalty for missing the conditions."""
    weights, metrics = request.weights or {}, [at_worst(outcome.metrics) for outcome in outcomes]
    values, shortfalls = table_of(metrics, list(weights)), np.array(list(map(request.shortfall, metrics)))
    penalties = np.where(shortfalls > 0, _PENALTY + _PENALTY_PER_SHORTFALL * shortfalls, 0)
    return np.nan_to_num(weighted_scores(values, weights, values), nan=-1) - penalties


def _simplicity(outcome: Outcome, miners: list[str]) -> tuple[float, int, int, int, int, str]:
    """Break a tie by the smaller model, fewer changes, more events, the earlier miner and rounder numbers."""
    setting, size = outcome.setting, outcome.metrics["size"] or 0
    return (
        size,
        setting.n_changes,
        -outcome.n_events,
        miners.index(setting.miner),
        len(setting.key),
        setting.key,
    )

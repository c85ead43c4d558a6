"""A few good models that differ clearly from the advised one, and from each other."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from shaining.advice.trial_ranking import TrialRanking
from shaining.advice.trials import Outcome

_MOST = 5
_CLEAR_SHARE, _CLEAR_RATIO = 0.05, 1.25


class _Traits(NamedTuple):
    fitting: float
    precision: float
    activities: float  # the share of the log's activities that the model has
    size: float

    def differs_from(self, other: "_Traits") -> bool:
        gap = max(abs(mine - theirs) for mine, theirs in zip(self[:3], other[:3], strict=True))
        return gap >= _CLEAR_SHARE or max(self.size, other.size) >= _CLEAR_RATIO * min(self.size, other.size)


def _halfway_to_all(share: float) -> float:
    return max((1 + share) / 2, share + _CLEAR_SHARE)


# Why a reader may prefer another model, and whether a model offers that over the advised one.
_REASONS: dict[str, Callable[[_Traits, _Traits], bool]] = {
    "smaller": lambda one, best: one.size <= 0.7 * best.size,
    "more cases fit": lambda one, best: one.fitting >= _halfway_to_all(best.fitting),
    "more precise": lambda one, best: one.precision >= best.precision + _CLEAR_SHARE,
    "more activities": lambda one, best: one.activities >= _halfway_to_all(best.activities),
    "much smaller": lambda one, best: one.size <= 0.4 * best.size,
    "every case fits": lambda one, best: one.fitting == 1 > best.fitting,
}


def alternatives(
    ranking: TrialRanking, labels: Mapping[str, frozenset[str]], activities: Collection[str]
) -> dict[str, Outcome]:
    """Return for each reason the best trial that offers it. `labels` are those of each model, by its id.

    If no trial meets the conditions, the only one is that which comes closest to them.
    """

    def traits(one: Outcome) -> _Traits:
        fitting, precision, size = (one.metrics[name] or 0 for name in ("fitting", "precision", "size"))
        known = labels[one.model_id or ""].intersection(activities)
        return _Traits(fitting, precision, len(known) / len(activities), size)

    if not ranking.best:
        return {"closest to the conditions": ranking.closest} if ranking.closest else {}
    best, chosen = traits(ranking.best), dict[str, Outcome]()
    # A model that no case fits is no alternative to one that some do, however small or precise it is.
    ranked = [(one, own) for one in ranking.ranked if (own := traits(one)).fitting or not best.fitting]
    taken = [best]
    for reason, offers in _REASONS.items():
        for one, own in ranked if len(chosen) < _MOST else ():
            if offers(own, best) and all(map(own.differs_from, taken)):
                chosen[reason] = one
                taken.append(own)
                break
    return chosen

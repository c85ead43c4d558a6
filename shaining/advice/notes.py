"""What a reader of advice must know beside its sentence."""

from collections.abc import Iterator, Sequence

from shaining.advice import wording
from shaining.advice.answer import Advice
from shaining.advice.gain import MOST_CHANGES
from shaining.advice.request import AdviceRequest
from shaining.advice.trial_ranking import TrialRanking
from shaining.advice.trials import Outcome
from shaining.metrics import Cause
from shaining.specs.estimates import Estimate, estimate_fields

_FEW_FIT = 0.5
_MOST_PASSED_OVER = 3
# An F-score that is higher by less hardly shows, and nobody asks about it.
_VISIBLE = 0.005


def passed_over(request: AdviceRequest, ranking: TrialRanking, outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Say why models with a higher score or F-score than that of the best are not advised.

    The miners at their defaults come first, since an evaluation shows them. Then comes the highest of all.
    """
    if not (best := ranking.best):
        return
    own, *scores = ranking.scores([one.metrics for one in (best, *outcomes)]).tolist()
    by_score = [
        (score, one) for score, one in zip(scores, outcomes, strict=True) if score > own + ranking.negligible
    ]
    to_beat = (best.metrics["fscore"] or 0) + _VISIBLE if request.seeks_quality else 1
    by_fscore = [(fscore, one) for one in outcomes if (fscore := one.metrics.get("fscore") or 0) > to_beat]
    said: dict[str | None, str] = {}
    for only_defaults in (True, False):
        for what, higher in (("score", by_score), ("F-score", by_fscore)):
            higher.sort(key=lambda pair: (-pair[0], pair[1].setting.n_changes, pair[1].setting.key))
            for value, one in (
                [p for p in higher if not p[1].setting.n_changes] if only_defaults else higher[:1]
            ):
                fault = wording.why_not(request, one.metrics, None if what == "score" else best.metrics)
                shown = wording.number(
                    Estimate(value) if estimate_fields(one.metrics)["estimated"] else value, 3
                )
                found = f"{wording.describe(one.setting, request)} has a higher {what}, {shown}"
                said.setdefault(one.model_id, f"{found}, but {fault}.")
    yield from list(said.values())[:_MOST_PASSED_OVER]


def on_the_best(advice: Advice, game: Sequence[Outcome]) -> Iterator[str]:
    """Name the weaknesses of the advised model, and the gaps in the shares of its gain."""
    best, floor = advice.best, advice.floor
    if best and best.score is not None and floor is not None and best.score < floor:
        yield "The most frequent variant alone scores higher than any model that meets the conditions."
    if best and (best.share_fitting or 0) < _FEW_FIT:
        yield "Most cases deviate from this model. Set min_fitting to ask for one that more of them fit."
    if causes := sorted({c.value for one in game for c in one.causes.values()}):
        yield f"A metric has no shares where a combination of the changes lacks it ({', '.join(causes)})."
    elif any(not one.n_events for one in game):
        yield "Some combinations of the changes leave no events, so the gain has no shares."
    if len(advice.gain) > MOST_CHANGES:
        yield f"With more than {MOST_CHANGES} changes, only the effect of each alone is measured."


def on_failures(
    request: AdviceRequest, advice: Advice, searched: Sequence[Outcome], given_up: Sequence[str]
) -> Iterator[str]:
    if n_late := advice.unscored.get(Cause.TIMEOUT):
        yield (
            f"{n_late:,} of the trials passed the limit of {request.limits.seconds:g} s (limits.seconds). "
            "With more time, or on another machine, the answer may differ."
        )
    if n_spent := advice.unscored.get(Cause.BUDGET):
        most = request.limits.states
        yield f"{n_spent:,} of the trials passed the limit of {most:,} states (limits.states)."
    for miner in sorted({one.setting.miner for one in searched if one.error}):
        errors = sorted(one.error for one in searched if one.error and one.setting.miner == miner)
        fate = "was given up after failing" if miner in given_up else "failed"
        yield f"{miner} {fate} in {len(errors):,} of its trials. {errors[0]}"

"""From the outcomes of a search to its advice."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from shaining.advice import wording
from shaining.advice.answer import Advice, Candidate
from shaining.advice.gain import MOST_CHANGES, gain, subsets
from shaining.advice.request import AdviceRequest
from shaining.advice.trial_ranking import TrialRanking
from shaining.advice.trials import Outcome
from shaining.logs import Log
from shaining.metrics import Cause
from shaining.numerics.arrays import or_none
from shaining.specs.precision import precision_notes

_FEW_FIT = 0.5


class Snapshot(NamedTuple):
    """What a search knows at one moment."""

    request: AdviceRequest
    log: Log
    outcomes: Mapping[str, Outcome]  # by setting, with those that share out the gain
    searched: list[Outcome]
    labels: Mapping[str, frozenset[str]]  # the activities of each model, by its id
    floor: Mapping[str, float | None]
    given_up: list[str]
    ended: bool


def summarise(snapshot: Snapshot) -> Advice:
    request, log = snapshot.request, snapshot.log
    ranking, names = TrialRanking(request, snapshot.outcomes.values()), request.measured
    parts = subsets(ranking.best.setting) if snapshot.ended and ranking.best else []
    game = [snapshot.outcomes[setting.key] for setting in parts]
    frequencies = np.bincount(log.events, np.repeat(log.counts, log.lengths))
    activities = [log.activities[at] for at in np.argsort(-frequencies, kind="stable")]

    def candidate(outcome: Outcome) -> Candidate:
        metrics, model_id = outcome.metrics, outcome.model_id
        labels = snapshot.labels[model_id] if model_id else set(activities)
        missing, cases = [name for name in activities if name not in labels], outcome.n_cases / log.n_cases
        fitting = metrics.get("fitting")
        # Without a model, the cause of the first metric is that of all.
        absent = outcome.causes.get("size", Cause.NOT_MEASURED)
        return Candidate(
            **outcome.setting.model_dump(),
            description=wording.describe(outcome.setting),
            score=or_none(ranking.scores([metrics])[0]),
            metrics={name: metrics.get(name) for name in names},
            causes={name: outcome.causes.get(name, absent) for name in names if metrics.get(name) is None},
            model_id=model_id,
            log_id=outcome.log_id,
            share_fitting=fitting,
            share_activities=1 - len(missing) / len(activities) if model_id else None,
            missing_activities=missing,
            share_cases_mined=cases,
            share_events_mined=outcome.n_events / log.n_events,
            leaves_out=wording.leaves_out(fitting, missing, len(activities), cases) if model_id else "",
        )

    advice = Advice(
        precision=request.precision,
        best=ranking.best and candidate(ranking.best),
        front=list(map(candidate, ranking.front)),
        default=candidate(game[0]) if game else None,
        gain=gain(game, ranking, names) if game else [],
        floor=or_none(ranking.scores([snapshot.floor])[0]),
        floor_metrics=dict(snapshot.floor),
        n_trials=len(snapshot.searched),
        unscored=dict(sorted(Counter(filter(None, map(_why_unscored, snapshot.searched))).items())),
    )
    if advice.best:
        advice.sentence = wording.recommendation(advice.best, advice.default, request.weights or {})
    elif snapshot.ended:
        advice.sentence = wording.no_recommendation(request, advice.n_trials, advice.unscored)
    advice.notes = [*_notes(request, advice, snapshot, game), *precision_notes(request.precision, names)]
    return advice


def _why_unscored(outcome: Outcome) -> str | None:
    if not outcome.n_events:
        return "no_events"
    if causes := outcome.causes:
        return next(iter(causes.values())).value
    return None if "fitting" in outcome.values else "too_large" if outcome.values["soundness"] else "unsound"


def _notes(request: AdviceRequest, advice: Advice, snapshot: Snapshot, game: list[Outcome]) -> Iterator[str]:
    best, default, floor = advice.best, advice.default, advice.floor
    if best and default and (default.score or 0) > (best.score or 0):
        fault = wording.why_not(request, game[0].metrics)
        yield f"At its defaults on the whole log this miner scores higher, but {fault}."
    if best and best.score is not None and floor is not None and best.score < floor:
        yield "The most frequent variant alone scores higher, as the score rewards leaving behaviour out."
    if best and (best.share_fitting or 0) < _FEW_FIT:
        yield "Most cases deviate from this model. Set min_fitting to ask for one that more of them fit."
    if causes := sorted({c.value for one in game for c in one.causes.values()}):
        yield f"A metric has no shares where a combination of the changes lacks it ({', '.join(causes)})."
    elif any(not one.n_events for one in game):
        yield "Some combinations of the changes leave no events, so the gain has no shares."
    if len(advice.gain) > MOST_CHANGES:
        yield f"With more than {MOST_CHANGES} changes, only the effect of each alone is measured."
    if n_late := advice.unscored.get(Cause.TIMEOUT):
        yield (
            f"{n_late:,} of the trials passed the limit of {request.limits.seconds:g} s (limits.seconds). "
            "With more time, or on another machine, the answer may differ."
        )
    if n_spent := advice.unscored.get(Cause.BUDGET):
        most = request.limits.states
        yield f"{n_spent:,} of the trials passed the limit of {most:,} states (limits.states)."
    for miner in sorted({one.setting.miner for one in snapshot.searched if one.error}):
        errors = sorted(one.error for one in snapshot.searched if one.error and one.setting.miner == miner)
        fate = "was given up after failing" if miner in snapshot.given_up else "failed"
        yield f"{miner} {fate} in {len(errors):,} of its trials. {errors[0]}"

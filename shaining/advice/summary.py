"""From the outcomes of a search to its advice."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from shaining.advice import notes, wording
from shaining.advice.alternatives import alternatives
from shaining.advice.answer import Advice, Alternative, Candidate, Unseen
from shaining.advice.gain import gain, subsets
from shaining.advice.request import REQUIRED, AdviceRequest
from shaining.advice.trial_ranking import TrialRanking
from shaining.advice.trials import Outcome
from shaining.logs import Log
from shaining.metrics import Cause
from shaining.numerics.arrays import or_none
from shaining.specs.estimates import MARK_MEANING, estimate_fields
from shaining.specs.precision import precision_notes


class Snapshot(NamedTuple):
    """What a search knows at one moment."""

    request: AdviceRequest
    log: Log  # without the activities that the request drops
    outcomes: Mapping[str, Outcome]  # by setting, with those that share out the gain
    searched: list[Outcome]
    unseen: Mapping[str, Outcome]  # by setting, on cases that the miner did not see
    labels: Mapping[str, frozenset[str]]  # the activities of each model, by its id
    floor: Mapping[str, float | None]
    given_up: list[str]
    ended: bool


def summarise(snapshot: Snapshot) -> Advice:
    request, log, outcomes = snapshot.request, snapshot.log, list(snapshot.outcomes.values())
    ranking = TrialRanking(request, outcomes)
    parts = subsets(ranking.best.setting) if snapshot.ended and ranking.best else []
    game = [snapshot.outcomes[setting.key] for setting in parts]
    frequencies = np.bincount(log.events, np.repeat(log.counts, log.lengths))
    activities = [log.activities[at] for at in np.argsort(-frequencies, kind="stable")]
    candidate = partial(_candidate, snapshot, ranking, activities)
    others = alternatives(ranking, snapshot.labels, activities)
    reasons = (_why_unscored(request, one) for one in snapshot.searched)
    advice = Advice(
        precision=request.precision,
        sought=wording.sought(request),
        best=ranking.best and candidate(ranking.best),
        alternatives=[Alternative(**dict(candidate(one)), reason=reason) for reason, one in others.items()],
        front=list(map(candidate, ranking.front)),
        default=candidate(game[0]) if game else None,
        gain=gain(game, ranking, request.measured) if game else [],
        floor=or_none(ranking.scores([snapshot.floor])[0]),
        floor_metrics=dict(snapshot.floor),
        n_trials=len(snapshot.searched),
        unscored=dict(sorted(Counter(filter(None, reasons)).items())),
    )
    if advice.best:
        advice.sentence = wording.recommendation(advice.best, advice.default, request)
    elif snapshot.ended or advice.n_trials:
        advice.sentence = wording.no_recommendation(request, advice.n_trials, advice.unscored, snapshot.ended)
    advice.notes = [
        *notes.passed_over(request, ranking, outcomes),
        *notes.on_the_best(advice, game),
        *notes.on_failures(request, advice, snapshot.searched, snapshot.given_up),
        *[MARK_MEANING] * any(one.estimated for one in advice.candidates),
        *precision_notes(request.precision, request.measured),
    ]
    return advice


def _candidate(
    snapshot: Snapshot, ranking: TrialRanking, activities: list[str], outcome: Outcome
) -> Candidate:
    """Describe a trial. `activities` are the log's, the most frequent first."""
    request, log, setting = snapshot.request, snapshot.log, outcome.setting
    metrics, model_id, names = outcome.metrics, outcome.model_id, request.measured
    labels = snapshot.labels[model_id] if model_id else set(activities)
    missing, cases = [name for name in activities if name not in labels], outcome.n_cases / log.n_cases
    # Without a model, the cause of the first metric is that of all.
    absent = outcome.causes.get("size", Cause.NOT_MEASURED)
    unseen = snapshot.unseen[setting.key].metrics if setting.key in snapshot.unseen else None
    # The sentence has just said how many cases fit the best.
    fitting = None if outcome is ranking.best else metrics.get("fitting")
    return Candidate(
        miner=setting.miner,
        params=setting.params,
        masks=setting.masks | request.naming_masks,
        description=wording.describe(setting, request),
        score=or_none(ranking.scores([metrics])[0]),
        metrics={name: metrics.get(name) for name in names},
        causes={name: outcome.causes.get(name, absent) for name in names if metrics.get(name) is None},
        **estimate_fields(metrics),
        unseen=_unseen(ranking, unseen) if unseen else None,
        model_id=model_id,
        log_id=outcome.log_id,
        share_fitting=metrics.get("fitting"),
        share_activities=1 - len(missing) / len(activities) if model_id else None,
        missing_activities=missing,
        share_cases_mined=cases,
        share_events_mined=outcome.n_events / log.n_events,
        leaves_out=wording.leaves_out(fitting, unseen or {}, missing, len(activities), cases)
        if model_id
        else "",
    )


def _unseen(ranking: TrialRanking, metrics: dict[str, float | None]) -> Unseen:
    score = or_none(ranking.scores([metrics])[0])
    return Unseen(score=score, metrics=metrics, estimated=estimate_fields(metrics)["estimated"])


def _why_unscored(request: AdviceRequest, outcome: Outcome) -> str | None:
    if not outcome.n_events:
        return "no_events"
    if causes := outcome.causes:
        return next(iter(causes.values())).value
    if "fitting" in outcome.values:
        return None
    if not outcome.values["soundness"]:
        return "unsound"
    return "lacks_activities" if request.shortfall({REQUIRED: outcome.metrics.get(REQUIRED)}) else "too_large"

"""What each change of a setting contributes: a game whose players are the changes from the defaults."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shaining.advice.answer import Change
from shaining.advice.trial_ranking import TrialRanking
from shaining.advice.trials import Outcome, Setting, defaults_of
from shaining.advice.wording import describe_change
from shaining.games.shapley import shapley_values
from shaining.numerics.arrays import or_none

MOST_CHANGES = 7


def subsets(setting: Setting) -> list[Setting]:
    """Return a setting for each subset of this one's changes, from none of them to all."""
    params, masks = list(setting.changed_params.items()), list(setting.masks.items())
    unchanged = setting.params | defaults_of(setting.miner)
    return [
        Setting(
            miner=setting.miner,
            params=unchanged | dict(c for at, c in enumerate(params) if bits >> at & 1),
            masks=dict(c for at, c in enumerate(masks, len(params)) if bits >> at & 1),
        )
        for bits in _subsets(setting.n_changes)
    ]


def _subsets(n_changes: int) -> list[int]:
    """Number the subsets to try: bit `i` stands for change `i`. Very many changes are only tried alone."""
    if n_changes <= MOST_CHANGES:
        return list(range(1 << n_changes))
    return [0, *(1 << at for at in range(n_changes)), (1 << n_changes) - 1]


def gain(outcomes: Sequence[Outcome], ranking: TrialRanking, metrics: Sequence[str]) -> list[Change]:
    """Share out the gain, from the outcomes of a setting's `subsets`. The largest share comes first."""
    setting, values = outcomes[-1].setting, [outcome.metrics for outcome in outcomes]
    if not setting.n_changes:
        return []
    scores = ranking.scores(values)
    games = np.array([scores, *([one.get(name) for one in values] for name in metrics)], float)
    is_whole = setting.n_changes <= MOST_CHANGES
    shares = shapley_values(games) if is_whole else np.full((len(games), setting.n_changes), np.nan)
    score_of = dict(zip(_subsets(setting.n_changes), scores, strict=True))
    players: list[tuple[Any, str, Any]] = [("parameter", *one) for one in setting.changed_params.items()]
    players += [("mask", *one) for one in setting.masks.items()]
    changes = [
        Change(
            kind=kind,
            name=name,
            value=value,
            description=describe_change(setting, name, is_mask=kind == "mask"),
            share=or_none(shares[0, at]),
            alone=or_none(score_of[1 << at] - scores[0]),
            last=or_none(scores[-1] - score_of.get(max(score_of) ^ 1 << at, np.nan)),
            metrics=dict(zip(metrics, map(or_none, shares[1:, at]), strict=True)),
        )
        for at, (kind, name, value) in enumerate(players)
    ]
    return sorted(changes, key=lambda change: -(change.share or 0))

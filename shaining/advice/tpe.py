"""Settings from Optuna's tree-structured Parzen estimator (TPE). Only workers import this."""

import warnings
from collections.abc import Sequence
from typing import Any

import optuna

from shaining.advice.proposing import Rated
from shaining.advice.space import MOST_MASKS, SearchSpace
from shaining.advice.trials import Setting

_BEST_TOLD, _OTHERS_TOLD = 60, 100

optuna.logging.set_verbosity(optuna.logging.ERROR)


def sample(space: SearchSpace, rated: Sequence[Rated], seed: int, n: int) -> list[Setting]:
    """Draw `n` settings that look promising after those that are rated. Some may be known, or equal."""
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(
            seed=(seed * 10_007 + len(rated)) % 2**32, multivariate=True, group=True, constant_liar=True
        )
    study = optuna.create_study(direction="maximize", sampler=sampler)
    # Its time grows with the trials that it is told of, and the poor ones say little that is new.
    for setting, merit, _ in (*rated[:_BEST_TOLD], *rated[_BEST_TOLD :: 1 + len(rated) // _OTHERS_TOLD]):
        told = optuna.trial.FixedTrial(_positions(space, setting))
        _suggest(space, told)
        study.add_trial(
            optuna.trial.create_trial(params=told.params, distributions=told.distributions, value=merit)
        )
    return [_suggest(space, study.ask()) for _ in range(n)]


def _suggest(space: SearchSpace, trial: optuna.trial.BaseTrial) -> Setting:
    def one_of(name: str, values: list[Any]) -> Any:
        return values[trial.suggest_int(name, 0, len(values) - 1)]

    miner = trial.suggest_categorical("miner", list(space.params))
    params = {name: one_of(repr((miner, name)), values) for name, values in space.params[miner].items()}
    masks: dict[str, Any] = {}
    for name, thresholds in space.masks.items():
        if trial.suggest_categorical(f"with {name}", [False, True]) and len(masks) < MOST_MASKS:
            masks[name] = one_of(name, thresholds)
    return Setting(miner=miner, params=params, masks=masks)


def _positions(space: SearchSpace, setting: Setting) -> dict[str, Any]:
    """Return the suggestions of Optuna that lead to this setting."""
    miner, values = setting.miner, space.params[setting.miner]
    return (
        {"miner": miner}
        | {repr((miner, name)): values[name].index(value) for name, value in setting.params.items()}
        | {f"with {name}": name in setting.masks for name in space.masks}
        | {name: space.masks[name].index(value) for name, value in setting.masks.items()}
    )

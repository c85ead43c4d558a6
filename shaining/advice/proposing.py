"""Which settings to try: a plain grid first, then the neighbours of the best beside those that TPE draws."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, product
from typing import Any, NamedTuple, TypeVar, cast

from shaining.advice.request import AdviceRequest
from shaining.advice.space import MOST_MASKS, SearchSpace
from shaining.advice.trial_ranking import merits
from shaining.advice.trials import Outcome, Setting, defaults_of

One = TypeVar("One")

_GRID_SHARE = 0.5
# A round has about this share of the trials, and TPE proposes up to half of it.
_ROUND_SHARE, _SMALLEST_ROUND = 0.07, 16
# The masks of the grid, those that help most often first. Each takes the nearest threshold that the log has.
_GRID_MASKS = [
    *[("top_variants", k) for k in (10, 50)],
    ("rare_pairs", 0.05),
    ("rare_activities", 0.1),
    ("length_outliers", 1.5),
    ("rare_variants", 1),
    *[("top_variants", k) for k in (20, 5, 100)],
    ("rare_activities", 0.05),
    ("rare_pairs", 0.01),
    ("repeats", True),
    ("rare_ends", 0.05),
    ("rare_starts", 0.05),
    *[("top_variants", k) for k in (30, 3, 200, 15)],
    ("rare_activities", 0.3),
    ("rare_pairs", 0.15),
]
# Where in its range the grid puts a parameter, after its default.
_GRID_PLACES = (0, 0.5, 0.1, 0.8, 0.3, 0.2, 0.65, 1)


class Rated(NamedTuple):
    setting: Setting
    merit: float
    model_id: str | None


def rate(request: AdviceRequest, space: SearchSpace, history: Sequence[Outcome]) -> list[Rated]:
    """Sort the trials of the space's miners: the best first, and among equals the simplest."""
    pairs = zip(history, merits(request, history).tolist(), strict=True)
    rated = (Rated(one.setting, merit, one.model_id) for one, merit in pairs)
    in_space = (one for one in rated if one.setting.miner in space.params)
    return sorted(in_space, key=lambda one: (-one.merit, one.setting.n_changes))


def round_size(n_trials: int) -> int:
    return max(round(_ROUND_SHARE * n_trials), _SMALLEST_ROUND)


def first_round(space: SearchSpace, n_trials: int) -> list[Setting]:
    return _untried(_grid(space), (), max(round(_GRID_SHARE * n_trials), len(space.params)))


def next_round(space: SearchSpace, rated: Sequence[Rated], drawn: Sequence[Setting], n: int) -> list[Setting]:
    """Choose up to `n` untried settings. There are none only if no setting near any trial is left."""
    # Settings with one model have much the same neighbours, so the simplest of each goes first.
    firsts = {one.model_id: one for one in reversed(rated)}
    leaders = [one.setting for one in sorted(rated, key=lambda one: firsts[one.model_id] is not one)]
    # The best of another miner may be near a better model than the best of all is.
    others = [one for one in leaders if one.miner != leaders[0].miner]
    tried = [one.setting for one in rated]
    chosen = _untried((one for one in drawn if one.miner in space.params), tried, n // 2)
    for starts, most in ((others, (n - len(chosen)) // 3), (leaders, n)):
        near = chain.from_iterable(_neighbours(space, one) for one in starts)
        chosen += _untried(near, tried + chosen, min(most, n - len(chosen)))
    return chosen


def _untried(settings: Iterable[Setting], tried: Iterable[Setting], n: int) -> list[Setting]:
    def distinct(keys: set[str]) -> Iterator[Setting]:
        for setting in settings:
            if setting.key not in keys:
                keys.add(setting.key)
                yield setting

    return list(islice(distinct({one.key for one in tried}), n))


def _grid(space: SearchSpace) -> list[Setting]:
    """Cross single changes of a parameter with single masks, so that any start of the list is a grid too."""
    masks: list[dict[str, Any]] = [{}]
    for name, wanted in _GRID_MASKS:
        if name in space.masks:
            masks.append({name: min(space.masks[name], key=lambda one: abs(cast(float, one) - wanted))})
    miners = [(miner, _start(space, miner)) for miner in space.params] + [
        (miner, _start(space, miner) | {name: values[round(place * (len(values) - 1))]})
        for place in _GRID_PLACES
        for miner in space.params
        for name, values in space.params[miner].items()
    ]
    cells = sorted(product(range(len(masks)), range(len(miners))), key=lambda at: (at[0] + 1) * (at[1] + 1))
    return [Setting(miner=miners[b][0], params=miners[b][1], masks=masks[a]) for a, b in cells]


def _neighbours(space: SearchSpace, setting: Setting) -> Iterator[Setting]:
    """Yield the settings that differ from this one in one thing, the nearest first."""
    params, masks = setting.params, setting.masks

    def other(**changes: Any) -> Setting:
        return setting.model_copy(update=changes)

    for name in masks:
        yield other(masks={kept: value for kept, value in masks.items() if kept != name})
    for name, value in _start(space, setting.miner).items():
        yield other(params=params | {name: value})
    for step in (1, -1, 2, -2, 4, -4, 8, -8):
        for name, values in space.params[setting.miner].items():
            yield other(params=params | {name: _moved(values, params[name], step)})
        for name in masks:
            yield other(masks=masks | {name: _moved(space.masks[name], masks[name], step)})
    for miner in space.params:
        yield other(miner=miner, params=_start(space, miner))
    for name in space.masks if len(masks) < MOST_MASKS else ():
        for threshold in _spread(space.masks[name], 3) if name not in masks else ():
            more = masks | {name: threshold}
            yield other(masks={mask: more[mask] for mask in space.masks if mask in more})


def _start(space: SearchSpace, miner: str) -> dict[str, Any]:
    """Return the miner's default parameters, except where the request fixes other values."""
    defaults = defaults_of(miner)
    return {
        name: defaults[name] if defaults.get(name, ...) in values else values[0]
        for name, values in space.params[miner].items()
    }


def _spread(values: list[One], n: int) -> list[One]:
    return [values[at] for at in sorted({int(len(values) * (part + 0.5) / n) for part in range(n)})]


def _moved(values: list[One], value: One, step: int) -> One:
    return values[min(max(values.index(value) + step, 0), len(values) - 1)]

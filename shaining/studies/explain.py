"""Studies that explain one log: their specs, and what they found."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from shaining import limits
from shaining.errors import InputError
from shaining.features import PAPER_FEATURES, find_feature
from shaining.games.shapley import shapley_values
from shaining.logs import Log
from shaining.logs.masks import Masks
from shaining.metrics import Cause
from shaining.specs.study import CAUSE_CODES, Study
from shaining.studies.request import (
    FeaturesRequest,
    MasksRequest,
    refuse_repeats,
    resolve,
    resolve_metrics,
    resolve_miners,
)
from shaining.studies.spec import Baseline, GeneratorSpec, MaskEffect, Masking, ScoreOn, StudySpec

_CAUSES = {code: cause for cause, code in CAUSE_CODES.items()}
_TRACES_FOR_ALL_DRAWS = 500


class FeatureOfLog(BaseModel):
    feature: str
    value: float | None
    status: Literal["explained", "undefined", "out_of_reach", "pending"] = Field(
        description="`out_of_reach`: no game that holds it has logs for all its coalitions."
    )
    n_games: int = Field(description="The games that hold it and have logs for all their coalitions.")


class Attribution(BaseModel):
    """One miner's result on one metric, and what each player adds to it."""

    miner: str
    metric: str
    measured: float | None = Field(description="On the log itself.")
    cause: Cause | None = Field(description="Why `measured` is absent.")
    empty: float | None = Field(description="v(empty). For masks it equals `measured`.")
    masked: float | None = Field(description="For masks: with all of them, `empty` plus the contributions.")
    contributions: dict[str, float | None] = Field(
        description="Each player's mean Shapley value over its complete games; null without any."
    )
    n_games: dict[str, int]


class Explanation(BaseModel):
    """For `features`, the contributions describe logs like this one, and need not add up to `measured`."""

    kind: Literal["features", "masks"]
    log_id: str
    baseline: Baseline
    partial: bool
    score_on: ScoreOn | None = None
    features: list[FeatureOfLog] = []
    masks: list[MaskEffect] = []
    results: list[Attribution]


def features_needed(request: FeaturesRequest | MasksRequest) -> list[str]:
    """The features of the log that `resolve_for_log` must be given."""
    if isinstance(request, MasksRequest):
        return []
    names = [find_feature(name).name for name in request.features or PAPER_FEATURES]
    refuse_repeats("feature", names)
    return names


def resolve_for_log(
    request: FeaturesRequest | MasksRequest, log: Log, features: Mapping[str, float | None]
) -> StudySpec:
    """The spec that explains a log. `features` has its values of `features_needed(request)`."""
    if not log.n_events:
        raise InputError("The log has no events, so there is nothing to explain. Check how it was read.")
    if isinstance(request, MasksRequest):
        return _masks_spec(request, log)
    return _features_spec(request, log, {name: features[name] for name in features_needed(request)})


def _features_spec(request: FeaturesRequest, log: Log, values: Mapping[str, float | None]) -> StudySpec:
    grid = {name: [value] for name, value in values.items() if value is not None}
    undefined = [name for name in values if name not in grid]
    if not grid:
        raise InputError(f"The log has no value for {', '.join(undefined)}. Choose other features.")
    space = {
        "traces": _around(log.n_cases, limits.MAX_GENERATED_TRACES),
        "activities": _around(len(log.activities), limits.MAX_GENERATED_ACTIVITIES),
    }
    players = request.max_players or min(2, len(values))
    spec = resolve(
        request.model_dump(exclude={"kind", "log_id"})
        | {
            "features": grid,
            "tolerance": {
                n: t for n, t in request.tolerance.items() if find_feature(n).name not in undefined
            },
            # That a feature is undefined is no mistake in the request.
            "max_players": players if players > len(values) else min(players, len(grid)),
            "generator": space | request.generator.model_dump(exclude_unset=True),
        }
    )
    # A draw costs in proportion to its traces. Large ones get fewer, and the search makes up for the stream.
    share = min(1, _TRACES_FOR_ALL_DRAWS / np.mean(spec.generator.traces))
    base_sample = request.base_sample or int(spec.base_sample * np.clip(4 * share, 0.3, 1))
    budgets = {
        "base_sample": base_sample,
        "max_draws": base_sample + int((spec.max_draws - spec.base_sample) * share),
        "search_draws": int(spec.search_draws * max(share, 0.25)),
    }
    defaults = {name: draws for name, draws in budgets.items() if getattr(request, name) is None}
    return spec.model_copy(
        update={"kind": "features", "log_id": request.log_id, "undefined": undefined} | defaults
    )


def _around(size: int, limit: int) -> tuple[int, int]:
    """From half to one and a half times the size."""
    return min(max(size // 2, 1), limit), min(size + (size + 1) // 2, limit)


def _masks_spec(request: MasksRequest, log: Log) -> StudySpec:
    masks, effects = Masks(log, request.thresholds), []
    for name, description in request.thresholds.describe().items():
        left = masks.apply([name])
        effect = MaskEffect(
            mask=name,
            description=description,
            traces_removed=(log.n_cases - left.n_cases) / log.n_cases,
            events_removed=(log.n_events - left.n_events) / log.n_events,
            dropped=None if left.n_events else "It would leave no events.",
        )
        effects.append(effect)
    # Fewer masks leave more, so only all of them together need checking. The greediest goes first.
    kept = sorted((effect for effect in effects if not effect.dropped), key=lambda e: e.events_removed)
    while not masks.apply([effect.mask for effect in kept]).n_events:
        kept.pop().dropped = "With the other masks it would leave no events."
    return StudySpec(
        kind="masks",
        features={effect.mask: [1.0] for effect in effects if not effect.dropped},
        max_players=len(kept),
        miners=resolve_miners(request.miners),
        metrics=resolve_metrics(request.metrics),
        generator=GeneratorSpec(name="masks"),
        limits=request.limits,
        log_id=request.log_id,
        masking=Masking(thresholds=request.thresholds, score_on=request.score_on, effects=effects),
    )


def explanation(study: Study) -> Explanation:
    """What a `features` or `masks` study has found so far."""
    spec = study.spec
    if spec.kind not in ("features", "masks") or spec.log_id is None:
        raise InputError(
            f"A {spec.kind} study explains no log. Ask for a study of kind 'features' or 'masks'."
        )
    return Explanation(
        kind="masks" if spec.masking else "features",
        log_id=spec.log_id,
        baseline=spec.baseline,
        partial=study.partial,
        score_on=spec.masking.score_on if spec.masking else None,
        features=[] if spec.masking else _features_of_log(study),
        masks=spec.masking.effects if spec.masking else [],
        results=_attributions(study),
    )


def _players(study: Study) -> np.ndarray:
    """[game, player]: its feature."""
    lattice = study.lattice
    return np.nonzero(lattice.players[lattice.games[:, -1]] >= 0)[1].reshape(-1, lattice.max_players)


def _features_of_log(study: Study) -> list[FeatureOfLog]:
    spec, lattice = study.spec, study.lattice
    reached = np.isin(lattice.games, study.sample.coalition_of).all(axis=1)
    counts = np.bincount(_players(study)[reached].ravel(), minlength=len(lattice.features))
    n_games = dict(zip(lattice.features, counts.tolist(), strict=True))
    otherwise: Literal["out_of_reach", "pending"] = "out_of_reach" if study.sample.logs else "pending"
    return [
        FeatureOfLog(
            feature=f, value=value, status="explained" if n_games[f] else otherwise, n_games=n_games[f]
        )
        for f, (value,) in spec.features.items()
    ] + [FeatureOfLog(feature=f, value=None, status="undefined", n_games=0) for f in spec.undefined]


def _attributions(study: Study) -> list[Attribution]:
    spec, lattice, players = study.spec, study.lattice, _players(study)
    utilities = study.utilities().value
    if spec.baseline == "zero":
        utilities[0] = 0
    given = next((at for at, log in enumerate(study.sample.logs) if log.origin == "given"), None)
    results = []
    for miner, metric in np.ndindex(len(spec.miners), len(spec.metrics)):
        utility = utilities[:, miner, metric]
        values = shapley_values(utility[lattice.games])
        own = {f: values[(players == lattice.features.index(f)) & ~np.isnan(values)] for f in spec.features}
        result = Attribution(
            miner=spec.labels[miner],
            metric=spec.metrics[metric],
            measured=None if given is None else _number(study.values[given, miner, metric]),
            cause=None if given is None else _CAUSES.get(int(study.states[given, miner, metric])),
            empty=_number(utility[0]),
            masked=_number(utility[-1]) if spec.masking else None,
            contributions={name: float(mine.mean()) if len(mine) else None for name, mine in own.items()},
            n_games={name: len(mine) for name, mine in own.items()},
        )
        results.append(result)
    return results


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)

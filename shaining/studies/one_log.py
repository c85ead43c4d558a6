"""The specs of studies that explain one log."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from shaining.errors import InputError
from shaining.execution import Limits, Worker
from shaining.features import REAL_LIFE_FEATURES, find_feature
from shaining.features.limited import feature_values
from shaining.generators import GENERATORS, options_of
from shaining.generators.options import RealisticOptions, Space
from shaining.limits import MAX_GENERATED_ACTIVITIES, MAX_GENERATED_TRACES
from shaining.logs import Log
from shaining.logs.masks import Masks, describe_mask, resolve_masks
from shaining.measuring.choices import resolve_metrics, resolve_miners
from shaining.metrics import scales_of
from shaining.specs.kinds import FeaturesSpec, GeneratedSpec, MaskEffect, Masking, MasksSpec
from shaining.studies.request import FeaturesRequest, MasksRequest, StudyRequest
from shaining.studies.resolving import resolve

_TRACES_FOR_ALL_DRAWS = 500
_LOGS_TO_PREDICT_FROM = 400


def resolve_for_log(
    request: FeaturesRequest | MasksRequest, log: Log, limits: Limits, worker: Worker
) -> GeneratedSpec:
    """A task: the spec that explains a log. Its features, or what masks do to it, are worked out for that."""
    if not log.n_events:
        raise InputError("The log has no events, so there is nothing to explain. Check how it was read.").at(
            "log_id"
        )
    if isinstance(request, MasksRequest):
        return masks_spec(request, worker.call(partial(mask_effects, log, request), limits))
    features = [find_feature(name) for name in request.features or REAL_LIFE_FEATURES]
    spec = features_spec(request, log, feature_values(log, features, limits, worker))
    spec.predictor_values = feature_values(log, list(map(find_feature, spec.predictors)), limits, worker)
    return spec


def features_spec(request: FeaturesRequest, log: Log, values: Mapping[str, float | None]) -> FeaturesSpec:
    grid = {name: [value] for name, value in values.items() if value is not None}
    undefined = [name for name in values if name not in grid]
    if not grid:
        raise InputError(f"The log has no value for {', '.join(undefined)}. Choose other features.").at(
            "features"
        )
    grid_request = StudyRequest.model_validate(
        request.model_dump(exclude={"kind", "log_id"})
        | {
            "features": grid,
            "tolerance": {
                n: t for n, t in request.tolerance.items() if find_feature(n).name not in undefined
            },
            "predictors": request.predictors or [] if request.features else request.predictors,
            # That a feature is undefined is no mistake in the request.
            "max_players": min(request.max_players or 2, len(grid)),
            "generator": _space_for(log, request.generator.name) | request.generator.model_dump(),
        }
    )
    spec = resolve(grid_request)
    budgets = _budgets(spec, request.base_sample)
    defaults = {name: draws for name, draws in budgets.items() if getattr(request, name) is None}
    of_log = {"log_id": request.log_id, "undefined": undefined}
    return FeaturesSpec.model_validate(spec.model_dump(exclude={"kind"}) | of_log | defaults)


def _space_for(log: Log, generator: str) -> dict[str, tuple[int, int]]:
    """The realistic prior stays whole, and grows to hold the log. Any other is sized to the log."""
    options, activities = (
        GENERATORS[generator].options,
        _around(len(log.activities), MAX_GENERATED_ACTIVITIES),
    )
    if options is RealisticOptions:
        least, most = RealisticOptions().activities
        return {"activities": (least, max(most, activities[1]))}
    space = {"traces": _around(log.n_cases, MAX_GENERATED_TRACES), "activities": activities}
    return {name: span for name, span in space.items() if name in options.model_fields}


def _budgets(spec: GeneratedSpec, base_sample: int | None) -> dict[str, int]:
    """A costly draw gets fewer of them, and the search makes up for the stream."""
    options, share = options_of(spec.generator), 1.0
    if isinstance(options, RealisticOptions):
        share = min(1, 1 / options.relative_draw)
        is_fast = all(find_feature(name).fast for name in spec.features)
        base_sample = base_sample or (_LOGS_TO_PREDICT_FROM if is_fast else spec.base_sample)
    elif isinstance(options, Space):
        share = min(1, _TRACES_FOR_ALL_DRAWS / (sum(options.traces) / 2))
    base_sample = base_sample or int(spec.base_sample * np.clip(4 * share, 0.3, 1))
    return {
        "base_sample": base_sample,
        "max_draws": base_sample + int((spec.max_draws - spec.base_sample) * share),
        "search_draws": int(spec.search_draws * max(share, 0.25)),
    }


def _around(size: int, limit: int) -> tuple[int, int]:
    """From half to one and a half times the size."""
    return min(max(size // 2, 1), limit), min(size + (size + 1) // 2, limit)


def mask_effects(log: Log, request: MasksRequest) -> list[MaskEffect]:
    masks, chosen, effects = Masks(log), resolve_masks(request.masks, request.thresholds), []
    for name, threshold in chosen.items():
        left = masks.apply({name: threshold})
        effect = MaskEffect(
            mask=name,
            description=describe_mask(name, threshold),
            traces_removed=(log.n_cases - left.n_cases) / log.n_cases,
            events_removed=(log.n_events - left.n_events) / log.n_events,
            dropped=None if left.n_events else "It would leave no events.",
        )
        effects.append(effect)
    # Fewer masks leave more, so only all of them together need checking. The greediest goes first.
    kept = sorted((effect for effect in effects if not effect.dropped), key=lambda e: e.events_removed)
    while not masks.apply({effect.mask: chosen[effect.mask] for effect in kept}).n_events:
        kept.pop().dropped = "With the other masks it would leave no events."
    return effects


def masks_spec(request: MasksRequest, effects: list[MaskEffect]) -> MasksSpec:
    players = {effect.mask: [1.0] for effect in effects if not effect.dropped}
    if not players:
        raise InputError(
            "No mask is left that keeps an event of this log. Choose other masks or thresholds."
        ).at("masks")
    metrics, thresholds = resolve_metrics(request.metrics), request.thresholds.updated(request.masks)
    return MasksSpec(
        features=players,
        max_players=len(players),
        miners=resolve_miners(request.miners),
        metrics=metrics,
        scales=scales_of(metrics),
        limits=request.limits,
        log_id=request.log_id,
        masking=Masking(thresholds=thresholds, score_on=request.score_on, effects=effects),
    )

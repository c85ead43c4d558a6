"""A study that explains one log by its features: a grid with a single value of each, which is the log's."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from shaining.errors import InputError
from shaining.execution import Batch, Limits, Worker, WorkerFailure, calling
from shaining.features import REAL_LIFE_FEATURES, find_feature
from shaining.features.worker_tasks import feature_outcomes, feature_values
from shaining.generators import GENERATORS, options_of
from shaining.generators.options import RealisticOptions, Space
from shaining.limits import MAX_GENERATED_ACTIVITIES, MAX_GENERATED_TRACES
from shaining.logs import Log
from shaining.logs.masks import MASK_FOR_FEATURE, Masks, resolve_masks
from shaining.specs.kinds import FeaturesSpec, GeneratedSpec, MaskEffect, TriedMask
from shaining.specs.sample import Sample, SampledLog
from shaining.studies.bins import sample_of
from shaining.studies.kinds.base import Effort
from shaining.studies.kinds.grid import GridKind
from shaining.studies.kinds.words import Words, enumerated
from shaining.studies.request import FeaturesRequest, StudyRequest

_TRACES_FOR_ALL_DRAWS = 500
_LOGS_TO_PREDICT_FROM = 400


class FeaturesKind(GridKind[FeaturesSpec]):
    spec_type = FeaturesSpec
    words = Words("Log features")
    choice = ("Their values were those of the log that is explained.",)

    @staticmethod
    def resolve_for_log(request: FeaturesRequest, log: Log, limits: Limits, worker: Worker) -> FeaturesSpec:
        features = [find_feature(name) for name in request.features or REAL_LIFE_FEATURES]
        spec = features_spec(request, log, feature_values(log, features, limits, worker))
        spec.predictor_values = feature_values(log, list(map(find_feature, spec.predictors)), limits, worker)
        spec.tried_masks = list(_tried_masks(spec, log, limits, worker)) if request.try_masks else []
        return spec

    def effort(self) -> Effort:
        effort, n_masked = super().effort(), len(self.spec.measured_masks)
        if self.spec.forecast:
            return effort._replace(logs=1 + n_masked, generating=0)
        return effort._replace(logs=effort.logs + n_masked)

    def extra_logs(self, inputs: Mapping[str, Log], batch: Batch) -> list[SampledLog]:
        return batch.run(calling(partial(own_logs, self.spec, inputs[self.spec.log_id])))

    def without_miners(self, labels: Sequence[str]) -> dict[str, Any]:
        return {"forecast": self.spec.forecast.without_miners(labels)} if self.spec.forecast else {}

    @property
    def takes_over(self) -> bool:
        return bool(self.spec.forecast)

    def describe_logs(self, sample: Sample) -> Iterator[str]:
        yield from super().describe_logs(sample)
        if self.spec.forecast and (source := self.spec.forecast.study):
            yield (
                f"These logs and their measurements were taken from the study {source}, and the "
                "expected values rest on all of its logs."
            )
        if masks := [tried.effect.mask.replace("_", " ") for tried in self.spec.measured_masks]:
            yield (
                f"The log was also measured without each of these in turn: {enumerated(masks)}. Each such "
                "model was mined from the masked log, and scored on it."
            )


def own_logs(spec: FeaturesSpec, log: Log) -> list[SampledLog]:
    """Return the log that is explained, and what each of the tried masks leaves of it."""
    masks = Masks(log)
    left = (masks.apply({tried.effect.mask: tried.threshold}) for tried in spec.measured_masks)
    return [SampledLog(log.id, "given", log), *(SampledLog(one.id, "masked", one) for one in left)]


def _tried_masks(spec: FeaturesSpec, log: Log, limits: Limits, worker: Worker) -> Iterator[TriedMask]:
    """Yield the masks that are there to change the spec's players, with the features of what they leave."""
    features = list(map(find_feature, spec.values_of_log))
    for tried, left in worker.call(partial(_applied_masks, list(spec.features), log), limits):
        if not tried.effect.dropped:
            outcomes = feature_outcomes(left, features, limits, worker).items()
            tried.values = {name: None if isinstance(one, WorkerFailure) else one for name, one in outcomes}
        yield tried


def _applied_masks(players: list[str], log: Log) -> list[tuple[TriedMask, Log]]:
    masks, mask_of = (
        Masks(log),
        {name: MASK_FOR_FEATURE[name] for name in players if name in MASK_FOR_FEATURE},
    )
    applied = []
    for mask, threshold in resolve_masks(list(mask_of.values())).items():
        left = masks.apply({mask: threshold})
        effect = MaskEffect.of(mask, threshold, log, left)
        if left.id == log.id:
            effect.dropped = "It removes nothing from this log."
        features = [name for name in mask_of if mask_of[name] == mask]
        applied.append(
            (TriedMask(effect=effect, threshold=threshold, features=features, log_id=left.id), left)
        )
    return applied


def features_spec(request: FeaturesRequest, log: Log, values: Mapping[str, float | None]) -> FeaturesSpec:
    grid = {name: [value] for name, value in values.items() if value is not None}
    undefined = [name for name in values if name not in grid]
    if not grid:
        raise InputError(f"The log has no value for {', '.join(undefined)}. Choose other features.").at(
            "features"
        )
    grid_request = StudyRequest.model_validate(
        request.model_dump(exclude={"kind", "log_id", "try_masks"})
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
    spec = GridKind.resolve(grid_request, sample_of)
    budgets = _budgets(spec, request.base_sample)
    defaults = {name: draws for name, draws in budgets.items() if getattr(request, name) is None}
    of_log = {"log_id": request.log_id, "undefined": undefined}
    return FeaturesSpec.model_validate(spec.model_dump(exclude={"kind"}) | of_log | defaults)


def _space_for(log: Log, generator: str) -> dict[str, tuple[int, int]]:
    """Return the generator's sizes for a log. The realistic prior only grows, and any other fits the log."""
    options = GENERATORS[generator].options
    activities = _around(len(log.activities), MAX_GENERATED_ACTIVITIES)
    if options is RealisticOptions:
        least, most = RealisticOptions().activities
        return {"activities": (least, max(most, activities[1]))}
    space = {"traces": _around(log.n_cases, MAX_GENERATED_TRACES), "activities": activities}
    return {name: span for name, span in space.items() if name in options.model_fields}


def _budgets(spec: GeneratedSpec, base_sample: int | None) -> dict[str, int]:
    """Return the numbers of draws. Costly draws are fewer, and the search makes up for them."""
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
    """Return the span from half to one and a half times the size, within the limit."""
    return min(max(size // 2, 1), limit), min(size + (size + 1) // 2, limit)

"""Score miners and finished models on one log, and rank them."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from shaining.errors import InputError
from shaining.limits import MAX_MINERS
from shaining.logs import Log
from shaining.measuring.choices import MeasuringRequest, resolve_metrics, resolve_miners
from shaining.measuring.trials import Measurement, Trial
from shaining.metrics import METRICS, Cause
from shaining.miners import MINERS
from shaining.models import Model
from shaining.models.labels import Match, match_labels
from shaining.numerics.arrays import Floats
from shaining.specs.parts import MinerSpec, Scale
from shaining.specs.validation import Id, refuse_repeats


class EvaluationRequest(MeasuringRequest):
    """Without `miners` and `model_ids`, the default three miners are scored."""

    log_id: Id
    model_ids: list[Id] = Field([], max_length=MAX_MINERS)
    weights: dict[str, Annotated[float, Field(ge=0, le=1e15)]] | None = Field(
        None, description="Per metric, for the ranking. By default fitness and precision count equally."
    )

    def resolved(self) -> "EvaluationRequest":
        """With every default filled in, as it is stored. Raises `InputError`."""
        metrics = resolve_metrics(self.metrics)
        refuse_repeats("model", self.model_ids)
        update = {"miners": self.miner_specs(), "metrics": metrics, "weights": self._weights(metrics)}
        return self.model_copy(update=update)

    def miner_specs(self) -> list[MinerSpec]:
        miners = [] if self.model_ids and not self.miners else resolve_miners(self.miners)
        if any(miner.external for miner in miners):
            raise InputError(
                "An evaluation cannot wait for an external miner. Name its model in 'model_ids'."
            )
        return miners

    def _weights(self, metrics: list[str]) -> dict[str, float]:
        if self.weights is None:
            return dict.fromkeys(
                [name for name in metrics if name in ("fitness", "precision")] or metrics, 1.0
            )
        for name in self.weights:
            if METRICS[name].name not in metrics:
                raise InputError(f"'weights' names {name!r}, which is not measured. Add it to 'metrics'.")
        if not any(self.weights.values()):
            raise InputError("Give at least one metric a weight above 0, or leave 'weights' out.")
        return self.weights


class EvaluationResult(BaseModel):
    miner: str | None = Field(description="Its label; null for a model that was given.")
    model_id: str | None = Field(description="The model that was given or discovered.")
    metrics: dict[str, float | None]
    causes: dict[str, Cause] = Field(description="Why each null metric is absent.")
    error: str | None
    score: float | None = Field(
        description="The weighted mean of the metrics, each from 0 (worst) to 1. One with a range counts by "
        "its place in that. One without an end is scaled from the worst result to the best. Null if a "
        "weighted metric is absent."
    )
    rank: int | None = Field(description="1 for the best score. Null without a score.")
    pareto: bool = Field(
        description="Among those with a score, none is as good on every weighted metric and better on one."
    )
    unmatched_labels: list[str] | None = Field(
        None, description="Of a model that was given: its labels that the log lacks. Null for a miner."
    )
    unmatched_activities: list[str] | None = Field(
        None, description="Of a model that was given: the log's activities that it lacks. Null for a miner."
    )


def matches(log: Log, models: Mapping[str, Model]) -> dict[str, Match]:
    """Raises `InputError`, with its key, for a model that has none of the log's activities."""
    return {name: match_labels(model, log.activities, name) for name, model in models.items()}


def trials(request: EvaluationRequest, log: Log, models: Mapping[str, Model] | None = None) -> list[Trial]:
    """One for each miner, then one for each of `model_ids`. Run each with `measuring.measure`."""
    metrics = [METRICS[name] for name in resolve_metrics(request.metrics)]
    mined = [
        Trial(log, MINERS[miner.name], metrics, miner.params, request.limits, keep_model=True)
        for miner in request.miner_specs()
    ]
    return mined + [
        Trial(log, (models or {})[id], metrics, limits=request.limits) for id in request.model_ids
    ]


def rank(
    request: EvaluationRequest,
    measurements: Sequence[Measurement],
    matched: Mapping[str, Match] | None = None,
) -> list[EvaluationResult]:
    """The results of the `trials`, in their order. `matched` are the `matches` of the given models."""
    weights = {name: weight for name, weight in (request.resolved().weights or {}).items() if weight}
    values = np.array([[m.metrics.get(name) for name in weights] for m in measurements], float)
    scored = ~np.isnan(values).any(axis=1)
    values[~scored] = np.nan
    scales = [METRICS[name].scale for name in weights]
    merits = [_merits(own, scale) for own, scale in zip(values.T, scales, strict=True)]
    scores = np.average(merits, axis=0, weights=list(weights.values())).round(12)
    gains = values * [1 if scale.higher_is_better else -1 for scale in scales]
    beaten = ((gains[:, None] <= gains).all(axis=2) & (gains[:, None] < gains).any(axis=2)).any(axis=1)
    labels = [miner.label for miner in request.miner_specs()]
    given = dict(enumerate(request.model_ids, len(labels)))
    found = {at: matched[id] for at, id in given.items()} if matched else {}
    return [
        EvaluationResult(
            miner=None if at in given else labels[at],
            model_id=given.get(at, measurement.model.id if measurement.model else None),
            metrics=measurement.metrics,
            causes=measurement.causes,
            error=measurement.error,
            score=scores[at] if scored[at] else None,
            rank=1 + int((scores > scores[at]).sum()) if scored[at] else None,
            pareto=bool(scored[at] and not beaten[at]),
            unmatched_labels=found[at].unmatched_labels if at in found else None,
            unmatched_activities=found[at].unmatched_activities if at in found else None,
        )
        for at, measurement in enumerate(measurements)
    ]


def _merits(values: Floats, scale: Scale) -> Floats:
    """One metric's values from 0, the worst, to 1. NaN stays NaN."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if scale.low is not None and scale.high is not None:
        low, high = scale.low, scale.high
    elif scale.low is None and scale.high is None and low >= 0 and high <= 1:
        # A metric that states no range and stays between 0 and 1 is taken for a share.
        low, high = 0, 1
    if not high > low:
        return np.where(np.isnan(values), np.nan, 1)
    merits: Floats = np.clip((values - low if scale.higher_is_better else high - values) / (high - low), 0, 1)
    return merits

"""Score miners and finished models on one log, and rank them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, Field

from shaining.errors import InputError
from shaining.execution import Batch, Task, Worker
from shaining.limits import MAX_MINERS
from shaining.logs import Log
from shaining.logs.masks import GENERAL_MASKS, check_activities, masked, naming_masks, resolve_masks
from shaining.measuring.choices import MeasuringRequest, miner_of, resolve_metrics, resolve_miners, runs_here
from shaining.measuring.references import measure_references, reference_metrics, shortfalls
from shaining.measuring.scoring import shared_ranks, table_of, unbeaten, weighted_scores, worst_and_best
from shaining.measuring.trials import Measurement, Trial, measure
from shaining.metrics import METRICS, QUALITY, Cause
from shaining.models import Model
from shaining.models.labels import LabelMatch, match_labels
from shaining.progress import Progress
from shaining.specs.estimates import EstimatedMetrics, MetricBounds, estimate_fields
from shaining.specs.fields import ChosenMasks, Context, LogId, MinerChoice, ModelId, Weights, checked
from shaining.specs.parts import MinerSpec
from shaining.specs.precision import WHOLE_CASES, PrecisionChoice
from shaining.specs.validation import within

_Measured = Mapping[Any, Measurement]  # by position, or by the name of a reference
_RIVALS = ["fitness", "precision"]
_GIVEN, _OTHER = "a finished model", "any other miner"
# Miners are ordered by the time to mine and score a public log, most of which goes to unsound models.
_QUICKEST_FIRST = (
    *("inductive", "inductive-infrequent", _GIVEN, "split", "ilp"),
    *(_OTHER, "alpha", "heuristics", "ilp-pm4py"),
)


def _check_mined(masks: Any, context: Context) -> None:
    has_no_miners = context.fields.get("model_ids") and context.fields.get("miners", True) in (None, [])
    if has_no_miners and resolve_masks(masks or {}).keys() & GENERAL_MASKS:
        raise InputError("Masks change what a miner gets, and a finished model is not mined. Name 'miners'.")


_Miner = Annotated[
    MinerChoice, runs_here("An evaluation cannot wait for an external miner. Name its model in 'model_ids'.")
]


class EvaluationRequest(MeasuringRequest):
    """The miners and models to score on a log. If it names neither, the default three miners are scored."""

    miners: Annotated[list[_Miner] | None, checked(lambda miners, _: miners and resolve_miners(miners))] = (
        Field(None, max_length=MAX_MINERS)
    )
    log_id: LogId
    model_ids: list[ModelId] = Field([], max_length=MAX_MINERS)
    weights: Weights | None = Field(
        None,
        description="Per metric, for the ranking. By default only `model_quality` counts, which is then "
        "measured too. If `metrics` lacks fitness or precision, those that it has count equally.",
    )
    masks: Annotated[ChosenMasks, checked(_check_mined)] = Field(
        {},
        description="The miners get the log without what these remove. Models are scored on the whole log, "
        "less the activities that `keep_activities` and `drop_activities` remove.",
        exclude_if=lambda masks: not masks,
    )
    precision: PrecisionChoice = WHOLE_CASES

    def resolved(self) -> "EvaluationRequest":
        """Return the request with every default filled in, as it is stored. Raises `InputError`."""
        metrics = resolve_metrics(self.metrics)
        precision = "precision" if "precision" in metrics else "prefix_precision"
        usual = [name for name in metrics if name in ("fitness", precision)] or metrics
        if QUALITY in metrics or set(_RIVALS) <= set(metrics):
            usual = [QUALITY]
        weights = self.weights or dict.fromkeys(usual, 1.0)
        if QUALITY in weights and "fitness" in metrics and "fitting" not in metrics:
            # The rank then rests on it, so it must be seen.
            metrics.insert(metrics.index("fitness") + 1, "fitting")
        update = {
            "miners": self.miner_specs(),
            "metrics": list(dict.fromkeys([*metrics, *weights])),
            "weights": weights,
            "masks": resolve_masks(self.masks),
        }
        return self.model_copy(update=update)

    def miner_specs(self) -> list[MinerSpec]:
        with within("miners"):
            return [] if self.model_ids and not self.miners else resolve_miners(self.miners)


class ScoredModel(BaseModel):
    miner: str | None = Field(description="Its label; null for a model that was given.")
    model_id: str | None = Field(description="The model that was given or discovered.")
    metrics: dict[str, float | None]
    causes: dict[str, Cause] = Field(description="Why each null metric is absent.")
    error: str | None
    estimated: EstimatedMetrics = []
    bounds: MetricBounds = {}

    @classmethod
    def of(cls, miner: str | None, model_id: str | None, measurement: Measurement, **more: Any) -> Self:
        measured = {"metrics": measurement.metrics, "causes": measurement.causes, "error": measurement.error}
        return cls(miner=miner, model_id=model_id, **measured, **estimate_fields(measurement.metrics), **more)


class EvaluationResult(ScoredModel):
    score: float | None = Field(
        description="The weighted mean of the metrics, each from 0 (worst) to 1. One with a range counts by "
        "its place in that. One without an end is scaled from the worst result to the best. Null if a "
        "weighted metric is absent."
    )
    score_span: tuple[float, float] | None = Field(
        None, description="If the score rests on estimates: from their worse ends to their better ones."
    )
    rank: int | None = Field(
        description="1, and 1 more for each result whose score, or its whole span, is higher. Null without "
        "a score."
    )
    pareto: bool = Field(
        description="Among those with a score, none is as good on every weighted metric and better on one, "
        "wherever the estimates lie in their spans. Under `model_quality`, on fitness and precision."
    )
    unmatched_labels: list[str] | None = Field(
        None, description="The labels of a given model that the log lacks. Null for a miner."
    )
    unmatched_activities: list[str] | None = Field(
        None, description="The log's activities that a given model lacks. Null for a miner."
    )
    shortfalls: dict[str, str] = Field(
        {}, description="A sentence for each of the evaluation's `references` that it does not clearly beat."
    )


class EvaluationPlan(NamedTuple):
    """A resolved request with its log and its given models, which have been checked against each other."""

    request: EvaluationRequest
    log: Log  # without the activities that the masks name
    mined_log: Log  # what the masks leave for the miners
    models: Mapping[str, Model]
    matches: Mapping[str, LabelMatch]

    @classmethod
    def of(cls, request: EvaluationRequest, log: Log, models: Mapping[str, Model]) -> Self:
        """Plan an evaluation. Raises `InputError` for masks that leave nothing, or an unrelated model."""
        check_activities(masks := resolve_masks(request.masks), log)
        left = masked(masks, log)
        if log.n_events and not left.n_events:
            mend = "Use fewer, or lower thresholds."
            raise InputError(f"These masks leave no events of the log. {mend}").at("masks")
        log = masked(naming_masks(masks), log)
        matches = {name: match_labels(model, log.activities, name) for name, model in models.items()}
        return cls(request, log, left, models, matches)

    def run(
        self, batch: Batch, report: Callable[[Progress], object], known: Collection[int] = ()
    ) -> Iterator[tuple[int | str, Measurement]]:
        """Yield each position that is not `known` with its measurement. The quickest miners start first.

        The positions count the miners, and then the given models. A reference has its name in place of one.
        """
        trials = self._trials()
        pending = sorted(set(range(len(trials))).difference(known), key=lambda at: _expected_cost(trials[at]))
        report(Progress("measuring", len(known), len(trials)))
        tasks: list[Task[_Measured]] = [partial(_measure_at, at, trials[at]) for at in pending]
        if names := reference_metrics(resolve_metrics(self.request.metrics)):
            request = self.request
            references = partial(measure_references, self.log, names, request.limits, request.precision)
            # Beside a single trial, a task of their own might have to wait for a second worker to start.
            tasks = [partial(_both, tasks[0], references)] if len(tasks) == 1 else [*tasks, references]
        done = len(known)
        for measured in batch.map(tasks):
            yield from measured.items()
            if n_trials := sum(isinstance(at, int) for at in measured):
                report(Progress("measuring", done := done + n_trials, len(trials)))

    def _trials(self) -> list[Trial]:
        request, log, masks = self.request, self.log, resolve_masks(self.request.masks)
        metrics = [METRICS[name] for name in resolve_metrics(request.metrics)]
        scoring: dict[str, Any] = {"scored_on": log, "masking": partial(masked, masks)} if masks else {}
        trial = partial(Trial, metrics=metrics, limits=request.limits, precision=request.precision)
        return [
            trial(self.mined_log, miner_of(miner), params=miner.params, keep_model=True, **scoring)
            for miner in request.miner_specs()
        ] + [trial(log, model) for model in self.models.values()]


def _measure_at(position: int, trial: Trial, worker: Worker) -> _Measured:
    return {position: measure(trial, worker)}


def _both(first: Task[_Measured], second: Task[_Measured], worker: Worker) -> _Measured:
    return {**first(worker), **second(worker)}


def _expected_cost(trial: Trial) -> int:
    name = _GIVEN if isinstance(trial.miner, Model) else trial.miner.name
    return _QUICKEST_FIRST.index(name if name in _QUICKEST_FIRST else _OTHER)


def rank(
    request: EvaluationRequest,
    measurements: Sequence[Measurement],
    matched: Mapping[str, LabelMatch] | None = None,
    references: Mapping[str, Measurement] | None = None,
) -> list[EvaluationResult]:
    """Score and rank the measurements, which stay in their order. `matched` are the plan's `matches`."""
    weights = {name: weight for name, weight in (request.resolved().weights or {}).items() if weight}
    metrics, names = [measurement.metrics for measurement in measurements], list(weights)
    values, (worst, best) = table_of(metrics, names), worst_and_best(metrics, names)
    among = np.vstack([worst, best])
    scores, lows, highs = (weighted_scores(table, weights, among) for table in (values, worst, best))
    ranks, estimated, scored = shared_ranks(lows, highs), (worst != best).any(axis=1), ~np.isnan(scores)
    if names == [QUALITY] and set(_RIVALS) <= set(resolve_metrics(request.metrics)):
        # The front of a single metric would only repeat the first rank.
        names, (worst, best) = _RIVALS, worst_and_best(metrics, _RIVALS)
    pareto = unbeaten(worst, names, best) & scored
    labels = [miner.label for miner in request.miner_specs()]
    given = dict(enumerate(request.model_ids, len(labels)))
    found = {at: matched[id] for at, id in given.items()} if matched else {}
    return [
        EvaluationResult.of(
            miner=None if at in given else labels[at],
            model_id=given.get(at, measurement.model.id if measurement.model else None),
            measurement=measurement,
            score=scores[at] if scored[at] else None,
            score_span=(lows[at], highs[at]) if scored[at] and estimated[at] else None,
            rank=int(ranks[at]) or None,
            pareto=bool(pareto[at]),
            unmatched_labels=found[at].unmatched_labels if at in found else None,
            unmatched_activities=found[at].unmatched_activities if at in found else None,
            shortfalls=shortfalls(measurement, references or {}),
        )
        for at, measurement in enumerate(measurements)
    ]


def unranked(references: Mapping[str, Measurement]) -> list[ScoredModel]:
    return [ScoredModel.of(name, None, measurement) for name, measurement in references.items()]

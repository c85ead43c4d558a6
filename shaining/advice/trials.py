"""One trial: mask the log, mine it, and score the model on the whole log."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial

from pydantic import BaseModel, Field

from shaining.advice.request import FITTING, MODEL_METRICS, AdviceRequest
from shaining.execution import Worker
from shaining.logs import Log
from shaining.logs.masks import Masks, Threshold, masked
from shaining.measuring.trials import Measurement, Trial, measure
from shaining.metrics import METRICS, Cause
from shaining.miners import MINERS
from shaining.models import Model
from shaining.models.tree import Operator, Tree, TreeNode
from shaining.specs.parts import Value

# Models that have been scored, by id.
Scored = Mapping[str, Mapping[str, float | Cause]]


class Setting(BaseModel):
    """What a trial tries. An evaluation with this miner and these masks repeats it."""

    miner: str
    params: dict[str, Value] = Field(description="All of them.")
    masks: dict[str, Threshold] = Field(description="Each with its threshold.")

    @property
    def key(self) -> str:
        return repr((self.miner, sorted(self.params.items()), sorted(self.masks.items())))

    @property
    def changed_params(self) -> dict[str, Value]:
        defaults = MINERS[self.miner].complete({})
        return {name: value for name, value in self.params.items() if value != defaults.get(name)}

    @property
    def n_changes(self) -> int:
        return len(self.changed_params) + len(self.masks)


class Outcome(BaseModel):
    """What came of a setting. Unless it is `thorough`, it ends at the first condition that is not met."""

    setting: Setting
    thorough: bool
    values: dict[str, float | Cause] = {}
    error: str | None = None
    model_id: str | None = None
    log_id: str
    n_cases: int  # of the masked log
    n_events: int
    n_variants: int

    @property
    def metrics(self) -> dict[str, float | None]:
        return Measurement(self.values).metrics

    @property
    def causes(self) -> dict[str, Cause]:
        return Measurement(self.values).causes


def run_trial(
    request: AdviceRequest, log: Log, setting: Setting, thorough: bool, scored: Scored, worker: Worker
) -> tuple[Outcome, Model | None]:
    """A task."""
    left = worker.call(partial(_masked, log, setting.masks)) if setting.masks else log
    sizes = {"n_cases": left.n_cases, "n_events": left.n_events, "n_variants": left.n_variants}
    outcome = Outcome(setting=setting, thorough=thorough, log_id=left.id, **sizes)
    if not left.n_events:
        return outcome, None

    def has_a_chance() -> bool:
        return thorough or not (outcome.causes or request.shortfall(outcome.metrics))

    def take(trial: Trial) -> Measurement:
        found = measure(trial, worker)
        outcome.values, outcome.error = outcome.values | found.outcomes, outcome.error or found.error
        return found

    # Other metrics may need the miner's own output, or run it again.
    first = ["size", "soundness", *request.metrics[len(MODEL_METRICS) :]]
    trial = Trial(left, MINERS[setting.miner], [METRICS[name] for name in first], setting.params)
    masking = partial(masked, setting.masks)
    model = take(replace(trial, limits=request.limits, scored_on=log, keep_model=True, masking=masking)).model
    if model is None or not has_a_chance():
        return outcome, None
    outcome.model_id = model.id
    if model.id in scored:
        outcome.values = {**scored[model.id], **outcome.values}
    else:
        rest = [METRICS[name] for name in MODEL_METRICS if name not in first]
        take(Trial(log, model, [*rest, FITTING], limits=request.limits))
    return outcome, model


@lru_cache(maxsize=1)
def _masks_of(log: Log) -> Masks:
    return Masks(log)


def _masked(log: Log, masks: Mapping[str, Threshold]) -> Log:
    return _masks_of(log).apply(masks)


def floor_trial(request: AdviceRequest, log: Log) -> Trial:
    """The most frequent variant that has events, as a model."""
    top = int((log.counts * (log.lengths > 0)).argmax())
    steps = [log.activities[code] for code in log.events[log.offsets[top] : log.offsets[top + 1]]]
    root = TreeNode(Operator.SEQUENCE, tuple(range(1, len(steps) + 1)))
    model = Model.of_tree(Tree((root, *(TreeNode(None, label=step) for step in steps))))
    return Trial(log, model, [METRICS[name] for name in request.metrics], limits=request.limits)

"""One trial: mask the log, mine it, and score the model on the whole log."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial

from pydantic import BaseModel, Field, field_validator

from shaining.advice.request import MODEL_METRICS, AdviceRequest
from shaining.execution import Task, Worker
from shaining.logs import Log
from shaining.logs.masks import Masks, Threshold, masked
from shaining.measuring.trials import Measurement, Trial, measure
from shaining.metrics import METRICS, Cause
from shaining.miners import MINERS, Miner
from shaining.models import Model
from shaining.models.tree import Operator, Tree, TreeNode
from shaining.specs.parts import Value

# These are quick to measure, and a model that misses a condition on them is not aligned with the log.
_STRUCTURE = ("size", "soundness")
# The metrics of the models that have been scored, by the models' ids.
Scored = Mapping[str, Mapping[str, float | Cause]]


def defaults_of(miner: str) -> dict[str, Value]:
    return {name: parameter.default for name, parameter in MINERS[miner].parameters.items()}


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
        """The parameters that the miner declares, and that this setting moves from their defaults."""
        defaults = defaults_of(self.miner)
        return {name: value for name, value in self.params.items() if value != defaults.get(name, value)}

    @property
    def n_changes(self) -> int:
        return len(self.changed_params) + len(self.masks)


class Outcome(BaseModel):
    """What a trial measured. Unless it is `thorough`, it stops early at an unsound or too large model."""

    setting: Setting
    thorough: bool
    values: dict[str, float | Cause] = {}
    error: str | None = None
    model_id: str | None = None
    log_id: str
    n_cases: int  # of the masked log
    n_events: int

    @field_validator("values")
    @classmethod
    def _with_current_names(cls, values: dict[str, float | Cause]) -> dict[str, float | Cause]:
        """An unfinished search of an earlier release has stored `fitting` as `share_fitting`."""
        return {"fitting" if name == "share_fitting" else name: value for name, value in values.items()}

    @property
    def metrics(self) -> dict[str, float | None]:
        return Measurement(self.values).metrics

    @property
    def causes(self) -> dict[str, Cause]:
        return Measurement(self.values).causes


TrialResult = tuple[Outcome, Model | None]


def trial_task(
    request: AdviceRequest, log: Log, setting: Setting, thorough: bool, scored: Scored
) -> Task[TrialResult]:
    """Return the task that tries a setting. It carries its miner and metrics, which a worker may not know."""
    # A metric that is not the model's alone may need the miner's own output, or run it again.
    first = [METRICS[name] for name in (*_STRUCTURE, *request.measured[len(MODEL_METRICS) :])]
    masking = partial(masked, setting.masks)
    mining = Trial(log, MINERS[setting.miner], first, setting.params, request.limits, log, True, masking)
    return partial(
        _run, request, log, setting, thorough, scored, replace(mining, precision=request.precision)
    )


def _run(
    request: AdviceRequest,
    log: Log,
    setting: Setting,
    thorough: bool,
    scored: Scored,
    mining: Trial,
    worker: Worker,
) -> TrialResult:
    left = worker.call(partial(_masked, log, setting.masks)) if setting.masks else log
    sizes = {"n_cases": left.n_cases, "n_events": left.n_events}
    outcome = Outcome(setting=setting, thorough=thorough, log_id=left.id, **sizes)
    if not left.n_events:
        return outcome, None
    mined = measure(replace(mining, log=left), worker)
    outcome.values, outcome.error = mined.outcomes, mined.error
    is_hopeless = mined.causes or request.shortfall({name: mined.metrics[name] for name in _STRUCTURE})
    if (model := mined.model) is None or (is_hopeless and not thorough):
        return outcome, None
    rest = [METRICS[name] for name in MODEL_METRICS if name not in mined.outcomes]
    if model.id in scored:
        found = Measurement({metric.name: scored[model.id][metric.name] for metric in rest})
    else:
        # As a miner's, since a model that is given has its labels matched to the log's.
        as_mined = Miner(setting.miner, lambda _: model)
        found = measure(
            Trial(log, as_mined, rest, limits=request.limits, precision=request.precision), worker
        )
    outcome.values, outcome.error = mined.outcomes | found.outcomes, mined.error or found.error
    outcome.model_id = model.id
    return outcome, model


@lru_cache(maxsize=1)
def _masks_of(log: Log) -> Masks:
    return Masks(log)


def _masked(log: Log, masks: Mapping[str, Threshold]) -> Log:
    return _masks_of(log).apply(masks)


def floor_trial(request: AdviceRequest, log: Log) -> Trial:
    """Return the trial that scores, as a model, the most frequent variant that has events."""
    top = int((log.counts * (log.lengths > 0)).argmax())
    steps = [log.activities[code] for code in log.events[log.offsets[top] : log.offsets[top + 1]]]
    root = TreeNode(Operator.SEQUENCE, tuple(range(1, len(steps) + 1)))
    model = Model.of_tree(Tree((root, *(TreeNode(None, label=step) for step in steps))))
    metrics = [METRICS[name] for name in request.measured]
    return Trial(log, model, metrics, limits=request.limits, precision=request.precision)

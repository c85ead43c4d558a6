"""One trial: mask the log, mine it, and score the model on the whole log."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial

from pydantic import BaseModel, Field, field_validator

from shaining.advice.request import MODEL_METRICS, REQUIRED, AdviceRequest
from shaining.execution import Task, Worker
from shaining.logs import Log
from shaining.logs.masks import Masks, Threshold, masked
from shaining.measuring.trials import Measurement, Trial, measure
from shaining.metrics import METRICS, QUALITY, Cause, Metric
from shaining.miners import MINERS, Miner
from shaining.models import Model
from shaining.models.tree import Operator, Tree, TreeNode
from shaining.registry import call
from shaining.specs.estimates import StoredOutcome
from shaining.specs.parts import Value

# These are quick to measure, and a model that misses a condition on them is not aligned with the log.
_STRUCTURE = ("size", "soundness")
_OF_THE_MODEL = (*MODEL_METRICS, QUALITY)
_ON_UNSEEN_CASES = "shaining.metrics.generalization:on_unseen_cases"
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
    """What a trial measured. Unless it is `thorough`, it stops early at a model of the wrong structure."""

    setting: Setting
    thorough: bool
    unseen: bool = False  # whether the values are those on cases that the miner did not see
    values: dict[str, StoredOutcome] = {}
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
    others = [name for name in request.measured if name not in _OF_THE_MODEL]
    mining = _mining(request, log, setting, [METRICS[name] for name in (*_STRUCTURE, *others)])
    return partial(_run, request, log, setting, thorough, scored, mining)


def unseen_task(request: AdviceRequest, log: Log, known: Outcome) -> Task[TrialResult]:
    """Return the task that scores a setting which has been tried on cases that its miner does not see."""
    names = dict.fromkeys(["fitness", "fitting", "precision", "fscore", *(request.weights or {})])
    metrics = [Metric(name, partial(call, _ON_UNSEEN_CASES, METRICS[name])) for name in names]
    return partial(_run_unseen, known, _mining(request, log, known.setting, metrics))


def _mining(request: AdviceRequest, log: Log, setting: Setting, metrics: list[Metric]) -> Trial:
    miner, masking = MINERS[setting.miner], partial(masked, setting.masks)
    return Trial(
        log, miner, metrics, setting.params, request.limits, log, True, masking, precision=request.precision
    )


def _run_unseen(known: Outcome, mining: Trial, worker: Worker) -> TrialResult:
    assert isinstance(mining.log, Log)
    left = worker.call(partial(_masked, mining.log, known.setting.masks))
    found = measure(replace(mining, log=left, keep_model=False), worker)
    return known.model_copy(update={"unseen": True, "values": found.outcomes, "error": found.error}), None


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
    if mined.model and (required := request.require_activities):
        mined.outcomes[REQUIRED] = len(set(mined.model.labels).intersection(required)) / len(required)
    outcome.values, outcome.error = mined.outcomes, mined.error
    structure = {name: mined.metrics.get(name) for name in (*_STRUCTURE, REQUIRED)}
    is_hopeless = mined.causes or request.shortfall(structure)
    if (model := mined.model) is None or (is_hopeless and not thorough):
        return outcome, None
    rest = [METRICS[name] for name in request.measured if name not in mined.outcomes]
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

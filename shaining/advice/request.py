"""What advice is asked for."""

from collections.abc import Mapping
from operator import not_
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from shaining.errors import InputError, unknown_name
from shaining.execution import Limits
from shaining.files.names import activity_name
from shaining.limits import MAX_ADVICE_TRIALS, MAX_MINERS
from shaining.logs import Log
from shaining.logs.masks import (
    GENERAL_MASKS,
    NAMING_MASKS,
    Threshold,
    check_activities,
    masked,
    naming_masks,
    resolve_masks,
)
from shaining.measuring.choices import miner_of, runs_here
from shaining.metrics import QUALITY
from shaining.specs.fields import (
    AllowedLimits,
    ChosenMasks,
    Context,
    KnownMetric,
    LogId,
    MinerChoice,
    Weights,
    checked,
)
from shaining.specs.parts import MinerSpec
from shaining.specs.precision import WHOLE_CASES, PrecisionChoice
from shaining.specs.validation import Strict

ADVISED_MINERS = (
    "split",
    "inductive-infrequent",
    "inductive",
    "ilp",
    "inductive-robust",
    "directly-follows",
    "history",
    "refined",
)
# These metrics follow from the model and the log alone, so equal models are scored once.
MODEL_METRICS = ("fitness", "fitting", "precision", "fscore", "size", "cfc", "soundness")
# A trial's share of the required activities stands among its metrics under this name.
REQUIRED = "share of the required activities"

# Other weights than the default ones may reward a model that has little to do with the log.
_LEAST_FITNESS_UNDER_WEIGHTS = 0.9
# Larger models memorise the log, and would take most of the time to score.
_MOST_NODES, _MOST_NODES_PER_ACTIVITY = 200, 4

# By default a search takes about this much work: trials times the work of one.
_DEFAULT_WORK, _WORK_OF_ANY_TRIAL = 200_000_000, 150_000
_FEWEST_TRIALS, _MOST_TRIALS = 100, 800
# With more activities, one model of these miners takes seconds, or half a minute.
_SLOW_MINERS, _MOST_ACTIVITIES_FOR_THEM = ("ilp", "inductive-robust"), 100
_LEAST_SECONDS, _WORK_PER_SECOND = 5, 1_000_000
# The budget is for all variants together, and even a plain sequence spends some states on each event.
_LEAST_STATES, _STATES_PER_EVENT = 2_000_000, 20


def _check_miners(miners: list[str | MinerSpec] | None, _: Context) -> None:
    if miners == []:
        raise InputError("Name at least one miner, or leave 'miners' out.")
    keywords: dict[str, set[str]] = {}
    for miner in map(_as_spec, miners or []):
        names = set(miner_of(miner).complete(miner.params))
        if keywords.setdefault(miner.name, names) != names:
            raise InputError(
                f"The entries of {miner.name!r} set different keywords. Give each the same ones."
            )


def _as_spec(miner: str | MinerSpec) -> MinerSpec:
    return MinerSpec(name=miner) if isinstance(miner, str) else miner


_Miner = Annotated[MinerChoice, runs_here("Advice cannot wait for an external miner. Leave it out.")]
Bounds = dict[KnownMetric, Annotated[float, Field(ge=-1e15, le=1e15)]]


class AdviceRequest(Strict):
    """What a search for advice may try, and what it seeks. Only `log_id` is required."""

    log_id: LogId
    miners: Annotated[list[_Miner] | None, checked(_check_miners)] = Field(
        None, max_length=MAX_MINERS, description="The miners to try. A given parameter is not searched."
    )
    masks: ChosenMasks | None = Field(
        None,
        description="The masks to try, by default all. A threshold that is given is not searched. "
        "`keep_activities` and `drop_activities` always apply, and models are scored on what they leave. "
        "If only those are given, all others are tried.",
    )
    require_activities: list[Annotated[str, Field(max_length=1000)]] = Field(
        [], max_length=1000, description="The activities that the model must have.", exclude_if=not_
    )
    metrics: list[KnownMetric] = Field(
        [], description="More metrics to measure, beside those that are weighted or bounded.", exclude_if=not_
    )
    weights: Weights | None = Field(None, description="Per metric. By default only `model_quality` counts.")
    precision: PrecisionChoice = WHOLE_CASES
    min_fitness: float | None = Field(None, ge=0, le=1, description="By default 0, and 0.9 with `weights`.")
    min_fitting: float = Field(0, ge=0, le=1, description="The least share of cases that must fit the model.")
    max_size: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="In nodes of the BPMN model. By default 200, and 4 more per activity.",
    )
    at_least: Bounds = Field({}, description="The least value that each metric may have.", exclude_if=not_)
    at_most: Bounds = Field({}, description="The highest value that each metric may have.", exclude_if=not_)
    trials: int | None = Field(
        None, ge=1, le=MAX_ADVICE_TRIALS, description="How many settings the search tries."
    )
    seed: int = Field(0, ge=0, lt=2**32)
    limits: AllowedLimits = Field(
        Limits(), description="The limits of one trial. `seconds` and `states` have lower defaults here."
    )

    def resolved(self, log: Log) -> Self:
        """Return the request with every default filled in for this log. Raises `InputError`."""
        if not log.n_events:
            raise InputError("The log has no events, so there is nothing to mine. Check how it was read.").at(
                "log_id"
            )
        check_activities(self.naming_masks, log)
        if not (log := masked(self.naming_masks, whole := log)).n_events:
            raise InputError("No activity is left. Keep more of them, or drop fewer.").at("masks")
        weights = {QUALITY: 1.0} if self.weights is None else self.weights
        weights = {name: weight for name, weight in weights.items() if weight}
        least_fitness = 0 if list(weights) == [QUALITY] else _LEAST_FITNESS_UNDER_WEIGHTS
        names_only = self.masks is None or (self.masks and set(self.masks) <= set(NAMING_MASKS))
        tried = dict.fromkeys(GENERAL_MASKS) if names_only else self.thresholds()
        work = len(log.events) * len(log.activities)
        limits = {
            "seconds": min(max(_LEAST_SECONDS, work // _WORK_PER_SECOND), Limits().seconds),
            "states": min(max(_LEAST_STATES, _STATES_PER_EVENT * len(log.events)), Limits().states),
        }
        too_slow = _SLOW_MINERS * (len(log.activities) > _MOST_ACTIVITIES_FOR_THEM)
        update = {
            "miners": [miner for miner in self.miner_specs() if self.miners or miner.name not in too_slow],
            "masks": {name: True if fixed is None else fixed for name, fixed in tried.items()}
            | self.naming_masks,
            "require_activities": self._required_in(log, whole),
            "weights": weights,
            "min_fitness": least_fitness if self.min_fitness is None else self.min_fitness,
            "max_size": self.max_size or _MOST_NODES + _MOST_NODES_PER_ACTIVITY * len(log.activities),
            "trials": self.trials or _default_trials(log),
            "limits": Limits(**limits | self.limits.model_dump(exclude_unset=True)),
        }
        return self.model_copy(update=update)

    def _required_in(self, log: Log, whole: Log) -> list[str]:
        """Return the required activities as `log` spells them, which is what the masks leave of `whole`."""
        spelling = {activity_name(name): name for name in whole.activities}
        for at, name in enumerate(map(activity_name, self.require_activities)):
            if name not in spelling:
                raise unknown_name("activity", name, spelling, n_near=3).at("require_activities", at)
            if spelling[name] not in log.activities:
                refusal = (
                    f"The activity {name[:100]!r} is required, but a mask removes it. Change one of them."
                )
                raise InputError(refusal).at("require_activities", at)
        return sorted({spelling[activity_name(name)] for name in self.require_activities})

    @property
    def naming_masks(self) -> dict[str, Threshold]:
        """The masks that name activities. They are not searched: they say which log is to be modelled."""
        return naming_masks(resolve_masks(self.masks or {}))

    @property
    def seeks_quality(self) -> bool:
        return list(self.weights or {}) == [QUALITY]

    @property
    def measured(self) -> list[str]:
        """The names of the metrics that each trial gets: `MODEL_METRICS`, and then any other asked for."""
        asked = [*(self.weights or {}), *self.at_least, *self.at_most, *self.metrics]
        return list(dict.fromkeys([*MODEL_METRICS, *asked]))

    def miner_specs(self) -> list[MinerSpec]:
        """Return the miners to try, each with only the parameters that the request fixes."""
        return [_as_spec(miner) for miner in self.miners or ADVISED_MINERS]

    def thresholds(self) -> dict[str, Threshold | None]:
        """Return each mask that is searched, with the threshold that the request fixes, or else None."""
        choice = list(GENERAL_MASKS) if self.masks is None else self.masks
        fixed = [name for name in choice if isinstance(choice, Mapping) and choice[name] is not True]
        chosen = resolve_masks(choice).items()
        return {name: value if name in fixed else None for name, value in chosen if name in GENERAL_MASKS}

    def shortfall(self, metrics: Mapping[str, float | None]) -> float:
        """Return how far these values are from the conditions: 0 if they meet them. An absent one passes."""
        least = [
            ("soundness", 1),
            (REQUIRED, 1),
            ("fitness", self.min_fitness or 0),
            ("fitting", self.min_fitting),
        ]
        most = [("size", self.max_size)] if self.max_size else []
        bounds = [(1, *bound) for bound in (*least, *self.at_least.items())]
        bounds += [(-1, *bound) for bound in (*most, *self.at_most.items())]
        gaps = [
            sign * (bound - value) / max(abs(bound), abs(value), 1)
            for sign, name, bound in bounds
            if (value := metrics.get(name)) is not None
        ]
        return float(np.round(gaps, 12).clip(0).sum())


def _default_trials(log: Log) -> int:
    """Alignments take most of a trial's time, which grows with the variants' events and with the model."""
    work = _WORK_OF_ANY_TRIAL + len(log.events) * len(log.activities) ** 0.5
    return int(np.clip(round(_DEFAULT_WORK / work, -1), _FEWEST_TRIALS, _MOST_TRIALS))

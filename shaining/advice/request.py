"""What advice is asked for."""

from collections.abc import Mapping
from operator import not_
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from shaining.errors import InputError
from shaining.execution import Limits
from shaining.limits import MAX_ADVICE_TRIALS, MAX_MINERS
from shaining.logs import Log
from shaining.logs.masks import GENERAL_MASKS, Threshold, resolve_masks
from shaining.measuring.choices import runs_here
from shaining.miners import MINERS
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

ADVISED_MINERS = ("split", "inductive-infrequent", "inductive", "ilp")
# These metrics follow from the model and the log alone, so equal models are scored once.
MODEL_METRICS = ("fitness", "fitting", "precision", "fscore", "size", "cfc", "soundness")

# By default a search takes about this much work: trials times the work of one.
_DEFAULT_WORK, _WORK_OF_ANY_TRIAL = 200_000_000, 150_000
_FEWEST_TRIALS, _MOST_TRIALS = 160, 800
# With more activities, one ILP model can take half a minute.
_MOST_ACTIVITIES_FOR_ILP = 100
_LEAST_SECONDS, _WORK_PER_SECOND = 5, 1_000_000
# The budget is for all variants together, and even a plain sequence spends some states on each event.
_LEAST_STATES, _STATES_PER_EVENT = 2_000_000, 20


def _check_miners(miners: list[str | MinerSpec] | None, _: Context) -> None:
    if miners == []:
        raise InputError("Name at least one miner, or leave 'miners' out.")
    keywords: dict[str, set[str]] = {}
    for miner in map(_as_spec, miners or []):
        names = set(MINERS[miner.name].complete(miner.params))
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
        None, description="The masks to try, by default all. A threshold that is given is not searched."
    )
    metrics: list[KnownMetric] = Field(
        [], description="More metrics to measure, beside those that are weighted or bounded.", exclude_if=not_
    )
    weights: Weights | None = Field(None, description="Per metric. By default only `fscore` counts.")
    precision: PrecisionChoice = WHOLE_CASES
    min_fitness: float = Field(0.9, ge=0, le=1)
    min_fitting: float = Field(0, ge=0, le=1, description="The least share of cases that must fit the model.")
    max_size: int | None = Field(None, ge=1, le=10**9, description="In nodes of the BPMN model.")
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
        weights = {"fscore": 1.0} if self.weights is None else self.weights
        work = len(log.events) * len(log.activities)
        limits = {
            "seconds": min(max(_LEAST_SECONDS, work // _WORK_PER_SECOND), Limits().seconds),
            "states": min(max(_LEAST_STATES, _STATES_PER_EVENT * len(log.events)), Limits().states),
        }
        too_slow = ["ilp"] * (len(log.activities) > _MOST_ACTIVITIES_FOR_ILP)
        update = {
            "miners": [miner for miner in self.miner_specs() if self.miners or miner.name not in too_slow],
            "masks": {name: True if fixed is None else fixed for name, fixed in self.thresholds().items()},
            "weights": {name: weight for name, weight in weights.items() if weight},
            "trials": self.trials or _default_trials(log),
            "limits": Limits(**limits | self.limits.model_dump(exclude_unset=True)),
        }
        return self.model_copy(update=update)

    @property
    def measured(self) -> list[str]:
        """The names of the metrics that each trial gets: `MODEL_METRICS`, and then any other asked for."""
        asked = [*(self.weights or {}), *self.at_least, *self.at_most, *self.metrics]
        return list(dict.fromkeys([*MODEL_METRICS, *asked]))

    def miner_specs(self) -> list[MinerSpec]:
        """Return the miners to try, each with only the parameters that the request fixes."""
        return [_as_spec(miner) for miner in self.miners or ADVISED_MINERS]

    def thresholds(self) -> dict[str, Threshold | None]:
        """Return each mask that may be used, with the threshold that the request fixes, or else None."""
        choice = list(GENERAL_MASKS) if self.masks is None else self.masks
        fixed = [name for name in choice if isinstance(choice, Mapping) and choice[name] is not True]
        return {name: value if name in fixed else None for name, value in resolve_masks(choice).items()}

    def shortfall(self, metrics: Mapping[str, float | None]) -> float:
        """Return how far these values are from the conditions: 0 if they meet them. An absent one passes."""
        least = [("soundness", 1), ("fitness", self.min_fitness), ("fitting", self.min_fitting)]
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

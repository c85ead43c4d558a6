"""A study of factors: it sets the generator's settings, or miners' parameters, on the same processes."""

from collections.abc import Iterator, Sequence
from math import ceil, log2
from statistics import fmean
from typing import Any

import numpy as np

from shaining.errors import InputError
from shaining.execution import Limits
from shaining.generators.factors import BLOCKS, DEVIATIONS, SPACE
from shaining.generators.options import RealisticOptions
from shaining.measuring.choices import resolve_metrics, resolve_miners
from shaining.metrics import scales_of
from shaining.specs.kinds import FactorsSpec
from shaining.specs.parts import MinerSpec, Value
from shaining.specs.sample import Sample
from shaining.studies.bins import Sampler
from shaining.studies.factors import factors_generator, find_factor, with_their_miners
from shaining.studies.kinds.base import Effort, EqualLogs, Kind, describe_generator
from shaining.studies.kinds.words import Words, enumerated, value_name
from shaining.studies.request import FactorsRequest
from shaining.studies.targets import values_of

_LEVEL = 0.05
_SIZE_OF_DEFAULT = 0.17  # the work on a log of the default space, with 1 for a native one
_VARIED_LOG_SECONDS = 0.001
_NAMES = {
    "noise": "Noise",
    "dropped": "Dropped events",
    "inserted": "Inserted events",
    "swapped": "Swapped events",
    "redone": "Redone events",
    "cut_off": "Unfinished cases",
    "traces": "Number of traces",
    "activities": "Number of activities",
    "choice": "Choices",
    "concurrency": "Concurrency",
    "loops": "Loops",
    "optional": "Optional steps",
    "rework": "Rework",
    "repeats": "Repeats",
    "jumps": "Jumps",
    "reuse": "Reused activities",
    "skew": "Skew",
}


class FactorsKind(Kind[FactorsSpec]):
    spec_type = FactorsSpec
    words = Words(
        "Study of factors",
        player="factor",
        players="factors that we set",
        chance="chance",  # here, noise is a factor
        by_chance="by chance",
        shuffled="flipped replicates",
        shuffling="flipping replicates",
        corrected="for the other tests",
        baseline="the metric's mean over logs that were drawn without any factor set",
        caveat="",
    )
    names = _NAMES
    notes = ("The study set each factor itself, on the same processes, so these results are causes.",)

    @staticmethod
    def resolve(request: FactorsRequest, sampler: Sampler) -> FactorsSpec:
        asked, metrics = request.factors or {}, resolve_metrics(request.metrics)
        miners = resolve_miners(request.miners or with_their_miners(asked))
        spec = FactorsSpec(
            features={
                find_factor(name, miners).name: values_of(name, values) for name, values in asked.items()
            },
            max_players=request.max_players or min(3, len(asked)),
            miners=miners,
            metrics=metrics,
            precision=request.precision,
            scales=scales_of(metrics),
            replicates=request.replicates,
            seed=request.seed,
            baseline=request.baseline,
            attribution=request.attribution or "conditional",
            generator=factors_generator(request.generator),
            limits=Limits(**dict(request.limits)),
        )
        spec.check_size()
        return spec

    def effort(self) -> Effort:
        spec, space = self.spec, RealisticOptions.model_validate(self.spec.generator.options)
        logs = (spec.n_coalitions + 1) * spec.replicates
        return Effort(logs, logs * _VARIED_LOG_SECONDS, _relative_size(spec, space), _warnings(spec, space))

    def measured_together(self, sample: Sample) -> Iterator[EqualLogs]:
        # In a random order within each replicate, so that no factor's value always meets a warmer machine.
        turns = np.random.default_rng(self.spec.seed).random(len(sample.logs))
        turns += np.arange(len(turns)) // len(self.spec.lattice)
        equal = (sorted(logs, key=turns.__getitem__) for logs in sample.positions_by_id().values())
        return ((logs, None) for logs in sorted(equal, key=lambda logs: turns[logs[0]]))

    def by_params(self, equal: list[int], miner: MinerSpec) -> list[tuple[list[int], dict[str, Value]]]:
        groups: dict[str, tuple[list[int], dict[str, Value]]] = {}
        for log in equal:
            params = self.spec.params_of(miner, log % len(self.spec.lattice))
            groups.setdefault(repr(sorted(params.items())), ([], params))[0].append(log)
        return list(groups.values())

    def without_miners(self, labels: Sequence[str]) -> dict[str, Any]:
        for factor in self.spec.features:
            if (label := factor.rpartition(".")[0]) in labels:
                raise InputError(
                    f"The factor {factor!r} sets a parameter of {label!r}, and the study's games are made of "
                    "its factors. Filter its tables by miner, or run a study without both."
                )
        return {}

    def describe_values(self, name: str) -> str:
        return enumerated(value_name(name, value) for value in sorted(self.spec.features[name]))

    def describe_logs(self, sample: Sample) -> Iterator[str]:
        generator = describe_generator(self.spec, sample)
        yield (
            f"We drew {self.spec.replicates:,} processes from the generator {generator}. Each was "
            "played under every coalition, with its factors set and the same random numbers for all else."
        )

    def describe_tests(self) -> Iterator[str]:
        yield (
            "A game counts the processes that have all its measurements. Trends were tested at 5 % by "
            f"flipping the signs of processes (seed {self.spec.seed}), corrected by min-P. The factors are "
            "interventions, so the results are causes."
        )


def _relative_size(spec: FactorsSpec, space: RealisticOptions) -> float:
    """Work grows with the activities, and with the root of the events that a log may have."""
    activities = fmean(spec.features.get("activities") or space.activities)
    default = RealisticOptions.model_validate(SPACE)
    return float(
        _SIZE_OF_DEFAULT
        * activities
        / fmean(default.activities)
        * (space.max_events / default.max_events) ** 0.5
    )


def _warnings(spec: FactorsSpec, space: RealisticOptions) -> list[str]:
    found = []
    traces, activities = (
        max(spec.features.get(name) or [fmean(getattr(space, name))]) for name in ("traces", "activities")
    )
    # From about here on, a quarter of the noisy processes pass the limit.
    if traces * activities > 2 * space.max_events:
        found.append(
            f"With {traces:,.0f} traces of {activities:,.0f} activities, many processes pass the limit of "
            f"{space.max_events:,} events and are drawn again, so the results are about orderly ones. "
            "Raise generator.max_events to keep them."
        )
    if "noise" not in spec.features and (kinds := [name for name in DEVIATIONS if name in spec.features]):
        found.append(
            f"The factor {kinds[0]} only divides the noise, and most drawn processes have little or none. "
            "Add the factor noise, with a value such as 0.2."
        )
    for names in (BLOCKS, DEVIATIONS):
        set_together = [name for name in names if name in spec.features]
        highest = sorted(max(spec.features[name]) for name in set_together)[-spec.max_players :]
        if sum(highest) > 1 + 1e-9:
            found.append(
                f"The factors {', '.join(set_together)} are shares of one whole. Where a coalition's values "
                "add up to more than 1, they are scaled down in proportion."
            )
    # The least p-value is that of replicates which all agree: 2 in 2^n.
    needed = ceil(log2(2 * len(spec.features) * len(spec.miners) * len(spec.metrics) / _LEVEL))
    if spec.replicates < needed:
        found.append(
            f"With {spec.replicates} replicates, even a large effect may not be significant. "
            f"Use at least {needed}."
        )
    return found

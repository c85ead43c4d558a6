"""A dry run: how large a study is, about how long it takes, and which targets its space cannot hold."""

from math import ceil, sqrt
from typing import NamedTuple

from pydantic import BaseModel, Field

from shaining.features import find_feature
from shaining.features.formulas import FORMULAS, Series, Statistic
from shaining.generators import options_of
from shaining.generators.options import GediOptions, RealisticOptions, Space
from shaining.metrics import METRICS
from shaining.specs.kinds import FactorsSpec, FeaturesSpec, GeneratedSpec
from shaining.studies import factor_planning

# CPU seconds in the default space. Work grows about as traces times activities do.
_DRAW_SECONDS = 0.0003
_SLOW_FEATURE_SECONDS = 0.05
_GEDI_TRIAL_SECONDS = 0.35
_MEASUREMENT_SECONDS = {
    "inductive": 0.005,
    "inductive-infrequent": 0.005,
    "ilp": 0.013,
    "split": 0.04,
    "ilp-pm4py": 20.0,
}
_USUAL_MEASUREMENT_SECONDS = 0.06
_WITH_GENERALIZATION = 3  # times as long
_WITH_THE_PROCESS = 2
_VARIED_LOG_SECONDS = 0.001
_START_SECONDS = 4


class Plan(BaseModel):
    coalitions: int = Field(description="Without the empty one.")
    games: int
    logs: int = Field(description="An estimate: one log serves many coalitions.")
    workers: int
    seconds: float = Field(description="A rough estimate of the wall-clock time, with kernels compiled.")
    warnings: list[str]


class Need(NamedTuple):
    """The least that a log must have."""

    traces: int = 1
    activities: int = 1


def plan(spec: GeneratedSpec, workers: int) -> Plan:
    options = options_of(spec.generator)
    space = options if isinstance(options, Space) else None
    if isinstance(spec, FactorsSpec) and isinstance(space, RealisticOptions):
        scale, warnings = factor_planning.relative_size(spec, space), factor_planning.warnings(spec, space)
        logs = (spec.n_coalitions + 1) * spec.replicates
        generating = logs * _VARIED_LOG_SECONDS
    elif space:
        scale, warnings = space.relative_size, _beyond_the_space(spec, space) + _crowded_starts(spec, space)
        logs, generating = _generation(spec, space)
    else:
        scale, warnings, logs, generating = 1, [], len(spec.generator.log_ids) or spec.n_coalitions + 1, 0
    if isinstance(spec, FeaturesSpec) and spec.forecast:
        logs, generating = 1, 0
    per_log = (
        scale
        * (_WITH_GENERALIZATION if "generalization" in spec.metrics else 1)
        * (_WITH_THE_PROCESS if any(METRICS[name].needs_process for name in spec.metrics) else 1)
        * sum(
            _MEASUREMENT_SECONDS.get(miner.name, _USUAL_MEASUREMENT_SECONDS)
            for miner in spec.miners
            if not miner.external
        )
    )
    return Plan(
        coalitions=spec.n_coalitions,
        games=spec.n_games,
        logs=logs,
        workers=workers,
        seconds=round(_START_SECONDS + (generating + logs * per_log) / max(workers, 1)),
        warnings=warnings,
    )


def _generation(spec: GeneratedSpec, space: Space) -> tuple[int, float]:
    """The number of logs, and the CPU seconds to make them."""
    wanted, scale = spec.n_coalitions * spec.replicates, space.relative_size
    if isinstance(space, GediOptions):
        # An optimisation ends at its first hit, on average about halfway.
        return spec.base_sample + wanted, wanted * space.n_trials / 2 * _GEDI_TRIAL_SECONDS * scale
    n_slow = sum(not find_feature(name).fast for name in spec.features)
    per_draw = space.relative_draw * (_DRAW_SECONDS + n_slow * _SLOW_FEATURE_SECONDS)
    n_logs = spec.base_sample + wanted // 4
    if len(spec.edges) == len(spec.features):
        # Bins cover all logs, so each log meets one coalition of each set of features.
        n_logs = max(spec.base_sample, 8 * wanted // len(spec.lattice.blocks))
    return n_logs, (spec.max_draws + spec.search_draws) * per_draw


def least_need(feature: str, low: float, high: float) -> Need:
    """A lower bound for a log whose feature lies between `low` and `high`."""
    if feature not in FORMULAS:
        return Need()
    series, statistic, argument = FORMULAS[feature]
    counts_traces = series in (Series.VARIANTS, Series.STARTS, Series.ENDS)
    if counts_traces and statistic in (Statistic.QUANTILE, Statistic.MEAN, Statistic.IQR):
        return Need(traces=_whole(low))
    n = _least_length(statistic, argument, low, high)
    if series == Series.TRIPLES:
        return Need(activities=_whole(n ** (1 / 3)))
    return Need(
        traces=1 if series == Series.ACTIVITIES else _whole(n),
        activities=1 if series in (Series.LENGTHS, Series.VARIANTS) else _whole(n),
    )


def _least_length(statistic: Statistic, argument: float, low: float, high: float) -> float:
    """Of a series of counts with such a statistic. Its moments are largest when one count stands out."""
    match statistic:
        case Statistic.SIZE if low > 0:
            return low
        case Statistic.SKEWNESS if (skewness := max(low, -high)) > 0:
            return 1 + ((skewness + sqrt(skewness**2 + 4)) / 2) ** 2
        case Statistic.KURTOSIS if low > -2:
            return 1 + (low + 4 + sqrt((low + 4) ** 2 - 4)) / 2
        case Statistic.BLOCK_ENTROPY:
            return float(2 ** min((low - 5e-5) * argument, 120))  # an entropy is rounded to four decimals
        case Statistic.TOP_SHARE if low > 0:
            return 1 / argument
    return 1


def _whole(bound: float) -> int:
    return ceil(max(bound - 1e-6, 1))


def _beyond_the_space(spec: GeneratedSpec, space: Space) -> list[str]:
    warnings = []
    for name, targets in spec.features.items():
        needs = {t: least_need(name, *span) for t, *span in zip(targets, *spec.intervals(name), strict=True)}
        for at, what in enumerate(Need._fields):
            most = getattr(space, what)[1]
            if beyond := [target for target, need in needs.items() if need[at] > most]:
                listed = ", ".join(f"{target:g}" for target in beyond[:10]) + ", ..." * (len(beyond) > 10)
                warnings.append(
                    f"No log can meet {name} = {listed}: that takes over the generator's {most:,} {what}, "
                    f"and for all of them at least {max(need[at] for need in needs.values()):,}. "
                    f"Raise generator.{what}, or drop those targets."
                )
    return warnings


def _crowded_starts(spec: GeneratedSpec, space: Space) -> list[str]:
    """Three quarters of the start activities each start at least as many traces as their first quartile."""
    count, quartile = "n_unique_start_activities", "start_activities_q1"
    if spec.max_players < 2 or not {count, quartile} <= set(spec.features):
        return []
    starts, each = (list(map(_whole, spec.intervals(name)[0])) for name in (count, quartile))
    most = space.traces[1]
    needs = [(n - ceil((n - 1) / 4)) * traces for n in starts for traces in each if traces <= most]
    if not (n_beyond := sum(need > most for need in needs)):
        return []
    return [
        f"No log can meet {n_beyond} pairs of targets of {count} and {quartile} together: that takes over "
        f"the generator's {most:,} traces, and for all of them at least {max(needs):,}. "
        "Raise generator.traces, or accept these holes."
    ]

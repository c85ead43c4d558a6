"""Which targets of a grid no log can meet within the generator's numbers of traces and activities."""

from math import ceil, sqrt
from typing import NamedTuple

from shaining.features.formulas import FORMULAS, Series, Statistic
from shaining.generators.options import Space
from shaining.specs.kinds import GeneratedSpec


class Need(NamedTuple):
    """The least that a log must have."""

    traces: int = 1
    activities: int = 1


def least_need(feature: str, low: float, high: float) -> Need:
    """Return a lower bound for the size of a log whose feature lies between `low` and `high`."""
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
    """Bound the length of a series of counts with such a statistic. Moments peak if one stands out."""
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


def beyond_the_space(spec: GeneratedSpec, space: Space) -> list[str]:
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


def crowded_starts(spec: GeneratedSpec, space: Space) -> list[str]:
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

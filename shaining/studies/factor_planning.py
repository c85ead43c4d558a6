"""What the dry run of a study of factors needs: the size of its logs, and what it cannot show."""

from math import ceil, log2
from statistics import fmean

from shaining.generators.factors import BLOCKS, DEVIATIONS, SPACE
from shaining.generators.options import RealisticOptions
from shaining.specs.kinds import FactorsSpec

_LEVEL = 0.05
_SIZE_OF_DEFAULT = 0.17  # the work on a log of the default space, with 1 for a native one


def relative_size(spec: FactorsSpec, space: RealisticOptions) -> float:
    """Work grows with the activities, and with the root of the events that a log may have."""
    activities = fmean(spec.features.get("activities") or space.activities)
    default = RealisticOptions.model_validate(SPACE)
    return float(
        _SIZE_OF_DEFAULT
        * activities
        / fmean(default.activities)
        * (space.max_events / default.max_events) ** 0.5
    )


def warnings(spec: FactorsSpec, space: RealisticOptions) -> list[str]:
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

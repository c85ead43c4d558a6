"""How a study's coalitions are valued: from which baseline, and by which attribution."""

from typing import Literal, NamedTuple, get_args

Baseline = Literal["prior", "zero"]
AttributionMethod = Literal["conditional", "marginal"]
# With fewer distinct logs, a regression cannot tell one feature's effect from the others'.
LEAST_MARGINAL_LOGS = 60
# The features that `marginal` holds equal beside the players, each with what it counts.
SIZE_FEATURES = {"n_unique_activities": "activities", "n_traces": "cases"}


class Valuation(NamedTuple):
    """The two choices that turn a study's measurements into the utilities of its games."""

    baseline: Baseline = "prior"
    attribution: AttributionMethod = "conditional"

    @property
    def key(self) -> str:
        """The name under which summaries are stored. Earlier releases stored them by the baseline alone."""
        return self.baseline + "_marginal" * (self.attribution == "marginal")


VALUATIONS = [
    Valuation(baseline, method) for method in get_args(AttributionMethod) for baseline in get_args(Baseline)
]

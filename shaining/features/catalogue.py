"""Every feature that can be a player."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from math import inf, isclose

from shaining.defaults import none_as_default
from shaining.errors import InputError, unknown_name
from shaining.features.feeed import FAMILIES, TIME_PREFIXES, feeed_feature
from shaining.features.formulas import CASE_FEATURES, FORMULAS, GRAPH_FEATURES
from shaining.features.meanings import MEANINGS
from shaining.features.usual_ranges import UsualRange, read_usual_ranges
from shaining.registry import Function, Registry

# A log's own value may pass a bound by this much.
_ROUNDING = 1e-9


@none_as_default
@dataclass(frozen=True)
class Feature:
    """A number that describes a log.

    `compute(log)` returns it, or None where it is undefined. The kernel's features have no `compute`.
    No log with events has a value below `low` or above `high`. `usual` is by the name of a generator.
    """

    name: str
    compute: Function | None = None
    description: str = ""
    is_count: bool = False
    short: str | None = None
    paper_range: tuple[float, float] | None = None
    low: float | None = None
    high: float | None = None
    usual: dict[str, UsualRange] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if self.low is not None and self.high is not None and not self.low < self.high:
            raise InputError(f"The feature {self.name!r} needs 'low' below 'high'.")

    @property
    def fast(self) -> bool:
        return self.compute is None

    @property
    def is_share(self) -> bool:
        return (self.low, self.high) == (0, 1) and self.name.endswith("_share")

    def nearest_possible(self, value: float) -> float:
        return min(
            max(value, -inf if self.low is None else self.low), inf if self.high is None else self.high
        )

    def can_be(self, value: float) -> bool:
        return isclose(value, self.nearest_possible(value), rel_tol=_ROUNDING, abs_tol=_ROUNDING)

    def refuse_impossible(self, targets: Iterable[float]) -> None:
        for target in targets:
            if not self.can_be(target):
                raise InputError(
                    f"No log has {self.name} = {target:.12g}: it is always "
                    f"{range_in_words(self.low, self.high)}. Choose values in that range."
                )


def range_in_words(low: float | None, high: float | None) -> str:
    if low is None:
        return "any number" if high is None else f"at most {high:.12g}"
    return f"at least {low:.12g}" if high is None else f"from {low:.12g} to {high:.12g}"


# Each one's short name, and the range of its grid.
_PAPER = {
    "activities_q1": ("aq1", (1, 79.92)),
    "n_unique_start_activities": ("nusa", (1, 6.56)),
    "start_activities_q1": ("saq1", (1, 174.79)),
    "eventropy_k_block_ratio_3": ("ekbr3", (0, 4.37)),
    "ratio_top_5_variants": ("rt5v", (0, 0.38)),
    "skewness_variant_occurrence": ("svo", (1.54, 11.61)),
    "trace_len_kurtosis": ("tlkh", (-0.97, 7.92)),
    "trace_len_variance": ("tlv", (0, 138.7)),
}
PAPER_FEATURES = tuple(_PAPER)
# The players of the study `real-life`. They are easy to understand and to act on, and overlap little.
REAL_LIFE_FEATURES = (
    "n_unique_activities",
    "rare_activity_share",
    "mandatory_activity_share",
    "mean_branching",
    "detour_share",
    "either_order_share",
    "rework_share",
    "self_loop_activity_share",
)
# What a study keeps of each log by default, beside its players, so that `lookup` can predict from them.
PREDICTORS = (
    *REAL_LIFE_FEATURES,
    "derived_activity_share",
    "main_out_degree",
    "mean_cyclic_part",
    "mean_later_activities",
    "mean_out_degree",
    "minor_detour_share",
    "self_loop_share",
    "trace_len_coefficient_variation",
    "trace_len_mean",
    "two_way_edge_share",
    "untied_activity_share",
    "weighted_out_degree",
)


def _built_in() -> Iterator[Feature]:
    slow = {
        name: partial(feeed_feature, family, name) for family, names in FAMILIES.items() for name in names
    }
    measured = read_usual_ranges()
    for name in dict.fromkeys([*_PAPER, *FORMULAS, *GRAPH_FEATURES, *CASE_FEATURES, *slow]):
        (low, high, is_count), description = MEANINGS[name]
        short, paper_range = _PAPER.get(name, (None, None))
        usual = {generator: spans[name] for generator, spans in measured.items() if name in spans}
        yield Feature(name, slow.get(name), description, is_count, short, paper_range, low, high, usual)


FEATURES = Registry("feature", _built_in(), Feature)


def choose_features(names: list[str]) -> list[Feature]:
    """The named features. An empty list stands for the paper's eight, and `all` for every fast feature."""
    if names == ["all"]:
        return [feature for feature in FEATURES if feature.fast]
    return [find_feature(name) for name in names or PAPER_FEATURES]


def find_feature(name: str) -> Feature:
    """The feature with this name or short name."""
    if name in FEATURES:
        return FEATURES[name]
    known = {alias: feature for feature in FEATURES for alias in (feature.name, feature.short) if alias}
    if name in known:
        return known[name]
    if name.startswith(TIME_PREFIXES):
        raise InputError(
            f"The feature {name[:100]!r} needs timestamps, and logs here keep only the order of events. "
            "Choose a control-flow feature."
        )
    raise unknown_name("feature", name, known)

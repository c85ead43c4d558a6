"""Every feature that can be a player."""

from dataclasses import dataclass
from functools import partial

from shaining.errors import InputError, unknown_name
from shaining.features.feeed import FAMILIES, TIME_PREFIXES, feeed_feature
from shaining.features.formulas import FORMULAS, GRAPH_FEATURES
from shaining.registry import Function, Registry


@dataclass(frozen=True)
class Feature:
    """A number that describes a log.

    `compute(log)` returns it, or None where it is undefined. The kernel's features have no `compute`.
    """

    name: str
    compute: Function | None = None
    description: str = ""
    is_count: bool = False
    short: str | None = None
    paper_range: tuple[float, float] | None = None

    @property
    def fast(self) -> bool:
        return self.compute is None


_PAPER = {
    "activities_q1": (
        "aq1",
        (1, 79.92),
        "How often the rarer activities occur: the first quartile of the events per activity.",
    ),
    "n_unique_start_activities": ("nusa", (1, 6.56), "How many different activities start a trace."),
    "start_activities_q1": (
        "saq1",
        (1, 174.79),
        "How often the rarer start activities start a trace: the first quartile of their counts.",
    ),
    "eventropy_k_block_ratio_3": (
        "ekbr3",
        (0, 4.37),
        "How unpredictable the order is: the entropy of runs of three activities, in bits per activity.",
    ),
    "ratio_top_5_variants": (
        "rt5v",
        (0, 0.38),
        "The share of traces in the most frequent 5 % of variants; 0 below 20 variants.",
    ),
    "skewness_variant_occurrence": (
        "svo",
        (1.54, 11.61),
        "How far a few variants outnumber the rest: the skewness of the traces per variant.",
    ),
    "trace_len_kurtosis": (
        "tlkh",
        (-0.97, 7.92),
        "How extreme the unusual trace lengths are: the excess kurtosis of the lengths.",
    ),
    "trace_len_variance": (
        "tlv",
        (0, 138.7),
        "How much traces differ in length: the variance of the lengths.",
    ),
}
PAPER_FEATURES = tuple(_PAPER)


def _built_in() -> list[Feature]:
    paper = [
        Feature(name, None, description, FORMULAS[name].is_count, short, span)
        for name, (short, span, description) in _PAPER.items()
    ]
    fast = [
        Feature(name, None, f"FEEED's {name}.", formula.is_count)
        for name, formula in FORMULAS.items()
        if name not in _PAPER
    ]
    counts = ("n_", "number_of_", "max_", "cyclomatic_", "largest_")
    fast += [
        Feature(name, None, "Of the directly-follows graph.", name.startswith(counts))
        for name in GRAPH_FEATURES
    ]
    slow = [
        Feature(
            name,
            partial(feeed_feature, family, name),
            f"FEEED's {name}, computed by FEEED itself.",
            is_count=name.startswith(("n_", "number_of_")) or name.endswith(("_min", "_max")),
        )
        for family, names in FAMILIES.items()
        for name in names
    ]
    return paper + fast + slow


FEATURES = Registry("feature", _built_in(), Feature)


def choose_features(names: list[str]) -> list[Feature]:
    """No names stand for the paper's eight, and `all` for every fast one."""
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

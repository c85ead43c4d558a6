"""The features that the kernel computes: statistics of counts, and measures of the graph and of cases."""

from enum import IntEnum, auto
from typing import NamedTuple


class Series(IntEnum):
    LENGTHS = 0  # events per trace
    VARIANTS = 1  # traces per variant
    ACTIVITIES = 2  # events per activity
    STARTS = 3  # traces per start activity
    ENDS = 4  # traces per end activity
    TRIPLES = 5  # occurrences per run of three activities


class Statistic(IntEnum):
    """The kernel takes QUANTILE to TOP_SHARE from sorted values, and MEAN to VARIATION from moments."""

    SIZE = 0
    SUM = 1
    QUANTILE = 2
    IQR = 3
    MODE = 4
    TOP_SHARE = 5
    MEAN = 6
    STD = 7
    VARIANCE = 8
    SKEWNESS = 9
    KURTOSIS = 10
    VARIATION = 11
    GEOMETRIC_MEAN = 12
    GEOMETRIC_STD = 13
    HARMONIC_MEAN = 14
    ENTROPY = 15
    BLOCK_ENTROPY = 16
    MAX_SHARE = 17
    SIZE_PER_SUM = 18
    SIZE_PER_VARIANT = 19
    LOG_SIZE_PER_LOG_SUM = 20
    HISTOGRAM_BIN = 21
    HISTOGRAM_SKEWNESS = 22
    HISTOGRAM_KURTOSIS = 23


class GraphFeature(IntEnum):
    """The features of the directly-follows graph, each named as its member is, in lower case.

    Up to SEPARABILITY_RATIO_DFG, the graph has a node before and a node after every trace.
    """

    N_NODES_DFG = auto()
    N_EDGES_DFG = auto()
    COEFF_OF_CONNECTIVITY_DFG = auto()
    AVG_NODE_DEGREE_DFG = auto()
    MAX_NODE_DEGREE_DFG = auto()
    DENSITY_DFG = auto()
    STRUCTURE_DFG = auto()
    CYCLOMATIC_NUMBER_DFG = auto()
    SEQUENTIALITY_RATIO_DFG = auto()
    CYCLICITY_DFG = auto()
    N_CUT_VERTICES_DFG = auto()
    SEPARABILITY_RATIO_DFG = auto()
    NUMBER_OF_SUCCESSIONS = auto()
    NUMBER_OF_TIES = auto()
    MEAN_OUT_DEGREE = auto()
    WEIGHTED_OUT_DEGREE = auto()
    TWO_WAY_EDGE_SHARE = auto()
    RARE_EDGE_SHARE = auto()
    SELF_LOOP_SHARE = auto()
    SELF_LOOP_ACTIVITY_SHARE = auto()
    LARGEST_CYCLIC_PART = auto()
    MEAN_CYCLIC_PART = auto()
    DETOUR_SHARE = auto()
    MINOR_DETOUR_SHARE = auto()
    MAIN_OUT_DEGREE = auto()


class CaseFeature(IntEnum):
    """The features that look at whole cases, each named as its member is, in lower case."""

    RARE_ACTIVITY_SHARE = 0
    MANDATORY_ACTIVITY_SHARE = auto()
    REWORK_SHARE = auto()
    MEAN_BRANCHING = auto()
    EITHER_ORDER_SHARE = auto()
    MEAN_LATER_ACTIVITIES = auto()
    DERIVED_ACTIVITY_SHARE = auto()
    UNTIED_ACTIVITY_SHARE = auto()


GRAPH_FEATURES = {feature.name.lower(): feature for feature in GraphFeature}
CASE_FEATURES = {feature.name.lower(): feature for feature in CaseFeature}
# With more activities, the features whose work grows with their square, or their cube, are undefined.
MOST_PAIRED_ACTIVITIES, MOST_COUNTED_ACTIVITIES = 10_000, 1_000


class Formula(NamedTuple):
    series: Series
    statistic: Statistic
    argument: float = 0.0


_SUMMARIES = {
    "min": (Statistic.QUANTILE, 0.0),
    "q1": (Statistic.QUANTILE, 0.25),
    "median": (Statistic.QUANTILE, 0.5),
    "q3": (Statistic.QUANTILE, 0.75),
    "max": (Statistic.QUANTILE, 1.0),
    "iqr": (Statistic.IQR, 0.0),
    "mean": (Statistic.MEAN, 0.0),
    "std": (Statistic.STD, 0.0),
    "variance": (Statistic.VARIANCE, 0.0),
    "skewness": (Statistic.SKEWNESS, 0.0),
    "kurtosis": (Statistic.KURTOSIS, 0.0),
}
_SUMMARISED = {
    "trace_len": Series.LENGTHS,
    "activities": Series.ACTIVITIES,
    "start_activities": Series.STARTS,
    "end_activities": Series.ENDS,
}

FORMULAS: dict[str, Formula] = {
    **{
        f"{prefix}_{suffix}": Formula(series, *summary)
        for prefix, series in _SUMMARISED.items()
        for suffix, summary in _SUMMARIES.items()
    },
    "n_traces": Formula(Series.LENGTHS, Statistic.SIZE),
    "n_events": Formula(Series.LENGTHS, Statistic.SUM),
    "trace_len_mode": Formula(Series.LENGTHS, Statistic.MODE),
    "trace_len_geometric_mean": Formula(Series.LENGTHS, Statistic.GEOMETRIC_MEAN),
    "trace_len_geometric_std": Formula(Series.LENGTHS, Statistic.GEOMETRIC_STD),
    "trace_len_harmonic_mean": Formula(Series.LENGTHS, Statistic.HARMONIC_MEAN),
    "trace_len_coefficient_variation": Formula(Series.LENGTHS, Statistic.VARIATION),
    "trace_len_entropy": Formula(Series.LENGTHS, Statistic.ENTROPY),
    **{f"trace_len_hist{i + 1}": Formula(Series.LENGTHS, Statistic.HISTOGRAM_BIN, i) for i in range(10)},
    "trace_len_skewness_hist": Formula(Series.LENGTHS, Statistic.HISTOGRAM_SKEWNESS),
    "trace_len_kurtosis_hist": Formula(Series.LENGTHS, Statistic.HISTOGRAM_KURTOSIS),
    "n_variants": Formula(Series.VARIANTS, Statistic.SIZE),
    "ratio_variants_per_number_of_traces": Formula(Series.VARIANTS, Statistic.SIZE_PER_SUM),
    "ratio_most_common_variant": Formula(Series.VARIANTS, Statistic.MAX_SHARE),
    **{
        f"ratio_top_{percent}_variants": Formula(Series.VARIANTS, Statistic.TOP_SHARE, percent / 100)
        for percent in (1, 5, 10, 20, 50, 75)
    },
    **{
        f"{name}_variant_occurrence": Formula(Series.VARIANTS, *_SUMMARIES[name])
        for name in ("mean", "std", "skewness", "kurtosis")
    },
    "heterogeneity_rate_variants": Formula(Series.VARIANTS, Statistic.LOG_SIZE_PER_LOG_SUM),
    "n_unique_activities": Formula(Series.ACTIVITIES, Statistic.SIZE),
    "n_unique_start_activities": Formula(Series.STARTS, Statistic.SIZE),
    "rel_unique_start_activities": Formula(Series.STARTS, Statistic.SIZE_PER_VARIANT),
    "n_unique_end_activities": Formula(Series.ENDS, Statistic.SIZE),
    "rel_unique_end_activities": Formula(Series.ENDS, Statistic.SIZE_PER_VARIANT),
    "eventropy_trace": Formula(Series.VARIANTS, Statistic.BLOCK_ENTROPY, 1),
    "eventropy_k_block_ratio_1": Formula(Series.ACTIVITIES, Statistic.BLOCK_ENTROPY, 1),
    "eventropy_k_block_ratio_3": Formula(Series.TRIPLES, Statistic.BLOCK_ENTROPY, 3),
}

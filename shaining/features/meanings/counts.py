"""Features of trace lengths, variants and activities."""

from collections.abc import Container

from shaining.features.meanings.values import (
    ANY,
    COUNT,
    COUNT_FROM_1,
    FROM_0,
    FROM_1,
    KURTOSIS,
    SHARE,
    Meanings,
    Values,
)


def _summaries(pattern: str, counts: str, least: int, only: Container[str] | None = None) -> Meanings:
    level = Values(least)
    summaries = {
        "min": (Values(least, None, True), f"The lowest number of {counts}."),
        "q1": (level, f"The number of {counts} at the low end: a quarter have fewer (the first quartile)."),
        "median": (level, f"The typical number of {counts}: half have fewer, and half more (the median)."),
        "q3": (level, f"The number of {counts} at the high end: a quarter have more (the third quartile)."),
        "max": (COUNT_FROM_1, f"The highest number of {counts}."),
        "mean": (level, f"The average number of {counts}."),
        "iqr": (FROM_0, f"How much the number of {counts} varies: the width of the middle half."),
        "std": (FROM_0, f"How much the number of {counts} varies: its standard deviation."),
        "variance": (FROM_0, f"How much the number of {counts} varies: its variance."),
        "skewness": (ANY, f"How lopsided the number of {counts} is: above 0 if a few have far more."),
        "kurtosis": (
            KURTOSIS,
            f"How extreme the outliers in the number of {counts} are: 0 is a bell curve.",
        ),
    }
    return {pattern.format(name): one for name, one in summaries.items() if only is None or name in only}


_HISTOGRAM = "ten equally wide bins from the shortest trace to the longest"
_LENGTHS: Meanings = {
    **_summaries("trace_len_{}", "events per trace", 0),
    "n_traces": (COUNT_FROM_1, "How many traces (cases) the log has."),
    "n_events": (COUNT_FROM_1, "How many events the log has."),
    "trace_len_mode": (COUNT, "The most common trace length; the shortest of those that tie."),
    "trace_len_variance": (FROM_0, "How much traces differ in length: the variance of the lengths."),
    "trace_len_kurtosis": (
        KURTOSIS,
        "How extreme the unusual trace lengths are: the excess kurtosis of the lengths.",
    ),
    "trace_len_geometric_mean": (FROM_0, "The typical trace length, little moved by very long traces."),
    "trace_len_geometric_std": (
        FROM_1,
        "The factor by which trace lengths typically differ from the usual.",
    ),
    "trace_len_harmonic_mean": (FROM_0, "An average trace length in which the short traces count most."),
    "trace_len_coefficient_variation": (FROM_0, "The standard deviation of trace lengths over their mean."),
    "trace_len_entropy": (
        FROM_0,
        "How evenly events are spread over traces, in nats. It grows with the number of traces.",
    ),
    **{
        f"trace_len_hist{n}": (
            Values(0, 10),
            f"The share of traces in bin {n} of {_HISTOGRAM}, over its width.",
        )
        for n in range(1, 11)
    },
    "trace_len_skewness_hist": (Values(-2.67, 2.67), f"The skewness of the heights of {_HISTOGRAM}."),
    "trace_len_kurtosis_hist": (Values(-2, 5.12), f"The excess kurtosis of the heights of {_HISTOGRAM}."),
}

_VARIANTS: Meanings = {
    **_summaries("{}_variant_occurrence", "traces per variant", 1, ("mean", "std", "kurtosis")),
    "skewness_variant_occurrence": (
        ANY,
        "How far a few variants outnumber the rest: the skewness of the traces per variant.",
    ),
    "n_variants": (COUNT_FROM_1, "How many different sequences of activities (variants) the log has."),
    "ratio_variants_per_number_of_traces": (SHARE, "Variants per trace: 1 if no two traces are alike."),
    "ratio_most_common_variant": (SHARE, "The share of traces that follow the most frequent variant."),
    **{
        f"ratio_top_{percent}_variants": (
            SHARE,
            f"The share of traces in the most frequent {percent} % of variants; 0 below {least} variants.",
        )
        for percent, least in ((1, 100), (5, 20), (10, 10), (20, 5), (50, 2), (75, 2))
    },
    "heterogeneity_rate_variants": (
        SHARE,
        "How varied the traces are: the logarithm of the number of variants over that of traces.",
    ),
    "coverage_variants": (
        COUNT_FROM_1,
        "80 % of the number of traces, rounded up. It is meant as the variants that cover that many, but "
        "FEEED takes each trace for a variant of its own.",
    ),
    "rel_coverage_variants": (
        Values(0.8),
        "coverage_variants per variant: about 0.8 of the traces per variant.",
    ),
    "similarity_rate_variants": (
        SHARE,
        "How alike two variants are on average: 1 minus their edit distance over the longer one's length.",
    ),
    "advanced_trace_diversity": (
        FROM_0,
        "How much variants differ: the average edit distance of two, over the average trace length.",
    ),
    "average_affinity": (SHARE, "The share of their directly-follows pairs that two traces have in common."),
    "average_edit_distance": (
        FROM_0,
        "The average length of the longer of two traces. It is meant as their edit distance, but FEEED "
        "compares events with their times, so none are equal.",
    ),
}

_ACTIVITIES: Meanings = {
    **_summaries("activities_{}", "events per activity", 1),
    **_summaries("start_activities_{}", "traces per start activity", 1),
    **_summaries("end_activities_{}", "traces per end activity", 1),
    "activities_q1": (
        FROM_1,
        "How often the rarer activities occur: the first quartile of the events per activity.",
    ),
    "start_activities_q1": (
        FROM_1,
        "How often the rarer start activities start a trace: the first quartile of their counts.",
    ),
    "n_unique_activities": (COUNT_FROM_1, "How many different activities the log has."),
    "n_unique_start_activities": (COUNT_FROM_1, "How many different activities start a trace."),
    "n_unique_end_activities": (COUNT_FROM_1, "How many different activities end a trace."),
    "rel_unique_start_activities": (SHARE, "Start activities per variant: 1 if each starts differently."),
    "rel_unique_end_activities": (SHARE, "End activities per variant: 1 if each ends differently."),
    **_summaries(
        "distinct_activities_{}", "different activities per trace", 0, ("min", "max", "mean", "std")
    ),
    "distinct_activities_non_overlap": (
        SHARE,
        "The share of their activities that two traces do not share.",
    ),
    "simple_trace_diversity": (SHARE, "The share of the log's activities that an average trace lacks."),
    "event_density": (SHARE, "The share of events whose activity is new to their trace: 1 is no rework."),
    "complexity_factor": (
        FROM_0,
        "A score that grows with the number of variants, how much they differ, and the activities per trace.",
    ),
}

OF_COUNTS = _LENGTHS | _VARIANTS | _ACTIVITIES

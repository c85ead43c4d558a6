"""What each built-in feature says about a log, and the values that it can have if the log has events."""

from collections.abc import Container
from typing import NamedTuple


class Values(NamedTuple):
    """The range of a feature's values. None is no bound, and a bound may be rounded outwards."""

    low: float | None = None
    high: float | None = None
    is_count: bool = False


Meanings = dict[str, tuple[Values, str]]

ANY, SHARE, FROM_0, FROM_1, KURTOSIS = Values(), Values(0, 1), Values(0), Values(1), Values(-2)
COUNT, COUNT_FROM_1 = Values(0, None, True), Values(1, None, True)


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

_REPEATS: Meanings = {
    "n_traces_with_loop": (COUNT, "How many traces have an activity twice in a row."),
    "avg_traces_with_loop": (SHARE, "The share of traces that have an activity twice in a row."),
    "avg_loops_per_trace": (FROM_0, "How many stretches of one repeated activity an average trace has."),
    "max_loops_per_trace": (COUNT, "The most stretches of one repeated activity that any trace has."),
    "avg_loop_size_per_trace": (FROM_0, "The immediate repeats of an activity, per trace that has any."),
    "max_loop_size_per_trace": (COUNT, "The most times in a row that an activity is repeated."),
    "n_traces_with_repetition": (COUNT, "How many traces come back to an activity after another one."),
    "avg_traces_with_repetition": (
        SHARE,
        "The share of traces that come back to an activity after another.",
    ),
}

_DFG = "the directly-follows graph, with a start and an end node"
_GRAPH: Meanings = {
    "n_nodes_dfg": (Values(3, None, True), f"The activities plus 2: the nodes of {_DFG}."),
    "n_edges_dfg": (Values(2, None, True), f"How many edges there are in {_DFG}."),
    "coeff_of_connectivity_dfg": (Values(0.66), f"Edges per node in {_DFG}."),
    "avg_node_degree_dfg": (Values(1.33), f"The edges into and out of an average node of {_DFG}."),
    "max_node_degree_dfg": (Values(2, None, True), f"The edges into and out of the busiest node of {_DFG}."),
    "density_dfg": (SHARE, f"How tangled the process is: edges per ordered pair of nodes in {_DFG}."),
    "structure_dfg": (
        SHARE,
        f"How orderly the process is: the share of all edges that are absent from {_DFG}.",
    ),
    "cyclomatic_number_dfg": (
        COUNT,
        f"How many edges more than it takes to connect it there are in {_DFG}.",
    ),
    "sequentiality_ratio_dfg": (
        SHARE,
        f"Edges between nodes that neither split nor join, per node of {_DFG}.",
    ),
    "cyclicity_dfg": (SHARE, f"The share of nodes on a cycle through other nodes, in {_DFG}."),
    "n_cut_vertices_dfg": (COUNT, f"Bottlenecks: how many nodes would, if removed, break apart {_DFG}."),
    "separability_ratio_dfg": (SHARE, f"The share of nodes that would, if removed, break apart {_DFG}."),
    "number_of_successions": (COUNT, "How many different pairs of activities directly follow each other."),
    "number_of_ties": (COUNT, "How many pairs of activities directly follow each other in one order only."),
    "structure": (
        Values(None, 1),
        "1 minus the pairs that follow in one order only, over the variants squared.",
    ),
    "deviation_from_random": (
        SHARE,
        "How evenly the steps are spread over all pairs of activities: 1 is as in a random order.",
    ),
    "mean_out_degree": (FROM_0, "How many different activities can directly follow an average activity."),
    "weighted_out_degree": (
        FROM_0,
        "How many different activities can directly follow an average event: frequent activities count more.",
    ),
    "largest_cyclic_part": (
        COUNT_FROM_1,
        "The size of the largest group of activities that all lead back to each other: 1 if none do.",
    ),
    "mean_cyclic_part": (
        FROM_1,
        "The size of the group of activities that lead back to each other, around an average event.",
    ),
    "two_way_edge_share": (SHARE, "The share of directly-follows pairs that also occur in the other order."),
    "rare_edge_share": (
        SHARE,
        "The share of directly-follows pairs that occur less than once per 100 cases.",
    ),
    "self_loop_share": (SHARE, "The share of steps from one event to the next that repeat the activity."),
    "self_loop_activity_share": (SHARE, "The share of activities that sometimes occur twice in a row."),
    "detour_share": (
        SHARE,
        "The share of steps off the main paths: neither the usual way out of an activity nor into one.",
    ),
    "minor_detour_share": (
        SHARE,
        "The share of steps on detours that are also rarer than three in five of the main paths' edges.",
    ),
    "main_out_degree": (
        FROM_1,
        "How many ways there are to go on from an average step, without minor detours.",
    ),
}

_CASES: Meanings = {
    "rare_activity_share": (SHARE, "The share of activities that occur in fewer than one case in twenty."),
    "mandatory_activity_share": (SHARE, "The share of activities that occur in every case."),
    "rework_share": (SHARE, "The share of events whose activity has already occurred in their case."),
    "mean_branching": (
        FROM_1,
        "How many different activities the log shows next after the same history, for an average event.",
    ),
    "either_order_share": (
        SHARE,
        "The share of pairs of activities that occur in both orders, at any distance: concurrency and loops.",
    ),
    "mean_later_activities": (
        FROM_0,
        "How many different activities can come at any time after an average event.",
    ),
    "derived_activity_share": (
        SHARE,
        "The share of activities whose number of events in a case follows from those of the others.",
    ),
    "untied_activity_share": (
        SHARE,
        "The share of activities whose number of events in a case is neither fixed nor tied to others.",
    ),
}

_COMPRESSION = "by Lempel-Ziv compression"
_BRANCHES = "over the branches of the tree of trace beginnings"
_FORGETTING = "The weights follow the alphabetical order of the traces, since logs here have no times."
_ENTROPIES: Meanings = {
    "eventropy_trace": (FROM_0, "How hard it is to guess a trace's variant: the entropy, in bits."),
    **{
        f"eventropy_k_block_ratio_{k}": (
            FROM_0,
            f"How unpredictable the order is: the entropy of runs of {word} activities, "
            "in bits per activity.",
        )
        for k, word in ((3, "three"), (5, "five"))
    },
    **dict.fromkeys(
        ("eventropy_k_block_ratio_1", "eventropy_k_block_diff_1"),
        (FROM_0, "How hard it is to guess an event's activity: the entropy, in bits."),
    ),
    **{
        f"eventropy_k_block_diff_{k}": (
            ANY,
            f"How hard the next activity is to guess: the entropy of runs of {k} less that of {k - 1}.",
        )
        for k in (3, 5)
    },
    **{
        f"eventropy_{kind}{end}": (FROM_0, f"{meaning}{counting}.")
        for kind, meaning in (
            ("prefix", "How varied the beginnings of traces are: their entropy in bits"),
            ("global_block", "How varied the stretches within traces are: their entropy in bits"),
            ("lempel_ziv", f"How much news an event brings: the bits per event, {_COMPRESSION}"),
        )
        for end, counting in (("", ""), ("_flattened", ", with each variant counted once"))
    },
    "lempel_ziv_complexity": (COUNT_FROM_1, f"How many phrases the whole log is cut into {_COMPRESSION}."),
    **{
        f"eventropy_knn_{k}": (
            ANY,
            f"How far apart variants lie: an entropy from the edit distance to each one's {nth} nearest.",
        )
        for k, nth in ((3, "third"), (5, "fifth"), (7, "seventh"))
    },
    **{
        f"epa_{start}{kind}": (values, f"{meaning}{scale}. {note}".strip())
        for kind, meaning, note in (
            ("variant_entropy", f"How much the variants fan out: the entropy of their steps {_BRANCHES}", ""),
            ("sequence_entropy", f"How much the traces fan out: the entropy of their events {_BRANCHES}", ""),
            *(
                (
                    f"sequence_entropy_{way}_forgetting",
                    f"How much the traces fan out, with {way} loss of weight for earlier events",
                    _FORGETTING,
                )
                for way in ("linear", "exponential")
            ),
        )
        for start, values, scale in (
            ("", FROM_0, "; it grows with the log"),
            ("normalized_", SHARE, ", from 0 to 1"),
        )
    },
}

MEANINGS = _LENGTHS | _VARIANTS | _ACTIVITIES | _REPEATS | _GRAPH | _CASES | _ENTROPIES

"""Features of the order of events: repeats, the directly-follows graph and entropies."""

from shaining.features.meanings.values import (
    ANY,
    COUNT,
    COUNT_FROM_1,
    FROM_0,
    FROM_1,
    SHARE,
    Meanings,
    Values,
)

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

OF_ORDER = _REPEATS | _GRAPH | _CASES | _ENTROPIES

from collections import Counter
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from feeed.complexity.comparison_based import ComparisonBased
from feeed.complexity.dfg_based import DFGBased
from hypothesis import example, given
from hypothesis import strategies as st

from shaining.features import compute_features, find_feature
from shaining.features.compute import Profiler
from shaining.features.formulas import GRAPH_FEATURES
from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py
from shaining.logs.reading import read_log
from tests.definitions import drawn_logs

DFG_BASED = [name for name in DFGBased().available_class_methods if not name.startswith("_")]
# Few short traces over many activities leave cut vertices and several cyclic parts.
variants = st.lists(
    st.tuples(st.text("abcdefghij", max_size=7), st.sampled_from([1, 2, 49, 98, 300])), min_size=1, max_size=8
).filter(lambda drawn: any(trace for trace, _ in drawn))


def by_feeed(log):
    """FEEED fails on an empty trace, so its graph gets that edge from here."""
    events = to_pm4py(Log.from_traces(trace for trace, _ in log.variants() if trace))
    graph = DFGBased.directly_follows_graph(events)
    if not log.lengths.all():
        graph.add_edge("START", "END")
    return {name: getattr(DFGBased, name)(events, dfg=graph) for name in DFG_BASED} | {
        name: getattr(ComparisonBased, name)(events) for name in ("number_of_successions", "number_of_ties")
    }


def by_definition(log):
    steps, events = Counter(), Counter()
    for trace, count in log.variants():
        for activity in trace:
            events[activity] += count
        for step in pairwise(trace):
            steps[step] += count
    graph = nx.DiGraph(list(steps))
    graph.add_nodes_from(events)
    part = {node: len(nodes) for nodes in nx.strongly_connected_components(graph) for node in nodes}

    def mean(values, weights=None):
        return np.average(values, weights=weights and list(weights.values())) if values else None

    return {
        "mean_out_degree": mean([graph.out_degree(node) for node in events]),
        "weighted_out_degree": mean([graph.out_degree(node) for node in events], events),
        "largest_cyclic_part": max(part.values()),
        "mean_cyclic_part": mean([part[node] for node in events], events),
        "two_way_edge_share": mean([a != b and graph.has_edge(b, a) for a, b in steps]),
        "rare_edge_share": mean([count / log.n_cases < 0.01 for count in steps.values()]),
        "self_loop_share": mean([a == b for a, b in steps], steps),
    }


def assert_as_defined(log):
    expected = by_feeed(log) | by_definition(log)
    # test_cases.py has the others.
    assert len(GRAPH_FEATURES.keys() - expected.keys()) == 4
    assert compute_features(log, expected) == pytest.approx(expected, 1e-12)


@given(variants)
@example([("a", 1)])
@example([("a", 1), ("", 1)])
@example([("aaa", 2)])
@example([("ab", 99), ("ba", 1)])
@example([("ab", 100), ("ba", 1)])
@example([("abcbdedf", 1)])
def test_graph_features_are_as_defined_on_odd_logs(variants):
    assert_as_defined(Log.from_variants(variants))


def test_graph_features_are_as_defined_on_generated_logs():
    for log in drawn_logs(25, (5, 30), (10, 300), max_events=4000):
        assert_as_defined(log)


@pytest.mark.parametrize("name", ["sepsis", "receipt", "running_example"])
def test_graph_features_are_as_defined_on_real_logs(shared, name):
    assert_as_defined(read_log(shared / f"logs/real/{name}.xes.gz"))


@given(variants)
def test_order_repeats_and_unused_codes_change_nothing(variants):
    given = [*variants[::-1], variants[0]]
    events = np.array([2 * (ord(letter) - ord("a")) + 1 for trace, _ in given for letter in trace], np.int32)
    offsets, counts = np.cumsum([0, *(len(trace) for trace, _ in given)]), np.array([n for _, n in given])
    profiler = Profiler([find_feature(name) for name in ("n_variants", *GRAPH_FEATURES, "n_traces")])
    np.testing.assert_array_equal(
        profiler.fast(25, events, offsets, counts), profiler(Log.from_variants(given))
    )


def test_many_activities_and_cases_take_no_square_table_and_no_recursion():
    names = [str(n) for n in range(100_000)]
    log = Log.from_variants([(names, 10**9), ([names[-1], names[0]], 1)])
    values = compute_features(log, ["largest_cyclic_part", "n_edges_dfg", "rare_edge_share"])
    assert list(values.values()) == [100_000, 100_004, 1 / 100_000]


def test_activities_named_start_and_end_are_nodes_of_their_own():
    named, plain = Log.from_traces([["START", "a", "END"]]), Log.from_traces(["sae"])
    assert compute_features(named, GRAPH_FEATURES) == compute_features(plain, GRAPH_FEATURES)


def test_a_log_without_events_has_no_graph():
    assert set(compute_features(Log.from_traces([""]), GRAPH_FEATURES).values()) == {None}

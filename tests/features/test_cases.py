"""The features of whole cases and of detours, against their plain definitions."""

from collections import Counter, defaultdict
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import null_space

from shaining.features import compute_features, find_feature
from shaining.features.compute import Profiler
from shaining.logs import Log
from shaining.logs.reading import read_log


def of_cases(traces):
    activities, events = sorted({a for t in traces for a in t}), [a for t in traces for a in t]
    cases, following, later = Counter(a for t in traces for a in set(t)), defaultdict(set), defaultdict(set)
    for trace in set(traces):
        for at, activity in enumerate(trace):
            following[trace[:at]].add(activity)
            later[activity] |= set(trace[at + 1 :])
    equations = null_space(np.array([[*map(t.count, activities), 1] for t in set(traces)]))
    pairs = [b in later[a] and a in later[b] for a, b in combinations(activities, 2)]
    return {
        "rare_activity_share": np.mean([n < len(traces) / 20 for n in cases.values()]),
        "mandatory_activity_share": np.mean([n == len(traces) for n in cases.values()]),
        "rework_share": np.mean([a in t[:at] for t in traces for at, a in enumerate(t)]),
        "mean_branching": np.mean([len(following[t[:at]]) for t in traces for at in range(len(t))]),
        "either_order_share": np.mean(pairs or 0),
        "mean_later_activities": np.mean([len(later[a]) for a in events]),
        "derived_activity_share": equations.shape[1] / len(activities),
        "untied_activity_share": np.mean((np.abs(equations[:-1]) < 1e-9).all(axis=1)),
        "self_loop_activity_share": len({a for t in traces for a, b in pairwise(t) if a == b})
        / len(activities),
    }


def of_detours(traces):
    steps = Counter(step for trace in traces for step in pairwise([0, *trace, 1]))
    edges = {(a, b): n for (a, b), n in steps.items() if a != b}
    main = {
        edge: n
        for edge, n in edges.items()
        if any(n == max(m for other, m in edges.items() if other[end] == edge[end]) for end in (0, 1))
    }
    usual = sorted(main.values())[int(0.4 * len(main))]
    minor = {edge: n for edge, n in edges.items() if edge not in main and n < usual}
    ways = Counter(a for a, _ in steps.keys() - minor.keys())
    return {
        "detour_share": (sum(edges.values()) - sum(main.values())) / steps.total(),
        "minor_detour_share": sum(minor.values()) / steps.total(),
        "main_out_degree": sum(ways[a] * n for (a, _), n in steps.items()) / steps.total(),
    }


@given(
    st.lists(
        st.tuples(st.text("aabbcdef", max_size=7), st.sampled_from([1, 1, 2, 30])), min_size=1, max_size=9
    )
)
def test_they_are_their_definitions_whatever_the_order_and_the_unused_codes(variants):
    traces = [trace for trace, n in variants for _ in range(n)]
    if not any(traces):
        return
    expected = of_cases(traces) | of_detours(traces)
    assert compute_features(Log.from_traces(traces), expected) == pytest.approx(expected)
    # Codes on both sides of a word of bits, and variants that repeat.
    events = np.array([13 * ("abcdef".index(a)) for trace, _ in variants for a in trace], np.int32)
    offsets, counts = np.cumsum([0, *(len(t) for t, _ in variants)]), np.array([n for _, n in variants])
    values = Profiler(list(map(find_feature, expected))).fast(70, events, offsets, counts)
    assert values.tolist() == pytest.approx(list(expected.values()))


@pytest.mark.parametrize("name", ["receipt.xes.gz", "pdc2019_training_4.xes.gz"])
def test_they_are_their_definitions_on_published_logs(shared, name):
    log = read_log(shared / "logs" / "real" / name)
    traces = [trace for trace, n in log.variants() for _ in range(n)]
    expected = of_cases(traces) | of_detours(traces)
    assert compute_features(log, expected) == pytest.approx(expected)


def test_the_costly_ones_are_undefined_for_very_many_activities():
    def undefined(n):
        values = compute_features(Log.from_traces([map(str, range(n))]), of_cases(["a"]))
        return {name for name, value in values.items() if value is None}

    assert undefined(1000) == set()
    assert undefined(1001) == {"derived_activity_share", "untied_activity_share"}
    assert undefined(10_001) - undefined(1001) == {"either_order_share", "mean_later_activities"}

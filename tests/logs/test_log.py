import pickle
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from shaining.logs import Log

traces = st.lists(st.lists(st.sampled_from(["a", "ab", "B", "é", "审", "a\n", ""]), max_size=6), max_size=12)


@given(traces)
def test_variants_are_the_sorted_tally_of_the_traces(cases):
    log = Log.from_traces(cases)
    assert log.variants() == sorted(Counter(map(tuple, cases)).items())
    assert log.activities == tuple(sorted({name for trace in cases for name in trace}))
    assert (log.n_cases, log.n_events) == (len(cases), sum(map(len, cases)))
    assert log.lengths.tolist() == [len(trace) for trace, _ in log.variants()]


@given(traces, st.data())
def test_the_order_of_traces_does_not_matter(cases, data):
    log, shuffled = Log.from_traces(cases), Log.from_traces(data.draw(st.permutations(cases)))
    assert (log, hash(log), log.to_bytes()) == (shuffled, hash(shuffled), shuffled.to_bytes())


@given(traces, traces)
def test_logs_are_equal_only_if_their_traces_are(one, other):
    assert (Log.from_traces(one) == Log.from_traces(other)) == (sorted(one) == sorted(other))


@given(traces)
def test_a_log_comes_back_from_its_stored_form_and_from_a_pickle(cases):
    log = Log.from_traces(cases)
    assert Log.from_bytes(log.to_bytes()).variants() == log.variants()
    assert pickle.loads(pickle.dumps(log)) == log


def test_the_id_tells_counts_and_the_ends_of_traces_apart():
    logs = [[["a", "b"]], [["a"], ["b"]], [["ab"]], [["a", "b"]] * 2, [["a", "b"], []]]
    assert len({Log.from_traces(cases).id for cases in logs}) == len(logs)


def test_codes_may_repeat_come_in_any_order_and_leave_names_unused():
    log = Log.from_codes(
        ["z", "unused", "a"], np.array([0, 2, 2, 0, 2]), np.array([0, 2, 3, 5]), np.array([2, 1, 3])
    )
    assert log.activities == ("a", "z")
    assert log.variants() == [(("a",), 1), (("z", "a"), 5)]


def test_variants_stay_sorted_by_name_past_256_activities():
    cases = [[f"{number:03}"] for number in range(600)]
    assert [list(trace) for trace, _ in Log.from_traces(cases[::-1]).variants()] == cases

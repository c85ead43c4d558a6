import warnings
from math import isfinite

import pytest
from feeed import feature_extractor
from hypothesis import given, settings

from shaining.errors import InputError
from shaining.features import FEATURES, PAPER_FEATURES, compute_features, find_feature
from shaining.features.feeed import TIME_PREFIXES
from shaining.features.formulas import FORMULAS, GRAPH_FEATURES
from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py
from shaining.logs.reading import read_log
from tests.definitions import drawn_logs, logs

FAMILY_OF = {
    name: family
    for family in feature_extractor.FEATURE_TYPES
    for name in getattr(feature_extractor, family)().available_class_methods
    if not name.startswith("_")
}


def assert_equal_to_feeed(log, names):
    events, ours = to_pm4py(log), compute_features(log, names)
    for name in names:
        with warnings.catch_warnings(action="ignore"):
            theirs = getattr(feature_extractor, FAMILY_OF[name])(feature_names=[name]).extract(events)[name]
        expected = (
            pytest.approx(theirs, rel=1e-9, abs=1e-9) if theirs is not None and isfinite(theirs) else None
        )
        assert ours[name] == expected, name


def test_kernel_features_equal_feeeds_on_generated_logs():
    for log in drawn_logs(25, (5, 30), (10, 300), max_events=4000):
        assert_equal_to_feeed(log, list(FORMULAS))


@settings(max_examples=40)
@given(logs)
def test_kernel_features_equal_feeeds_on_odd_logs(log):
    assert_equal_to_feeed(log, list(FORMULAS))


def test_a_large_alphabet_gives_feeeds_entropy():
    log = Log.from_traces(
        [[f"a{(start * 7 + at * at) % 90}" for at in range(12)] for start in range(100)] * 2
    )
    assert len(log.activities) > 64
    assert_equal_to_feeed(log, PAPER_FEATURES)


@pytest.mark.parametrize("name", ["sepsis", "receipt", "bpic2013_closed_problems", "running_example"])
def test_the_eight_equal_feeeds_on_real_logs(shared, name):
    assert_equal_to_feeed(read_log(shared / f"logs/real/{name}.xes.gz"), PAPER_FEATURES)


def test_every_control_flow_feature_of_feeed_is_a_player():
    expected = {name for name in FAMILY_OF if not name.startswith(TIME_PREFIXES)}
    assert expected == {feature.name for feature in FEATURES if feature.name in FAMILY_OF}
    log = next(log for log in drawn_logs(20, max_events=400) if log.n_variants > 12 and log.lengths.min())
    assert_equal_to_feeed(log, sorted(expected - {*FORMULAS, *GRAPH_FEATURES}))


def test_an_undefined_feature_is_none():
    values = compute_features(Log.from_traces(["ab", "ba"]), ["svo", "tlkh", "eventropy_knn_7", "tlv"])
    assert list(values.values()) == [None, None, None, 0]


def test_an_activity_named_start_counts():
    log = Log.from_traces([["START", "a"], ["START", "b"]])
    assert compute_features(log, ["nusa"]) == {"n_unique_start_activities": 1}


@pytest.mark.parametrize(("name", "hint"), [("aq2", "'aq1'"), ("remaining_time_max", "timestamps")])
def test_an_unknown_feature_says_what_to_change(name, hint):
    with pytest.raises(InputError, match=hint):
        find_feature(name)

from itertools import combinations
from math import ceil

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchmarks.usual_ranges import SEED, drawn
from shaining import Feature, InputError, Log
from shaining.features import FEATURES, compute_features, find_feature
from shaining.features.compute import Profiler
from shaining.features.meanings import MEANINGS
from shaining.features.selection import propose_grid
from shaining.features.usual_ranges import read_usual_ranges
from shaining.studies.kinds import resolve
from shaining.studies.presets import PRESETS
from tests.definitions import logs

BUILT_IN = [FEATURES[name] for name in MEANINGS]
FAST = [feature for feature in BUILT_IN if feature.fast]
EXTREMES = [["a"], ["a", ""], ["aa", "aa"], ["a", "ab"], ["a"] * 30 + ["abcdefgh"], list("abcdefghi")]


def assert_possible(log, features):
    for feature, value in zip(features, compute_features(log, features).values(), strict=True):
        if value is not None:
            assert feature.can_be(value), (feature.name, value)
            assert value.is_integer() or not feature.is_count, feature.name


@settings(max_examples=150)
@given(st.lists(st.tuples(st.text("abcde", max_size=12), st.integers(1, 500)), max_size=25))
@example([])
def test_fast_features_stay_in_their_possible_range(variants):
    assert_possible(Log.from_variants([*variants, ("a", 1)]), FAST)


@settings(max_examples=15)
@given(logs)
def test_all_features_stay_in_their_possible_range(log):
    assert_possible(log, BUILT_IN)


@pytest.mark.parametrize("traces", EXTREMES)
def test_extreme_logs_stay_in_the_possible_range(traces):
    assert_possible(Log.from_traces(traces), BUILT_IN)


def test_features_that_feeed_computes_otherwise_than_it_names_them_are_as_described():
    traces = ["abc"] * 8 + ["ab"] * 3
    values = compute_features(Log.from_traces(traces), ["coverage_variants", "average_edit_distance"])
    longer = np.mean([max(map(len, pair)) for pair in combinations(traces, 2)])
    assert list(values.values()) == pytest.approx([ceil(0.8 * len(traces)), longer])


@pytest.mark.parametrize(
    ("name", "targets", "words"),
    [
        ("rt5v", [0.5, 1.01], "ratio_top_5_variants = 1.01: it is always from 0 to 1"),
        ("nusa", {"min": 0, "max": 2, "steps": 3}, "= 0: it is always at least 1"),
        ("structure", [2], "at most 1"),
    ],
)
def test_an_impossible_target_is_refused_with_the_range(name, targets, words):
    with pytest.raises(InputError, match=words):
        resolve({"features": {name: targets}})


def test_the_ends_of_a_range_are_targets_even_if_rounding_passes_them():
    resolve({"features": {"rt5v": [0, 1], "tlkh": [-2 - 1e-15], "svo": [-1e9]}})
    for preset in PRESETS:
        resolve(preset)


def test_a_plug_in_may_state_its_range():
    with pytest.raises(InputError, match="'low' below 'high'"):
        Feature("mine", len, low=1, high=0)
    FEATURES.register(Feature("mine", len, high=7))
    try:
        with pytest.raises(InputError, match="at most 7"):
            resolve({"features": {"mine": [8]}})
    finally:
        FEATURES.unregister("mine")


def test_a_proposed_grid_stays_in_the_possible_range():
    frame = pd.DataFrame({"nusa": [0, 4, 4], "rt5v": [0, 1.2, 1.2], "density_dfg": [20, 30, 40]})
    grid = resolve({"features": propose_grid(frame, ["nusa", "rt5v"], 2)}).features
    assert list(grid.values()) == [[1, 4], [0, 1]]
    with pytest.raises(InputError, match="from 0 to 1"):
        propose_grid(frame, ["density_dfg"])


@pytest.mark.parametrize("generator", read_usual_ranges())
def test_every_built_in_feature_has_a_usual_range_inside_its_possible_one(generator):
    assert read_usual_ranges()[generator].keys() == MEANINGS.keys()
    for feature in BUILT_IN:
        usual = find_feature(feature.name).usual[generator]
        assert usual.low <= usual.high and feature.can_be(usual.low) and feature.can_be(usual.high)
        assert usual.draws >= 30 and usual.small_logs != feature.fast


@pytest.mark.parametrize("generator", read_usual_ranges())
def test_fresh_draws_mostly_fall_inside_the_usual_range(generator):
    values = np.array(list(map(Profiler(FAST), drawn(generator, 150, SEED + 1)))).round(9)
    spans = [feature.usual[generator] for feature in FAST]
    inside = (values >= [span.low for span in spans]) & (values <= [span.high for span in spans])
    shares = inside.sum(axis=0) / np.isfinite(values).sum(axis=0)
    assert shares.min() > 0.8, FAST[shares.argmin()].name
    assert np.median(shares) < 0.97

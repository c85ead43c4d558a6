from itertools import combinations, permutations

import numpy as np
import pytest

from shaining import (
    InputError,
    Log,
    Metric,
    Results,
    compute_features,
    evaluate,
    explain,
    load_study,
    save_study,
)
from shaining.analyses.explanation import explanation
from shaining.logs.masks import DEFAULT_MASKS, Thresholds
from shaining.studies.kinds.features import features_spec
from shaining.studies.kinds.masks import mask_effects, masks_spec
from shaining.studies.request import FeaturesRequest, MasksRequest
from tests.library.parts import identity, mean_length, mined_events, scored_events
from tests.logs.plain_masks import masked

NAMES = list(DEFAULT_MASKS)
TRACES = (
    ["abc"] * 30 + ["abbc"] * 20 + ["ac"] * 10 + ["axc", "axc", "cab", "cab", "acb", "abcabcabc", "abcabcabc"]
)
LOG = Log.from_traces(TRACES)


def test_contributions_are_the_mean_over_all_orders_and_add_up_to_the_change(quiet):
    def events(names):
        return sum(map(len, masked(TRACES, Thresholds().of(names))))

    found = explain(LOG, miners=[identity], metrics=[mined_events], **quiet).explanation
    (result,) = found.results
    known = {frozenset(order[:n]): None for order in permutations(NAMES) for n in range(6)}
    v = {names: events(names) for names in known}
    for name in NAMES:
        before = [frozenset(order[: order.index(name)]) for order in permutations(NAMES)]
        assert result.contributions[name] == pytest.approx(np.mean([v[s | {name}] - v[s] for s in before]))
    assert (result.measured, result.empty, result.masked) == (LOG.n_events, LOG.n_events, events(NAMES))
    assert sum(result.contributions.values()) == pytest.approx(result.masked - result.measured)
    assert {
        m.mask: (round(m.traces_removed * 67), round(m.events_removed * LOG.n_events)) for m in found.masks
    } == {
        "rare_variants": (1, 3),
        "rare_activities": (0, 2),
        "rare_starts": (2, 6),
        "length_outliers": (2, 18),
        "repeats": (0, 20),
    }


def test_masks_that_name_activities_give_the_values_of_an_evaluation(quiet):
    # The first two masks leave the same log to mine, but only the named activity is left out of the scoring.
    masks = {"rare_activities": 0.05, "drop_activities": ["x"], "keep_activities": list("acx")}
    asked = {"miners": ["inductive"], "metrics": ["fitness", "generalization"], **quiet}
    for metrics in (["fitness"], ["fitness", "generalization"]):
        found = explain(LOG, masks=masks, **asked | {"metrics": metrics}).explanation
        for name, value in masks.items():
            scores = evaluate(LOG, masks={name: value}, **asked).iloc[0]
            for result in found.results:
                assert result.measured + result.alone[name] == pytest.approx(scores[result.metric])
    assert found.results[0].alone["rare_activities"] < found.results[0].alone["drop_activities"] == 0
    assert "left out of the scoring too" in found.notes[0]


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_the_best_combination_follows_the_metric_and_has_no_idle_mask(quiet, higher_is_better):
    masks = {"top_variants": 3, "rare_ends": 0.04, "repeats": True, "rare_pairs": 0.2}
    metric = Metric("length", mean_length, higher_is_better=higher_is_better)
    found = explain(LOG, miners=[identity], metrics=[metric], masks=masks, **quiet).explanation
    (best,), (result,) = found.best, found.results
    subsets = [dict(own) for n in range(5) for own in combinations(masks.items(), n)]
    lengths = [np.mean([len(trace) for trace in masked(TRACES, own)]) for own in subsets]
    assert result.alone == pytest.approx(dict(zip(masks, np.subtract(lengths[1:5], lengths[0]), strict=True)))
    assert result.alone != pytest.approx(result.contributions)
    at = np.argmax(lengths) if higher_is_better else np.argmin(lengths)
    assert (best.masks, best.value) == (subsets[at], pytest.approx(lengths[at]))
    assert best.masks and best.log_id == Log.from_traces(masked(TRACES, best.masks)).id


@pytest.mark.parametrize(("high", "helps"), [(10, True), (1000, False)])
def test_no_mask_is_named_for_a_negligible_gain(quiet, high, helps):
    metric = Metric("length", mean_length, higher_is_better=False, low=0, high=high)
    found = explain(LOG, miners=[identity], metrics=[metric], masks=["repeats"], **quiet).explanation
    assert -1 < found.results[0].alone["repeats"] < -0.1
    assert list(found.best[0].masks) == ["repeats"] * helps


def test_deleting_data_earns_nothing_unless_asked_for(quiet):
    asked = {"miners": [identity], "metrics": [scored_events], **quiet}
    assert (explain(LOG, **asked).contributions()[NAMES] == 0).all(axis=None)
    assert (explain(LOG, score_on="masked", **asked).contributions()[NAMES] < 0).all(axis=None)


@pytest.mark.parametrize(
    ("traces", "thresholds", "dropped"),
    [
        (["ab", "ba", "abc"], {}, {"rare_variants": "It would leave no events."}),
        (
            ["a", "a", "a", "bc", "bd", "be", "bf"],
            {"start_share": 0.5},
            {"rare_variants": "With the other masks it would leave no events."},
        ),
    ],
)
def test_a_mask_that_would_leave_nothing_is_dropped_and_named(traces, thresholds, dropped):
    request = MasksRequest(kind="masks", log_id="x", thresholds=thresholds)
    spec = masks_spec(request, mask_effects(Log.from_traces(traces), request))
    assert {effect.mask: effect.dropped for effect in spec.masking.effects if effect.dropped} == dropped
    assert (set(spec.features), spec.max_players) == (set(NAMES) - set(dropped), 4)


def test_a_features_study_plays_the_logs_own_values_in_a_space_of_its_size():
    values = compute_features(LOG)
    spec = features_spec(
        FeaturesRequest(kind="features", log_id="x", generator={"name": "native"}), LOG, values
    )
    assert spec.features == {name: [value] for name, value in values.items()}
    assert spec.max_players == 2
    assert spec.generator.traces[0] < LOG.n_cases < spec.generator.traces[1] < 2 * LOG.n_cases
    request = FeaturesRequest(kind="features", log_id="x", generator={"name": "native", "traces": [5, 6]})
    own = features_spec(request, LOG, values).generator
    assert (own.traces, own.activities) == ([5, 6], spec.generator.activities)


def test_the_realistic_prior_stays_whole_and_grows_to_hold_the_log():
    def space(log):
        return features_spec(FeaturesRequest(kind="features", log_id="x"), log, {"n_traces": 9}).generator

    assert (space(LOG).name, space(LOG).traces, space(LOG).activities) == (
        "realistic",
        [100, 50_000],
        [3, 150],
    )
    assert space(Log.from_traces([map(str, range(200))])).activities == [3, 300]


def test_a_large_log_gets_fewer_draws_unless_their_number_is_given():
    def draws(times, **options):
        request = FeaturesRequest(kind="features", log_id="x", generator={"name": "native"}, **options)
        return features_spec(request, Log.from_traces(TRACES * times), compute_features(LOG)).max_draws

    assert draws(200) < draws(20) < draws(1)
    assert draws(200, max_draws=50_000) == 50_000


def test_a_features_study_of_its_own_predicts_a_known_metric_and_names_what_is_undefined(quiet, tmp_path):
    log = Log.from_traces(["abc", "acb", "ab", "bcad"] * 10)
    asked = {"miners": [identity], "metrics": [mean_length], "search_draws": 0, **quiet}
    features = ["trace_len_mean", "nusa", "svo"]
    results = explain(
        log, "features", features=features, generator={"name": "native"}, max_draws=300, **asked
    )
    found = results.explanation
    assert {f.feature: (f.status, f.value) for f in found.features} == {
        "trace_len_mean": ("explained", 3),
        "n_unique_start_activities": ("explained", 2),
        "skewness_variant_occurrence": ("undefined", None),
    }
    (result,) = found.results
    assert (result.measured, found.source) == (3, None)
    assert result.expected == pytest.approx(3, abs=0.3)
    assert result.empty + sum(result.contributions.values()) == pytest.approx(result.expected)

    small = explain(
        log, "features", features=["n_traces"], generator={"traces": [10, 20]}, max_draws=100, **asked
    )
    assert [feature.status for feature in small.explanation.features] == ["out_of_reach"]
    assert [(r.measured, r.expected_cause) for r in small.explanation.results] == [(3, "out_of_range")]
    save_study(results.study, tmp_path / "study.zip", summaries=False)
    assert explanation(Results(load_study(tmp_path / "study.zip"))) == found


@pytest.mark.parametrize(
    ("traces", "options", "cause"),
    [
        ([[]], {}, "no events"),
        (["ab"], {"kind": "mask"}, "Did you mean 'masks'"),
        (["ab"], {"thresholds": {"start_share": 5}}, "thresholds.start_share"),
        (["ab"], {"kind": "features", "features": ["svo"]}, "no value for skewness"),
        (["ab"], {"kind": "features", "features": ["nusa"], "max_players": 2}, "Set max_players to 1"),
    ],
)
def test_what_cannot_be_explained_is_refused(traces, options, cause, quiet):
    with pytest.raises(InputError, match=cause):
        explain(Log.from_traces(traces), **options, **quiet)

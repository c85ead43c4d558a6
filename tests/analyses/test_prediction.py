"""Lookups in studies whose logs have feature values. The logs are made up, so that the truth is known."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeCV

from shaining.analyses.prediction.conditional import ConditionalMeans
from shaining.analyses.prediction.regression import Predictor
from shaining.generators.targets import as_sample, coalitions_met
from shaining.results import Results
from shaining.specs.kinds import GridSpec
from shaining.specs.parts import MinerSpec, Scale
from shaining.specs.sample import SampledLog
from shaining.specs.study import CAUSE_CODES, MEASURED, Study

PLAYERS, METRICS = ["a", "b", "idle"], ["smooth", "size", "constant", "sound", "patchy"]


def draw(n, rng):
    """Features and metrics. `twin` follows `a`, and `patchy` is measured only where `a` is low."""
    a, b, idle, hidden = rng.normal(size=(4, n))
    features = np.exp(np.column_stack([a, b, idle, hidden, a + 0.1 * rng.normal(size=n)]))
    noise = rng.normal(size=n)
    smooth = 2 * a - b + np.tanh(hidden) + noise * np.where(b > 0, 0.6, 0.1)
    metrics = smooth, 20 * np.exp(a + 0.1 * noise), np.ones(n), noise < b, np.where(a < 0, noise, np.nan)
    return features, np.column_stack(metrics)


def study_of(n, seed=0):
    features, metrics = draw(n, np.random.default_rng(seed))
    spec = GridSpec(
        features=dict.fromkeys(PLAYERS, (0.5, 2.0)),
        edges=dict.fromkeys(PLAYERS, (None, 1.0, None)),
        predictors=["hidden", "twin"],
        max_players=2,
        miners=[MinerSpec(name="m", label="m")],
        metrics=METRICS,
        scales={
            "size": Scale(higher_is_better=False, low=0),
            "sound": Scale(higher_is_better=True, low=0, high=1),
        },
    )
    logs = [SampledLog(f"log-{at}", "base", None) for at in range(n)]
    sample = as_sample(logs, [coalitions_met(spec, own) for own in features], list(features))
    states = np.where(np.isnan(metrics), CAUSE_CODES["budget"], MEASURED).astype(np.int8)
    return Results(Study(spec, sample, metrics[:, None], states[:, None]))


@pytest.fixture(scope="module")
def predicting():
    return study_of(2000)


def at(a=0.0, b=0.0, idle=0.0, hidden=0.0, twin=None):
    logs = {"a": a, "b": b, "idle": idle, "hidden": hidden, "twin": a if twin is None else twin}
    return {name: float(np.exp(value)) for name, value in logs.items()}


def test_it_is_scikit_learns_kernel_ridge_and_its_errors_are_those_of_leaving_one_out():
    features, metrics = draw(250, np.random.default_rng(1))
    predictor = Predictor(features, metrics[:, [0, 4]], [None, None])
    points = predictor.coordinates(features)
    np.testing.assert_allclose(
        points, (np.log(features) - np.log(features).mean(0)) / np.log(features).std(0), atol=1e-3
    )
    kernels = Nystroem(gamma=0.25 / 5, n_components=250).fit_transform(points)
    basis = np.column_stack([kernels, 0.3 * points, np.full(250, 10)])
    for column, target in enumerate(metrics[:, [0, 4]].T):
        known = ~np.isnan(target)
        ridge = RidgeCV([0.2], fit_intercept=False, store_cv_results=True)
        ridge.fit(basis[known], target[known] - target[known].mean())
        ours = [predictor(own).value[column] for own in features[known][:10]]
        np.testing.assert_allclose(ours, ridge.predict(basis[known][:10]) + target[known].mean(), atol=1e-3)
        np.testing.assert_allclose(predictor._errors[known, column] ** 2, ridge.cv_results_[:, 0], atol=1e-3)


def test_intervals_hold_nine_in_ten_fresh_logs_and_are_wider_where_there_is_more_noise(predicting):
    features, truth = draw(300, np.random.default_rng(2))
    names = predicting.study.spec.kept_features
    found = [predicting.lookup(dict(zip(names, own, strict=True))).expected for own in features]
    low, value, high = (
        np.array([[getattr(r, key) for r in rows] for rows in found], float)
        for key in ("low", "value", "high")
    )
    answered = ~np.isnan(value[:, 0])
    assert answered.mean() > 0.97
    inside = ((low <= truth) & (truth <= high))[answered].mean(axis=0)
    assert inside[:2] == pytest.approx([0.9, 0.9], abs=0.05)
    assert inside[2] == 1 and inside[3] > 0.88
    widths = (high - low)[:, 0]
    assert np.nanmean(widths[features[:, 1] > 2]) > 2 * np.nanmean(widths[features[:, 1] < 0.5])
    assert np.nanmean(np.abs(value[:, 1] / truth[:, 1] - 1)) < 0.1


@pytest.mark.parametrize("baseline", ["prior", "zero"])
@pytest.mark.parametrize("given", [["a", "b", "idle", "hidden", "twin"], PLAYERS, ["b"], ["a", "hidden"]])
def test_contributions_add_up_from_the_baseline_to_the_value(predicting, baseline, given):
    found = predicting.lookup({name: at(-1, 0.5, 1, 1)[name] for name in given}, baseline=baseline)
    utilities = predicting.utilities(coalition="").set_index("metric")["value"]
    for row in found.expected:
        shares = {c.feature: c.shapley_value for c in found.contributions if c.metric == row.metric}
        assert ("other_features" in shares) == ("hidden" in given)
        assert row.baseline_value == (utilities[row.metric] if baseline == "prior" else 0)
        assert row.baseline_value + sum(shares.values()) == pytest.approx(row.value, abs=1e-9)


def test_each_feature_gets_about_its_own_effect(predicting):
    found = predicting.lookup(at(1, 1, 0.5, -1), metric=["smooth", "constant"])
    shares = {c.feature: c.shapley_value for c in found.contributions if c.metric == "smooth"}
    assert found.expected[0].value == pytest.approx(1 - np.tanh(1), abs=0.15)
    assert shares == pytest.approx({"a": 2, "b": -1, "idle": 0, "other_features": -np.tanh(1)}, abs=0.3)
    assert {
        (c.ci_low, c.shapley_value, c.ci_high) for c in found.contributions if c.metric == "constant"
    } == {(0, 0, 0)}


def test_the_shares_are_the_mean_over_all_orders_of_weighted_means():
    rng = np.random.default_rng(3)
    points, point = rng.normal(size=(203, 3)), np.array([0.5, -1, 0.2])
    target = np.where(rng.random(203) < 0.2, np.nan, points[:, 0] * points[:, 1] + 1e9)

    def v(players):
        weights = np.exp(-0.5 * ((points - point)[:, players] ** 2).sum(axis=1) / 203 ** (-1 / 4))
        return np.average(target[~np.isnan(target)], weights=weights[~np.isnan(target)])

    orders = list(map(list, permutations(range(3))))
    plain = [np.mean([v(o[: o.index(p) + 1]) - v(o[: o.index(p)]) for o in orders]) for p in range(3)]
    found = ConditionalMeans(points, target[:, None]).shares(point, np.array([v([])]), np.array([1e9]), True)
    assert found.value[:, 0] == pytest.approx([*plain, 1e9 - v([0, 1, 2])], abs=1e-5)


def test_with_many_players_sampled_orders_still_add_up_and_find_the_one_that_counts():
    points = np.random.default_rng(4).normal(size=(3000, 1)) * np.eye(1, 12, 5)
    means = ConditionalMeans(points, points[:, 5:6])
    found = means.shares(np.eye(12)[5], points[:, 5:6].mean(axis=0), np.ones(1), True).value[:, 0]
    assert found.sum() == pytest.approx(1 - points[:, 5].mean())
    assert np.flatnonzero(np.abs(found[:12]) > 1e-4).tolist() == [5]


def test_an_idle_feature_is_mostly_unclear():
    def is_clear(seed):
        rng = np.random.default_rng(seed)
        points, target = rng.normal(size=(400, 3)), rng.normal(size=(400, 1))
        found = ConditionalMeans(points, target).shares(
            rng.normal(size=3) / 2, target.mean(0), np.zeros(1), True
        )
        return np.abs(found.value[:3]) > found.half_width[:3]

    assert 0.01 < np.mean([is_clear(seed) for seed in range(150)]) < 0.1


@pytest.mark.parametrize(
    ("values", "cause", "note"),
    [
        (at(hidden=6), "out_of_range", "hidden is 403.4, and the study has 0.0"),
        (at(a=2.5, twin=-2.5), "far_from_all", "their combination"),
        ({"a": None}, "no_features", "says nothing"),
    ],
)
def test_a_log_unlike_the_studys_gets_no_number_and_the_reason(predicting, values, cause, note):
    found = predicting.lookup(values)
    assert {(row.value, row.low, row.high, row.cause) for row in found.expected} == {
        (None, None, None, cause)
    }
    assert found.contributions == []
    assert note in found.notes[0]


def test_a_metric_that_logs_like_this_one_lack_gets_no_number(predicting):
    low, high = (predicting.lookup(at(a=a), metric=["smooth", "patchy"]) for a in (-2, 2))
    assert [(row.cause, row.share_measured) for row in low.expected] == [(None, 1)] * 2
    assert [row.cause for row in high.expected] == [None, "too_few_logs"]
    assert [row.model_dump()["often_unmeasured"] for row in high.expected] == [False, True]
    assert {c.metric for c in high.contributions} == {"smooth"}


def test_a_study_with_few_logs_gives_no_number_beyond_them_though_its_bins_have_no_bound():
    few = study_of(15)
    assert few.lookup({"a": 1.1}, metric="smooth").expected[0].value is not None
    assert few.lookup({"a": 400}, metric="smooth").expected[0].cause == "out_of_range"


def test_a_metric_of_any_size_has_intervals(predicting):
    huge = Results(replace(predicting.study, values=predicting.study.values * 1e290))
    plain, scaled = (each.lookup(at(1), metric="smooth") for each in (predicting, huge))
    assert scaled.expected[0].spread == pytest.approx(1e290 * plain.expected[0].spread)
    assert scaled.contributions[0].ci_low == pytest.approx(1e290 * plain.contributions[0].ci_low, rel=1e-4)


def test_a_value_is_matched_with_its_bin(predicting):
    found = predicting.lookup({"a": 1, "b": 0.99, "idle": 9})
    assert [match.feature_value for match in found.matched] == [2, 0.5, 2]
    assert "2 of the study's 5 features" in found.notes[-1]

"""The attribution `marginal`, and the check of conditional verdicts against it, on planted metrics."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingRegressor
from statsmodels.regression.linear_model import OLS
from threadpoolctl import threadpool_limits

from benchmarks.planting import Planted, planted_study, true_effects, true_utilities
from shaining.analyses.marginal.ridge import fit_ridge
from shaining.archive import load_real_life
from shaining.games.lattice import format_coalition, parse_coalition
from shaining.generators.targets import as_sample, meeting
from shaining.metrics import Cause
from shaining.results import Results
from shaining.specs.kinds import GridSpec
from shaining.specs.parts import MinerSpec, Scale
from shaining.specs.sample import SampledLog
from shaining.specs.study import CAUSE_CODES, MEASURED, Study
from shaining.studies.join import JoinRequest, joined

ACTIVITIES = "n_unique_activities"
BOTH = pytest.mark.parametrize("attribution", ["marginal", "conditional"])


def features(n=1200, seed=0):
    """`b` goes with `a`, and `c` with neither."""
    a, b, c = np.random.default_rng(seed).normal(size=(3, n))
    return pd.DataFrame({"a": a, "b": 0.8 * a + 0.6 * b, "c": c})


def results_of(logs, *scores, noise=0.3, max_players=2, scale=None, seed=0):
    """Each of the scores is one miner's. NaN is a timeout."""
    spec = GridSpec(
        features={name: [-1, 0, 1] for name in logs},
        tolerance=dict.fromkeys(logs, 0.5),
        max_players=max_players,
        miners=[MinerSpec(name=f"m{at}", label=f"m{at}") for at in range(len(scores))],
        metrics=["score"],
        scales={"score": scale or Scale(higher_is_better=True)},
        base_sample=len(logs),
        attribution="marginal",
    )
    coalitions = [np.flatnonzero(met) for met in meeting(spec, logs.to_numpy()).T]
    sampled = [SampledLog(str(at), "base", None) for at in range(len(logs))]
    values = np.column_stack(scores)[..., None]
    values = values + np.random.default_rng(seed + 100).normal(0, noise, values.shape)
    states = np.where(np.isnan(values), CAUSE_CODES[Cause.TIMEOUT], MEASURED).astype(np.int8)
    return Results(Study(spec, as_sample(sampled, coalitions, list(logs.to_numpy())), values, states))


def verdicts(results, **filters):
    return results.findings(**filters).set_index("feature")


@pytest.fixture(scope="module")
def by_activities():
    return Results(planted_study(Planted({ACTIVITIES: "logarithm"}), noise=0, seed=7))


def test_a_metric_of_the_number_of_activities_is_credited_to_it_alone(by_activities):
    found = verdicts(by_activities)
    assert found.loc[ACTIVITIES, "share"] > 0.97
    assert found.loc[ACTIVITIES, ["trend", "leads"]].tolist() == ["rises", True]
    assert not by_activities.correlations().set_index("feature").drop(ACTIVITIES)["significant"].any()
    assert by_activities.ranking().iloc[0][["feature", "significant"]].tolist() == [ACTIVITIES, True]


@BOTH
def test_features_without_effect_get_no_verdict_under_either_attribution(by_activities, attribution):
    idle = verdicts(by_activities, attribution=attribution).drop(ACTIVITIES)
    assert idle["trend"].isna().all()
    assert set(idle["effect"]) == {"unclear"}
    spots = by_activities.portfolio(attribution=attribution).query("kind == 'weak_spot'")
    assert spots[["feature", "worse_when"]].to_numpy().tolist() == [[ACTIVITIES, "low"]]


def test_the_papers_method_keeps_its_numbers_and_says_where_its_trends_come_from(by_activities):
    assert by_activities.importance(attribution="conditional").iloc[0]["share"] < 0.4
    idle = by_activities.correlations(attribution="conditional").set_index("feature").drop(ACTIVITIES)
    assert idle["significant"].all()
    assert set(idle["held_equal"]) == {"vanishes"}
    assert idle["note"].str.contains("activities").all()


@BOTH
def test_the_number_of_cases_is_held_equal_though_it_is_no_player(attribution):
    results = Results(planted_study(Planted({"n_traces": "logarithm"}), noise=0.1, seed=7, n_logs=1500))
    assert results.correlations(attribution="conditional")["significant"].any()
    assert set(verdicts(results, attribution=attribution)["effect"]) == {"unclear"}


def test_adjusted_utilities_and_effects_match_the_plain_definition():
    planted = Planted({"rework_share": "line", "mean_branching": "logarithm"}, product=True)
    results = Results(planted_study(planted, noise=0.2, seed=7, n_logs=3000))
    adjusted, measured = results.utilities()[["adjusted_value", "value"]].to_numpy().T
    truth, spread = true_utilities(planted, results.study), results.study.values.std()
    assert np.array_equal(np.isnan(adjusted), np.isnan(measured))
    assert np.nanmean(np.abs(adjusted - truth)) < 0.04 * spread < np.nanmean(np.abs(measured - truth)) / 4
    effects = results.effects().set_index(["feature", "feature_value"])
    assert true_effects(planted, results.study).between(effects["ci_low"], effects["ci_high"]).mean() > 0.9
    assert (effects["ci_high"] - effects["ci_low"]).max() < 0.25 * spread
    strongest = results.interactions().nlargest(1, "mean_abs_interaction").iloc[0]
    assert {strongest["feature"], strongest["other_feature"]} == set(planted.shapes)


@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_shapley_values_follow_exactly_from_the_adjusted_values(baseline):
    logs = features(400)
    results = results_of(logs, logs.a * logs.c + logs.b, max_players=3)
    worth = results.utilities(baseline=baseline).set_index("coalition")["adjusted_value"].to_dict()
    worth[""] *= baseline == "prior"
    rows = results.shapley(baseline=baseline)
    assert len(rows) > 30
    for row in rows.itertuples():
        game, gains = parse_coalition(row.game), []
        for order in permutations(game):
            before = {name: game[name] for name in order[: order.index(row.feature)]}
            after = before | {row.feature: row.feature_value}
            gains.append(worth[format_coalition(after)] - worth[format_coalition(before)])
        assert row.shapley_value == pytest.approx(np.mean(gains), abs=1e-12)


def test_unpenalised_weights_and_their_errors_are_those_of_statsmodels():
    random = np.random.default_rng(0)
    rows = np.column_stack([np.ones(2000), features(2000)])
    target = rows @ [0, 1, -0.5, 0] + random.normal(size=2000) * np.abs(rows[:, 3])
    target /= target.std()
    found = fit_ridge(rows.T @ rows, target @ rows, 2000, np.arange(4), np.ones(4, bool))
    peer = OLS(target, rows).fit(cov_type="HC0")
    errors = found.errors(rows.T * (target - rows @ found.weights))
    assert found.weights == pytest.approx(peer.params, abs=1e-3)
    assert np.linalg.norm(errors, axis=1) == pytest.approx(peer.bse, rel=0.01)
    assert found.noise == pytest.approx(peer.scale, rel=0.01)


@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_standard_errors_match_the_scatter_between_studies(baseline):
    rows = []
    for seed in range(25):
        logs = features(200, seed)
        results = results_of(logs, logs.a + 0.5 * logs.c**2, noise=1, seed=seed)
        rows.append(results.shapley(baseline=baseline, game={"a": 1, "c": -1}))
    by_feature = pd.concat(rows).groupby("feature")
    assert (by_feature["std_error"].mean() / by_feature["shapley_value"].std()).between(0.75, 1.7).all()


@pytest.mark.parametrize(("own_effect", "verdict"), [(-0.2, "reverses"), (0, "vanishes"), (0.2, "holds")])
def test_a_conditional_trend_is_stated_only_if_the_features_own_effect_agrees(own_effect, verdict):
    logs = features()
    results = results_of(logs, logs.a + own_effect * logs.b)
    trend = results.correlations(attribution="conditional", feature="b").iloc[0]
    assert trend["significant"] and trend["rho"] > 0.5
    assert (trend["held_equal"], trend["reversed_by"]) == (verdict, "a" if verdict == "reverses" else None)
    assert verdicts(results, attribution="conditional").loc["b", "trend"] == {"holds": "rises"}.get(verdict)
    assert verdicts(results).loc["b", "trend"] == {"holds": "rises", "reverses": "falls"}.get(verdict)


def test_a_feature_that_leads_only_by_borrowed_credit_is_no_leader():
    logs = features(3000).assign(d=np.random.default_rng(5).normal(size=3000))
    logs["b"] = 0.62 * (logs.a + logs.c) + 0.5 * logs.pop("d")
    results = results_of(logs, logs.a + logs.c + 1.1 * logs.b, noise=3, max_players=1)
    found = verdicts(results, attribution="conditional")
    assert (found.index[0], found["effect"].iloc[0]) == ("b", "clear")
    assert not found["leads"].any()
    assert "does not lead" in found.loc["b", "note"]


def test_a_step_at_the_end_of_the_range_is_a_trend():
    results = Results(planted_study(Planted({"detour_share": "late step"}), noise=0.5, seed=3, n_logs=500))
    assert verdicts(results)["trend"].dropna().to_dict() == {"detour_share": "rises"}


def test_under_versus_only_the_feature_in_which_two_miners_differ_has_an_effect():
    logs = features()
    found = verdicts(results_of(logs, 3 * logs.a - logs.b, 3 * logs.a), miner="m0", versus="m1")
    assert found["trend"].dropna().to_dict() == {"b": "falls"}
    assert found.loc["b", "share"] > 0.9


def test_a_feature_that_the_others_explain_gets_words_in_place_of_numbers():
    logs = features()
    logs["b"] = np.sinh(logs.a) + 0.05 * logs.b
    results = results_of(logs, 2 * logs.a + 0.5 * logs.c)
    for table, column in [("importance", "share"), ("effects", "ci_low"), ("shapley", "shapley_value")]:
        rows = results.table(table)
        assert rows[column].isna().equals(rows["feature"] != "c")
        assert rows.loc[rows["feature"] != "c", "note"].str.contains("95 %").all()
    assert results.interactions()["mean_interaction"].isna().all()
    assert set(results.ranking()["feature"]) == {"c"}
    for attribution in ("marginal", "conditional"):
        found = verdicts(results, attribution=attribution)
        assert found["effect"].to_dict() == {"a": "entangled", "b": "entangled", "c": "clear"}
        assert found["trend"].dropna().to_dict() == {"c": "rises"}
        assert not found["leads"].any()
    looked_up = results.lookup({"a": 1, "b": 1.2, "c": 1})
    shares = {row.feature: row.shapley_value for row in looked_up.contributions}
    assert (shares["a"], shares["b"], shares["c"]) == (None, None, pytest.approx(0.5, abs=0.1))
    assert shares["other_features"] == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_a_lookup_gives_each_feature_its_own_term(baseline):
    logs = features()
    results = results_of(logs, 5 + 2 * logs.a + logs.a * logs.c, noise=0.1)
    found = results.lookup({"a": 1, "b": 1, "c": -1}, baseline=baseline)
    shares, (expected,) = {row.feature: row for row in found.contributions}, found.expected
    level = 5 / 3 * (baseline == "zero")
    for name, truth in {"a": 1.5, "b": 0, "c": -0.5}.items():
        assert shares[name].ci_low < truth + level < shares[name].ci_high < truth + level + 0.35
    total = sum(row.shapley_value for row in found.contributions)
    assert expected.baseline_value + total == pytest.approx(expected.value)
    borrowed = results.lookup({"a": 1, "b": 1, "c": -1}, attribution="conditional", feature="b")
    assert borrowed.contributions[0].shapley_value > 0.3


def test_undefined_features_and_failed_logs_take_no_credit():
    logs = features()
    scores = (logs.a + logs.c.gt(1.2) * 3).mask(logs.b > 1.3)
    logs["c"] = logs.c.mask(logs.c > 1.2)
    found = verdicts(results_of(logs, scores, np.full(len(logs), np.nan)))
    assert found["trend"].dropna().to_dict() == {"a": "rises"}
    assert found.loc["b", "share"] < 0.05


def test_no_adjusted_value_leaves_the_metrics_range():
    logs = features()
    scores = (0.5 + logs.a - logs.b).clip(0, 1)
    results = results_of(logs, scores, noise=0, scale=Scale(higher_is_better=True, low=0, high=1))
    assert results.utilities()["adjusted_value"].agg(["min", "max"]).tolist() == [0, 1]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.sampled_from([1e-9, -3.0, 1e12]), st.integers(60, 200), st.integers(1, 3))
def test_the_unit_and_the_zero_of_a_metric_change_no_share_and_no_verdict(seed, unit, n, max_players):
    logs = features(n, seed)
    scores = logs.a + np.random.default_rng(seed).normal(size=n)
    found = results_of(logs, scores, unit * (scores + 7), noise=0, max_players=max_players).findings()
    first, second = (rows.reset_index() for _, rows in found.groupby("miner"))
    assert first["share"].to_numpy() == pytest.approx(second["share"].to_numpy(), abs=1e-3)
    assert first["effect"].equals(second["effect"])


def test_a_trend_reverses_by_the_number_of_activities_also_where_that_is_no_player():
    request = JoinRequest(
        miners=["alpha"], against=["ilp"], metrics=["size"], features=["either_order_share"]
    )
    results = Results(joined(load_real_life(), "real-life", request))
    assert results.correlations(miner="ilp", attribution="conditional")["reversed_by"].tolist() == [
        ACTIVITIES
    ]


@pytest.mark.parametrize("miner", ["inductive", "split"])
def test_real_life_agrees_with_the_partial_dependence_of_boosted_trees(miner):
    study = load_real_life()
    spec, base = study.spec, slice(study.spec.base_sample)
    logs = pd.DataFrame(study.sample.feature_values[base], columns=spec.kept_features)
    logs = logs[[*spec.features, "n_traces"]]
    scores = study.values[base, spec.labels.index(miner), spec.metrics.index("precision")]
    results, known = Results(study), ~np.isnan(scores)
    stated = results.findings(miner=miner, metric="precision").dropna(subset="trend")
    assert len(stated) > 3
    with threadpool_limits(1):
        trees = HistGradientBoostingRegressor(random_state=0).fit(logs[known], scores[known])
        for row in stated.itertuples():
            low, *_, high = sorted(spec.features[row.feature])
            ends = [trees.predict(logs[:1000].assign(**{row.feature: at})).mean() for at in (low, high)]
            ours = results.effects(miner=miner, metric="precision", feature=row.feature)["mean_shapley"]
            assert row.trend == ("rises" if ends[1] > ends[0] else "falls")
            assert ours.iloc[-1] - ours.iloc[0] == pytest.approx(ends[1] - ends[0], abs=0.07)

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from benchmarks.synthetic import synthetic_study
from shaining.analyses.statistics.permutations import _among, max_t
from shaining.analyses.tables.portfolio import smallest_sets
from shaining.analyses.tables.ranking import _textbook_test
from shaining.games.lattice import format_coalition
from shaining.metrics import Cause
from shaining.results import Results

CELL = ["miner", "metric"]
GRID = {"a": range(5), "b": range(5), "c": range(5)}
CAUSES = ["unreached", "pending", *map(str, Cause)]


@pytest.mark.parametrize("baseline", ["prior", "zero"])
@pytest.mark.parametrize(("name", "keys"), [("importance", []), ("effects", ["feature_value"])])
def test_means_are_those_of_the_shapley_rows(results, name, keys, baseline):
    keys = [*CELL, "feature", *keys]
    values = results.shapley(baseline=baseline).groupby(keys)["shapley_value"]
    found = results.table(name, baseline=baseline).set_index(keys).sort_index()
    size = values.agg(lambda column: column.abs().mean())
    assert found["n_games"].equals(values.size())
    assert_allclose(found["mean_shapley"], values.mean())
    assert_allclose(found["mean_abs_shapley"], size)
    assert_allclose(found["share"], size / size.groupby(CELL).transform("sum"))
    assert set(found["baseline"]) == {baseline}


def test_noise_floor_and_intervals_match_a_simulation_of_noise(results):
    """The same logs with fresh noise, many times over."""
    random, cell = np.random.default_rng(1), {"miner": "split", "metric": "precision"}

    def noisy():
        values = results.study.values * 0 + random.normal(size=results.study.values.shape)
        return Results(replace(results.study, values=values))

    runs = pd.concat([noisy().shapley(**cell).assign(run=run) for run in range(150)])
    found = (
        pd.concat([noisy().importance(**cell) for _ in range(8)]).groupby("feature").mean(numeric_only=True)
    )
    assert_allclose(
        found["noise_floor"], runs["shapley_value"].abs().groupby(runs["feature"]).mean(), rtol=0.1
    )
    error = runs.groupby(["feature", "run"])["shapley_value"].mean().groupby("feature").std()
    assert_allclose((found["ci_high"] - found["ci_low"]) / 2, 2.1 * error, rtol=0.2)  # t, not z


@pytest.mark.parametrize("rounded", [False, True])
def test_rho_and_its_naive_p_value_are_scipys_also_with_ties(results, rounded):
    if rounded:
        results = Results(replace(results.study, values=results.study.values.round()))
    values = results.shapley().round({"shapley_value": 10}).groupby([*CELL, "feature"])
    for row in results.correlations().itertuples():
        own = values.get_group((row.miner, row.metric, row.feature))
        rho, p_value = stats.spearmanr(own["feature_value"], own["shapley_value"])
        assert (row.rho, row.p_naive) == pytest.approx((rho, p_value))
        assert row.band == ("none", "weak", "moderate", "strong")[sum(abs(rho) > e for e in (0.1, 0.3, 0.5))]


def test_verdicts_repeat_and_rho_does_not_depend_on_the_baseline(results):
    again = Results(results.study).correlations(baseline="zero")
    assert_allclose(again[["rho", "p_value"]], results.correlations()[["rho", "p_value"]], atol=0.002)


def test_an_idle_feature_is_not_significant_beside_one_that_explains_nearly_all():
    def measure(at, random):
        return (at[:, 1] + random.normal(0, 0.02, len(at)))[:, None, None]

    studies = (synthetic_study(GRID, measure, miners=["x"], metrics=["size"], seed=s) for s in range(30))
    found = pd.concat([Results(study).correlations() for study in studies]).groupby("feature")["significant"]
    assert found.sum()["b"] == 30
    assert found.sum()[["a", "c"]].sum() <= 3


def test_one_extreme_log_does_not_hide_a_trend():
    def measure(at, random):
        return (at[:, 1] + random.normal(0, 0.2, len(at)) + 500 * (np.arange(len(at)) == len(at) - 1))[
            :, None, None
        ]

    results = Results(synthetic_study(GRID, measure, miners=["x"], metrics=["size"]))
    assert results.correlations(feature="b")["significant"].item()


def test_max_t_charges_for_independent_tests_but_not_for_copies():
    null = np.random.default_rng(0).normal(size=(20_000, 10))
    null[0, 0] = 2.5
    alone = 2 * stats.norm.sf(2.5)
    assert max_t(null[:, [0] * 10] * np.arange(1, 11), True) == pytest.approx([alone] * 10, rel=0.2)
    assert max_t(null, True)[0] == pytest.approx(1 - (1 - alone) ** 10, rel=0.1)
    assert max_t(-null[:, :1], False)[0] == pytest.approx(1 - alone / 2, abs=0.01)


def test_failed_logs_stay_put_and_the_others_are_permuted_uniformly():
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(7), (6000, 1)), axis=1)
    found, counts = np.unique(_among(orders, np.isin(range(7), [1, 4, 5])), axis=0, return_counts=True)
    assert (np.sort(found) == [1, 4, 5]).all()
    assert len(found) == 6
    assert stats.chisquare(counts).pvalue > 0.01


@pytest.mark.parametrize("scope", [{"metric": "size"}, {"miner": "split"}])
def test_a_ranking_has_friedmans_test_on_blocks_of_miner_metric_and_position(results, scope, capsys):
    found = Results(results.study).ranking(**scope).set_index("feature")
    assert not capsys.readouterr().out
    effects = results.effects(**scope)
    effects["position"] = effects.groupby("feature")["feature_value"].rank(method="dense")
    blocks = effects.pivot(index=[*CELL, "position"], columns="feature", values="mean_abs_shapley").dropna()
    (n, k), ranks = blocks.shape, blocks.rank(axis=1, ascending=False).mean()
    assert found["mean_rank"].to_dict() == pytest.approx(ranks.to_dict())
    first = found.iloc[0]
    assert (first["test"], first["n_blocks"]) == ("friedman", n)
    friedman = 12 * n / (k * (k + 1)) * ((ranks - (k + 1) / 2) ** 2).sum()
    assert first["p_naive"] == pytest.approx(stats.chi2.sf(friedman, k - 1))
    nemenyi = stats.studentized_range.ppf(0.95, k, np.inf) * np.sqrt(k * (k + 1) / (12 * n))
    assert first["critical_difference"] == pytest.approx(nemenyi, rel=1e-3)  # autorank interpolates a table
    close = found.index[found["mean_rank"] - first["mean_rank"] <= nemenyi][1:]
    assert sorted(first["tied_with"]) == sorted(close)


def test_two_features_of_which_one_is_always_larger_get_wilcoxons_exact_p_value():
    def steep(at, random):
        return np.tile(9 * at[:, :1, None], (1, 2, 2)) + random.normal(0, 0.01, (len(at), 2, 2))

    first = Results(synthetic_study({"a": [1, 2], "b": [1, 2]}, steep, max_players=1)).ranking().iloc[0]
    assert (first["feature"], first["mean_rank"], first["test"], first["n_blocks"]) == ("a", 1, "wilcoxon", 8)
    assert first["p_naive"] == pytest.approx(0.5**8) and np.isnan(first["critical_difference"])


def test_wilcoxons_test_of_tied_features_counts_all_patterns_of_signs_at_once(monkeypatch):
    gaps, options, plain = np.array([1, 1, 2, -2, 3, 0, 4, 4, -1, 5, 0, 6]), [], stats.permutation_test
    monkeypatch.setattr(
        stats, "permutation_test", lambda *given, **more: options.append(more) or plain(*given, **more)
    )
    spy, found = stats.permutation_test, _textbook_test(np.column_stack([10.0 + gaps, np.full(12, 10.0)]))
    ranks = stats.rankdata(np.abs(gaps[gaps != 0]))
    sums = np.array(list(product((0, 1), repeat=len(ranks)))) @ ranks
    assert found["p_naive"] == pytest.approx(np.mean(sums >= ranks[gaps[gaps != 0] > 0].sum()))
    assert [each.get("vectorized") for each in options] == [True] and stats.permutation_test is spy


def test_a_miner_and_a_metric_select_one_ranking_each(results):
    scopes = results.ranking(miner="split", metric="size")[CELL].drop_duplicates()
    assert scopes.to_numpy().tolist() == [[None, "size"], ["split", None]]


def test_robustness_normalises_per_metric_across_miners(results):
    rows = results.shapley()
    rows["scaled"] = rows.groupby("metric")["shapley_value"].transform(lambda v: (v - v.min()) / np.ptp(v))
    found, scaled = results.robustness().set_index(CELL).sort_index(), rows.groupby(CELL)["scaled"]
    assert_allclose(found["mean"], scaled.mean())
    assert_allclose(found["variance"], scaled.var(ddof=0))

    own = rows.query("miner == 'split' and metric == 'precision' and feature == 'c' and feature_value == 1")
    mapped = results.feasibility_map(miner="split", metric="precision", feature="c").iloc[0]
    assert mapped["histogram"] == np.histogram(own["scaled"], 10, (0, 1))[0].tolist()
    assert (mapped["n_games"], mapped["n_complete"]) == (27, len(own))


def test_feasibility_splits_the_coalitions_by_cause(results):
    found = results.feasibility()
    assert_allclose(found[["share", *CAUSES]].sum(axis=1), 1)
    utilities = results.utilities().query("coalition != ''")
    causes = utilities.query("miner == 'split' and metric == 'precision'")["cause"].fillna("share")
    shares = causes.value_counts(normalize=True).to_dict()
    assert {"share", "unreached", "timeout", "budget"} == set(shares)
    row = results.feasibility(miner="split", metric="precision").iloc[0]
    assert row[list(shares)].to_dict() == pytest.approx(shares)
    assert row["n_complete"] == results.shapley(miner="split", metric="precision")["game"].nunique()
    together = found.iloc[0]
    assert (together["miner"], together["metric"]) == (None, None)
    assert together["n_scored"] == (utilities.groupby("coalition")["value"].count() == 4).sum()


def test_an_interaction_is_the_mean_second_difference(results):
    cell = {"miner": "inductive", "metric": "size"}
    utility, found = results.utilities(**cell).set_index("coalition")["value"], []
    for row in results.page("shapley", None, feature="b", **cell).items:
        game = row["game"]
        if "d" in game:

            def v(*names, game=game):
                return utility[format_coalition({name: game[name] for name in names})]

            third = set(game) - {"b", "d"}
            found.append(np.mean([v("b", "d", *s) - v("b", *s) - v("d", *s) + v(*s) for s in ((), third)]))
    row = results.interactions(feature="d", **cell).set_index("feature").loc["b"]
    assert (row["n_games"], row["mean_interaction"]) == (len(found), pytest.approx(np.mean(found)))
    assert row["mean_abs_interaction"] == pytest.approx(np.abs(found).mean())


def test_the_portfolio_pairs_miners_with_different_weak_spots():
    def measure(at, random):
        """`x` and `y` fall with a, and `z` with b. Low is good for size, and high for precision."""
        return (-at[:, [0, 0, 1]] - [0, 0.5, 0])[..., None] + random.normal(0, 0.02, (len(at), 3, 2))

    results = Results(synthetic_study(GRID, measure, miners=["x", "y", "z"], draws=4000))
    for metric, side in (("precision", "high"), ("size", "low")):
        rows = results.portfolio(metric=metric)
        weak = rows.query("kind == 'weak_spot'")[["miners", "feature", "worse_when"]].to_numpy().tolist()
        assert weak == [[["x"], "a", side], [["y"], "a", side], [["z"], "b", side]]
        assert rows.query("kind == 'smallest_set'")["miners"].tolist() == [["x", "z"], ["y", "z"]]
    best = results.portfolio(metric="precision", feature="a").query("kind == 'best_miner'")
    assert best["miners"].iloc[[0, -1]].tolist() == [["x"], ["z"]]
    own = results.utilities(metric="precision", feature="a").dropna(subset="value")
    means = own[own["coalition"].str.startswith("a=4.0")].groupby("miner")["value"].mean()
    assert best[["value", "margin"]].iloc[-1].tolist() == pytest.approx([means["z"], means["z"] - means["x"]])
    assert results.portfolio(metric="size", feature="a")["miners"].iloc[-1] == ["y"]


def test_a_miner_without_weak_spots_is_a_set_alone_and_a_common_one_leaves_none():
    spot = {("a", "high")}
    assert smallest_sets({"x": spot, "y": set()}) == ([["y"]], None)
    assert smallest_sets({"x": spot, "y": spot}) == (
        [],
        "No such set exists: every miner does worse at high a.",
    )

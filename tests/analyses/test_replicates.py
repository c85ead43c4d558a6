"""The statistics of a study of factors, on made-up measurements whose truth is known."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from benchmarks.synthetic import replicated_study
from shaining import InputError, Results
from shaining.analyses.statistics.replicates import min_p
from shaining.games.lattice import Lattice

FACTORS = {"idle": [0, 0.5, 1], "other": [0, 1], "planted": [0, 0.5, 1]}
LATTICE = Lattice(FACTORS, 3)
N = 20


def measured(random, effect=1.0, n_miners=1, n_metrics=1):
    """Processes differ a hundred times as much as a factor moves them, and so does their noise.

    A factor that is not set is uniform. `planted` adds `effect` times its value, on average.
    """
    shape = N, len(LATTICE), n_miners, n_metrics
    per_process = N, 1, n_miners, n_metrics
    other, planted = (
        np.array([[LATTICE.coalition(at).get(name, drawn) for at in range(len(LATTICE))] for drawn in prior])
        for name, prior in (("other", random.random(N)), ("planted", random.random(N)))
    )
    slopes = effect * random.gamma(2, 0.5, per_process)
    noise = random.lognormal(-1.5, 0.7, per_process) * random.exponential(1, shape)
    level = 100 * random.lognormal(0, 1, per_process)
    return level + slopes * planted[..., None, None] + effect * other[..., None, None] + noise


def results_of(values, seed=0):
    return Results(replicated_study(FACTORS, values, seed))


def plain_shapley(values, game, baseline):
    """[replicate, player], over the orders of the players, for the replicates that have every coalition."""

    def worth(names):
        own = values[:, LATTICE.number({name: game[name] for name in names})]
        return own if names or baseline == "prior" else 0 * own

    orders = list(permutations(game))
    gains = [
        sum(worth(order[: order.index(name) + 1]) - worth(order[: order.index(name)]) for order in orders)
        for name in game
    ]
    each = np.transpose(gains) / len(orders)
    return each[~np.isnan(each).any(axis=1)]


@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_a_value_and_its_error_are_those_of_the_replicates_that_have_the_whole_game(baseline):
    random = np.random.default_rng(0)
    values = measured(random)
    values[random.random(values.shape) < 0.05] = np.nan
    results = results_of(values)
    for number in LATTICE.games[::5, -1]:
        rows = results.shapley(game=LATTICE.coalition(number), baseline=baseline)
        plain = plain_shapley(values[..., 0, 0], LATTICE.coalition(number), baseline)
        assert 2 <= len(plain) < N
        assert rows["shapley_value"].to_numpy() == pytest.approx(plain.mean(axis=0))
        assert rows["std_error"].to_numpy() == pytest.approx(stats.sem(plain))
    assert results.importance()["note"].str.contains(f"of {N}").all()


def test_an_idle_factor_is_flagged_in_at_most_a_twentieth_of_studies_and_a_planted_one_is_found():
    random = np.random.default_rng(1)
    studies = [results_of(measured(random, n_metrics=2), seed) for seed in range(100)]
    flagged = [set(results.correlations().query("significant and rho > 0")["feature"]) for results in studies]
    alarms = [results.correlations(feature="idle")["significant"].any() for results in studies]
    assert np.mean(alarms) <= 0.05
    assert np.mean(["planted" in names for names in flagged]) >= 0.95


def test_the_correction_holds_its_level_for_all_tests_together_and_spares_heavy_tails():
    random = np.random.default_rng(2)
    signs = np.vstack([np.ones(N), random.choice([-1, 1], (199, N))])

    def p_values(parts):
        return min_p(signs @ (parts / np.linalg.norm(parts, axis=0)))

    alarms = [p_values(random.standard_t(2, (N, 5))).min() <= 0.05 for _ in range(1000)]
    assert 0.035 <= np.mean(alarms) <= 0.065
    # One replicate carries most of it, and all agree.
    assert p_values(np.column_stack([1.6 ** np.arange(N), random.normal(size=(N, 4))]))[0] <= 0.05


def test_intervals_cover_the_true_effects():
    random = np.random.default_rng(3)
    covered = []
    for seed in range(25):
        rows = results_of(measured(random, n_miners=2, n_metrics=2), seed).effects()
        truth = np.where(rows["feature"] == "idle", 0, rows["feature_value"] - 0.5)
        covered.append((rows["ci_low"] <= truth) & (truth <= rows["ci_high"]))
        # Without the pairing, they would be about a hundred times as wide.
        assert (rows["ci_high"] - rows["ci_low"]).max() < 1.5
    assert 0.94 <= np.mean(covered) <= 0.99


def test_a_ranking_is_significant_where_factors_act_and_not_where_none_does():
    random = np.random.default_rng(4)
    alarms = [results_of(measured(random, 0), seed).ranking()["significant"].any() for seed in range(20)]
    assert stats.binomtest(sum(alarms), len(alarms), 0.05, alternative="greater").pvalue > 0.05
    ranking = results_of(measured(random)).ranking().head(3)
    assert ranking["significant"].all() and ranking["feature"].iloc[-1] == "idle"


@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_a_factor_that_only_makes_large_processes_fail_has_no_effect(baseline):
    sizes = np.random.default_rng(5).lognormal(3, 1, N)
    values = np.tile(sizes[:, None, None, None], (1, len(LATTICE), 1, 1))
    high = [LATTICE.coalition(at).get("planted") == 1 for at in range(len(LATTICE))]
    values[np.outer(sizes > np.median(sizes), high)] = np.nan
    results = results_of(values)
    assert results.utilities(coalition="planted=1")["n_failed"].item() == N / 2
    assert not results.correlations(baseline=baseline)["significant"].any()
    assert not results.ranking(baseline=baseline)["significant"].any()
    assert not results.shapley()["shapley_value"].any()
    assert results.interactions()["mean_abs_interaction"].max() == pytest.approx(0)


def test_two_miners_are_compared_by_replicate():
    random = np.random.default_rng(8)
    own = measured(random)
    gaps = random.normal(1, 1, (N, 1, 1, 1))
    results = results_of(np.concatenate([own, own + gaps], axis=2))
    leads = results.portfolio().query("kind == 'best_miner'")
    # Each process has one gap in all its coalitions, so more coalitions make it no more certain.
    student = stats.sem(gaps.ravel()) * stats.t.ppf(0.975, N - 1)
    assert (leads["ci_high"] - leads["margin"]).between(student, 1.2 * student).all() and len(leads) == 8
    assert not results.effects(miner="miner-0", versus="miner-1")["mean_shapley"].round(9).any()


def test_rounding_errors_are_no_effect():
    values = measured(np.random.default_rng(6))
    without_idle = [LATTICE.coalition(at) for at in range(len(LATTICE))]
    same = [LATTICE.number({name: own[name] for name in own.keys() - {"idle"}}) for own in without_idle]
    results = results_of(values[:, same])
    rows = results.effects(feature="idle")
    assert not rows[["mean_shapley", "ci_low", "ci_high", "noise_floor"]].to_numpy().any()
    assert set(rows["note"]) == {"It changed nothing in any replicate."}
    assert not results.correlations(feature="idle")["significant"].any()


def test_one_factor_of_two_values_gets_a_verdict_and_results_say_that_they_are_causes():
    values = np.random.default_rng(7).normal([0, 0, 1], 0.3, (N, 3))
    results = Results(replicated_study({"noise": [0, 0.2]}, values[..., None, None]))
    trends = results.correlations()
    assert trends["significant"].all() and trends["p_naive"].isna().all()
    assert "are causes" in trends.attrs["notes"][0]
    with pytest.raises(InputError, match="does not show the factors"):
        results.lookup({"noise": 0.1})

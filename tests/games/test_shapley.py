from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

from shaining.games.shapley import shapley_values


def games(fewest=1, count=1):
    values = st.floats(-1000, 1000)
    return st.integers(fewest, 6).flatmap(lambda n: arrays(float, (count, 1 << n), elements=values))


@given(games())
def test_efficiency_the_values_add_up_to_the_whole_change(game):
    assert_allclose(shapley_values(game).sum(), game[0, -1] - game[0, 0], atol=1e-9)


@given(games(fewest=2))
def test_symmetry_players_that_add_the_same_get_the_same(game):
    subsets = np.arange(game.size)
    swapped = subsets & ~3 | (subsets & 1) << 1 | subsets >> 1 & 1
    values = shapley_values(game[0] + game[0, swapped])
    assert_allclose(values[0], values[1], atol=1e-9)


@given(games())
def test_null_player_one_that_adds_nothing_gets_nothing(game):
    assert_allclose(shapley_values(np.tile(game[0], 2))[-1], 0, atol=1e-9)


@given(games(count=2), st.floats(-10, 10))
def test_linearity_the_values_of_a_sum_are_the_sum_of_the_values(pair, factor):
    first, second = shapley_values(pair)
    assert_allclose(shapley_values(factor * pair[0] + pair[1]), factor * first + second, atol=1e-8)


@pytest.mark.parametrize("n", range(1, 6))
def test_a_value_is_the_mean_gain_over_all_orders_of_arrival(n):
    game, gains = np.random.default_rng(n).normal(size=1 << n), []
    for order in permutations(range(n)):
        arrived = np.cumsum([0, *(1 << player for player in order)])
        gains.append(np.diff(game[arrived])[np.argsort(order)])
    assert_allclose(shapley_values(game), np.mean(gains, axis=0), atol=1e-12)


def test_a_constant_is_shared_out_only_under_the_zero_baseline():
    assert shapley_values(np.full(8, 0.9)).tolist() == [0, 0, 0]
    assert_allclose(shapley_values(np.array([0] + [0.9] * 7)), [0.3] * 3)


def test_a_missing_utility_voids_its_game_and_no_other():
    both = np.arange(16.0).reshape(2, 8)
    both[0, 3] = np.nan
    values = shapley_values(both)
    assert np.isnan(values[0]).all()
    assert_allclose(values[1], [1, 2, 4])


@pytest.mark.parametrize("baseline", ["prior", "zero"])
@pytest.mark.parametrize("n", range(1, 13))
def test_values_and_interactions_equal_shapiqs(n, baseline):
    shapiq = pytest.importorskip("shapiq")
    game = np.random.default_rng(n).normal(5, 1, 1 << n)
    game[0] *= baseline == "prior"
    peer = shapiq.ExactComputer(n_players=n, game=lambda held: game[held @ (1 << np.arange(n))])
    for order, index in ((1, "SV"), (2, "SII"))[:n]:
        expected = peer(index, order)
        groups = combinations(range(n), order)
        assert_allclose(shapley_values(game, order), [expected[group] for group in groups], atol=1e-9)

"""Shapley values from a sample of coalitions, against those of the whole game."""

from math import comb

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from shaining.games.estimation import SampledGame
from shaining.games.lattice import ABSENT
from shaining.games.sampling import SampledLattice, counts_by_size, draw_coalitions, least_by_size
from shaining.games.shapley import shapley_values
from shaining.games.surrogate import Surrogate


def subsets(n):
    return (np.arange(1 << n)[:, None] >> np.arange(n) & 1).astype(bool)


def rugged_game(n, seed):
    """Return a game that saturates, in which two players act together, and that has noise."""
    rng, held = np.random.default_rng(seed), subsets(n)
    smooth = np.exp(-held.astype(float) @ rng.exponential(0.15, n))
    return smooth - 0.2 * held[:, 0] * held[:, 1] + rng.normal(0, 0.03, len(held))


def sampled(game, n_coalitions, seed=0, absent=0):
    n = len(game).bit_length() - 1
    lattice = SampledLattice("abcdefghijkl"[:n], counts_by_size(n, n_coalitions), seed)
    members = lattice.players[1:] != ABSENT
    values = game[members @ (1 << np.arange(n))]
    spans = np.column_stack([values, values])
    lost = np.random.default_rng(seed).choice(len(values) - 1, absent, replace=False)
    values[lost], spans[lost] = np.nan, (game.min(), game.max())
    return SampledGame(members, values, game[0], spans, np.ones(n))


@settings(max_examples=30)
@given(st.integers(1, 60), st.integers(1, 600), st.integers(0, 2**53))
def test_a_sample_has_its_size_and_each_player_alone_and_left_out(n, asked, seed):
    counts = counts_by_size(n, asked)
    drawn = draw_coalitions(counts, seed)
    assert len(set(drawn)) == len(drawn) == min(max(asked, sum(least_by_size(n))), 2**n - 1)
    assert [sum(len(one) == size for one in drawn) for size in range(1, n + 1)] == counts
    assert all(counts[size - 1] == comb(n, size) for size in (1, max(n - 1, 1), n))


def test_the_draws_never_change_since_a_stored_study_has_only_their_seed():
    drawn = draw_coalitions([5, 4, 4, 5, 1], 7)[5:13]
    assert drawn == [(0, 1), (0, 4), (1, 3), (1, 4), (0, 1, 3), (0, 1, 4), (0, 2, 3), (1, 3, 4)]


@pytest.mark.parametrize("n", range(2, 8))
def test_with_all_coalitions_the_values_and_pairs_are_exact(n):
    game = np.random.default_rng(n).normal(size=1 << n)
    found = sampled(game, 1 << n)
    (index, half), apart = found.pairs()
    assert_allclose(found.shapley(), [shapley_values(game), np.zeros(n)], atol=1e-12)
    assert_allclose(index[np.triu_indices(n, 1)], shapley_values(game, 2), atol=1e-12)
    assert not np.triu(half, 1).any()
    assert_allclose(apart[:-1, -1], shapley_values(game[: len(game) // 2]), atol=1e-12)


def test_the_closed_forms_of_the_surrogate_equal_its_whole_game():
    rng, n = np.random.default_rng(0), 7
    surrogate = Surrogate(rng.random((9, n)) < 0.5, rng.normal(size=9), rng.random(n))
    game = surrogate.utilities(subsets(n))
    index, apart = surrogate.pairs()
    assert_allclose(surrogate.shapley(), shapley_values(game))
    assert_allclose(index[np.triu_indices(n, 1)], shapley_values(game, 2))
    assert_allclose(apart[:-1, -1], shapley_values(game[: len(game) // 2]))


@pytest.mark.parametrize("absent", [0, 20])
def test_the_intervals_hold_the_exact_values_and_the_estimates_add_up(absent):
    errors, halves = [], []
    for seed in range(80):
        game = rugged_game(10, seed)
        values, half = sampled(game, 200, seed, absent).shapley()
        assert values.sum() == pytest.approx(game[-1] - game[0])
        errors.append(values - shapley_values(game))
        halves.append(half)
    assert np.mean(np.abs(errors) <= halves) >= 0.92
    # Without gaps, they are not much wider than the errors call for.
    assert absent or np.mean(halves) < 3 * np.std(errors)


def test_a_sample_finds_the_pair_that_acts_together():
    game = rugged_game(12, 0)
    (index, half), _ = sampled(game, 600).pairs()
    assert np.argwhere(np.triu(index + half < -0.05, 1)).tolist() == [[0, 1]]
    assert index[0, 1] == pytest.approx(shapley_values(game, 2)[0], abs=half[0, 1])

"""The sampling error of one game's Shapley value."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.synthetic import synthetic_study
from shaining.analyses.statistics.intervals import estimate_noise
from shaining.games.shapley import index_weights
from shaining.results import Results
from shaining.specs.valuation import Valuation

GRID = {"a": [1, 2, 3], "b": [1, 2, 3], "c": [1, 2, 3]}


@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_it_is_the_root_of_the_weighted_covariances_of_the_games_utilities(results, baseline):
    cell = results.attribution(Valuation(baseline)).cell(1, 0)
    noise = estimate_noise(cell)
    per_log = noise.deviation[:, None] * cell.weights.toarray()
    shared = per_log @ per_log.T
    covariance = noise.overlap * shared + (1 - noise.overlap) * np.diag(np.diag(shared))
    plain = [
        np.sqrt(w @ covariance[np.ix_(game, game)] @ w) for game in cell.subsets for w in index_weights(3).T
    ]
    found = results.shapley(miner="split", metric="precision", baseline=baseline)["std_error"]
    np.testing.assert_allclose(found, plain)


@pytest.mark.parametrize("replicates", [1, 3])
def test_it_is_how_far_the_value_moves_between_seeds(replicates):
    def measure(positions, random):
        return (2 * positions[:, 0] + random.normal(size=len(positions)))[:, None, None]

    options = {"miners": ["m"], "metrics": ["k"], "replicates": replicates}
    runs = [Results(synthetic_study(GRID, measure, seed=seed, **options)).shapley() for seed in range(40)]
    values = pd.concat(runs).groupby(["game", "feature"])
    ratio = values["std_error"].mean() / values["shapley_value"].std()
    assert 0.85 < ratio.median() < 1.15
    assert ratio.between(0.6, 1.6).all()


def test_a_constant_metric_has_none():
    study = synthetic_study(GRID, lambda positions, random: np.ones((len(positions), 2, 2)))
    assert set(Results(study).shapley()["std_error"]) == {0}

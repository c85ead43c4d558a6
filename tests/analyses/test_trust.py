"""The verdicts and intervals on generated logs. `benchmarks.trust` measures the same on many more studies."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks import trust
from shaining.results import Results

N_STUDIES = 40
# Small logs, and a grid that they reach within a few hundred draws.
REQUEST = {
    "features": {"aq1": [4, 12, 20], "nusa": [1, 2, 3], "ekbr3": [0.5, 1.2, 1.9]},
    "generator": {"traces": [10, 60], "activities": [5, 14]},
    "base_sample": 50,
    "max_draws": 500,
    "search_draws": 0,
}
METRICS = [*trust.NOISE, *trust.SIGNAL]


@pytest.fixture(scope="module", autouse=True)
def plugged_in():
    with trust.plugged_in():
        yield


@pytest.fixture(scope="module")
def studies(plugged_in):
    """Even seeds have one replicate, and odd ones three."""
    return [trust.run_study(METRICS, **REQUEST, seed=s, replicates=1 + s % 2 * 2) for s in range(N_STUDIES)]


@pytest.mark.parametrize("table", ["correlations", "ranking"])
def test_noise_is_significant_in_5_percent_of_studies_at_most(studies, table):
    frames = [Results(trust.only(study, ["noise", "coin"])).table(table) for study in studies]
    assert all(frame["p_value"].notna().any() for frame in frames)
    alarms = sum(frame["significant"].any() for frame in frames)
    assert alarms <= stats.binom.ppf(0.99, N_STUDIES, 0.05)
    # Stronger than counting alarms: the smallest corrected p-value is uniform.
    assert stats.kstest([frame["p_value"].min() for frame in frames], "uniform").pvalue > 0.01


def test_a_metric_that_rises_with_ekbr3_is_traced_to_it(studies):
    assert all(trust.finds_ekbr3(Results(trust.only(study, ["rising", "noise"]))) for study in studies[:10])


@pytest.fixture(scope="module")
def truth(plugged_in):
    return trust.large_sample(8000, **REQUEST)


@pytest.mark.parametrize("replicates", [1, 3])
def test_the_intervals_cover_the_truth_90_to_99_percent_of_the_time(studies, truth, replicates):
    chosen = [Results(study) for study in studies if study.spec.replicates == replicates]
    rows = pd.concat([trust.covered(results, truth, "importance") for results in chosen])
    assert len(rows) == 20 * 3 * len(METRICS)
    assert 0.90 <= np.mean(rows["covered"]) <= 0.99

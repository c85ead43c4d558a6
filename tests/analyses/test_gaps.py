"""Means say how many of their logs are absent or estimated, and no winner rests on the easy logs alone."""

import numpy as np
import pytest
from pytest import approx

from benchmarks.synthetic import synthetic_study
from shaining import Estimate, Results
from shaining.analyses import ANALYSES
from shaining.metrics import Cause
from shaining.report import html_report

N = 100
COLUMNS = ["n_logs", "n_absent", "n_miner_failed", "n_estimated"]


def contest(outcome, share=0.4, lead=0.2):
    """`x` leads the steady `y`, except on a share of the logs, on which it has this outcome."""
    study = synthetic_study({"a": [1]}, miners=["x", "y"], metrics=["fscore"], base_sample=N, draws=N)
    noise = np.random.default_rng(0).normal(0, 0.001, N)
    for log in range(N):
        study.record(log, 0, {"fscore": outcome if log < share * N else 0.6 + lead + noise[log]})
        study.record(log, 1, {"fscore": 0.6})
    return Results(study)


def verdicts(results):
    (best,) = results.portfolio().query("kind == 'best_miner'").itertuples()
    (difference,) = results.differences(miner="x", versus="y").itertuples()
    return best, difference


def test_a_miner_that_fails_on_the_hard_logs_is_not_recommended_for_the_easy_ones():
    best, difference = verdicts(contest(Cause.NO_FINAL_MARKING))
    assert (best.miners, best.unclear, best.n_miner_failed_runner_up) == (["y"], False, 40)
    assert best.margin == approx(0.6 - 0.6 * 0.8, abs=0.001)
    assert (difference.significant, difference.better, difference.n_only_miner_failed) == (True, None, 40)
    assert difference.all_low == difference.all_high == approx(-best.margin)


@pytest.mark.parametrize("cause", [Cause.BUDGET, Cause.METRIC_ERROR])
def test_logs_that_could_not_be_scored_are_neither_a_win_nor_a_loss(cause):
    best, difference = verdicts(contest(cause))
    assert (best.miners, best.unclear, best.n_absent, best.n_miner_failed) == (["x", "y"], True, 40, 0)
    assert (difference.better, difference.n_only_miner_failed, difference.n_losses) == (None, 0, 0)
    assert (difference.n_unscored, difference.miner_unscored, difference.miner_causes) == (
        40,
        {cause: 40},
        {},
    )
    assert (difference.all_low, difference.all_high) == approx((0.48 - 0.6, 0.88 - 0.6), abs=0.001)
    assert best.least_margin == approx(difference.all_low)


@pytest.mark.parametrize("outcome", [Cause.BUDGET, Cause.MINER_ERROR, Estimate(0.8, 0, 1)])
def test_a_lead_that_a_few_gaps_cannot_reverse_still_wins(outcome):
    best, difference = verdicts(contest(outcome, share=0.05))
    assert (best.miners, best.unclear, difference.better) == (["x"], False, "x")


def test_overlapping_bounds_win_no_log_and_no_recommendation():
    best, difference = verdicts(contest(Estimate(0.8, 0.5, 0.9), share=1))
    assert (best.miners, best.unclear, best.n_estimated) == (["x", "y"], True, N)
    assert (difference.n_wins, difference.n_ties, difference.n_undecided, difference.better) == (
        0,
        0,
        N,
        None,
    )
    best, difference = verdicts(contest(Estimate(0.8, 0.7, 0.9), share=1))
    assert (best.miners, difference.n_wins, difference.n_estimated, difference.better) == (["x"], N, N, "x")


@pytest.fixture(scope="module")
def gappy():
    study = synthetic_study(
        {"a": [1, 2], "b": [1, 2]}, miners=["x", "y"], metrics=["fscore", "size"], draws=80
    )
    outcomes = Cause.BUDGET, Cause.NO_FINAL_MARKING, Estimate(0.5, 0.4), Estimate(0.6)
    for log, at in enumerate(np.random.default_rng(0).integers(0, 9, len(study.values))):
        study.record(log, 0, {"fscore": outcomes[at]} if at < len(outcomes) else {})
    return Results(study)


@pytest.mark.parametrize("name", [name for name, analysis in ANALYSES.items() if analysis.has_gaps])
def test_each_summary_counts_the_gaps_that_the_measurements_show(gappy, name):
    rows = gappy.page(name, None).items
    for row in rows:
        logs = gappy.measurements(miner=row["miner"], metric=row["metric"])
        if "feature_value" in row:
            held = gappy.logs(coalition={row["feature"]: row["feature_value"]})["log_id"].tolist()
            for other in (1, 2):
                both = {"a": other, "b": other} | {row["feature"]: row["feature_value"]}
                held += gappy.logs(coalition=both)["log_id"].tolist()
            logs = logs[logs["log_id"].isin(held)]
        counted = len(logs), logs["value"].isna().sum(), logs["miner_failed"].sum(), logs["estimated"].sum()
        assert tuple(row[column] for column in COLUMNS) == counted
    assert any(0 < row["n_miner_failed"] < row["n_absent"] and row["n_estimated"] for row in rows)


def test_a_utility_has_the_means_of_its_logs_bounds(gappy):
    (row,) = contest(Estimate(0.8, 0.5), lead=0.2).page("utilities", miner="x", coalition={}).items
    assert (row["n_estimated"], row["high"]) == (40, None)
    assert row["low"] == approx(0.4 * 0.5 + 0.6 * 0.8, abs=0.001)


def test_the_report_and_the_latex_tables_say_beside_a_mean_what_it_rests_on():
    results = contest(Estimate(0.8, 0.7, 0.9))
    assert r"${\approx}$$0.800$" in (latex := results.latex("portfolio")) and "$40.0$/$0$/$0$" in latex
    assert '<td class="quiet">of 100 logs: 40 % estimated</td>' in html_report(results, miner="x")
    assert "40 measurements could only be estimated" in results.method()

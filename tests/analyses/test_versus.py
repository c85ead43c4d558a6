"""One miner minus another, against SciPy's paired tests, plain definitions and made-up truths."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from pytest import approx
from scipy import stats

from benchmarks import paired
from benchmarks.synthetic import synthetic_study
from shaining.analyses import ANALYSES
from shaining.errors import InputError
from shaining.files.csv_export import csv_chunks
from shaining.metrics import Cause
from shaining.results import Results
from shaining.specs.study import CAUSE_CODES, MEASURED, PENDING
from shaining.studies.importing import import_table

PAIR, REVERSED = {"miner": "split", "versus": "inductive"}, {"miner": "inductive", "versus": "split"}
LABEL = "split minus inductive"


def two_miners(first, second, metric="precision"):
    """All logs are the base sample. A number is a score, and anything else a state."""
    n = len(first)
    study = synthetic_study({"a": [1]}, miners=["x", "y"], metrics=[metric], base_sample=n, draws=n)
    for miner, outcomes in enumerate((first, second)):
        for log, outcome in enumerate(outcomes):
            state = PENDING if outcome == "pending" else CAUSE_CODES.get(outcome, MEASURED)
            study.values[log, miner], study.states[log, miner] = (
                outcome if state == MEASURED else np.nan,
                state,
            )
    return Results(study)


def only_row(results, **filters):
    (row,) = results.differences(**filters).itertuples()
    return row


@pytest.mark.parametrize("metric", ["precision", "size"])
@pytest.mark.parametrize("feature", [None, "c"])
def test_the_mean_and_its_interval_are_those_of_a_paired_t_test(results, metric, feature):
    for row in results.differences(**PAIR, metric=metric, feature=feature).itertuples():
        logs = results.measurements(metric=metric, coalition={feature: row.feature_value} if feature else {})
        scores = logs.pivot(index="log_id", columns="miner", values="value")
        own, other = (scores.dropna()[miner] for miner in PAIR.values())
        test = stats.ttest_rel(own, other)
        assert (row.n_logs, row.n_scored) == (len(scores), len(own))
        assert (row.mean_miner, row.mean_difference) == approx((own.mean(), (own - other).mean()))
        assert (row.ci_low, row.ci_high, row.p_naive) == approx((*test.confidence_interval(), test.pvalue))
        assert row.share_wins == approx((own > other if metric == "precision" else own < other).mean())


def test_the_p_value_is_that_of_an_exact_permutation_test():
    first, second = np.random.default_rng(1).normal([[0], [0]], size=(2, 11))
    exact = stats.permutation_test((first - second,), np.mean, permutation_type="samples", n_resamples=np.inf)
    assert 0.02 < exact.pvalue < 0.6
    assert only_row(two_miners(first, second)).p_value == approx(exact.pvalue, abs=0.04)


def test_logs_that_were_kept_for_being_rare_do_not_bias_the_overall_difference():
    study = synthetic_study({"a": range(6), "b": range(6)}, base_sample=20, replicates=5)
    is_base = np.array([log.origin == "base" for log in study.sample.logs])
    study.values[:, 1] = study.values[:, 0] + np.where(is_base, 1, 100)[:, None]
    assert Results(study).differences(**PAIR)["mean_difference"].tolist() == approx([1, 1])
    study.sample.logs = [
        log._replace(origin=log.origin.replace("drawn", "searched")) for log in study.sample.logs
    ]
    assert Results(study).differences(**PAIR, feature="a")["mean_difference"].max() == approx(1)


def test_failures_are_counted_by_side_and_cause_and_an_untried_log_is_none():
    slow, broken, untried = Cause.TIMEOUT, Cause.MINER_ERROR, Cause.NOT_MEASURED
    results = two_miners(
        [3, 2, 0.1 + 0.2, 1, slow, broken, 1, slow, untried, "pending", slow],
        [1, 1, 0.3, 2, 1, 1, slow, broken, slow, 1, untried],
        "size",
    )
    row = only_row(results, miner="x", versus="y")
    assert (row.n_logs, row.n_scored, row.n_wins, row.n_ties, row.n_losses) == (8, 4, 1, 1, 2)
    assert (row.n_only_miner_failed, row.n_only_versus_failed, row.n_both_failed) == (2, 1, 1)
    assert (row.miner_causes, row.versus_causes) == ({slow: 2, broken: 1}, {slow: 1, broken: 1})
    assert "timeout=2;miner_error=1" in "".join(csv_chunks(results.frames("differences")))
    words = "only x failed on 2, only y on 1, and both on 1 (x: out of time 2, miner failed 1; y: out of"
    for notes in (
        *(results.page(name, 0, versus="y").notes for name in ANALYSES),
        results.lookup({"a": 1}, versus="y").notes,
    ):
        assert words in " ".join(notes)


_OUTCOME = st.sampled_from(
    [0.0, 0.1, 0.3, 0.1 + 0.2, 7.0, -1e90, Cause.BUDGET, Cause.NOT_MEASURED, "pending"]
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(_OUTCOME, _OUTCOME), min_size=1, max_size=9))
def test_swapping_the_miners_mirrors_the_row(logs):
    results = two_miners(*zip(*logs, strict=True))
    one, other = (only_row(results, versus=miner) for miner in "yx")
    assert (one.mean_difference, one.ci_low) == approx((-other.mean_difference, -other.ci_high), nan_ok=True)
    assert (one.p_value, one.n_wins) == approx((other.p_value, other.n_losses), nan_ok=True)
    assert (one.better, one.miner_causes) == (other.better, other.versus_causes)
    assert (one.miner_unscored, one.n_logs) == (other.versus_unscored, one.n_scored + one.n_unscored)


def test_each_table_is_that_of_a_study_whose_one_miner_scores_the_difference(results):
    study = results.study
    spec = study.spec.model_copy(
        update={"miners": [study.spec.miners[1].model_copy(update={"label": LABEL})]}
    )
    by_hand = Results(
        replace(
            study, spec=spec, values=np.diff(study.values, axis=1), states=study.states[:, 1:], summaries={}
        )
    )
    for name in ANALYSES.keys() - {"differences", "portfolio"}:
        assert_frame_equal(results.table(name, **PAIR), by_hand.table(name))
    values = {"b": 0.2, "c": 1}
    assert results.lookup(values, **PAIR).expected == by_hand.lookup(values).expected


def test_without_failures_the_shapley_values_of_a_difference_are_the_differences_of_shapley_values(results):
    own, other = (results.shapley(miner=miner, metric="size")["shapley_value"] for miner in PAIR.values())
    assert results.shapley(**PAIR, metric="size")["shapley_value"].tolist() == approx((own - other).tolist())


def test_swapping_the_miners_turns_the_signs_and_keeps_the_verdicts(results):
    one, other = (results.effects(**pair) for pair in (PAIR, REVERSED))
    assert one["ci_low"].tolist() == approx((-other["ci_high"]).tolist())
    one, other = (results.correlations(**pair) for pair in (PAIR, REVERSED))
    assert_frame_equal(one[["rho", "p_value"]], other[["rho", "p_value"]] * [-1, 1])


def test_a_constant_difference_is_explained_by_no_feature():
    study = synthetic_study({"a": range(3), "b": range(3)}, draws=200)
    study.values[:, 1] = study.values[:, 0] + 0.1
    assert Results(study).correlations(**PAIR)["rho"].isna().all()


def test_pages_and_filters_pick_rows_and_change_no_number():
    results = Results(synthetic_study({"a": range(3), "b": range(2)}, miners=list("xyz"), draws=200))
    whole = results.differences(feature=["a", "b"])
    assert list(dict.fromkeys(whole["miner"] + whole["versus"])) == ["xy", "xz", "yz"]
    pages = [results.page("differences", 7, at, feature=["a", "b"]).frame for at in range(0, len(whole), 7)]
    assert_frame_equal(pd.concat(pages, ignore_index=True), whole)
    chosen = whole.query("miner == 'y' and metric == 'size' and feature == 'b'").reset_index(drop=True)
    assert_frame_equal(results.differences(miner="y", versus="z", metric="size", feature="b"), chosen)
    assert results.differences(miner="z", metric="size")["versus"].tolist() == ["x", "y"]
    assert set(results.importance(versus="y")["miner"]) == {"x minus y", "z minus y"}


def test_only_what_the_two_still_owe_makes_a_difference_partial():
    study = synthetic_study({"a": range(3)}, miners=list("xyz"), draws=100)
    study.values[:5, 2], study.states[:5, 2] = np.nan, PENDING
    for name in ("importance", "differences"):
        assert [Results(study).page(name, miner=m, versus="y").partial for m in "xz"] == [False, True]


def test_the_rows_of_a_table_without_an_empty_coalition_count_and_are_called_no_sample():
    rows = [(at % 3, miner, "size", at + (miner == "x")) for at in range(9) for miner in "xy"]
    study = import_table(pd.DataFrame(rows, columns=["f", "miner", "metric", "value"]), features=["f"])
    row = only_row(Results(study))
    assert (row.n_scored, row.mean_difference, row.better) == (9, 1, "y")
    assert "no random sample" in row.note


def test_a_table_of_means_does_not_hide_the_failures_behind_its_rows():
    results = two_miners([1, 2, 3], [1, Cause.TIMEOUT, 2])
    imported = Results(import_table(results.utilities()))
    notes = " ".join(imported.differences(miner="x", versus="y").attrs["notes"])
    assert "the means of y leave out logs without a value" in notes
    assert "failed on any" not in notes


def test_nothing_is_said_of_failures_before_both_have_met_a_log():
    notes = two_miners([1, 2], ["pending", "pending"]).differences(versus="y").attrs["notes"]
    assert notes[0] == "For precision: no log has been tried by both x and y."


def test_validation_has_the_differences_and_no_interval(results):
    shared = {"log": "a", "held_back": True, "n_activities": 3, "metric": "size", "low": 0, "high": 9}
    rows = [
        shared | {"miner": "split", "measured": 5, "expected": 4, "cause": None},
        shared | {"miner": "inductive", "measured": None, "expected": 1, "cause": "timeout"},
    ]
    (row,) = Results(replace(results.study, validation=rows)).page("validation", **PAIR).items
    assert [row[key] for key in ("miner", "expected", "measured", "low", "cause")] == [
        LABEL,
        3,
        None,
        None,
        "timeout",
    ]


def test_the_portfolio_of_a_pair_leads_by_the_paired_difference(results):
    best = results.portfolio(**PAIR, metric="precision", feature="c").query("kind == 'best_miner'")
    utilities = results.utilities(**PAIR, metric="precision")
    for row in best.itertuples():
        mean = utilities["value"][utilities["coalition"].str.contains(f"c={row.feature_value:g}")].mean()
        assert row.margin == approx(abs(mean))
        assert [row.miners[0], row.runner_up] == list((PAIR if mean > 0 else REVERSED).values())
    assert len(best) == 3


@pytest.mark.parametrize(
    ("filters", "words"),
    [
        ({"miner": "split", "versus": "split"}, "two different"),
        ({"versus": "spilt"}, "Did you mean 'split'"),
        ({"versus": ["split", "inductive"]}, "one miner"),
    ],
)
def test_a_comparison_that_is_none_is_refused(results, filters, words):
    for name in ("importance", "differences"):
        with pytest.raises(InputError, match=words):
            results.table(name, **filters)


def test_equal_miners_raise_few_alarms_and_intervals_cover_the_truth():
    """`benchmarks.paired` measures the same on many more studies."""
    n = 40
    trials = pd.DataFrame([paired.trial(seed, replicates=1 + seed % 3) for seed in range(n)])
    assert trials["false_alarm"].sum() <= stats.binom.ppf(0.99, n, 0.05)
    assert trials["found"].all()
    assert trials["difference_covered"].mean() >= 0.87
    assert 0.92 <= trials["margin_covered"].mean() <= 0.995

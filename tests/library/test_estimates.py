"""Estimates in an evaluation, and in the studies that are made of another."""

import pickle
from statistics import harmonic_mean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.synthetic import synthetic_study
from shaining import Estimate, Log, Metric, Miner, evaluate, explain, load_study, run_study, save_study
from shaining.errors import InputError
from shaining.measuring.evaluation import EvaluationRequest, rank
from shaining.measuring.scoring import shared_ranks, worst_and_best
from shaining.measuring.trials import Measurement
from shaining.metrics import QUALITY
from shaining.metrics.quality import quality_of
from shaining.specs.spans import DOUBT
from shaining.studies.external import add_miners
from shaining.studies.join import JoinRequest, joined
from shaining.studies.miner_removal import remove_miners
from tests.pacing import hang


def ranked(*results):
    """The rank and the place on the front of models with this fitness and precision."""
    names = ["fitness", "precision"]
    miners = [{"name": "inductive", "label": f"m{at}"} for at in range(len(results))]
    request = EvaluationRequest(log_id="a", miners=miners, metrics=names, weights=dict.fromkeys(names, 1))
    found = rank(request, [Measurement(dict(zip(names, result, strict=True))) for result in results])
    return [(result.rank, result.pareto) for result in found]


def test_overlapping_bounds_name_no_winner_and_separate_ones_do():
    assert ranked((0.9, 0.5), (0.8, 0.5), (0.1, 0.5)) == [(1, True), (2, False), (3, False)]
    assert ranked((0.9, 0.5), (Estimate(0.8, 0.8, 0.95), 0.5), (0.1, 0.5)) == [
        (1, True),
        (1, True),
        (3, False),
    ]
    assert ranked((0.9, 0.5), (Estimate(0.8, 0.8, 0.85), 0.5)) == [(1, True), (2, False)]


def test_an_estimate_without_bounds_decides_only_a_wide_gap():
    assert ranked((1, 0.5), (1, Estimate(0.55))) == [(1, True), (1, True)]
    assert ranked((1, 0.5), (1, Estimate(0.9))) == [(2, False), (1, True)]
    # A useless model gains nothing by being hard to align.
    assert ranked((1, 0.5), (1, Estimate(0.1))) == [(1, True), (2, False)]
    # Where the alignments may be far from optimal, so may the precision that rests on them.
    assert ranked((0.7, 0.5), (Estimate(0.7, 0.7, 1), Estimate(0.7))) == [(1, True), (1, True)]


def estimated_result(fitness, high, precision, fitting, size):
    """What is measured of a model with bounded fitness, on 1,200 cases of which 1 % share the top variant."""
    fscore = harmonic_mean([fitness, precision])
    estimates = {"precision": precision, "fscore": fscore, QUALITY: quality_of(fscore, 0, size, 1200, 0.01)}
    found = {name: Estimate(value) for name, value in estimates.items()}
    return found | {"fitness": Estimate(fitness, fitness, high), "fitting": fitting}


@pytest.mark.parametrize("metrics", [["fitness", "precision", "fscore"], ["fitness", "precision"]])
def test_a_huge_model_that_no_case_fits_does_not_share_the_first_rank_for_its_wide_bounds(metrics):
    request = EvaluationRequest(log_id="a", miners=["refined", "heuristics", "split"], metrics=metrics)
    exact = {"fitness": 0.65, "fitting": 0.12, "precision": 0.53, "fscore": 0.58, QUALITY: 0.27}
    results = exact, estimated_result(0.12, 0.98, 0.43, 0, 2500), estimated_result(0.12, 0.98, 0.43, 0, 100)
    kept = [Measurement({name: one[name] for name in request.resolved().metrics}) for one in results]
    assert [result.rank for result in rank(request, kept)] == [1, 2, 1]


@settings(derandomize=True)
@given(st.lists(st.floats(0.01, 1), min_size=4, max_size=4), st.integers(3, 3000))
def test_the_span_of_quality_reaches_as_far_as_that_of_its_parts_would_take_it(shares, size):
    (fitness, high), precision, fitting = sorted(shares[:2]), *shares[2:]
    result = estimated_result(fitness, high, precision, fitting, size)
    _, ((quality, fscore),) = worst_and_best([result], [QUALITY, "fscore"])
    usual_end = result[QUALITY] + max(DOUBT, high - fitness)
    assert quality >= min(usual_end, quality_of(fscore, fitting, size, 1200, 0.01)) - 1e-9


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 3)), min_size=1, max_size=7))
def test_a_span_that_lies_wholly_higher_ranks_better_and_only_that_makes_a_winner(spans):
    lows, highs = np.cumsum(spans, axis=1, dtype=float).T
    ranks, is_higher = shared_ranks(lows, highs), lows[:, None] > highs
    assert (ranks[:, None] < ranks)[is_higher].all()
    firsts = np.flatnonzero(ranks == 1)
    assert len(firsts) >= 1
    assert (len(firsts) == 1) == (is_higher[firsts[0]].sum() == len(spans) - 1)


def test_a_wide_span_lifts_no_useless_model_to_the_first_rank():
    good, useless, hard = (0.9, 0.5), (0.2, 0.5), (Estimate(0.5, 0.1, 1), 0.5)
    assert [place for place, _ in ranked(good, useless, hard)] == [1, 2, 1]


def test_an_estimate_survives_pickling_and_refuses_bounds_that_miss_it():
    assert pickle.loads(pickle.dumps(Estimate(0.5, high=0.75))).ends == (-np.inf, 0.75)
    with pytest.raises(ValueError, match="between its bounds"):
        Estimate(0.5, 0.6, 0.7)


def test_a_plug_in_metric_gives_its_estimate_to_the_frame(quiet):
    metrics = [Metric("rough", lambda run: Estimate(0.5, 0.25, 0.75), low=0, high=1), "size"]
    frame = evaluate(Log.from_traces(["ab"]), ["inductive"], metrics=metrics, weights={"rough": 1}, **quiet)
    row = frame.iloc[0]
    assert (row["rough"], row["estimated"], row["score_span"]) == (0.5, ["rough"], (0.25, 0.75))
    assert row["bounds"] == {"rough": {"low": 0.25, "high": 0.75}}


def estimates_of(study, miner):
    at = study.spec.labels.index(miner)
    logs = np.flatnonzero(study.estimated[:, at, 0])
    return {study.sample.logs[log].log_id: study.bounds[log, at, 0].tolist() for log in logs}


def test_estimates_stay_with_their_logs_and_miners_in_every_study_that_is_made_of_another(tmp_path):
    study = synthetic_study({"a": [1, 2], "b": [1, 2]}, draws=60)
    first, second = study.spec.labels
    for log in range(0, len(study.values), 3):
        study.record(log, 1, {study.spec.metrics[0]: Estimate(0.5, -log)})
    expected = estimates_of(study, second)
    save_study(study, tmp_path / "s.zip", summaries=False)
    for made in (load_study(tmp_path / "s.zip"), remove_miners(study, [first]), add_miners(study, ["alpha"])):
        assert estimates_of(made, second) == expected != {}
    part = joined(study, "s", JoinRequest(miners=["alpha"], features=["a"], against=[second], sample=20))
    kept = expected.keys() & part.sample.positions_by_id().keys()
    assert estimates_of(part, second) == {log_id: expected[log_id] for log_id in kept} != {}

    study.bounds[0, 1, 0] = 0.6, 0.7
    save_study(study, tmp_path / "s.zip", summaries=False)
    with pytest.raises(InputError, match="damaged"):
        load_study(tmp_path / "s.zip")


def test_masks_whose_gain_lies_within_the_bounds_are_not_named_best(quiet):
    def rough(width):
        return lambda run: Estimate(
            value := 0.9 - len(run.model.net.transitions) / 100, value - width, value + width
        )

    log = Log.from_traces(["abc"] * 30 + ["abxc"])
    metrics = [Metric("narrow", rough(0.001), low=0, high=1), Metric("wide", rough(0.1), low=0, high=1)]
    found = explain(log, "masks", miners=["inductive"], metrics=metrics, masks=["rare_variants"], **quiet)
    narrow, wide = found.explanation.results
    assert (list(narrow.best.masks), narrow.best.unclear) == (["rare_variants"], False)
    assert (wide.best.masks, wide.best.unclear, wide.best.estimated) == ({}, True, ["narrow", "wide"])
    assert wide.estimated and wide.bounds.low == pytest.approx(wide.measured - 0.1)


def test_a_limit_is_the_miners_failure_only_while_it_discovers(quiet, clock):
    slow = Metric("slow", lambda run: hang())
    miners = ["inductive", Miner("stuck", lambda log: hang())]
    request = {"features": {"nusa": [1]}, "logs": [Log.from_traces(["ab"])], "limits": {"seconds": 1}}
    with pytest.warns(UserWarning, match="absent"):
        rows = run_study(**request, miners=miners, metrics=[slow], **quiet).measurements()
    assert rows[["cause", "miner_failed"]].to_numpy().tolist() == [["timeout", False], ["timeout", True]]

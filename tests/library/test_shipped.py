"""The precomputed studies are what today's code gives, and `real-life` explains logs."""

import random
from copy import copy
from dataclasses import replace

import numpy as np
import pytest

from shaining import (
    Log,
    Results,
    compute_features,
    explain,
    extend_study,
    load_paper,
    load_real_life,
    read_log,
)
from shaining.analyses.explanation import explanation
from shaining.archive import load_study, save_study
from shaining.execution import Batch
from shaining.features import REAL_LIFE_FEATURES
from shaining.generators import build_log
from shaining.plots import render
from shaining.report import html_report
from shaining.specs.study import CAUSE_CODES, PENDING
from shaining.studies.bins import sample_of
from shaining.studies.kinds import resolve
from shaining.studies.run_loop import run
from shaining.studies.store import MemoryStore

# The real-life study allows each step 15 seconds, which a busy machine may need.
pytestmark = pytest.mark.usefixtures("clock")
PAPERS_METRICS = ["fitness", "precision", "fscore", "size", "cfc", "exec_time", "soundness"]
REQUESTS = {
    "paper": {"preset": "paper", "replicates": 3, "metrics": PAPERS_METRICS, "precision": "prefixes"},
    "real-life": {"preset": "real-life"},
}
LOG = Log.from_traces(["abcde"] * 90 + ["acbde"] * 30 + ["abcbcde"] * 12 + ["abe"] * 9 + ["abxde", "ad"])


@pytest.fixture(scope="module")
def real_life():
    return Results(load_real_life())


@pytest.fixture(scope="module", params=list(REQUESTS))
def shipped(request, real_life):
    return REQUESTS[request.param], load_paper() if request.param == "paper" else real_life.study


def test_it_is_its_preset(shipped, quiet):
    request, study = shipped
    spec = resolve(request, lambda trial: sample_of(trial, Batch(quiet["workers"])))
    assert study.spec.model_dump() == spec.model_dump()
    assert not study.partial


def test_its_logs_are_rebuilt_and_have_their_values_and_meet_their_coalitions(shipped):
    spec, sample = shipped[1].spec, shipped[1].sample
    for at in random.Random(0).sample(range(len(sample.logs)), 100):
        log = build_log(sample.logs[at].source)
        assert log.id == sample.logs[at].log_id
        values = compute_features(log, spec.kept_features)
        np.testing.assert_allclose(
            np.array(list(values.values()), float), sample.feature_values[at], atol=1e-9
        )
        for number in sample.coalition_of[sample.log_of == at]:
            for name, target in spec.lattice.coalition(number).items():
                if name in spec.edges:
                    low, high = spec.edges[name][spec.features[name].index(target) :][:2]
                    assert (low is None or low <= values[name]) and (high is None or values[name] < high)
                else:
                    assert abs(values[name] - target) <= spec.tolerance[name] + 1e-7


def test_measuring_again_gives_its_values(shipped, quiet):
    study = shipped[1]
    # Whether a slow discovery passes the limit of time depends on the machine.
    seconds, late = (
        study.values[..., study.spec.metrics.index("exec_time")],
        study.states == CAUSE_CODES["timeout"],
    )
    # A study without estimates left its hard models unscored, and today they get a value.
    unscored = (study.states == CAUSE_CODES["budget"]) & (study.bounds is None)
    quick = np.flatnonzero((seconds < 0.1).all(axis=1) & ~(late | unscored).any(axis=(1, 2)))
    chosen = random.Random(1).sample(quick.tolist(), 20)
    again = replace(study, values=study.values.copy(), states=study.states.copy(), bounds=copy(study.bounds))
    again.states[chosen], again.values[chosen] = PENDING, np.nan
    run(MemoryStore(again), Batch(quiet["workers"]), lambda _: None)
    np.testing.assert_array_equal(again.estimated, study.estimated)
    timeless = [name != "exec_time" for name in study.spec.metrics]
    np.testing.assert_array_equal(again.states, study.states)
    np.testing.assert_allclose(again.values[..., timeless], study.values[..., timeless], atol=1e-12)


def test_its_validation_is_what_it_predicts_and_what_is_measured_today(real_life, shared, quiet):
    found = explain(read_log(shared / "logs/real/receipt.xes.gz"), "features", metrics=["precision"], **quiet)
    rows = real_life.validation(metric="precision").query("log == 'receipt'").set_index("miner")
    for result in found.explanation.results:
        carried = rows.loc[result.miner, ["measured", "expected", "low", "high"]].tolist()
        assert [result.measured, result.expected, result.low, result.high] == pytest.approx(carried, abs=1e-3)


@pytest.fixture(scope="module")
def explained(quiet):
    miners = ["inductive", {"name": "split", "label": "mine"}]
    return explain(LOG, "features", miners=miners, metrics=["precision", "size"], **quiet)


@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_an_explanation_runs_from_the_baseline_to_the_lookup_and_on_to_the_log(
    explained, real_life, baseline
):
    found = explanation(explained, baseline)
    values = compute_features(LOG, real_life.study.spec.kept_features)
    assert found.source == "real-life"
    for result in found.results:
        cell = {"miner": result.miner.replace("mine", "split"), "metric": result.metric}
        looked_up = real_life.lookup(values, baseline=baseline, **cell)
        assert list(result.contributions) == [*REAL_LIFE_FEATURES, "other_features"]
        assert result.contributions == pytest.approx(
            {c.feature: c.shapley_value for c in looked_up.contributions}
        )
        assert set(result.unclear) == {c.feature for c in looked_up.contributions if c.ci_low < 0 < c.ci_high}
        assert result.expected == pytest.approx(looked_up.expected[0].value)
        assert result.empty + sum(result.contributions.values()) + result.rest == pytest.approx(
            result.measured
        )


def test_a_borrowed_study_has_the_logs_that_its_generator_draws_and_their_measurements(explained, quiet):
    study = explained.study
    spec = study.spec.model_copy(update={"max_draws": 300})
    drawn = sample_of(spec, Batch(quiet["workers"]))
    assert len(drawn.logs) > 100
    assert drawn.logs == study.sample.logs[: len(drawn.logs)]
    assert drawn.coalition_of.tolist() == study.sample.coalition_of[: len(drawn.coalition_of)].tolist()
    again = replace(study, values=study.values.copy(), states=study.states.copy())
    again.states[:5] = PENDING
    run(MemoryStore(again), Batch(quiet["workers"]), lambda _: None)
    np.testing.assert_allclose(again.values, study.values)


def test_it_is_stored_drawn_and_extended(explained, tmp_path, quiet):
    save_study(explained.study, tmp_path / "study.zip", summaries=False)
    assert explanation(Results(load_study(tmp_path / "study.zip"))) == explained.explanation
    first = explained.explanation.results[0]
    svg = render(explained, "waterfall", miner="inductive", metric="precision").decode()
    assert all(f">{value:.4g}<" in svg for value in (first.empty, first.expected, first.measured))
    assert svg.count(" ?<") == len(first.unclear)
    assert f">{first.expected:.4g}<" in html_report(explained)
    more = extend_study(explained, ["inductive-infrequent"], **quiet).explanation.results
    assert more[:4] == explained.explanation.results
    assert more[5].expected == pytest.approx(more[5].measured, rel=0.4)


def test_a_log_unlike_the_shipped_ones_is_measured_and_gets_no_expectation(quiet):
    log = Log.from_traces([[f"step {n}" for n in range(400)]] * 5)
    results = explain(log, "features", miners=["inductive"], metrics=["size"], **quiet)
    (result,) = results.explanation.results
    assert (result.measured, result.expected, result.expected_cause) == (402, None, "out_of_range")
    assert set(result.contributions.values()) == {None}
    statuses = {feature.feature: feature.status for feature in results.explanation.features}
    assert (statuses["n_unique_activities"], statuses["rework_share"]) == ("out_of_reach", "unexplained")
    assert "number of activities is 400" in results.explanation.notes[0]
    assert "number of activities is 400" in render(results, "waterfall").decode()


def test_other_parameters_are_not_answered_from_the_shipped_study():
    class Stop(Exception):
        pass

    def stop_at_drawing(progress):
        raise Stop(progress.stage)

    with pytest.raises(Stop, match="drawing"):
        miners = [{"name": "split", "params": {"eta": 0.5}}]
        explain(LOG, "features", miners=miners, workers=1, progress=stop_at_drawing)

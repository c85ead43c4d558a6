"""An explanation by features is held against what acting on it measures."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shaining import Log, Results, compute_features, evaluate, explain, filter_log, read_log
from shaining.analyses.explanation import explanation
from shaining.analyses.explanation.checks import judge, lies_within
from shaining.features import FEATURES, REAL_LIFE_FEATURES
from shaining.logs.masks import GENERAL_MASKS, MASK_FOR_FEATURE
from shaining.report import html_report
from shaining.specs.causes import Cause
from shaining.specs.estimates import Estimate
from shaining.specs.kinds import read_spec
from shaining.specs.study import PENDING
from shaining.studies.miner_removal import remove_miners

TRACES = ["abcde"] * 90 + ["abbcde"] * 30 + ["acbde"] * 40 + ["abde"] * 30 + ["abcxde", "abdce", "ab", "ab"]
LOG = Log.from_traces(TRACES)
ASKED = {"miners": ["inductive", "split"], "metrics": ["precision", "size"], "workers": 1, "progress": False}
SELF_LOOPS = "self_loop_activity_share"


@pytest.fixture(scope="module")
def explained():
    return explain(LOG, "features", **ASKED)


def planted(explained, on_log, without_repeats=None, promised=0.2):
    """The study with these precisions of `inductive`, for which it expects 0.5 to 0.7."""
    study = remove_miners(explained.study, ["split"])
    study.spec = spec = study.spec.model_copy(deep=True)
    for outlook in (spec.forecast, spec.forecast.marginal):
        row = outlook.expected[0]
        row.value, row.low, row.high, row.half_widths = 0.6, 0.5, 0.7, {}
        row.contributions = dict.fromkeys(row.contributions, 0.0) | {SELF_LOOPS: -0.2}
        row.masked_contributions[SELF_LOOPS], row.masked_values["repeats"] = promised - 0.2, 0.6 + promised
    ids = [log.log_id for log in study.sample.logs]
    repeats = next(tried for tried in spec.tried_masks if tried.effect.mask == "repeats")
    for log_id, outcome in ((LOG.id, on_log), (repeats.log_id, without_repeats)):
        study.states[ids.index(log_id), 0, 0], study.values[ids.index(log_id), 0, 0] = PENDING, np.nan
        if outcome is not None:
            study.record(ids.index(log_id), 0, {"precision": outcome})
    return Results(study)


def test_each_player_of_real_life_has_a_mask_that_needs_no_names():
    assert set(REAL_LIFE_FEATURES) <= set(MASK_FOR_FEATURE) <= {feature.name for feature in FEATURES}
    assert set(MASK_FOR_FEATURE.values()) <= set(GENERAL_MASKS)


def test_a_measured_change_is_what_the_user_gets_by_filtering_and_evaluating(explained, tmp_path):
    source, found = tmp_path / "log.csv", explained.explanation
    events = (f"{case},{activity}\n" for case, trace in enumerate(TRACES) for activity in trace)
    source.write_text("case,activity\n" + "".join(events))
    before = evaluate(source, **ASKED)
    assert found.score_on == "masked" and set(found.results[0].checks) == set(REAL_LIFE_FEATURES)
    for mask in ("repeats", "rare_activities"):
        filter_log(source, [mask], out := tmp_path / f"{mask}.csv")
        after, values = evaluate(out, **ASKED), compute_features(read_log(out), list(REAL_LIFE_FEATURES))
        for result in found.results:
            at = result.miner, result.metric
            for feature, check in result.checks.items():
                if check.mask == mask:
                    assert (check.measured, check.value_after) == (after.loc[at], values[feature])
                    assert check.change == pytest.approx(after.loc[at] - before.loc[at])
            assert explained.contributions(alone=True).loc[at, mask] == pytest.approx(
                after.loc[at] - before.loc[at]
            )
    assert any(result.alone["repeats"] for result in found.results)


@pytest.mark.parametrize("attribution", ["conditional", "marginal"])
def test_what_is_expected_of_a_mask_is_the_lookup_of_the_masked_log(explained, attribution):
    from shaining.api import _real_life

    logs = LOG, Log.from_traces([trace.replace("bb", "b") for trace in TRACES])
    asked = {"miner": "split", "metric": "precision", "attribution": attribution}
    kept = _real_life().study.spec.kept_features
    before, after = (_real_life().lookup(compute_features(log, kept), **asked) for log in logs)
    shares = [{row.feature: row.shapley_value for row in one.contributions} for one in (before, after)]
    found = explanation(explained, **asked)
    (result,) = found.results
    assert (found.attribution, result.contributions) == (attribution, pytest.approx(shares[0]))
    check = result.checks[SELF_LOOPS]
    assert check.expected_change == pytest.approx(after.expected[0].value - before.expected[0].value)
    assert check.contribution_change == pytest.approx(shares[1][SELF_LOOPS] - shares[0][SELF_LOOPS])


@pytest.mark.parametrize(
    ("after", "verdict", "words"),
    [
        (0.75, "confirmed", "rises by 0.150, in line with the +0.200"),
        (0.607, "smaller", "far short of the +0.200 that this contribution promises. Do not act"),
        (0.5, "opposite", "falls by 0.100, against the +0.200 that this contribution promises. Do not act"),
        (Estimate(0.7), "unclear", "rises by ≈0.100. That neither confirms nor contradicts"),
        (Estimate(0.75, 0.74, 0.8), "confirmed", "rises by ≈0.150"),
        (Cause.TIMEOUT, "unmeasured", "not measured (out of time)"),
        (None, "unmeasured", "not measured (still to come)"),
    ],
)
def test_only_a_confirmed_contribution_is_one_to_act_on(explained, after, verdict, words):
    result = explanation(planted(explained, 0.6, after)).results[0]
    check = result.checks[SELF_LOOPS]
    assert (check.verdict, check.actionable) == (verdict, verdict == "confirmed")
    assert check.contradicts == (verdict in ("smaller", "opposite"))
    assert words in check.sentence and result.finding.endswith(check.sentence)
    assert "self-repeating activities at 16.7 %" in result.finding
    assert "That hurts: it lowers precision by 0.200." in result.finding


def test_a_fall_is_not_called_far_beyond_a_promise_of_next_to_nothing(explained):
    check = explanation(planted(explained, 0.6, 0.52, promised=0.0003)).results[0].checks[SELF_LOOPS]
    assert check.verdict == "unforeseen" and "falls by 0.080, though this contribution" in check.sentence


@pytest.mark.parametrize(("usual", "words"), [(0.4, ", which is low"), (0.1, ", which is high"), (1 / 6, "")])
def test_the_leading_feature_is_called_low_or_high_if_it_is_unusual(explained, usual, words):
    results = planted(explained, 0.6)
    sample = results.study.sample = replace(results.study.sample)
    base = [log.origin == "base" for log in sample.logs]
    sample.feature_values = sample.feature_values.copy()
    sample.feature_values[:, results.study.spec.kept_features.index(SELF_LOOPS)] = np.where(base, usual, 0.9)
    assert f"at 16.7 %{words}. That" in explanation(results).results[0].finding


def test_an_explanation_that_a_shipped_study_answers_fits_no_regression(explained, monkeypatch):
    monkeypatch.delattr("shaining.analyses.marginal.regression.Regression.fit")
    assert explanation(Results(explained.study), attribution="marginal").attribution == "marginal"
    assert not Results(explained.study).summaries()


@pytest.mark.parametrize(("own", "said"), [(-0.1, "That hurts"), (0, "no longer leads"), (0.2, "other way")])
def test_a_conditional_step_is_said_to_hurt_only_if_it_does_with_the_others_held_equal(explained, own, said):
    results = planted(explained, 0.6)
    results.study.spec.forecast.marginal.expected[0].contributions[SELF_LOOPS] = own
    finding = explanation(results, attribution="conditional").results[0].finding
    assert said in finding and ("That hurts" in finding) == (own < 0)


def test_a_confirmed_loss_and_a_gain_that_no_explanation_backs_are_not_actionable(explained):
    for study in (planted(explained, 0.6, 0.4, promised=-0.2), planted(explained, 0.2, 0.4)):
        check = explanation(study).results[0].checks[SELF_LOOPS]
        assert (check.verdict, check.actionable) == ("confirmed", False)


@pytest.mark.parametrize(
    ("measured", "holds", "words"),
    [
        (0.7, True, None),
        (0.71, False, "does not hold for this log: the measured precision, 0.710, lies outside"),
        (Estimate(0.75), None, "is an estimate"),
        (Estimate(0.65), None, "is an estimate"),
        (Estimate(0.65, 0.6, 0.7), True, None),
        (Estimate(0.9), False, "precision, ≈0.900, lies outside"),
        (Cause.MINER_ERROR, None, "no measured value (miner failed)"),
    ],
)
def test_an_explanation_holds_only_if_the_measurement_lies_in_the_interval(explained, measured, holds, words):
    found = explanation(planted(explained, measured), metric="precision")
    (result,) = found.results
    assert result.holds is holds and (words in result.caution if words else result.caution is None)
    assert (found.warning is not None, result.finding is None) == (holds is False, holds is False)


def test_each_display_says_first_that_an_explanation_does_not_hold(explained, capsys):
    from app.cli.explanation import _print_features
    from shaining.api import Explained

    results, words = (
        Explained(planted(explained, 0.2, 0.1).study),
        "The explanation does not hold for this log",
    )
    _print_features(results.explanation)
    printed = capsys.readouterr().out
    assert printed.startswith(words) and "precision of Inductive" in printed and "-0.100!" in printed
    assert results._repr_html_().startswith(f"<p><b>{words}")
    assert not results.contributions().iloc[0]["holds"]
    report = html_report(results, metric="precision")
    assert report.index(words) < report.index("Miners:") and "contradicted: do not act on it" in report
    (axes,) = results.figure("waterfall", metric="precision").axes
    assert words in axes.get_title("left")
    assert any("(without repeats: -0.100 !)" in label.get_text() for label in axes.get_yticklabels())


def test_an_earlier_release_keeps_its_numbers_and_says_conditional(explained):
    stored = json.loads(explained.study.spec.model_dump_json(exclude={"tried_masks", "attribution"}))
    del stored["forecast"]["marginal"], stored["forecast"]["attribution"]
    for row in stored["forecast"]["expected"]:
        del row["masked_values"], row["masked_contributions"]
    study = remove_miners(explained.study, [])
    study.spec = read_spec(stored)
    for asked in (None, "marginal"):
        found = explanation(Results(study), attribution=asked)
        assert (found.attribution, found.masks, found.results[0].checks) == ("conditional", [], {})
        assert found.results[0].contributions == stored["forecast"]["expected"][0]["contributions"]
        assert any("conditional contributions only" in note for note in found.notes) == bool(asked)


def test_a_mask_that_removes_nothing_or_all_is_not_measured_and_none_is_on_request():
    log, asked = Log.from_traces(["abc", "acb", "bac"]), ASKED | {"miners": ["inductive"]}
    results = explain(log, "features", **asked)
    dropped = {effect.mask: effect.dropped for effect in results.explanation.masks}
    assert dropped["rare_variants"] == "It would leave no events."
    assert dropped["repeats"] == "It removes nothing from this log."
    assert not results.explanation.results[0].checks
    for each in (results, explain(LOG, "features", try_masks=False, **asked)):
        assert "masked" not in {log.origin for log in each.study.sample.logs}


def test_a_mask_that_moves_other_features_more_does_not_contradict_this_one():
    assert judge(promised=-0.02, expected=0.2, change=0.25, negligible=0.01) == "outweighed"
    assert judge(promised=0.04, expected=0.005, change=-0.08, negligible=0.01) == "opposite"
    assert judge(promised=0.08, expected=0.02, change=0.02, negligible=0.01) == "smaller"
    assert judge(promised=0.02, expected=0.02, change=0.25, negligible=0.01) == "larger"


@settings(derandomize=True, max_examples=200)
@given(st.floats(-1, 1), st.floats(-1, 1), st.floats(-1, 1))
def test_a_verdict_ignores_the_metrics_direction_and_a_kept_promise_is_never_contradicted(
    promised, expected, change
):
    assert judge(promised, expected, change, 0.01) == judge(-promised, -expected, -change, 0.01)
    assert judge(promised, expected, promised, 0.01) in ("confirmed", "no_change")
    assert lies_within((change, change), -0.5, 0.5) == (abs(change) <= 0.5 + 1e-9)

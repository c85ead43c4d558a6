"""The verdicts, on planted effects and on pure noise. `benchmarks.verdicts` tries them on more studies."""

import numpy as np
import pytest
from lxml import html
from scipy import stats

from benchmarks.synthetic import replicated_study
from benchmarks.verdicts import NOISE, PLANTED, factors, grid
from shaining import explain
from shaining.analyses.names import metric_name
from shaining.archive import load_real_life
from shaining.report import html_report
from shaining.results import Results

DESIGNS = pytest.mark.parametrize("design", [grid, factors])


def findings_in_the_report(results, monkeypatch, **filters):
    monkeypatch.setattr("shaining.report.figures_for", lambda spec: [])
    page = html.fromstring(html_report(results, **filters))
    rows = page.xpath("//h2[@id='findings']/following::table[1]//tr[td]")
    return {row[0].text_content(): [cell.text_content() for cell in row[2:]] for row in rows}


@DESIGNS
def test_pure_noise_seldom_has_a_clear_effect_and_never_a_leader(design):
    found = [Results(design(NOISE, seed)).findings() for seed in range(20)]
    assert sum((rows["effect"] == "clear").any() for rows in found) <= stats.binom.ppf(0.99, 20, 0.05)
    assert not any(rows["leads"].any() for rows in found)


@DESIGNS
@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_planted_effects_are_found_with_their_leader_and_direction(design, baseline):
    metrics = {
        "falling": lambda at, noise: 30 - 4 * at[:, 0] ** 3 + noise / 4,
        "valley": lambda at, noise: 30 + 6 * abs(at[:, 1] - 0.5) + noise,
        "twins": lambda at, noise: 30 + PLANTED["twins"](at, noise),
    }
    rows = (
        Results(design(metrics, 0)).findings(baseline=baseline).set_index(["metric", "feature"]).sort_index()
    )
    clear = [("falling", "a"), ("twins", "a"), ("twins", "b"), ("valley", "b")]
    assert rows.query("effect == 'clear'").index.tolist() == clear
    assert rows["trend"][clear].tolist() == ["falls", "rises", "rises", None]
    assert rows["trend"].count() == 3
    if baseline == "prior":
        assert rows.query("leads").index.tolist() == [("falling", "a"), ("valley", "b")]
    assert not rows["leads"]["twins"].any()


@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_a_curve_that_turns_back_further_than_it_gets_has_no_direction(baseline):
    def curve(*levels):
        return lambda at, noise: np.interp(at[:, 0], [0, 0.5, 1], levels) + noise / 10

    bent = {
        "valley": curve(3, 0, 3.5),
        "hill": curve(0.5, 3.5, 0),
        "dip": curve(1, 0, 4),
        "bump": curve(3, 4, 0),
    }
    results = Results(factors(bent, 0))
    tested, rows = results.correlations(feature="a"), results.findings(feature="a", baseline=baseline)
    assert tested["significant"].all() and (tested["rho"].abs() > 0.3).all()
    assert rows["trend"].tolist() == [None, None, "rises", "falls"]
    assert rows["note"].str.contains("no one direction", na=False).tolist() == [True, True, False, False]
    assert (rows["effect"] == "clear").all()


def test_a_single_value_is_unclear_within_two_standard_errors_of_zero():
    # In the two replicates, a adds 1 and 2.9, b adds 1 and 3.1, and c nothing. The error is half the gap.
    values = np.array([[1, 1, 0], [2.9, 3.1, 0]])
    players = replicated_study({"a": [1], "b": [1], "c": [1]}, np.zeros((2, 8, 1, 1))).lattice.players >= 0
    study = replicated_study({"a": [1], "b": [1], "c": [1]}, (values @ players.T)[..., None, None])
    assert Results(study).shapley()["unclear"].tolist() == [False, True, False]


def test_a_stored_portfolio_says_which_leads_are_unclear_without_playing_a_game(monkeypatch):
    results = Results(load_real_life())
    monkeypatch.delattr("shaining.analyses.games.attribution.Attribution.cell")
    rows = results.portfolio()
    leads = [row for row in rows.itertuples() if row.kind == "best_miner" and len(row.miners) == 1]
    unclear = [row.Index for row in leads if row.least_margin <= (row.ci_high - row.ci_low) / 2]
    assert unclear and [row.Index for row in leads if row.unclear] == unclear


def test_a_factor_with_one_value_has_an_effect_but_no_trend():
    # The coalitions are the empty one, a, b, and both.
    values = np.array([0, 1, 0, 1]) + np.random.default_rng(0).normal(0, 0.3, (20, 4))
    rows = Results(replicated_study({"a": [1], "b": [1]}, values[..., None, None])).findings()
    assert rows[["feature", "effect", "leads", "trend"]].to_numpy().tolist() == [
        ["a", "clear", True, None],
        ["b", "unclear", False, None],
    ]


@DESIGNS
@pytest.mark.parametrize("baseline", ["prior", "zero"])
def test_no_feature_has_an_effect_on_a_constant_metric(design, baseline):
    results = Results(design({"constant": lambda _, noise: 0 * noise + 0.7}, 0))
    rows = results.findings(baseline=baseline)
    assert rows["effect"].tolist() == ["none"] * 3 and not rows["leads"].any()
    assert rows["note"].str.contains("same on every log").all()
    assert results.robustness(baseline=baseline)["mean"].isna().tolist() == [True]


def test_a_share_just_above_the_noise_floor_does_not_matter_most_in_the_report(monkeypatch):
    results = Results(factors({"normal": NOISE["normal"], "slope": PLANTED["slope"]}, 1))
    first = results.importance(metric="normal").iloc[0]
    assert 1 < first["mean_abs_shapley"] / first["noise_floor"] < 2.5
    lines = findings_in_the_report(results, monkeypatch)
    assert lines["normal"] == ["No clear leader", "–", "–"]
    assert lines["slope"][0] == "a" and lines["slope"][2:] == ["a", "–"]


def test_a_shipped_study_has_findings_without_playing_a_game(monkeypatch):
    results, cell = Results(load_real_life()), {"miner": "split", "metric": "fitting"}
    monkeypatch.delattr("shaining.analyses.games.attribution.Attribution.cell")
    assert results.findings(miner="split", metric="precision").query("leads")["feature"].tolist() == [
        "n_unique_activities"
    ]
    # This curve's trend is significant but weak, so nothing gives it a direction.
    weak = cell | {"feature": "mandatory_activity_share", "attribution": "conditional"}
    assert results.correlations(**weak)[["significant", "band"]].to_numpy().tolist() == [[True, "weak"]]
    assert results.findings(**weak)[["effect", "trend"]].to_numpy().tolist() == [["clear", None]]
    assert findings_in_the_report(results, monkeypatch, **weak)[metric_name("fitting")][2:4] == ["–", "–"]


def test_an_exact_study_has_no_unclear_effect():
    log = [list("abc")] * 40 + [list("abbc")] * 10 + [list("axc")]
    results = explain(log, "masks", miners=["inductive"], metrics=["fitness", "size"], progress=False)
    rows = results.findings(metric="size").merge(results.importance(), on=["metric", "feature"])
    assert (rows["effect"] == np.where(rows["mean_abs_shapley"] > 1e-9, "clear", "none")).all()
    assert rows["effect"].iloc[0] == "clear" and rows["trend"].isna().all()

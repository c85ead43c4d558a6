"""A log explained by its activities."""

import re
from dataclasses import replace
from itertools import permutations
from random import Random

import numpy as np
import pytest

from benchmarks.activities import STRAYS, with_strays
from shaining import InputError, Log, Metric, Results, evaluate, explain, extend_study, load_study, save_study
from shaining.analyses import ANALYSES
from shaining.analyses.explanation import explanation
from shaining.archive.foreign import read_archive
from shaining.files.options import ReadLimits
from shaining.plots import FIGURES, draw, render
from shaining.report import html_report
from shaining.specs.study import PENDING
from shaining.texts.latex import latex_table
from tests.library.parts import identity, mined_events

TRACES = ["abcd"] * 9 + ["acbd"] * 4 + ["abbd", "dca", "b", "bb", ""]
LOG = Log.from_traces(TRACES)
ODD = ["<b>x</b>", "50% a&b_$", "a;b=1", "measured"]


def of_activities(log, function, quiet, **options):
    """Explain a made-up metric that is a function of the set of activities."""
    metric = Metric("cost", lambda run: function(set(run.log.activities)), higher_is_better=False, low=0)
    return explain(log, "activities", miners=[identity], metrics=[metric], **options, **quiet)


@pytest.fixture(scope="module")
def odd(quiet):
    log = Log.from_traces([[ODD["abcd".index(one)] for one in trace] for trace in TRACES])
    return explain(log, "activities", metrics=["precision", "size"], **quiet)


def test_a_share_is_the_mean_change_over_all_orders_with_the_empty_traces_kept(quiet):
    known = {frozenset(): 1.0}

    def precision(names):
        if (key := frozenset(names)) not in known:
            log = Log.from_traces([[one for one in trace if one in key] for trace in TRACES])
            known[key] = evaluate(log, ["inductive"], metrics=["precision"], **quiet)["precision"].item()
        return known[key]

    found = explain(LOG, "activities", miners=["inductive"], **quiet).explanation
    result, _ = found.results
    for name, share in result.contributions.items():
        before = [order[: order.index(name)] for order in permutations("abcd")]
        assert share == pytest.approx(np.mean([precision([*s, name]) - precision(s) for s in before]))
        assert result.intervals[name] == (share, share)
    assert found.sampling.exact
    assert (result.empty, result.measured) == (1, pytest.approx(precision("abcd")))


def test_dropped_alone_is_what_the_mask_measures_also_where_it_empties_cases(odd, quiet):
    log, metrics = odd.study.sample.logs[0].source, odd.study.spec.metrics
    for name in ODD:
        scores = evaluate(
            log, odd.study.spec.miners, metrics=metrics, masks={"drop_activities": [name]}, **quiet
        )
        for result in odd.explanation.results:
            assert result.measured + result.alone[name] == pytest.approx(
                scores.loc[result.miner, result.metric]
            )
    assert odd.study.spec.emptying == [ODD[1]]


def test_a_sample_blames_two_strays_and_holds_what_it_says(quiet):
    log = with_strays(Log.from_traces(["abcdefgh", "abcdegh"] * 40), 0.3, Random(0))
    found = explain(log, "activities", coalitions=150, **quiet).explanation
    _, result = found.results
    assert set() < set(result.most_blamed) <= set(list(result.contributions)[:2]) == STRAYS
    assert sum(result.contributions.values()) == pytest.approx(result.measured - 1)
    assert (found.sampling.exact, found.sampling.n_coalitions) == (False, 150)
    assert re.match(r"“stray \d”.* costs? the most precision", result.finding)


@pytest.mark.parametrize(
    ("cost", "blamed", "pairs", "said"),
    [
        (lambda held: 0, [], [], "No activity clearly adds cost."),
        (len, [], [], "8 of 8 activities clearly add cost, but none stands out."),
        (lambda held: len(held) + 5 * ("c" in held), ["c"], [], "“c”, which lowers cost by 6."),
        (lambda held: held >= {"a", "b"}, ["a", "b"], [("a", "b")], "add up to 1"),
        # These add more together, but each does much harm apart too.
        (lambda held: (0, 3, 7)[len(held & {"a", "b"})], ["a", "b"], [], "add up to 7."),
        (lambda held: bool(held & {"a", "b"}), ["a", "b"], [], "alone gains next to nothing."),
    ],
)
@pytest.mark.parametrize("coalitions", [255, 150])
def test_the_verdicts_on_planted_games(quiet, cost, blamed, pairs, said, coalitions):
    log = Log.from_traces(["abcdefgh"])
    found = of_activities(log, lambda held: float(cost(held)), quiet, coalitions=coalitions)
    (result,) = found.explanation.results
    assert (sorted(result.most_blamed), [pair.activities for pair in result.pairs]) == (blamed, pairs)
    assert said in result.finding
    rows = found.activities().set_index("feature")
    assert sorted(rows.index[rows["most_blamed"]]) == blamed
    assert rows["harms_with"]["a"] == [other for _, other in pairs]


def test_absent_coalitions_widen_the_intervals_and_too_many_leave_no_shares(quiet):
    def result(failing):
        with pytest.warns(UserWarning, match="absent"):
            found = of_activities(LOG, lambda held: len(held) / (len(held) not in failing), quiet)
        return found.explanation.results[0], found

    some, found = result({2})
    assert all(low < 1 < high for low, high in some.intervals.values())
    assert any("40 % have no value" in note.replace("\xa0", " ") for note in found.explanation.notes)
    for failing, why in (({2, 3}, "of the coalitions have no value"), ({4}, "the whole log has no value")):
        none, found = result(failing)
        assert why in none.caution
        assert (set(none.contributions.values()), none.finding, len(found.activities())) == ({None}, None, 0)
        assert why in html_report(found)


def test_an_unfinished_study_has_no_shares(odd):
    study = replace(odd.study, states=odd.study.states.copy(), values=odd.study.values.copy())
    study.states[5], study.values[5] = PENDING, np.nan
    found = explanation(Results(study))
    assert found.partial
    assert all(not result.intervals and "come once" in result.caution for result in found.results)


def test_past_sixty_activities_the_rarest_are_one_player(quiet):
    names = [f"step {at:02}" for at in range(63)]
    log = Log.from_traces([names, names[:59], names[60:]])
    found = explain(log, "activities", miners=[identity], metrics=[mined_events], coalitions=349, **quiet)
    groups = [one for one in found.explanation.activities if one.members]
    assert [(one.activity, len(one.members)) for one in groups] == [("4 rare activities", 4)]
    dropped = sum(name in groups[0].members for trace, _ in log.variants() for name in trace)
    assert found.explanation.results[0].alone["4 rare activities"] == -dropped
    with pytest.raises(InputError, match="60 players need at least 349 coalitions"):
        explain(log, "activities", coalitions=348, **quiet)


def test_one_activity_has_it_all_and_no_activity_is_refused(quiet):
    (result,) = of_activities(Log.from_traces(["aa", "a"]), len, quiet).explanation.results
    assert (result.contributions, result.alone, result.pairs) == ({"a": 1}, {"a": None}, [])
    with pytest.raises(InputError, match="no events"):
        explain(Log.from_traces([""]), "activities", **quiet)


def test_versus_gives_the_differences_and_the_baseline_stays(odd):
    shares = odd.contributions().iloc[:, 1:]
    differences = odd.contributions(versus="inductive").iloc[:, 1:]
    expected = shares.loc["directly-follows:keep=1"] - shares.loc["inductive"]
    assert differences[ODD].to_numpy() == pytest.approx(expected[ODD].to_numpy())
    assert "against Inductive" in odd.explanation_with("inductive").results[0].finding
    zero = odd.activities(baseline="zero")
    assert zero.equals(odd.activities())
    assert any("baseline is always" in note for note in zero.attrs["notes"])


def test_an_archive_opens_whole_and_takes_another_miner(odd, quiet, tmp_path):
    save_study(odd.study, tmp_path / "study.zip")
    foreign = read_archive(tmp_path / "study.zip", "study.zip", ReadLimits(), [])
    assert explanation(Results(foreign)) == odd.explanation
    grown = extend_study(load_study(tmp_path / "study.zip"), ["flower"], **quiet).explanation
    assert grown.results[:4] == odd.explanation.results
    assert sum(grown.results[4].contributions.values()) == pytest.approx(grown.results[4].measured - 1)


def test_an_archive_whose_coalitions_do_not_follow_from_its_log_is_refused(odd, tmp_path):
    logs = list(odd.study.sample.logs)
    logs[1], logs[2] = logs[2], logs[1]
    save_study(replace(odd.study, sample=replace(odd.study.sample, logs=logs)), tmp_path / "study.zip")
    with pytest.raises(InputError):
        read_archive(tmp_path / "study.zip", "study.zip", ReadLimits(), [])


def test_the_figure_draws_the_table(odd):
    chosen = {"miner": "inductive", "metric": "size"}
    rows, (axes,) = odd.activities(**chosen), draw(odd, "activities", **chosen).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == list(rows["feature"])
    assert [bar.get_width() for bar in axes.patches] == list(rows["shapley_value"])
    assert list(axes.lines[0].get_xdata()) == list(rows["alone"])
    assert rows["shapley_value"].is_monotonic_decreasing


def test_names_stay_text_and_every_table_and_figure_answers(odd):
    for page in (html_report(odd), odd._repr_html_()):
        assert "&lt;b&gt;x&lt;/b&gt;" in page
        assert ODD[0] not in page
    assert r"50\% a\&b\_\$" in latex_table(odd, "activities")
    drawn = render(odd, "activities").decode()
    assert ("50% a&amp;b_$" in drawn, "average log" in drawn) == (True, False)
    assert odd.utilities(coalition=r"a\;b=1=1")["value"].notna().all()
    assert odd.contributions()["measured"].shape == (4, 2)
    for name, analysis in ANALYSES.items():
        page = odd.page(name)
        assert analysis.suits(odd.study.spec) != any("has no rows" in note for note in page.notes)
    assert all(render(odd, name, metric="size", miner="inductive") for name in FIGURES)

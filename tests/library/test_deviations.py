"""Deviations, against planted ones and against the plain definition of an alignment's cost."""

import random
from collections import Counter
from contextlib import suppress
from xml.etree.ElementTree import fromstring

import pandas as pd
import pytest

import shaining
from shaining import InputError, Log
from shaining.deviations.aligning import align
from shaining.deviations.answer import VariantChoice
from shaining.errors import LimitError
from shaining.metrics.inclusive.beam_kernels import Effort
from shaining.models import Model, Net, Transition, as_model
from tests import definitions
from tests.definitions import TooLarge, noisy_log, random_net, random_tree
from tests.metrics.test_bounds import a_diagram, make_careless
from tests.models.standard import Game, random_diagram, sketch
from tests.service.inputs import table, xes

# After a, both b and c in any order, and then d.
MODEL = Model(sketch("start>a a>and1 and1>b and1>c b>and2 c>and2 and2>d d>end"))
PLANTED = {"abcd": 20, "acbd": 10, "acd": 7, "abcdxx": 3, "xacd": 2, "x": 1}
TRACES = [trace for trace, n in PLANTED.items() for _ in range(n)]


@pytest.fixture(scope="module")
def found(quiet):
    return shaining.find_deviations(Log.from_traces(TRACES), MODEL, **quiet)


def texts(svg):
    return [text.text for text in fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_planted_deviations_are_counted_in_events_and_in_cases(found):
    assert str(found) == "13 of 43 cases (30 %) deviate from the model."
    assert (found.unmatched_activities, found.estimated) == (["x"], [])
    assert found.activities().drop(columns="estimated").to_numpy().tolist() == [
        ["b", 10, 0, 10, 0, 33, 33, True],
        ["x", 0, 9, 0, 6, 9, 6, False],
        *([name, 1, 0, 1, 0, 42, 42, True] for name in "acd"),
    ]


def test_alignments_come_by_frequency_and_can_be_chosen(found):
    assert found.alignments()["cases"].tolist() == list(PLANTED.values())
    assert found.alignments(deviating=True)["variant"].tolist() == [3, 4, 5, 6]
    row = found.alignments(activity="x").iloc[1]
    assert (row.variant, row.deviations, row.skipped, row.inserted) == (5, 2, ["b"], ["x"])
    assert [move["kind"][0] + move["activity"] for move in row.moves] == ["ix", "ma", "mc", "sb", "md"]
    with pytest.raises(InputError, match="Did you mean 'x'"):
        found.alignments(activity="X")


def test_the_counts_are_those_of_an_evaluation_also_for_labels_in_other_spellings(quiet):
    log, model = Log.from_traces(TRACES), MODEL.relabelled({"a": "A+complete", "c": "tau_1"})
    found = shaining.find_deviations(log, model, **quiet)
    scores = shaining.evaluate(log, models=model, metrics=["fitness", "fitting"], **quiet).iloc[0]
    assert found.metrics == scores[["fitness", "fitting"]].to_dict()
    assert found.unmatched_activities == scores.unmatched_activities == ["c", "x"]
    n_deviations = found.activities()[["skipped", "inserted"]].to_numpy().sum()
    assert scores.fitness == pytest.approx(1 - n_deviations / (log.n_events + 3 * log.n_cases))
    assert scores.fitting == pytest.approx(1 - found.n_deviating / log.n_cases)


def models_with_costs(rng):
    """Yield models of each kind, each with a log and with the plain definition of an alignment's cost."""
    for _ in range(40):
        for model in (as_model(random_net(rng)), as_model(random_tree(rng, "abc", 3))):
            yield model, noisy_log(rng, model.net), lambda t, n=model.net: definitions.alignment_cost(n, t)
        game = Game(diagram := random_diagram(rng))
        log = Log.from_traces(game.random_trace(rng) + rng.choices("abx", k=n) for n in (0, 0, 1, 2))
        yield Model(diagram), log, game.alignment_cost


def test_each_alignment_joins_its_variant_and_a_run_at_the_least_cost():
    n_compared = 0
    for model, log, cost_of in models_with_costs(random.Random(8)):
        try:
            costs = {trace: cost_of(trace) for trace, _ in log.variants()}
            if None in costs.values() or not set(model.labels) & set(log.activities):
                continue
            aligned, counted = align(log, model, {}, 300_000), Counter()
            for row in aligned.alignments(aligned.chosen(VariantChoice())):
                trace, run = (
                    tuple(move["activity"] for move in row["moves"] if move["kind"] != kind)
                    for kind in ("skipped", "inserted")
                )
                assert (row["deviations"], cost_of(run)) == (costs.pop(trace), 0)
                for kind in ("skipped", "inserted"):
                    counted.update([(kind, name) for name in row[kind]] * row["cases"])
                    counted.update([(f"{kind}_cases", name) for name in {*row[kind]}] * row["cases"])
        except TooLarge:
            continue
        keys = "skipped", "inserted", "skipped_cases", "inserted_cases"
        rows = aligned.by_activity()
        assert counted == +Counter({(key, row.activity): getattr(row, key) for row in rows for key in keys})
        assert not costs
        n_compared += 1
    assert n_compared > 50


@pytest.mark.parametrize("form", ["csv", "xes", "frame"])
def test_the_deviating_cases_have_the_ids_of_the_original(found, form, tmp_path):
    traces = random.Random(0).sample(TRACES, len(TRACES))
    original = tmp_path / f"log.{form}"
    original.write_bytes(xes(traces) if form == "xes" else table(traces))
    cases = found.cases(pd.read_csv(original) if form == "frame" else original)
    wanted = [at for at, trace in enumerate(traces) if trace not in ("abcd", "acbd")]
    ids = {"csv": list(map(str, wanted)), "frame": wanted, "xes": [""] * len(wanted)}
    assert cases["case"].tolist() == ids[form]
    assert form != "xes" or cases["position"].tolist() == [at + 1 for at in wanted]
    assert cases["variant"].tolist() == [list(PLANTED).index(traces[at]) + 1 for at in wanted]
    assert cases["inserted"].tolist() == [["x"] * traces[at].count("x") for at in wanted]


def test_another_original_is_refused(found, tmp_path):
    (tmp_path / "log.csv").write_bytes(table(TRACES[1:]))
    with pytest.raises(InputError, match="are not those of this log"):
        found.cases(tmp_path / "log.csv")
    with pytest.raises(InputError, match="A list has no ids"):
        found.cases(TRACES)


def test_dropped_activities_do_not_deviate(quiet, tmp_path):
    (path := tmp_path / "log.csv").write_bytes(table(TRACES))
    found = shaining.find_deviations(path, MODEL, drop_activities="x", **quiet)
    assert (found.n_cases, found.n_deviating) == (42, 9)
    assert "4 of the log's 5 activities. The cases that have none of them (1)" in str(found)
    cases = found.cases(path)
    assert cases["case"].tolist() == [str(at) for at, trace in enumerate(TRACES) if "acd" in trace]
    assert set(cases["variant"]) == {3}
    fitting = shaining.find_deviations(Log.from_traces(["abcd"] * 2), MODEL, **quiet)
    path.write_bytes(table(["abcd"] * 2))
    assert (str(fitting), len(fitting.cases(path))) == ("All 2 cases fit the model.", 0)


@pytest.mark.parametrize("notation", ["bpmn", "petri"])
def test_the_picture_counts_the_cases_and_marks_the_deviations(found, notation):
    shown = texts(found.picture(notation=notation))
    assert found.sentence in shown
    assert shown[shown.index("b") :][:3] == ["b", "43 cases", "10 skip it"]
    assert shown[shown.index("d") :][:5] == ["d", "43 cases", "1 skips it", "3 then insert", "x"]
    assert "3 first insert" in shown
    assert shown.count("43") >= len(MODEL.diagram.flows)


def test_alignments_that_are_only_the_best_found_say_so_everywhere(monkeypatch):
    make_careless(monkeypatch, Effort(1, 5))
    rng = random.Random(0)
    for _ in range(100):
        model, log, cost_of = a_diagram(rng)
        with suppress(InputError, TooLarge):
            aligned = align(log, model, {}, 1)
            rows = list(aligned.alignments((0, variant) for variant in range(log.n_variants)))
            excess = [
                row["deviations"] - cost_of(t) for row, (t, _) in zip(rows, log.variants(), strict=True)
            ]
            assert all(row["estimated"] for row, n in zip(rows, excess, strict=True) if n)
            if any(excess):
                break
    summary = aligned.summary
    assert any(excess) and all(row.estimated for row in aligned.by_activity())
    assert summary.estimated == ["fitness"] and summary.bounds["fitness"].high > summary.metrics["fitness"]
    assert "the best that were found" in summary.notes[0] and summary.notes[0] in texts(aligned.picture())


def test_an_inserted_name_stays_text_in_the_picture():
    name = "<b>$\\x$&\x01"
    aligned = align(Log.from_traces([["a", name, "b", "c", "d"]]), MODEL, {}, 10_000)
    assert name.replace("\x01", "\ufffd") in texts(aligned.picture())


def test_what_cannot_be_aligned_is_refused_with_its_reason(quiet):
    log, stuck = (
        Log.from_traces(TRACES),
        Net(3, (Transition("a", ((0, 1),), ((1, 1),)),), ((0, 1),), ((2, 1),)),
    )
    for model, options, message in [
        (stuck, {}, "has no complete run"),
        (sketch("start>y y>end"), {}, "has no label that matches"),
        (MODEL, {"keep_activities": ["B"]}, "Did you mean 'b'"),
        (MODEL, {"keep_activities": "a", "drop_activities": "a"}, "no events to compare"),
        (MODEL, {"limits": {"state": 1}}, "limits.state: Unknown key"),
    ]:
        with pytest.raises(InputError, match=message):
            shaining.find_deviations(log, model, **options, **quiet)
    # Tokens come and go in pairs, and the end needs a single one. No search can tell that it never comes.
    one, three, between = ((0, 1),), ((0, 1), (1, 2)), ((2, 1),)
    steps = [("a", one, ((1, 2), (2, 1))), ("b", three, between), ("c", between, one)]
    endless = Net(3, tuple(Transition(*step) for step in steps), one, ((0, 1), (1, 1)))
    with pytest.raises(LimitError, match="limit of 1 states"):
        shaining.find_deviations(log, endless, limits={"states": 1}, **quiet)

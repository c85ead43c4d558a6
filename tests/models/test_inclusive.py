"""Inclusive joins against the standard's token game."""

import json
import random
from contextlib import suppress

import pytest

from shaining.errors import LimitError
from shaining.logs import Log
from shaining.metrics import METRICS, Absent, Run
from shaining.metrics.alignments import alignments
from shaining.metrics.inclusive.alignments import new_bounds
from shaining.metrics.inclusive.bound_kernels import MAIN, find_bounds
from shaining.metrics.inclusive.game import game_of, has_game
from shaining.miners.split import discover
from shaining.models import Diagram, Model, counters
from tests import definitions
from tests.definitions import TooLarge, drawn_logs
from tests.models.standard import Game, random_diagram, sketch


def net_prefixes(net, longest):
    """Per prefix, whether it is a complete trace."""
    found, level = {}, {(): {definitions.marking(net, net.initial)}}
    for _ in range(longest + 1):
        level, before = {}, level
        for prefix, markings in before.items():
            closure = definitions.reachable(net, markings, silent_only=True, limit=400)
            found[prefix] = definitions.marking(net, net.final) in closure
            for _, label, after in (move for each in closure for move in definitions.firings(net, each)):
                if label:
                    level.setdefault((*prefix, label), set()).add(after)
    return found


def measured(metric, log, model):
    try:
        return Run(log, model, max_states=1_000_000).value(METRICS[metric])
    except Absent as absent:
        return None if absent.cause == "no_final_marking" else absent.cause


@pytest.fixture(params=["at once", "in turns"])
def either_encoding(request, monkeypatch):
    monkeypatch.setattr(counters, "_FEW_INPUTS", 8 if request.param == "at once" else 0)


@pytest.mark.parametrize(
    ("flows", "traces"),
    [
        # Two joins for one split.
        (
            "start>or1 or1>a or1>b or1>c a>or2 b>or2 or2>d d>or3 c>or3 or3>end",
            "c ad bd abd bad acd adc bcd bdc cad cbd",
        ),
        # A branch that may leave: the join waits until it has.
        ("start>and and>a and>xor xor>b xor>c a>or1 b>or1 or1>d d>or2 c>or2 or2>end", "abd bad acd cad adc"),
        # The join closes a loop, and does not wait for its own token.
        ("start>or or>a a>xor xor>b b>or xor>end", "a aba"),
    ],
)
@pytest.mark.usefixtures("either_encoding")
def test_a_join_without_a_split_waits_for_what_can_still_come(flows, traces):
    model = Model(sketch(flows))
    assert {"".join(trace) for trace, ends in net_prefixes(model.net, 3).items() if ends} == set(
        traces.split()
    )
    assert measured("soundness", Log.from_traces(["a"]), model) == 1


@pytest.mark.usefixtures("either_encoding")
def test_the_net_has_the_prefixes_and_traces_of_the_standard():
    rng, n_compared = random.Random(0), 0
    for _ in range(80):
        diagram = random_diagram(rng)
        with suppress(TooLarge):
            assert net_prefixes(Model(diagram).net, 3) == Game(diagram).prefixes(3), diagram
            n_compared += Model(diagram).inclusive is not None
    assert n_compared > 25


def test_the_metrics_are_those_of_the_standard():
    rng, seen = random.Random(1), set()
    for _ in range(80):
        diagram = random_diagram(rng)
        game, model = Game(diagram), Model(diagram)
        log = Log.from_traces([game.random_trace(rng) for _ in range(3)] + [rng.choices("abcdef", k=3)])
        with suppress(TooLarge):
            assert measured("prefix_precision", log, model) == pytest.approx(game.prefix_precision(log)), (
                diagram
            )
            expected = game.fitness(log)
            assert measured("fitness", log, model) == pytest.approx(expected), diagram
            sound = game.is_sound()
            assert measured("soundness", log, model) == sound, diagram
            if expected is not None:
                runs = Run(log, model).shared(alignments).aligned_log()
                assert game.fitness(runs) == 1
                assert measured("precision", log, model) == pytest.approx(game.prefix_precision(runs))
            seen.add((model.inclusive is None, sound))
    assert len(seen) == 4


def test_the_game_and_the_net_agree_on_mined_models_with_many_tokens():
    n_compared = 0
    for log in drawn_logs(60, (15, 30), (30, 60)):
        model = Model(discover(log, 0.1, 0.4))
        if model.inclusive is not None:
            starts = Log.from_traces([trace[:10] for trace, _ in log.variants()[:6]])
            for metric in ("fitness", "precision"):
                values = [measured(metric, starts, each) for each in (model, Model(model.net))]
                if "budget" not in values:
                    assert values[0] == pytest.approx(values[1])
                    n_compared += 1
    assert n_compared > 10


@pytest.mark.parametrize("n_rounds", [0, 3, 40])
def test_no_bound_is_above_the_cost(n_rounds):
    rng, n_tight = random.Random(3), 0
    for _ in range(60):
        diagram, trace = random_diagram(rng), tuple(rng.choices("abcdef", k=5))
        run = Run(Log.from_traces([trace]), Model(diagram))
        with suppress(TooLarge):
            if has_game(run) and (cost := Game(diagram).alignment_cost(trace, limit=2000)) is not None:
                game = game_of(run)
                bounds = new_bounds(game, len(trace))
                find_bounds(game, bounds, run.log.events, n_rounds, False)
                bound = bounds.rest[0] + bounds.values[0, game.source, MAIN]
                assert bound <= cost + 1e-6
                n_tight += bound > cost - 1
    assert n_tight > 3


def test_a_diagram_that_piles_tokens_up_and_never_ends_is_known_as_such():
    # The loop cannot be left, and the parallel join waits for a token that only it can give.
    model = Model(
        sketch("start>xor1 xor1>a a>and1 and1>xor1 and1>or and1>b b>or or>and2 and2>xor2 xor2>and2 xor2>end")
    )
    assert measured("soundness", Log.from_traces(["ab"]), model) == 0
    assert measured("fitness", Log.from_traces(["ab"]), model) is None


def test_tokens_may_pile_up_before_a_join():
    # Each round of the loop leaves a token before the join, which has to wait for the loop to end.
    flows = "start>xor1 xor1>a a>xor2 xor2>and and>xor1 and>b b>or xor2>c c>or or>d d>end"
    diagram, log = sketch(flows), Log.from_traces(["aabcd", "aaabbcd", "acd"])
    game, model = Game(diagram), Model(diagram)
    assert measured("fitness", log, model) == pytest.approx(game.fitness(log))
    assert measured("prefix_precision", log, model) == pytest.approx(game.prefix_precision(log))
    assert measured("soundness", log, model) == 0


def test_a_join_of_many_branches_needs_no_transition_for_each_set_of_them():
    names = "abcdefghijklmnopqrst"
    model = Model(sketch("start>and or>end " + " ".join(f"and>{name} {name}>or" for name in names)))
    log = Log.from_traces([names, names[:0:-1]])
    assert len(model.net.transitions) < 1000
    assert measured("fitness", log, model) == pytest.approx(1 - 1 / 79)
    assert measured("soundness", log, model) == 1


def test_a_huge_split_without_its_join_is_refused():
    branches = " ".join(f"or1>{name} {name}>or2" for name in "abcdefghijklmnopqrst")
    with pytest.raises(LimitError, match="fewer flows"):
        _ = Model(sketch(f"start>or1 {branches} or1>z z>or3 or2>or3 or3>end")).net


@pytest.mark.parametrize(("flagged", "traces"), [(True, {"abce", "abec"}), (False, set())])
def test_a_diagram_of_the_first_stored_format_keeps_its_behaviour(flagged, traces):
    # Flagged, `a` takes one way on, and the join waits for both its flows, of which `d` marks only one.
    diagram = sketch("start>a a>b a>d b>and and>c and>e c>or e>xor d>xor xor>or or>end")
    model = Model.from_bytes(json.dumps([None, [*diagram, flagged], False]).encode())
    assert isinstance(model.source, Diagram)
    assert (model.source == diagram) != flagged
    assert {"".join(trace) for trace, ends in net_prefixes(model.net, 4).items() if ends} == traces
    assert Model.from_bytes(model.to_bytes()) == model

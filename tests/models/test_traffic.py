"""The counts in a model's picture, against the token game that they have to obey."""

import random
from collections import Counter
from contextlib import suppress

import numpy as np

from shaining.models import Model, Net, Transition, as_model
from shaining.models.inclusive import InclusiveNet
from shaining.models.layout import diagram_graph, net_graph
from shaining.models.picture import draw
from shaining.models.playing import Player
from shaining.models.traffic import Marks, traffic
from tests import definitions
from tests.definitions import TooLarge, random_net, random_tree
from tests.models.standard import Game, random_diagram, sketch
from tests.models.test_inclusive import net_prefixes


def fitting(prefixes):
    runs = [run for run, is_complete in prefixes.items() if is_complete]
    return [([("matched", activity) for activity in run], n) for n, run in enumerate(sorted(runs), 1)]


def assert_tasks_count_the_events(graph, found, variants):
    counted, events = Counter(), Counter()
    for shape, times in zip(graph.shapes, found.node_times, strict=True):
        counted["".join(shape.lines)] += times
    for moves, n in variants:
        events.update([activity for _, activity in moves] * n)
    assert (+counted, found.n_left_out) == (events, 0)
    assert (found.edge_cases <= np.minimum(found.edge_times, found.n_cases)).all()
    assert ((found.edge_cases > 0) == (found.edge_times > 0)).all()


def assert_conserved(model, variants):
    found, (nodes, flows) = traffic(model, False, variants), model.diagram
    assert_tasks_count_the_events(diagram_graph(model.diagram), found, variants)
    for at, (kind, label) in enumerate(nodes):
        out, into = ([n for f, n in zip(flows, found.edge_times, strict=True) if f[s] == at] for s in (0, 1))
        if kind == "start":
            assert set(out) == {found.n_cases}
        elif kind == "end":
            assert sum(into) >= found.n_cases
        elif kind == "and":
            assert len({*into, *out}) == 1
        elif kind == "or":
            # Each firing takes from some of the inputs, and gives to some of the outputs.
            assert max(into) <= sum(out) and max(out) <= sum(into)
        else:
            assert sum(into) == sum(out)
            assert label is None or found.node_times[at] == sum(into)


def test_each_trace_of_a_diagram_is_played_and_conserved_at_each_node():
    rng, n_inclusive = random.Random(5), 0
    for _ in range(N := 150):
        model = Model(random_diagram(rng))
        with suppress(TooLarge):
            if variants := fitting(Game(model.source).prefixes(4)):
                assert_conserved(model, variants)
                n_inclusive += model.inclusive is not None
    assert n_inclusive > N // 5


def test_each_trace_of_a_tree_with_repeated_activities_is_conserved_at_each_node():
    rng, n_played = random.Random(6), 0
    for _ in range(60):
        model = as_model(random_tree(rng, "abc", 3))
        with suppress(TooLarge):
            if variants := fitting(net_prefixes(model.net, 3)):
                assert_conserved(model, variants)
                n_played += 1
    assert n_played > 40


def test_the_steps_of_any_net_fire_in_turn_and_conserve_its_tokens():
    rng, n_played = random.Random(7), 0
    for _ in range(200):
        net = random_net(rng)
        try:
            variants = fitting(net_prefixes(net, 3))
        except TooLarge:
            continue
        player, (consumed, produced) = Player(InclusiveNet(net, [])), net.matrices()
        for moves, _ in variants:
            tokens, run = net.vector(net.initial), [activity for _, activity in moves]
            steps = sum(player.play(run, 10**6), ())
            for step in steps:
                assert (tokens >= consumed[step]).all()
                tokens += produced[step] - consumed[step]
            assert tuple(tokens) == definitions.marking(net, net.final)
            assert [label for step in steps if (label := net.transitions[step].label)] == run
            n_played += 1
        found, graph = traffic(Model(net), True, variants), net_graph(net)
        assert_tasks_count_the_events(graph, found, variants)
        balance = np.zeros(len(graph.shapes), int)
        for (source, target, weight), times in zip(graph.edges, found.edge_times, strict=True):
            balance[[source, target]] += -weight * times, weight * times
        assert (
            balance[: net.n_places] == found.n_cases * (net.vector(net.final) - net.vector(net.initial))
        ).all()
    assert n_played > 200


def test_a_deviation_is_marked_at_the_right_one_of_two_equal_tasks():
    diagram = sketch("start>xor1 xor1>a a>b b>xor2 xor1>x x>c c>xor2 xor2>end")
    model = Model(diagram).relabelled({"x": "a"})
    first, second, c = (diagram.nodes.index(("task", name)) for name in "axc")
    found = traffic(
        model,
        False,
        [
            ([("skipped", "a"), ("matched", "c"), ("inserted", "z"), ("inserted", "z")], 3),
            (
                [("inserted", "c"), ("matched", "a"), ("inserted", "y"), ("inserted", "z"), ("matched", "b")],
                5,
            ),
        ],
    )
    assert found.node_cases[[first, second]].tolist() == [5, 3]
    assert found.marks == {
        None: Marks(0, 5, Counter(c=5)),
        first: Marks(0, 5, Counter(y=5, z=5)),
        second: Marks(3),
        c: Marks(0, 3, Counter(z=3)),
    }


def test_a_case_that_loops_counts_once_and_passes_several_times():
    model = Model(sketch("start>xor1 xor1>a a>xor2 xor2>xor1 xor2>end"))
    found = traffic(model, False, [([("matched", "a")] * 3, 2), ([("matched", "a")], 5)])
    assert found.edge_cases.tolist() == [7, 7, 7, 2, 7]
    assert found.edge_times.tolist() == [7, 11, 11, 4, 7]


def test_a_token_leaves_silently_so_that_an_inclusive_join_stops_waiting():
    model = Model(sketch("start>and and>a and>xor xor>b xor>or2 a>or1 b>or1 or1>d d>or2 or2>end"))
    found = traffic(model, False, [([("matched", "a"), ("matched", "d")], 4)])
    assert found.edge_cases.tolist() == [4, 4, 4, 0, 4, 4, 0, 4, 4, 4]


def test_a_case_whose_search_has_no_end_is_left_out_and_the_picture_says_so(monkeypatch):
    monkeypatch.setattr("shaining.models.traffic._MAX_WORK_PER_RUN", 10_000)
    pump, easy = Transition(None, ((0, 1),), ((0, 1), (1, 1))), Transition("b", ((0, 1),), ((2, 1),))
    hard = Transition("a", ((0, 1), (1, 10**4)), ((2, 1),))
    model = Model(Net(3, (pump, easy, hard), ((0, 1),), ((2, 1),)))
    variants = [([("matched", "a")], 5), ([("matched", "b")], 2)]
    found = traffic(model, True, variants)
    assert (found.n_cases, found.n_left_out, found.node_cases[-2:].tolist()) == (2, 5, [2, 0])
    assert b"leave out 5 cases" in draw(model, aligned=variants[:1])

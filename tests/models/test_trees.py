"""Process trees, and their nets."""

import random

import networkx as nx
import pm4py
from pm4py.objects.process_tree.obj import Operator as TheirOperator
from pm4py.objects.process_tree.obj import ProcessTree

from shaining.models import Model, as_model
from shaining.models.pm4py import net_from_pm4py, tree_from_pm4py
from tests.definitions import random_tree


def as_graph(net):
    graph = nx.DiGraph()
    for place in range(net.n_places):
        graph.add_node(place, kind=("place", dict(net.initial).get(place), dict(net.final).get(place)))
    for at, (label, consumes, produces) in enumerate(net.transitions, net.n_places):
        graph.add_node(at, kind=("transition", label))
        graph.add_edges_from([(place, at) for place, _ in consumes] + [(at, place) for place, _ in produces])
    return graph


def test_the_net_of_a_tree_is_pm4pys():
    rng = random.Random(0)
    for _ in range(300):
        tree = random_tree(rng, "abcdefgh")
        ours, theirs = as_model(tree).net, net_from_pm4py(*pm4py.convert_to_petri_net(tree))
        assert nx.vf2pp_is_isomorphic(as_graph(ours), as_graph(theirs), "kind"), tree


def test_a_tree_prints_as_pm4pys_does():
    rng = random.Random(1)
    for tree in (random_tree(rng, "abc") for _ in range(50)):
        assert not tree.children or str(tree_from_pm4py(tree)) == str(tree)


def test_a_plug_ins_tree_may_be_deeper_than_pythons_stack():
    operators = [TheirOperator.SEQUENCE, TheirOperator.XOR, TheirOperator.PARALLEL, TheirOperator.LOOP]
    tree = ProcessTree(label="last")
    for depth in range(2000):
        tree = ProcessTree(operators[depth % 4], children=[tree, ProcessTree(label=f"a{depth}")])
    model = as_model(tree)
    for net in (model.net, model.compact_net):
        assert sum(t.label is not None for t in net.transitions) == 2001


def test_a_tree_with_another_operator_is_scored_as_a_plain_net():
    model = as_model(ProcessTree(TheirOperator.OR, children=[ProcessTree(label=name) for name in "ab"]))
    assert model == Model(model.net) and model.compact_net == model.net


def test_optional_repeats_in_parallel_need_no_markings_of_their_own():
    tree = pm4py.parse_process_tree("*( +( X( tau, *( 'a', tau ) ), X( tau, *( 'b', tau ) ) ), tau )")
    net = as_model(tree).compact_net
    assert net.n_places == 3
    assert {t.label for t in net.transitions if t.consumes == t.produces} == {"a", "b"}

"""Split Miner against the Java program's models, and its parts against their definitions."""

import gzip
import json
import random
from itertools import combinations

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining.logs import Log
from shaining.metrics import METRICS, Run
from shaining.miners.split import discover
from shaining.miners.split.dominators import Dominators
from shaining.miners.split.draft import END, START, GatewayDraft
from shaining.miners.split.follows import filtered_graph
from shaining.miners.split.fragments import bonds_and_rigids
from shaining.miners.split.splits import add_splits
from shaining.models import Diagram, Node
from tests.definitions import drawn_logs, logs
from tests.models.standard import sketch


def mine(traces, epsilon=0.1, eta=0.4):
    return discover(traces if isinstance(traces, Log) else Log.from_traces(traces), epsilon, eta)


def graph(diagram):
    result = nx.MultiDiGraph(list(diagram.flows))
    result.add_nodes_from((at, {"node": node}) for at, node in enumerate(diagram.nodes))
    return result


def same(first, second):
    return nx.vf2pp_is_isomorphic(graph(first), graph(second), node_label="node")


def noisy_logs(n):
    rng = random.Random(0)
    return [
        Log.from_traces([rng.choices("abcdefgh", k=rng.randint(0, 6)) for _ in range(rng.randint(2, 8))])
        for _ in range(n)
    ]


@pytest.fixture(scope="module")
def references(shared):
    with gzip.open(shared / "split/reference_models.jsonl.gz") as file:
        return [
            (
                Log.from_variants((variant["activities"], variant["count"]) for variant in line["variants"]),
                Diagram(tuple(Node(**node) for node in line["nodes"]), tuple(map(tuple, line["flows"]))),
            )
            for line in map(json.loads, file)
        ]


def test_the_models_are_those_of_the_java_program(references):
    assert sum(same(mine(log), theirs) for log, theirs in references) >= 0.95 * len(references)


def test_sepsis_has_the_published_fitness(references):
    sepsis, _ = references[-1]
    assert Run(sepsis, mine(sepsis)).value(METRICS["fitness"]) == pytest.approx(0.790, abs=0.0005)


def test_epsilon_says_how_unbalanced_concurrent_activities_may_be():
    traces = ["abcd"] * 6 + ["acbd"] * 4
    parallel = sketch("start>a a>and1 and1>b and1>c b>and2 c>and2 and2>d d>end")
    assert same(mine(traces, epsilon=0.21), parallel)
    assert Node("and") not in mine(traces, epsilon=0.2).nodes


def test_eta_says_how_rare_an_edge_may_be():
    traces = ["abc"] * 9 + ["ac"] * 3 + ["abcd"] * 2
    ending = "c>xor3 xor3>d d>xor4 xor3>xor4 xor4>end"
    assert same(mine(traces, eta=0.1), sketch(f"start>a a>xor1 xor1>b b>xor2 xor1>xor2 xor2>c {ending}"))
    assert same(mine(traces, eta=0.6), sketch(f"start>a a>b b>c {ending}"))


def test_an_activity_that_follows_itself_is_never_concurrent():
    assert Node("and") in mine(["abcd", "acbd"]).nodes
    assert Node("and") not in mine(["abbcd", "acbd"]).nodes


def assert_well_formed(diagram, log):
    flows = graph(diagram)
    assert sorted(node.label for node in diagram.nodes if node.kind == "task") == list(log.activities)
    assert nx.descendants(flows, START) | {START} == set(flows) == nx.ancestors(flows, END) | {END}
    for at, node in enumerate(diagram.nodes):
        degrees = flows.in_degree(at), flows.out_degree(at)
        assert (max(degrees) == 1) == (node.kind in ("start", "end", "task"))


@given(logs, st.floats(0, 1), st.floats(0, 1))
def test_every_activity_lies_between_start_and_end_and_only_gateways_branch(log, epsilon, eta):
    assert_well_formed(mine(log, epsilon, eta), log)


def test_generated_and_empty_logs_give_well_formed_models():
    for log in [*drawn_logs(100, (5, 30)), *noisy_logs(300), Log.from_traces([""])]:
        assert_well_formed(mine(log), log)


def test_the_order_of_the_cases_does_not_matter():
    for log in noisy_logs(20):
        assert mine(Log.from_variants(reversed(log.variants()))) == mine(log)


def test_deep_nesting_needs_no_recursion():
    names = [f"a{n:04}" for n in range(1050)]
    log = Log.from_traces([names[: n + 1] for n in range(len(names))])
    assert len(mine(log).nodes) == 2 * len(names) + 2


def drafts():
    for log in noisy_logs(150):
        draft = GatewayDraft(log.activities)
        add_splits(draft, filtered_graph(log, 0.1, 0.4))
        yield draft


def test_dominators_are_those_of_networkx():
    for draft in drafts():
        successors = dict(enumerate(draft.successors))
        theirs = nx.immediate_dominators(nx.DiGraph(successors), START)
        assert Dominators(successors, START).parent == theirs | {START: START}


def flows_of(fragment):
    return (
        set().union(*map(flows_of, fragment.parts)) if fragment.parts else {(fragment.entry, fragment.exit)}
    )


def test_fragments_are_the_parts_that_two_nodes_cut_off():
    shapes = set()
    for draft in drafts():
        flows = {(source, target) for source, targets in enumerate(draft.successors) for target in targets}
        whole, expected = nx.MultiGraph([*flows, (END, "outside"), ("outside", START)]), set()
        for pair in combinations(range(len(draft.kinds)), 2):
            rest = nx.connected_components(whole.subgraph(set(whole) - set(pair)))
            branches = [
                {flow for flow in flows if set(flow) & nodes} for nodes in rest if "outside" not in nodes
            ]
            rigid = [branch for branch in branches if nx.is_biconnected(nx.Graph(list(branch)))]
            expected |= {("rigid", frozenset(branch)) for branch in rigid}
            branches += [{flow} for flow in flows if set(flow) == set(pair)]
            if len(branches) > 1:
                expected.add(("bond", frozenset().union(*branches)))
        found = {
            (fragment.shape, frozenset(flows_of(fragment))) for fragment in bonds_and_rigids(draft.successors)
        }
        assert found == expected
        shapes |= {shape for shape, _ in found}
    assert shapes == {"bond", "rigid"}

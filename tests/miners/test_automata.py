"""The miners whose model is an automaton, against the languages that their definitions give."""

import random
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

import shaining
from shaining.errors import InputError, LimitError
from shaining.logs import Log
from shaining.miners import MINERS, automata
from shaining.miners.automata.automaton import EXIT, minimal
from shaining.miners.automata.transition_system import transition_system
from shaining.models import Model
from shaining.models.files import parse_model, write_model
from shaining.models.picture import draw
from tests import definitions

WORDS = [word for length in range(6) for word in product("abc", repeat=length)]


def random_log(seed):
    rng = random.Random(seed)
    traces = (rng.choices("abc", (4, 2, 1), k=rng.randint(0, 5)) for _ in range(rng.randint(1, 12)))
    return Log.from_variants((trace, rng.choice((1, 1, 2, 7))) for trace in traces)


LOGS = [random_log(seed) for seed in range(60)]


def language(diagram):
    """The words of up to five activities on the paths from the start event to the end event."""
    assert {node.kind for node in diagram.nodes} <= {"start", "end", "task", "xor"}
    agenda = [(at, ()) for at, node in enumerate(diagram.nodes) if node.kind == "start"]
    seen = set(agenda)
    for at, word in agenda:
        for target in (target for source, target in diagram.flows if source == at):
            label = diagram.nodes[target].label
            step = (target, word if label is None else (*word, label))
            if step not in seen and len(step[1]) <= 5:
                seen.add(step)
                agenda.append(step)
    return {word for at, word in seen if diagram.nodes[at].kind == "end"}


def edges(trace, order):
    return [(trace[:at][-order:], trace[at : at + 1]) for at in range(len(trace) + 1)]


def kept_edges(log, order, keep):
    def cases_by_edge(variants):
        return Counter(
            edge for trace, n in variants for edge in dict.fromkeys(edges(trace, order)) for _ in range(n)
        )

    left, urgency = log.variants(), Counter()
    whole = cases_by_edge(left)
    for trace, _ in left:
        unusual = sum(Fraction(1, whole[edge]) for edge in set(edges(trace, order)))
        urgency |= dict.fromkeys(edges(trace, order), unusual)
    while True:
        cases = cases_by_edge(left)
        rarest = min(
            (edge for edge in whole if edge in cases), key=lambda edge: (cases[edge], -urgency[edge])
        )
        left = [(trace, n) for trace, n in left if rarest not in edges(trace, order)]
        if not left or sum(n for _, n in left) / log.n_cases < keep:
            return set(cases)


def test_the_trivial_miners_allow_one_trace_every_trace_and_the_log():
    for log in LOGS:
        top, _ = min(log.variants(), key=lambda variant: (-variant[1], len(variant[0]), variant[0]))
        assert language(automata.top_variant(log)) == {top}
        assert language(automata.flower(log)) == {word for word in WORDS if {*word} <= {*log.activities}}
        assert language(automata.prefix_tree(log)) == {trace for trace, _ in log.variants()}


@pytest.mark.parametrize(("order", "keep"), [(1, 1), (1, 0.8), (1, 0), (2, 1), (2, 0.5), (3, 0.9)])
def test_a_history_allows_the_traces_whose_edges_are_all_kept(order, keep):
    for log in LOGS:
        kept, diagram = kept_edges(log, order, keep), automata.history(log, order, keep)
        allowed = language(diagram)
        assert allowed == {word for word in WORDS if kept.issuperset(edges(word, order))}
        assert sum(n for trace, n in log.variants() if trace in allowed) / log.n_cases >= keep
        assert order > 1 or automata.directly_follows(log, keep) == diagram


@pytest.mark.parametrize("order", [1, 2, 3, None])
def test_no_two_states_are_left_that_allow_the_same(order):
    for log in LOGS:
        system = transition_system(log, order)
        moves = [sorted(edge[1:] for edge in system.edges if edge[0] == at) for at in range(system.n_states)]
        automaton = minimal(list(map(tuple, moves)))
        # Moore's refinement, which starts from one class and splits it.
        classes = [0] * len(automaton)
        for _ in automaton:
            ways = [
                tuple(move if move == EXIT else (move[0], classes[move[1]]) for move in of)
                for of in automaton
            ]
            classes = [ways.index(way) for way in ways]
        assert len(set(classes)) == len(automaton)


def test_the_table_of_pairs_gives_the_same_system_as_the_loop():
    for rng in map(random.Random, range(30)):
        log = Log.from_traces(rng.sample(WORDS, 12))
        # With so many names, the table would be larger than the log.
        wide = Log((*log.activities, *"defghijklm"), log.events, log.offsets, log.counts)
        assert transition_system(log, 1) == transition_system(wide, 1)


def test_every_model_is_sound_and_only_its_gateways_split_and_join():
    for log in LOGS[:25]:
        for diagram in (automata.flower(log), automata.prefix_tree(log), automata.history(log, 2, 0.8)):
            assert definitions.behaves_soundly(Model(diagram).net)
            assert len(set(diagram.flows)) == len(diagram.flows)
            n_out, n_in = (Counter(ends) for ends in zip(*diagram.flows, strict=True))
            for at, node in enumerate(diagram.nodes):
                assert (max(n_in[at], n_out[at]) > 1) == (node.kind == "xor")


@pytest.mark.parametrize(
    ("traces", "tasks", "gateways"),
    [
        (["abc"], 3, 0),
        (["acd", "bcd"], 4, 2),
        (["ac", "ad", "bc", "bd"], 4, 3),
        (["", "a", "b", "c", "ab", "ac", "bc", "abc"], 3, 4),
        (["ab", "ba"], 4, 2),
    ],
)
def test_branches_share_their_tasks_and_gateways(traces, tasks, gateways):
    kinds = Counter(node.kind for node in automata.prefix_tree(Log.from_traces(traces)).nodes)
    assert kinds == Counter(start=1, end=1, task=tasks, xor=gateways)


def test_a_longer_history_tells_the_places_of_an_activity_apart():
    log = Log.from_traces(["abc", "cba"])
    assert tuple("aba") in language(automata.history(log, 1, 1))
    assert language(automata.history(log, 2, 1)) == {tuple("abc"), tuple("cba")}


def test_a_model_survives_its_download():
    log = Log.from_traces(["", "abc", "acb", "abcbc", "c"])
    model = Model(automata.history(log, 2, 1))
    assert language(parse_model(write_model(model, "bpmn")).diagram) == language(model.diagram)
    assert language(parse_model(write_model(model, "pnml")).diagram) == language(model.diagram)


def test_a_picture_past_its_limit_is_refused():
    log = Log.from_traces([[str(number) for number in range(800)]])
    with pytest.raises(LimitError, match="limit for a picture"):
        draw(Model(automata.prefix_tree(log)))


def test_a_miner_of_the_user_keeps_a_name_that_a_built_in_one_has_too():
    def flower(log):
        return automata.top_variant(log)

    def split(log):
        return automata.top_variant(log)

    try:
        passed, named = (
            shaining.evaluate([["a", "b"]], [miner], metrics=["size"]) for miner in (flower, "flower")
        )
        assert list(passed["size"]) == list(named["size"]) == [4]
        assert not MINERS.is_built_in("flower")
    finally:
        MINERS.unregister("flower")
    assert MINERS.is_built_in("flower")
    with pytest.raises(InputError, match="already"):
        shaining.evaluate([["a", "b"]], [split])


def test_refining_gives_an_activity_a_second_place_only_where_that_pays():
    log = Log.from_variants([("axb", 50), ("cxa", 50), ("abxb", 1)])
    assert language(automata.refined(log, 0.6, 0.003)) == {tuple("axb"), tuple("cxa")}
    assert tuple("abxb") in language(automata.refined(log, 0, 0))


def test_a_refined_graph_remembers_a_decision_that_excludes_another():
    log = Log.from_variants([("dwx", 100), ("wxa", 100)])
    assert tuple("dwxa") in language(automata.directly_follows(log, 1))
    assert language(automata.refined(log, 0, 0)) == {tuple("dwx"), tuple("wxa")}


@pytest.mark.parametrize(("strictness", "node_cost"), [(0.6, 0.003), (3, 0), (0.2, 0.02)])
def test_a_refined_graph_is_sound_fits_a_case_and_allows_only_pairs_of_the_log(strictness, node_cost):
    for log in (*LOGS, Log.from_traces([""])):
        diagram = automata.refined(log, strictness, node_cost)
        allowed = language(diagram)
        assert allowed & {trace for trace, _ in log.variants()}
        assert allowed <= language(automata.directly_follows(log, 1))
        assert definitions.behaves_soundly(Model(diagram).net)

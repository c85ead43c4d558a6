"""The Inductive Miner for noisy logs, on planted trees."""

import random

import pytest

from shaining.logs import Log
from shaining.miners.inductive import discover, discover_robustly
from shaining.models import Model
from tests import definitions
from tests.miners.test_automata import LOGS


def case(rng):
    """`a`, then `bc` beside one of `d` and `e`, then a loop of `f` and `g` in any order with `h`, and `i`."""
    middle = ["b", "c"]
    middle.insert(rng.randint(0, 2), rng.choice("de"))
    rounds = ["".join(rng.sample("fg", 2)) for _ in range(rng.choice((1, 1, 2, 3)))]
    return ["a", *middle, *"h".join(rounds), *"i" * (rng.random() < 0.7)]


def edited(trace, rng):
    at = rng.randrange(len(trace) - 1)
    before, (one, other), after = trace[:at], trace[at : at + 2], trace[at + 2 :]
    return before + rng.choice([[other], [other, one], [rng.choice("abcdefghi"), one, other]]) + after


@pytest.mark.parametrize("seed", range(4))
def test_the_tree_is_recovered_though_a_fifth_of_the_cases_have_an_edit(seed):
    rng = random.Random(seed)
    cases = [case(rng) for _ in range(1000)]
    noisy = Log.from_traces(edited(one, rng) if rng.random() < 0.2 else one for one in cases)
    true = "->( 'a', +( ->( 'b', 'c' ), X( 'd', 'e' ) ), *( +( 'f', 'g' ), 'h' ), X( tau, 'i' ) )"
    assert repr(discover_robustly(noisy, 0.06)) == true != repr(discover(noisy, 0.2))


@pytest.mark.parametrize("noise", [0, 0.06, 0.3])
def test_any_log_gives_a_sound_tree_with_each_activity_at_most_once(noise):
    for log in (*LOGS, Log.from_traces([""])):
        tree = discover_robustly(log, noise)
        labels = [node.label for node in tree.nodes if node.label]
        assert len(labels) == len(set(labels) & set(log.activities))
        assert definitions.behaves_soundly(Model.of_tree(tree).net)

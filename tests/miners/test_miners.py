"""One suite over all miners, then each against pm4py."""

import random

import pm4py
import pytest
from hypothesis import given

from shaining.errors import InputError
from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py
from shaining.miners import MINERS
from shaining.models import as_model
from tests import definitions
from tests.definitions import drawn_logs, logs
from tests.metrics.test_conformance import mined, outcome

NAMES = ["inductive", "inductive-infrequent", "ilp", "split", "heuristics", "alpha", "ilp-pm4py"]
TRACES = ["abcd"] * 5 + ["acbd"] * 5 + ["aed"] * 3


@pytest.mark.parametrize("miner", NAMES)
def test_a_simple_process_is_rediscovered(miner):
    log = Log.from_traces(["abd"] * 5 + ["acd"] * 4)
    model = mined(miner, log)
    assert [outcome(metric, log, model) for metric in ("fitness", "precision", "soundness")] == [1, 1, 1]


@pytest.mark.parametrize("miner", NAMES)
def test_the_order_of_the_traces_does_not_matter(miner):
    shuffled = random.Random(0).sample(TRACES, len(TRACES))
    first, second = (as_model(mined(miner, Log.from_traces(traces))) for traces in (TRACES, shuffled))
    assert first.id == second.id


@pytest.mark.parametrize("miner", NAMES)
@pytest.mark.parametrize(
    "names",
    [
        ["__start__", "__end__", "xor_1", "and_2", ""],
        ["▶", "■", "a,b", "it's", "tau"],
        ["start", "end", "source", "sink", "hid_1"],
    ],
)
def test_any_name_is_just_a_name(miner, names):
    plain = Log.from_traces(TRACES)
    renamed = Log.from_traces([[names["abcde".index(a)] for a in trace] for trace in TRACES])
    for metric in ("fitness", "precision", "size"):
        assert outcome(metric, renamed, mined(miner, renamed)) == outcome(metric, plain, mined(miner, plain))


@pytest.mark.parametrize("miner", ["inductive", "ilp"])
@given(log=logs)
def test_these_miners_replay_any_log(miner, log):
    assert definitions.fitness(as_model(mined(miner, log)).net, log) == 1


def same_tree(log, miner, noise):
    return str(mined(miner, log)) == str(pm4py.discover_process_tree_inductive(to_pm4py(log), noise))


@pytest.mark.parametrize(("miner", "noise"), [("inductive", 0), ("inductive-infrequent", 0.2)])
def test_inductive_trees_are_pm4pys(miner, noise):
    rng = random.Random(0)
    messy = [
        Log.from_traces(
            [rng.choices("abcdef", k=rng.randint(0, 6)) for _ in range(rng.randint(1, 8))] * 2 + ["a"]
        )
        for _ in range(200)
    ]
    for log in drawn_logs(60, (5, 20)) + messy:
        assert same_tree(log, miner, noise), log.variants()


def test_parameters_reach_the_miner():
    from shaining.miners.inductive import discover

    log = Log.from_traces(["abc"] * 50 + ["ac"])
    assert [outcome("fitness", log, discover(log, noise)) == 1 for noise in (0.01, 0.2)] == [True, False]


@pytest.mark.parametrize(("params", "mend"), [({"epsilom": 0.2}, "'epsilon'"), ({"eta": 2}, "from 0 to 1")])
def test_a_wrong_parameter_says_what_to_change(params, mend):
    with pytest.raises(InputError, match=mend):
        MINERS["split"].complete(params)

"""The Inductive Miners against pm4py's. `python -m benchmarks.inductive` compares thousands of logs."""

import pickle
import random
import subprocess
import sys

import numpy as np
import pytest

from shaining.logs import Log
from shaining.logs.reading import read_log
from shaining.metrics import METRICS, Run
from shaining.miners.inductive import discover
from shaining.models import Model, as_model
from shaining.models.files import write_bpmn, write_pnml
from tests.definitions import drawn_logs
from tests.miners.inductive_cases import pm4py_tree, skipping, some_noise, structured, unstructured, wide


@pytest.mark.parametrize(("kind", "n"), [(unstructured, 150), (skipping, 150), (structured, 150), (wide, 2)])
def test_trees_of_random_logs_are_pm4pys(kind, n):
    rng = random.Random(0)
    for _ in range(n):
        log = kind(rng)
        for noise in (0, some_noise(rng)):
            assert discover(log, noise) == pm4py_tree(log, noise), (log.variants(), noise)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_trees_of_generated_logs_are_pm4pys(noise):
    for log in drawn_logs(15, max_events=500):
        assert discover(log, noise) == pm4py_tree(log, noise), log.variants()


@pytest.mark.parametrize("noise", [0, 0.2])
@pytest.mark.parametrize("name", ["repair_example.xes.gz", "bpic2013_closed_problems.xes.gz"])
def test_trees_of_published_logs_are_pm4pys(shared, name, noise):
    log = read_log(shared / "logs/real" / name)
    assert discover(log, noise) == pm4py_tree(log, noise)


@pytest.mark.parametrize(
    ("traces", "tree"),
    [
        ([""], "tau"),
        (["a"], "'a'"),
        (["", "aa"], "X( tau, *( 'a', tau ) )"),
        (["abcd", "acbd", "aed"], "->( 'a', X( +( 'c', 'b' ), 'e' ), 'd' )"),
        (["a", "ab", "abc"], "->( 'a', X( tau, ->( 'b', X( tau, 'c' ) ) ) )"),
    ],
)
def test_textbook_logs_give_their_trees(traces, tree):
    assert str(discover(Log.from_traces(traces))) == tree


def test_noise_decides_whether_a_rare_skip_is_kept():
    log = Log.from_traces(["abc"] * 50 + ["ac"])
    assert str(discover(log, 0.01)) == "->( 'a', X( tau, 'b' ), 'c' )"
    assert str(discover(log, 0.2)) == "->( 'a', 'b', 'c' )"


def test_a_tree_deeper_than_pythons_stack_is_mined_converted_and_stored():
    n = sys.getrecursionlimit() // 2 + 10
    events = np.concatenate([np.arange(length) for length in range(1, n + 1)])
    prefixes = Log.from_codes([f"a{at:05}" for at in range(n)], events, np.cumsum(np.arange(n + 1)))
    tree = discover(prefixes)
    assert str(tree).count("X( tau, ") == n - 1
    model = as_model(pickle.loads(pickle.dumps(tree)))
    assert pickle.loads(pickle.dumps(model)).tree == tree
    assert Model.from_bytes(model.to_bytes()) == model
    assert write_pnml(model) and write_bpmn(model)
    run = Run(prefixes, model)
    # Start, end, the tasks, a split after each but the last, and one join.
    expected = {"fitness": 1, "precision": 1, "size": 2 * n + 2, "cfc": 2 * (n - 1)}
    assert {name: run.value(METRICS[name]) for name in expected} == expected


def test_mining_and_converting_leave_pm4py_unimported():
    script = """
import sys
from shaining.logs import Log
from shaining.metrics import METRICS, Run
from shaining.miners.inductive import discover

log = Log.from_traces(["abcd", "acbd", "aed"])
run = Run(log, discover(log, 0.2))
print(run.value(METRICS["size"]), run.model.compact_net.n_places > 0, "pm4py" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout.split() == ["11.0", "True", "False"]

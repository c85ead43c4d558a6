import random
from collections import Counter

import numpy as np
import pytest
from pm4py.algo.simulation.tree_generator.variants import ptandloggenerator
from pm4py.objects.process_tree.obj import Operator, ProcessTree
from pm4py.objects.process_tree.semantics import generate_log
from scipy import stats

from shaining.execution import Batch, LocalExecutor
from shaining.features import compute_features
from shaining.generators import build_log, native
from shaining.generators.base import GeneratorContext
from shaining.generators.draws import draw, play
from shaining.generators.harvest import TreeRecipe
from shaining.generators.tree_kernels import CHOICE, LOOP, PARALLEL, SEQUENCE, SILENT, mutate_tree
from shaining.logs import Log
from shaining.specs.sample import Recipe
from shaining.studies.request import resolve

OPERATORS = {
    SEQUENCE: Operator.SEQUENCE,
    CHOICE: Operator.XOR,
    PARALLEL: Operator.PARALLEL,
    LOOP: Operator.LOOP,
}
CODES = {operator: code for code, operator in OPERATORS.items()}


def as_pm4py(nodes, parent=None):
    code = next(nodes)
    tree = ProcessTree(OPERATORS.get(code), parent, label="abcdefghijklmnop"[code] if code >= 0 else None)
    tree.children.extend(as_pm4py(nodes, tree) for _ in range(2 * (code < SILENT)))
    return tree


def as_codes(tree):
    if tree.operator is None:
        return [SILENT if tree.label is None else 0]
    return [CODES[tree.operator], *(code for child in tree.children for code in as_codes(child))]


def recipe(nodes, n_traces, seed=0):
    return TreeRecipe(np.array(nodes, "<i2").tobytes(), n_traces, seed).stored()


def pm4py_tree(rng, low, high):
    size = rng.randint(low, high)
    weights = {name: rng.uniform(0.01, 1) for name in ("sequence", "choice", "parallel", "loop", "silent")}
    return ptandloggenerator.apply({"min": size, "max": size, "mode": size, **weights})


def shape(nodes):
    nodes = np.array(nodes)
    leftmost_depth = np.argmax(nodes >= SILENT)
    counts = [(nodes == code).sum() for code in (SILENT, *OPERATORS)]
    return [
        *counts,
        (nodes >= 0).sum(),
        leftmost_depth,
        (nodes[:-1] < SILENT) @ (nodes[1:] == SILENT).astype(int),
    ]


def assert_same_distribution(ours, theirs):
    for column, (a, b) in enumerate(zip(np.transpose(ours), np.transpose(theirs), strict=True)):
        assert stats.ks_2samp(a, b, nan_policy="omit", method="asymp").pvalue > 0.001, column


def test_trees_are_distributed_like_pm4pys():
    random.seed(0)
    theirs = [shape(as_codes(pm4py_tree(random, 5, 14))) for _ in range(2000)]
    ours = [shape(np.frombuffer(draw(0, number, (5, 14), (1, 1)).tree, "<i2")) for number in range(10_000)]
    assert_same_distribution(ours, theirs)


@pytest.mark.parametrize(
    "nodes",
    [
        [PARALLEL, 0, SEQUENCE, SILENT, SEQUENCE, 1, 2],
        [PARALLEL, SEQUENCE, LOOP, 0, SILENT, 1, SEQUENCE, 2, CHOICE, 3, SILENT],
        [LOOP, PARALLEL, 0, CHOICE, SILENT, 1, 2],
    ],
)
def test_traces_are_distributed_like_pm4pys(nodes):
    random.seed(0)
    theirs = Counter(tuple(e["concept:name"] for e in t) for t in generate_log(as_pm4py(iter(nodes)), 4000))
    ours = dict(play(recipe(nodes, 200_000)).variants())
    common = [trace for trace, n in ours.items() if n > 1000]
    table = [[counts.get(trace, 0) for trace in common] for counts in (ours, theirs)]
    # pm4py picks from a set of objects, so its draws vary between runs whatever the seed.
    assert stats.chi2_contingency(table).pvalue > 1e-6


def test_features_of_plain_draws_are_distributed_like_pm4pys():
    random.seed(1)
    played = (generate_log(pm4py_tree(random, 5, 8), random.randint(10, 30)) for _ in range(300))
    theirs = [Log.from_traces([e["concept:name"] for e in trace] for trace in log) for log in played]
    ours = [play(draw(1, number, (5, 8), (10, 30)).stored()) for number in range(3000)]
    for name in ("aq1", "nusa", "ekbr3", "tlv", "n_variants", "n_events"):
        a, b = (
            [next(iter(compute_features(log, [name]).values())) or 0 for log in logs]
            for logs in (ours, theirs)
        )
        assert stats.ks_2samp(a, b, method="asymp").pvalue > 1e-6, name


def test_a_stored_recipe_gives_the_same_log_for_ever():
    stored = recipe([SEQUENCE, PARALLEL, 0, LOOP, 1, SILENT, CHOICE, 2, 3], 5, seed=7).to_bytes()
    variants = [("".join(trace), n) for trace, n in build_log(Recipe.from_bytes(stored)).variants()]
    assert variants == [("abbbd", 2), ("abd", 2), ("babbbbbc", 1)]


def test_mutants_are_trees_of_the_space_with_unique_labels():
    tree = np.frombuffer(draw(0, 0, (5, 9), (1, 1)).tree, "<i2").copy()
    for seed in range(500):
        tree = mutate_tree(tree, seed, (5, 9))
        open_slots = 1 + np.cumsum(np.where(tree < SILENT, 1, -1))
        assert open_slots[-1] == 0 and open_slots[:-1].min() > 0
        assert 5 <= len(set(tree[tree >= 0])) == (tree >= 0).sum() <= 9


SPEC = {
    "features": {"tlv": [0, 30, 60], "nusa": [1, 5], "aq1": [3, 40, 10_000]},
    "tolerance": {"aq1": 4, "tlv": 5},
    "generator": {"traces": [10, 80], "activities": [5, 12]},
    "replicates": 2,
    "base_sample": 40,
    "max_draws": 300,
    "search_draws": 6000,
}


@pytest.fixture(scope="module")
def executor():
    with LocalExecutor(2) as running:
        yield running


@pytest.fixture(scope="module")
def sample(executor):
    *_, last = native.generate(GeneratorContext(resolve(SPEC), Batch(executor)))
    return last


def meets(spec, log, coalition):
    values = compute_features(log, coalition)
    return all(
        abs(values[name] - target) <= spec.tolerance[name] + 1e-9 for name, target in coalition.items()
    )


def test_logs_count_as_the_method_says(sample):
    spec = resolve(SPEC)
    origins = np.array([log.origin for log in sample.logs])
    assert Counter(origins)["base"] == 40 and {"drawn", "searched"} <= set(origins)
    logs = [build_log(log.source) for log in sample.logs]
    assert [log.id for log in logs] == [log.log_id for log in sample.logs]
    stream = [play(draw(0, number, (5, 12), (10, 80)).stored()) for number in range(300)]
    for number in range(len(spec.lattice)):
        coalition, members = spec.lattice.coalition(number), sample.log_of[sample.coalition_of == number]
        base, later = (
            [log for log in part if meets(spec, log, coalition)] for part in (stream[:40], stream[40:])
        )
        expected = base + later[: max(2 - len(base), 0)]
        assert [logs[at] for at in members if origins[at] != "searched"] == expected
        assert len(members) == len(expected) or len(members) <= 2
        assert all(meets(spec, logs[at], coalition) for at in members)


def test_a_target_out_of_reach_gets_no_near_miss(sample):
    lattice = resolve(SPEC).lattice
    reached = [lattice.coalition(number) for number in set(sample.coalition_of.tolist())]
    assert len(reached) > 25
    assert all(coalition.get("activities_q1") != 10_000 for coalition in reached)


def assert_same(first, second):
    assert first.logs == second.logs
    assert np.array_equal(first.coalition_of, second.coalition_of) and np.array_equal(
        first.log_of, second.log_of
    )


def test_one_worker_and_any_checkpoint_give_the_same_sample(sample, monkeypatch):
    monkeypatch.setattr(native, "_CHECKPOINT_SECONDS", -1)
    with LocalExecutor(1) as one:
        *steps, last = native.generate(GeneratorContext(resolve(SPEC), Batch(one)))
        assert_same(last, sample)
        assert {step.stage for step in steps[:4]} == {"drawing", "searching"}
        for step in steps[:4]:
            *_, resumed = native.generate(GeneratorContext(resolve(SPEC), Batch(one), step.checkpoint))
            assert_same(resumed, sample)


def test_a_feature_that_only_feeed_computes_can_be_a_player(executor):
    spec = resolve(SPEC | {"features": {"n_edges_dfg": [6, 12]}, "tolerance": {}, "base_sample": 20})
    *_, sample = native.generate(GeneratorContext(spec, Batch(executor)))
    assert set(sample.coalition_of) == {0, 1, 2}
    for number, at in zip(sample.coalition_of, sample.log_of, strict=True):
        assert meets(spec, build_log(sample.logs[at].source), spec.lattice.coalition(number))

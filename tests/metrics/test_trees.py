"""The algorithms on a process tree itself, which only large trees get by default."""

import gzip
import json
import random
from itertools import count

import pytest

from shaining.logs import Log
from shaining.metrics import tree_packing, trees
from shaining.models import Model, as_model
from shaining.models.tree import Operator, Tree
from tests.definitions import aligned_runs, firings, marking, noisy_log
from tests.metrics.test_aligned_precision import runs_of
from tests.metrics.test_conformance import assert_as_defined, mined, outcome


@pytest.fixture
def tree_first(monkeypatch):
    monkeypatch.setattr(tree_packing, "_FEW_PARALLEL_BLOCKS", -1)


def tree_of(nested):
    """From tuples of an operator and its children, with labels or None as leaves."""
    return Tree.from_nested(
        nested, lambda node: (node[0], node[1:], None) if isinstance(node, tuple) else (None, (), node)
    )


def distinct_tree(rng, depth, labels):
    if depth == 0 or rng.random() < 0.1:
        return f"a{next(labels)}" if rng.random() < 0.9 else None
    operator = rng.choice(list(Operator))
    children = [distinct_tree(rng, rng.randrange(depth), labels) for _ in range(rng.choice([2, 2, 3]))]
    if operator in (Operator.CHOICE, Operator.LOOP) and rng.random() < 0.6:
        children[1:] = [None]
    return (operator, *children)


def random_models(seed, n):
    rng = random.Random(seed)
    for _ in range(n):
        labels = count()
        nested = distinct_tree(rng, 5, labels)
        nested = (Operator.LOOP, nested, None) if rng.random() < 0.3 else nested
        yield rng, as_model(tree_of(nested)), [f"a{at}" for at in range(next(labels) + 1)]


@pytest.mark.parametrize("metric", ["fitness", "precision"])
def test_a_tree_scores_as_the_definition_says(metric, tree_first):
    cases = ((model, noisy_log(rng, model.net, labels)) for rng, model, labels in random_models(1, 300))
    assert_as_defined(metric, cases, at_least=250)


@pytest.mark.parametrize("n_kept", [0, 40, 1 << 20])
def test_the_runs_of_a_tree_follow_the_rule_for_ties_however_few_tables_are_kept(
    n_kept, tree_first, monkeypatch
):
    monkeypatch.setattr(trees, "_MOST_KEPT_CELLS", n_kept)
    small = [(rng, model, labels) for rng, model, labels in random_models(n_kept, 100) if len(labels) < 8]
    assert len(small) > 30
    for rng, model, labels in small:
        log = Log.from_traces([rng.choices(labels, k=rng.randint(0, 8)) for _ in range(4)])
        assert runs_of(log, model) == aligned_runs(model.net, log, limit=20_000), model.tree


def long_trace(rng, net, labels):
    """A run that ends only when it must, with a few events changed late in it."""
    tokens, trace = marking(net, net.initial), []
    for _ in range(600):
        options = [step for step in firings(net, tokens) if step[2] != marking(net, net.final)]
        if options and len(trace) < 200:
            _, label, tokens = rng.choice(options)
            trace += [label] if label else []
    for _ in range(rng.choice([0, 1, 3])):
        trace.insert(rng.randint(len(trace) // 2, len(trace)), rng.choice(labels))
    return trace


def test_long_traces_score_on_a_tree_as_on_its_net(tree_first):
    n_long = 0
    for rng, model, labels in random_models(2, 60):
        log = Log.from_traces([long_trace(rng, model.net, labels) for _ in range(3)])
        for metric in ("fitness", "precision"):
            assert outcome(metric, log, model) == outcome(metric, log, Model(model.compact_net)), model.tree
        n_long += log.lengths.max() > 128
    assert n_long > 15


def test_nested_loops_of_optional_parallel_blocks_need_few_states():
    nested, labels = "z", [f"a{at}" for at in range(120)]
    for at, label in enumerate(labels):
        nested = (Operator.PARALLEL, (Operator.CHOICE, None, label), nested)
        nested = nested if at % 20 else (Operator.LOOP, nested, None)
    model, rng = as_model(tree_of(nested)), random.Random(3)
    # Each of the 19 labels outside the outermost loop may come once. Each unknown event costs 1.
    log = Log.from_traces([["z", *rng.sample(labels, 120), "x", labels[-1], "x"] for _ in range(20)])
    assert outcome("fitness", log, model, max_states=50_000) == pytest.approx(1 - 3 / 125)
    assert 0 < outcome("precision", log, model, max_states=50_000) < 0.1


def test_a_tree_is_aligned_even_if_the_search_of_its_net_has_spent_the_budget():
    model, rng = as_model(tree_of((Operator.PARALLEL, *"abcdef"))), random.Random(4)
    log = Log.from_traces([rng.choices("abcdef", k=6) for _ in range(400)])
    assert outcome("fitness", log, model, max_states=2000) == outcome("fitness", log, model) < 1


def test_a_tree_with_a_label_twice_is_searched_as_a_net(tree_first):
    model = as_model(tree_of((Operator.PARALLEL, "a", "a")))
    assert outcome("fitness", Log.from_traces(["a"]), model) == pytest.approx(1 - 1 / 3)


def test_a_tree_of_400_activities_is_scored_as_its_net_on_short_traces(shared):
    variants = json.loads(gzip.decompress((shared / "logs/corpus/bpic2015_1.json.gz").read_bytes()))[
        "variants"
    ]
    log = Log.from_variants((variant["activities"], variant["count"]) for variant in variants)
    model = as_model(mined("inductive-infrequent", log))
    short = Log.from_traces([trace[:6] for trace, _ in log.variants()[::150]])
    assert outcome("precision", short, model) == outcome("precision", short, Model(model.compact_net, True))
    assert 0.9 < outcome("fitness", log, model) < 1

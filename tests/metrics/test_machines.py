"""Models without concurrency, which are scored exactly under any budget."""

import random

import pytest

from shaining.logs import Log
from shaining.metrics import Cause, Run, alignments, machines, tree_packing
from shaining.metrics.machines import machine_of
from shaining.miners.automata import prefix_tree, top_variant
from shaining.models import Diagram, Model, Node, as_model
from shaining.models.tree import Operator
from shaining.models.workflow import is_workflow_net
from tests import definitions
from tests.definitions import noisy_log
from tests.metrics.test_aligned_precision import distance, runs_of
from tests.metrics.test_conformance import outcome
from tests.metrics.test_searches import net_of
from tests.metrics.test_trees import random_models, tree_of


def random_machine(rng):
    """With repeated labels, silent cycles, dead ends, and places that cannot be reached."""
    n = rng.randint(1, 7)
    steps = [(rng.choice([*"abcd", None]), [rng.randrange(n)], [rng.randrange(n)]) for _ in range(2 * n)]
    return net_of(n, steps[: rng.randint(n, 2 * n)], final=[n - 1])


def random_diagram(rng):
    """Mostly a state machine. Any node may be entered twice, and now and then one has a flow too many."""
    kinds = ["start", *rng.choices(["task", "xor", "end", "and", "start"], [12, 8, 1, 1, 1], k=5), "end"]
    flows = [
        (at, at + 1 if way == 0 and rng.random() < 0.9 else rng.randrange(len(kinds)))
        for at, kind in enumerate(kinds[:-1])
        for way in range({"xor": 2, "end": 0}.get(kind, 1) + (rng.random() < 0.03))
    ]
    nodes = (Node(kind, rng.choice([*"abc", None]) if kind == "task" else None) for kind in kinds)
    return Diagram(tuple(nodes), tuple(flows))


def random_log(rng, labels="abcdx", longest=9):
    return Log.from_traces([rng.choices(labels, k=rng.randint(0, longest)) for _ in range(5)])


@pytest.mark.parametrize("draw", [random_machine, random_diagram])
def test_a_state_machine_scores_as_the_definitions_say_without_any_budget(draw, monkeypatch):
    monkeypatch.setattr(machines, "_FEWEST_MOVES", 2)  # so that unused moves are dropped, and room runs out
    rng, n_complete, n_sound = random.Random(1), 0, 0
    for model in (Model(draw(rng)) for _ in range(200)):
        net, log = model.net, random_log(rng) if rng.random() < 0.7 else noisy_log(rng, model.net)
        moves_one_token = all([n for _, n in side] == [1] for step in net.transitions for side in step[1:])
        assert (machine_of(Run(log, model)) is not None) == moves_one_token
        if not moves_one_token:
            continue
        for metric in ("fitness", "prefix_precision"):
            expected = getattr(definitions, metric)(net, log)
            expected = Cause.NO_FINAL_MARKING if expected is None else pytest.approx(expected, abs=1e-12)
            assert outcome(metric, log, model, max_states=1) == expected, model
        is_sound = is_workflow_net(net) and definitions.behaves_soundly(net)
        assert outcome("soundness", log, model, max_states=1) == is_sound, model
        if runs := definitions.aligned_runs(net, log):
            assert runs_of(log, model) == runs, model
            assert alignments.alignments(Run(log, model), settles_ties=False).costs[1:].tolist() == [
                distance(trace, run) for (trace, _), run in zip(log.variants(), runs, strict=True)
            ]
        n_complete, n_sound = n_complete + bool(runs), n_sound + is_sound
    assert n_complete > 80 and (n_sound > 20 or draw is random_machine)


def test_the_machine_the_tree_and_the_net_give_the_same_runs(monkeypatch):
    compared = 0
    for rng, model, labels in random_models(3, 200):
        if machine_of(Run(log := random_log(rng, labels, 25), model)):
            runs = runs_of(log, model)
            with monkeypatch.context() as patch:
                patch.setattr(machines, "machine_of", lambda _: None)
                assert runs_of(log, Model(model.net)) == runs, model.tree
                patch.setattr(tree_packing, "_FEW_PARALLEL_BLOCKS", -1)
                assert runs_of(log, model) == runs, model.tree
            compared += 1
    assert compared > 40


def test_a_tree_with_repeated_labels_and_no_parallel_block_needs_no_budget():
    model = as_model(
        tree_of((Operator.LOOP, (Operator.SEQUENCE, "a", "b", "a"), (Operator.CHOICE, "b", None)))
    )
    log = Log.from_traces(["abaaba", "abb", "bababab"])
    for metric in ("fitness", "precision"):
        expected = getattr(definitions, metric)(model.net, log)
        assert outcome(metric, log, model, max_states=1) == pytest.approx(expected)


@pytest.mark.parametrize("n_variants", [1, 10])
def test_long_traces_are_aligned_with_the_nearest_variant_of_a_prefix_tree(n_variants):
    rng = random.Random(n_variants)
    variants, others = (
        [rng.choices("abcd", k=rng.randint(80, 120)) for _ in range(n)] for n in (n_variants, 2)
    )
    model, log = (
        (top_variant if n_variants == 1 else prefix_tree)(Log.from_traces(variants)),
        Log.from_traces(others),
    )
    for (trace, _), run in zip(log.variants(), runs_of(log, model), strict=True):
        assert list(run) in variants
        assert distance(trace, run) == min(distance(trace, variant) for variant in variants)
    assert 0.5 < outcome("fitness", log, model, max_states=1) < 0.8


def test_a_prefix_tree_of_tens_of_thousands_of_nodes_needs_neither_a_budget_nor_a_net():
    rng = random.Random(4)
    log = Log.from_traces([rng.choices("abcdefgh", k=60) for _ in range(400)])
    model = Model(prefix_tree(log))
    assert len(model.diagram.nodes) > 20_000
    for metric in ("fitness", "precision", "fitting", "soundness"):
        assert outcome(metric, log, model, max_states=1) == 1
    longer = Log.from_traces([(*trace[:30], "x", *trace[31:]) for trace, _ in log.variants()[:20]])
    assert outcome("fitness", longer, model, max_states=1) == pytest.approx(1 - 2 / 120)
    assert "net" not in vars(model)

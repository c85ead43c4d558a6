import random
from contextlib import suppress

import numpy as np
import pytest
from pm4py.algo.conformance.alignments.petri_net import algorithm as their_alignments

from shaining.logs import Log
from shaining.logs.pm4py import to_pm4py
from shaining.logs.reading import read_log
from shaining.metrics import METRICS, Absent, Cause, Run
from shaining.metrics.aligned import Alignments
from shaining.metrics.alignments import Aligner, alignments
from shaining.metrics.budget import Budget
from shaining.metrics.guidance import cost_to_go
from shaining.metrics.packing import pack
from shaining.miners import MINERS
from shaining.models import Net, Transition, as_model
from shaining.models.pm4py import net_to_pm4py
from shaining.registry import load
from tests import definitions
from tests.definitions import TooLarge, drawn_logs, noisy_log, random_net, random_tree


def outcome(metric, log, model, **options):
    try:
        return Run(log, model, **options).value(METRICS[metric])
    except Absent as absent:
        return absent.cause


def mined(miner, log):
    return load(MINERS[miner].discover)(log, **MINERS[miner].complete({}))


def assert_as_defined(metric, cases, at_least):
    compared = 0
    for model, log in cases:
        try:
            expected = getattr(definitions, metric)(as_model(model).net, log)
        except TooLarge:
            continue
        expected = Cause.NO_FINAL_MARKING if expected is None else pytest.approx(expected, abs=1e-12)
        assert outcome(metric, log, model, max_states=300_000) == expected, (model, log.variants())
        compared += 1
    assert compared >= at_least


@pytest.mark.parametrize("metric", ["fitness", "prefix_precision"])
def test_any_net_scores_as_the_definition_says(metric):
    rng = random.Random(1)
    nets = (random_net(rng) for _ in range(500))
    assert_as_defined(metric, ((net, noisy_log(rng, net)) for net in nets), at_least=350)


@pytest.mark.parametrize("metric", ["fitness", "precision", "prefix_precision"])
def test_a_tree_scores_as_its_usual_net_does(metric):
    rng = random.Random(2)
    trees = (random_tree(rng, "abcdefgh") for _ in range(400))
    cases = ((tree, noisy_log(rng, as_model(tree).net, "abcdefghx")) for tree in trees)
    assert_as_defined(metric, cases, at_least=350)


@pytest.mark.parametrize(
    "miner", ["inductive", "inductive-infrequent", "ilp", "split", "heuristics", "alpha"]
)
@pytest.mark.parametrize("metric", ["fitness", "precision", "prefix_precision"])
def test_mined_models_score_as_the_definition_says(metric, miner):
    cases = [(mined(miner, log), log) for log in drawn_logs(16, (5, 9), (10, 25), max_events=250)]
    assert_as_defined(metric, cases, at_least=7)


@pytest.mark.filterwarnings("ignore:the matrix subclass")  # from pm4py
@pytest.mark.parametrize("miner", ["inductive-infrequent", "split"])
def test_alignment_costs_are_pm4pys(miner):
    deviations = 0
    for log in drawn_logs(12, (5, 9), (10, 25), max_events=200):
        run = Run(log, mined(miner, log))
        if run.value(METRICS["soundness"]):
            costs = alignments(run).costs[1:]
            theirs = their_alignments.apply_log(
                to_pm4py(log), *net_to_pm4py(run.model.net), parameters={"show_progress_bar": False}
            )
            # pm4py charges 10,000 for a deviation and 1 for a silent move.
            assert np.repeat(costs, log.counts).tolist() == [result["cost"] // 10_000 for result in theirs]
            deviations += costs.sum()
    assert deviations > 10


def test_a_guided_search_finds_the_same_costs():
    rng, compared = random.Random(3), 0
    for net in (random_net(rng) for _ in range(250)):
        log = noisy_log(rng, net)
        model = pack(net, log)
        for number, (trace, _) in enumerate(log.variants()[:2], 1):
            # Silent transitions that produce tokens for ever can exhaust either search.
            with suppress(TooLarge, Absent):
                if (expected := definitions.alignment_cost(net, trace)) is not None:
                    found = Alignments(log, as_model(net).labels)
                    Aligner(model, found, Budget(10**5)).align_guided(number)
                    events = model.events[found.offsets[number] : found.offsets[number + 1]]
                    bounds = cost_to_go(model.net, model.packed.labels, events)
                    assert bounds[0] @ [*net.vector(net.initial), 1] <= expected + 1e-6
                    assert found.costs[number] == expected
                    compared += 1
    assert compared > 250


@pytest.mark.filterwarnings("ignore:the matrix subclass")  # from pm4py
def test_an_unbounded_net_that_defeats_a_blind_search_is_aligned(shared):
    log = read_log(shared / "logs/real/helpdesk.csv")
    run = Run(log, mined("heuristics", log))
    costs = alignments(run).costs[1:]
    sample = Log.from_variants((trace, 1) for trace, _ in log.variants()[::25])
    theirs = their_alignments.apply_log(
        to_pm4py(sample), *net_to_pm4py(run.model.net), parameters={"show_progress_bar": False}
    )
    assert costs[::25].tolist() == [result["cost"] // 10_000 for result in theirs]


def test_a_worked_example():
    a_then_b_or_c = (("a", 0, 1), ("b", 1, 2), ("c", 1, 2))
    net = Net(
        3, tuple(Transition(a, ((p, 1),), ((q, 1),)) for a, p, q in a_then_b_or_c), ((0, 1),), ((2, 1),)
    )
    log = Log.from_traces(["ab", "ab", "axb", ""])
    # Costs 0 + 0 + 1 + 2, against 7 events and 4 runs of 2. After "a", c escapes in 4 runs, or 3 traces.
    fitness, precision = 1 - 3 / 15, 1 - 4 / (4 * 1 + 4 * 2)
    assert outcome("prefix_precision", log, net) == pytest.approx(1 - 3 / (4 * 1 + 3 * 2))
    assert outcome("fitness", log, net) == pytest.approx(fitness)
    assert outcome("precision", log, net) == pytest.approx(precision)
    assert outcome("fscore", log, net) == pytest.approx(2 / (1 / fitness + 1 / precision))


def test_a_net_that_cannot_finish_has_only_a_prefix_precision():
    net = Net(3, (Transition("a", ((0, 1),), ((0, 1), (1, 1))),), ((0, 1),), ((2, 1),))
    log = Log.from_traces(["aa"])
    for metric in ("fitness", "precision", "fscore"):
        assert outcome(metric, log, net) == Cause.NO_FINAL_MARKING
    assert outcome("prefix_precision", log, net) == 1


def test_tokens_are_counted_past_any_small_integer():
    steps = [("a", ((0, 1),), ((0, 1), (1, 1))), ("b", ((1, 1),), ())]
    net = Net(2, tuple(Transition(*step) for step in steps), ((0, 1),), ((0, 1),))
    log = Log.from_traces(["a" * 70_000 + "b" * 69_999])
    assert outcome("fitness", log, net) == pytest.approx(1 - 1 / 139_999, abs=1e-12)


def test_a_replay_past_its_budget_gives_no_prefix_precision():
    (log,) = drawn_logs(1, (12, 12), (60, 60))
    model = mined("inductive", log)
    assert outcome("prefix_precision", log, model, max_states=3) == Cause.BUDGET
    assert 0 < outcome("prefix_precision", log, model) <= 1


@pytest.mark.parametrize(
    ("name", "miner", "precision"),
    [
        ("sepsis", "inductive-infrequent", 0.400295),
        ("sepsis", "split", 0.980142),
        ("receipt", "inductive-infrequent", 0.2521),
    ],
)
def test_prefix_precision_on_real_logs_is_the_known_value(shared, name, miner, precision):
    log = read_log(shared / f"logs/real/{name}.xes.gz")
    assert round(outcome("prefix_precision", log, mined(miner, log)), len(str(precision)) - 2) == precision

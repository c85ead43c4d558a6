"""Past the budget: real alignments, proven bounds, and values that say that they are estimates."""

import random
from contextlib import suppress
from functools import partial

import pytest

from shaining.logs import Log
from shaining.metrics import METRICS, Absent, Cause, Metric, Run
from shaining.metrics.aligned import Alignments
from shaining.metrics.alignments import alignments
from shaining.metrics.fitness import fitness_of
from shaining.metrics.inclusive import estimation
from shaining.metrics.inclusive.beam_kernels import Effort
from shaining.metrics.inclusive.estimation import align_roughly
from shaining.metrics.inclusive.game import any_game_of
from shaining.metrics.inclusive.relaxation import relaxed_net
from shaining.metrics.inclusive.relaxation_kernels import find_values
from shaining.miners.split import discover
from shaining.models import Model, Net, Transition
from shaining.specs.estimates import Estimate
from tests import definitions
from tests.definitions import TooLarge, drawn_logs, noisy_log, random_net
from tests.metrics.test_conformance import mined, outcome
from tests.models.standard import Game, random_diagram


def a_net(rng):
    net = random_net(rng)
    return Model(net), noisy_log(rng, net), partial(definitions.alignment_cost, net, limit=1000)


def a_diagram(rng):
    game = Game(diagram := random_diagram(rng))
    traces = [game.random_trace(rng), *(rng.choices("abcdef", k=k) for k in (2, 5))]
    return Model(diagram), Log.from_traces(traces), game.alignment_cost


def make_careless(monkeypatch, effort):
    """Leave one poor pass, so that small models get estimates too."""
    monkeypatch.setattr(estimation, "_FIRST", effort)
    monkeypatch.setattr(estimation, "_QUICK", effort)
    monkeypatch.setattr(estimation, "_CLOSE_ENOUGH", float("inf"))


@pytest.mark.parametrize("effort", [Effort(1, 5), Effort(1, 100, n_iterations=10), None])
@pytest.mark.parametrize("draw", [a_net, a_diagram])
def test_each_alignment_is_real_and_each_bound_holds(draw, effort, monkeypatch):
    if effort:
        make_careless(monkeypatch, effort)
    rng, n_compared, n_open = random.Random(0), 0, 0
    for _ in range(70):
        model, log, cost_of = draw(rng)
        with suppress(TooLarge):
            exact = [cost_of(trace) for trace in [(), *(trace for trace, _ in log.variants())]]
            found = Alignments(log, model.labels)
            if exact[0] is None:
                with pytest.raises(Absent):
                    align_roughly(Run(log, model, max_states=1), found)
                continue
            align_roughly(Run(log, model, max_states=1), found)
            assert (found.least <= exact).all() and (exact <= found.costs).all(), (model, log.variants())
            assert found.deviations()[:, 0].tolist() == [
                trace for trace, cost in enumerate(found.costs) for _ in range(cost)
            ]
            assert all(cost_of(run) == 0 for run, _ in found.aligned_log().variants()), model
            value, worst = fitness_of(found), log.n_events + log.n_cases * exact[0]
            low, high = value.ends if isinstance(value, Estimate) else (value, value)
            assert low - 1e-12 <= (1 - log.counts @ exact[1:] / worst if worst else 1) <= high + 1e-12
            n_compared, n_open = n_compared + 1, n_open + (not found.is_optimal)
    assert n_compared > 20
    assert n_open > 2 if effort else n_open < n_compared / 4


@pytest.mark.parametrize("n_iterations", [1, 30, 1000])
@pytest.mark.parametrize("draw", [a_net, a_diagram])
def test_a_rough_linear_program_never_bounds_too_high(draw, n_iterations):
    rng, are_tight = random.Random(1), []
    for _ in range(60):
        model, log, cost_of = draw(rng)
        with suppress(TooLarge):
            if cost := cost_of(log.variants()[0][0]):
                net = relaxed_net(any_game_of(Run(log, model)))
                values, rest = find_values(net, log.events[: log.offsets[1]], n_iterations)
                assert rest[0] + values[0, net.source] <= cost + 1e-6, model
                are_tight.append(rest[0] + values[0, net.source] > cost - 1 + 1e-3)
    assert len(are_tight) > 10
    assert n_iterations < 1000 or sum(are_tight) > 0.7 * len(are_tight)


@pytest.fixture(scope="module")
def hard():
    """Logs whose models of `split` make ever more tokens, and which the default budget still decides."""
    logs = drawn_logs(60, (15, 30), (30, 60), max_events=600)
    runs = [Run(log, Model(discover(log, 0.1, 0.4)), max_states=300_000) for log in logs]
    return [
        run
        for run in runs
        if run.model.inclusive
        and isinstance(outcome("fitness", run.log, run.model, max_states=300_000), float)
    ][:4]


def test_a_tiny_budget_leaves_the_scores_near_the_exact_ones(hard):
    assert len(hard) == 4
    for exact in hard:
        run = Run(exact.log, exact.model, max_states=1)
        assert run.value(METRICS["fitness"]) == pytest.approx(exact.value(METRICS["fitness"]), abs=0.01)
        assert run.value(METRICS["fitting"]) == exact.value(METRICS["fitting"])
        assert run.value(METRICS["precision"]) == pytest.approx(exact.value(METRICS["precision"]), abs=0.05)
        assert outcome("prefix_precision", run.log, run.model, max_states=1) == Cause.BUDGET
        assert run.value(METRICS["fitness"]) == outcome("fitness", run.log, run.model, max_states=1)


def test_what_rests_on_an_estimate_is_one(hard, monkeypatch):
    make_careless(monkeypatch, Effort(1, 5))
    log, model = hard[0].log, hard[0].model
    run = Run(log, model, max_states=1, rediscover=lambda _: model, fresh_log=lambda: log)
    own = Metric("own", lambda run: run.value(METRICS["fitness"]) / 2)
    for name in ("fitness", "precision", "fscore", "true_fitness", "true_precision", "true_fscore"):
        assert isinstance(run.value(METRICS[name]), Estimate), name
    assert isinstance(run.value(own), Estimate) and run.value(own).low is None
    assert not isinstance(run.value(METRICS["size"]), Estimate)
    assert (run.value(METRICS["precision"]).low, run.value(METRICS["precision"]).high) == (None, None)
    unseen = run.value(METRICS["generalization"])
    monkeypatch.undo()
    assert unseen.low <= outcome("generalization", log, model, rediscover=lambda _: model) <= unseen.high


def test_fitting_is_absent_while_a_case_may_or_may_not_fit(hard):
    run = Run(hard[0].log, hard[0].model)
    found = run.shared(alignments)
    found.is_optimal, found.least = False, found.costs.clip(max=1)
    assert run.value(METRICS["fitting"]) == hard[0].value(METRICS["fitting"])
    found.least[found.costs.argmax()], run.outcomes = 0, {}
    with pytest.raises(Absent, match="budget"):
        run.value(METRICS["fitting"])


@pytest.mark.parametrize(("miner", "fewest"), [("inductive", 0), ("ilp", 500_000)])
def test_a_replay_past_the_budget_estimates_the_precision_of_a_net(miner, fewest, monkeypatch):
    monkeypatch.setattr("shaining.metrics.precision._FEWEST_FOR_ESTIMATE", fewest)
    (log,) = drawn_logs(1, (12, 12), (60, 60))
    net = mined(miner, log)
    rough = outcome("precision", log, net, max_states=3)
    assert isinstance(rough, Estimate)
    assert rough == pytest.approx(outcome("precision", log, net), abs=0.01)


def test_a_trace_too_long_to_search_still_gets_a_real_alignment(hard, monkeypatch):
    monkeypatch.setattr(estimation, "_MOST_VALUES", 1)
    value = outcome("fitness", hard[0].log, hard[0].model, max_states=1)
    assert value == 0 < hard[0].value(METRICS["fitness"]) <= value.high


def test_a_net_that_is_found_past_the_budget_to_have_no_run_gets_no_fitness():
    one, three = ((0, 1),), ((0, 1), (1, 2))
    in_pairs = Net(2, (Transition("a", one, three), Transition("b", three, one)), one, ((0, 1), (1, 1)))
    assert outcome("fitness", Log.from_traces(["ab"]), in_pairs, max_states=1) == Cause.NO_FINAL_MARKING


def test_costs_that_are_known_without_their_deviations_stay_as_they_are():
    (log,) = drawn_logs(1, (12, 12), (60, 60))
    run = Run(Log.from_traces([trace[2:] for trace, _ in log.variants()]), mined("inductive", log))
    exact, found = alignments(run).costs, Alignments(run.log, run.model.labels, settles_ties=False)
    found.costs[:-1] = exact[:-1]
    align_roughly(run, found)
    assert exact[0] > 0
    assert found.costs[:-1].tolist() == exact[:-1].tolist()
    assert found.least[-1] <= exact[-1] <= found.costs[-1]


def test_near_cases_of_a_net_that_is_not_free_choice_stay_exact_past_the_budget():
    for log in drawn_logs(3, (20, 30), (40, 60)):
        model = mined("ilp", log)
        shortened = Log.from_traces([trace[1:] for trace, _ in log.variants()[:8]])
        found = outcome("fitness", shortened, model, max_states=1)
        assert not isinstance(found, Estimate)
        assert found == outcome("fitness", shortened, model) < 1

"""The ILP Miner against pm4py's programs, and against trying every place."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pm4py.objects.petri_net.utils.murata import apply_reduction
from scipy.optimize import Bounds, LinearConstraint, milp

from shaining.generators import build_log
from shaining.generators.native_prior import packed
from shaining.generators.recipes import ProcessRecipe
from shaining.logs import Log
from shaining.miners.ilp import discover, places
from shaining.miners.ilp.implicit import needed_places
from shaining.miners.ilp.places import best_places
from shaining.models.pm4py import net_to_pm4py
from tests.definitions import drawn_logs, pm4py_optima
from tests.metrics.test_conformance import outcome

# pm4py and SciPy warn of the solver that pm4py chooses.
pm4py_solves = pytest.mark.filterwarnings(r"ignore:::pm4py\..*")
small_logs = st.lists(st.text("abcd", max_size=7), min_size=1, max_size=4).map(Log.from_traces)


def program(log):
    """Over what each activity produces, then what each consumes: the rows that are at least 0, those that
    are 0, and the costs. A token outweighs all arcs."""
    n = len(log.activities) + 2
    unit, enough, empty, tokens = np.eye(2 * n, dtype=int), [], [], 0
    for trace, _ in log.variants():
        held = np.zeros(2 * n, int)
        for activity in [n - 2, *map(log.activities.index, trace), n - 1]:
            enough.append(held - unit[n + activity])
            held = enough[-1] + unit[activity]
            tokens += held
        empty.append(held)
    return np.unique(enough, axis=0), np.array(empty), tokens * (2 * n + 1) + 1


def found_costs(log):
    """Per causal pair, the columns that must be 1 and the cost of our place, which must be a solution."""
    (enough, empty, costs), best = program(log), best_places(log)
    n, arcs = len(costs) // 2, np.hstack([best.produced, best.consumed]).astype(int)
    assert (enough @ arcs.T >= 0).all() and not (empty @ arcs.T).any()
    for (a, b), place in zip(best.pairs, arcs, strict=True):
        assert place[a] and place[n + b]
        yield [a, n + b], costs @ place


def assert_no_place_is_better(log):
    enough, empty, costs = program(log)
    every = np.array([*product([0, 1], repeat=len(costs))])
    every = every[(every @ enough.T >= 0).all(axis=1) & ~(every @ empty.T).any(axis=1)]
    for forced, cost in found_costs(log):
        assert cost == (every[every[:, forced].all(axis=1)] @ costs).min()


@given(log=small_logs)
def test_no_place_has_fewer_tokens_or_as_many_and_fewer_arcs(log):
    assert_no_place_is_better(log)


@pytest.mark.parametrize("error", [1e-3, 0.3])
def test_errors_in_the_simplex_basis_change_no_optimum(error, monkeypatch):
    rng, optimise = np.random.default_rng(0), places.optimise

    def disturbed(lp, best):
        lp.directions[:] += rng.normal(0, error, lp.directions.shape)
        lp.multipliers[:] *= rng.lognormal(0, error, lp.multipliers.shape)
        optimise(lp, best)

    monkeypatch.setattr(places, "optimise", disturbed)
    for _ in range(100):
        assert_no_place_is_better(Log.from_traces(rng.choice([*"abcd"], (2, 7)).tolist()))


def test_optima_that_need_branching_are_those_of_a_general_solver():
    rng = np.random.default_rng(1)
    for _ in range(4):
        log = Log.from_traces(rng.choice([*"abcdefghijkl"], (3, 20)).tolist())
        enough, empty, costs = program(log)
        rows = [LinearConstraint(enough, 0), LinearConstraint(empty, 0, 0)]
        for forced, cost in list(found_costs(log))[::5]:
            bounds = Bounds(np.isin(np.arange(len(costs)), forced), 1)
            theirs = milp(costs, constraints=rows, integrality=1, bounds=bounds, options={"mip_rel_gap": 0})
            assert cost == round(theirs.fun)


@pm4py_solves
def test_each_causal_pair_gets_pm4pys_optimum():
    for log in [*drawn_logs(20, (5, 16), (10, 30), max_events=400), Log.from_traces(["", "ab", "abab"])]:
        best, names = best_places(log), [*log.activities, "▶", "■"]
        ours = {(names[a], names[b]): tokens for (a, b), tokens in zip(best.pairs, best.tokens, strict=True)}
        assert ours == pm4py_optima(log)


def test_many_equal_optima_are_not_tried_one_by_one():
    # After a come 40 choices, each of two concurrent activities. Either may take a's token: 2^39 optima.
    log = Log.from_traces([["a", f"{x}{i}", f"{y}{i}"] for i in range(40) for x, y in ("bc", "cb")])
    assert outcome("fitness", log, discover(log)) == 1


def test_nets_replay_generated_logs():
    tree = [-5, 0, -4, 2, -4, -5, -4, -5, -4, 5, -5, 7, -5, 6, -1, -5, 11, 3, -2, 4, 12]
    tree += [-5, 10, -4, 13, -4, 1, -1, -4, 8, -5, 14, 9]
    ill_conditioned = build_log(ProcessRecipe(packed(tree), 82, 494320346699956294).stored("native", 1))
    for log in [ill_conditioned, *drawn_logs(40, (5, 30), max_events=10_000)]:
        assert outcome("fitness", log, discover(log)) == 1


@pm4py_solves
def test_no_place_is_left_that_pm4py_finds_implicit():
    for log in drawn_logs(12):
        net = discover(log)
        assert len(apply_reduction(*net_to_pm4py(net))[0].places) == net.n_places


def is_implicit(place, produced, consumed):
    (gives, takes), effects = place, (produced.astype(int) - consumed).T
    effect = gives.astype(int) - takes
    rows = [LinearConstraint(effects, effect, effect), LinearConstraint(consumed.T, takes)]
    return len(produced) > 0 and milp(np.zeros(len(produced)), constraints=rows).success


def test_exactly_the_implicit_places_are_dropped():
    for log in drawn_logs(12, (8, 16), (5, 20)):
        best = best_places(log)
        kept = needed_places(best)
        assert all(is_implicit(place, *kept) for place in zip(best.produced, best.consumed, strict=True))
        for at, place in enumerate(zip(*kept, strict=True)):
            assert not is_implicit(place, *(np.delete(arcs, at, axis=0) for arcs in kept))


@pytest.mark.parametrize(
    ("traces", "silent", "n_places"),
    [([""], 1, 2), (["a"], 0, 2), (["abc"], 0, 4), (["ac", "bc"], 1, 4), (["ab", "ba"], 2, 6)],
)
def test_the_start_and_the_end_stay_only_where_they_are_needed(traces, silent, n_places):
    log = Log.from_traces(traces)
    net = discover(log)
    assert (sum(step.label is None for step in net.transitions), net.n_places) == (silent, n_places)
    assert outcome("soundness", log, net) == outcome("fitness", log, net) == 1

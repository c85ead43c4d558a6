"""What helps a search that is too large to do blindly, and what bounds one that nothing helps."""

import random
import tracemalloc
from contextlib import suppress
from itertools import pairwise

import numpy as np
import pytest

from shaining.logs import Log
from shaining.logs.reading import read_log
from shaining.metrics import Absent, Cause, Run
from shaining.metrics.aligned import Alignments
from shaining.metrics.alignments import Aligner, alignments
from shaining.metrics.budget import Budget
from shaining.metrics.components import component_bounds, find_components
from shaining.metrics.packing import pack
from shaining.metrics.pruning import separating_cut
from shaining.models import Net, Transition, as_model
from tests.definitions import TooLarge, alignment_cost, marking, noisy_log, random_net, random_tree, reachable
from tests.metrics.test_conformance import mined, outcome


def net_of(n_places, steps, initial=(0,), final=(1,)):
    def tokens(places):
        return tuple((place, 1) for place in sorted(places))

    transitions = tuple(Transition(label, tokens(before), tokens(after)) for label, before, after in steps)
    return Net(n_places, transitions, tokens(initial), tokens(final))


def test_bounds_from_components_never_pass_the_cost_and_find_it():
    rng, compared, positive = random.Random(1), 0, 0
    for number in range(200):
        net = random_net(rng, "abcdef") if number % 2 else as_model(random_tree(rng, "abcdefghijkl", 3)).net
        log = noisy_log(rng, net, "abcdefx")
        with suppress(TooLarge, Absent):
            expected = [alignment_cost(net, trace, limit=1000) for trace, _ in log.variants()]
            if expected[0] is None:
                continue
            model, found = pack(net, log), Alignments(log, as_model(net).labels)
            components = find_components(model)
            for cost, (start, stop) in zip(expected, pairwise(log.offsets), strict=True):
                bounds = component_bounds(model, components, model.events[start:stop])
                bound = bounds[0, :-1] @ net.vector(net.initial)
                assert bound <= cost
                positive += bound > 0
            Aligner(model, found, Budget(20_000)).align_all()
            assert found.costs[1:].tolist() == expected
            compared += 1
    assert compared > 150 and positive > 60


def test_a_large_state_machine_beside_another_token_needs_few_states_per_event():
    rng, n = random.Random(2), 200
    steps = [(f"a{at}", [at], [(at + 1) % n]) for at in range(n)]
    steps += [(None, [at], [rng.randrange(n)]) for at in range(0, n, 4)]
    net, log = (
        net_of(n + 2, [*steps, ("b", [n], [n + 1])], initial=[0, n], final=[1, n + 1]),
        Log.from_traces([f"a{rng.randrange(n)}" for _ in range(40)] for _ in range(60)),
    )
    costs = alignments(Run(log, net, max_states=150_000)).costs[1:]
    assert costs[:2].tolist() == [alignment_cost(net, trace, limit=10**5) for trace, _ in log.variants()[:2]]


def test_a_cut_rules_out_no_marking_that_can_finish():
    rng, cuts = random.Random(3), 0
    for net in (random_net(rng) for _ in range(150)):
        consumed, produced = net.matrices()
        final = marking(net, net.final)
        with suppress(TooLarge):
            markings = sorted(reachable(net, [marking(net, net.initial)], silent_only=False, limit=40))
            finishing = [
                tokens for tokens in markings if final in reachable(net, [tokens], silent_only=False)
            ]
            for tokens in markings[:4]:
                if (cut := separating_cut(produced - consumed, np.subtract(tokens, final))) is not None:
                    assert cut @ tokens > cut @ final
                    assert all(cut @ other <= cut @ final for other in finishing)
                    cuts += 1
    assert cuts > 30


def test_tokens_that_pile_up_for_good_are_ruled_out_by_cuts_alone(monkeypatch):
    monkeypatch.setattr(Aligner, "_can_guide", lambda *_: False)
    monkeypatch.setattr("shaining.metrics.alignments.find_components", lambda _: [])
    # Each silent round leaves a token in place 2, and only one can ever be removed.
    steps = [(None, [0], [0, 2]), ("a", [0, 2], [3]), ("b", [3], [1])]
    log = Log.from_traces(["ba"])
    assert outcome("fitness", log, net_of(4, steps), max_states=200_000) == pytest.approx(1 - 2 / 4)


def test_the_unbounded_heuristics_net_of_sepsis_is_aligned(shared):
    log = read_log(shared / "logs/real/sepsis.xes.gz")
    run = Run(log, mined("heuristics", log))
    costs = alignments(run).costs[1:]
    variants = log.variants()
    for variant in np.flatnonzero(log.lengths <= 6)[::4]:
        assert costs[variant] == alignment_cost(run.model.net, variants[variant][0], limit=10**6)


@pytest.mark.parametrize("metric", ["fitness", "prefix_precision"])
def test_memory_is_bounded_by_the_budget_whatever_the_net(metric):
    n, max_states = 60, 300_000
    # Silent steps add and remove pairs of tokens for ever, and the final marking needs a single one.
    pairs = [Transition(None, ((0, 1),), ((0, 1), (place, 2))) for place in range(2, n)]
    pairs += [Transition(None, step.produces, step.consumes) for step in pairs]
    net = Net(n, (*pairs, Transition("a", ((0, 1),), ((1, 1),))), ((0, 1),), ((1, 1), (2, 1)))
    log = Log.from_traces(["aaa"])
    outcome(metric, log, net_of(2, [("a", [0], [1])]))  # compiling is not counted
    tracemalloc.start()
    result = outcome(metric, log, net, max_states=max_states)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert result == Cause.BUDGET
    assert peak < 120 * max_states

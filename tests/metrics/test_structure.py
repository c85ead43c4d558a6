import random
from collections import Counter

import pm4py
import pytest
from pm4py.objects.bpmn.obj import BPMN
from pm4py.objects.petri_net.utils.check_soundness import check_wfnet

from shaining.logs import Log
from shaining.metrics.soundness import is_workflow_net
from shaining.models import Diagram, Net, Node, Transition, as_model
from shaining.models.pm4py import net_to_pm4py
from tests.definitions import TooLarge, behaves_soundly, drawn_logs, random_tree
from tests.metrics.test_conformance import mined, outcome

LOG = Log.from_traces(["a"])


def counted(bpmn):
    splits = Counter(flow.get_source() for flow in bpmn.get_flows())
    choices = sum(n for node, n in splits.items() if n > 1 and isinstance(node, BPMN.ExclusiveGateway))
    forks = sum(1 for node, n in splits.items() if n > 1 and isinstance(node, BPMN.ParallelGateway))
    return len(bpmn.get_nodes()), choices + forks


@pytest.mark.parametrize("miner", ["inductive", "ilp", "heuristics", "alpha"])
def test_size_and_cfc_are_those_of_pm4pys_conversion(miner):
    for log in drawn_logs(25):
        model = as_model(mined(miner, log))
        theirs = pm4py.convert_to_bpmn(*net_to_pm4py(model.net))
        assert (outcome("size", log, model), outcome("cfc", log, model)) == counted(theirs)


@pytest.mark.parametrize(("kind", "expected"), [("xor", 3), ("and", 1), ("or", 7)])
def test_cfc_counts_the_states_after_a_split(kind, expected):
    nodes = (Node("start"), Node(kind), *(Node("task", name) for name in "abc"), Node(kind), Node("end"))
    flows = ((0, 1), (1, 2), (1, 3), (1, 4), (2, 5), (3, 5), (4, 5), (5, 6))
    assert outcome("cfc", LOG, Diagram(nodes, flows)) == expected
    assert outcome("size", LOG, Diagram(nodes, flows)) == 7


def altered_nets(n):
    """Sound nets with up to two arcs moved or added, which leaves some sound and breaks others subtly."""
    rng = random.Random(5)
    for _ in range(n):
        net = as_model(random_tree(rng, "abcdef")).net
        steps = list(net.transitions)
        for _ in range(rng.choice([0, 1, 1, 2])):
            at, side = rng.randrange(len(steps)), rng.choice(["consumes", "produces", "both"])
            place, weight = rng.randrange(net.n_places), rng.choice([1, 1, 1, 2])
            for name in ("consumes", "produces") if side == "both" else [side]:
                arcs = dict(getattr(steps[at], name)[rng.random() < 0.3 :]) | {place: weight}
                steps[at] = steps[at]._replace(**{name: tuple(sorted(arcs.items()))})
        yield net._replace(transitions=tuple(steps))


def test_soundness_is_as_the_whole_marking_graph_says():
    verdicts = Counter()
    for net in filter(is_workflow_net, altered_nets(1500)):
        try:
            expected = behaves_soundly(net)
        except TooLarge:
            continue
        assert outcome("soundness", LOG, net) == expected, net
        verdicts[expected] += 1
    assert min(verdicts[True], verdicts[False]) > 100


def test_what_pm4py_calls_no_workflow_net_is_unsound():
    refused = [net for net in altered_nets(200) if not check_wfnet(net_to_pm4py(net)[0])]
    assert len(refused) > 20
    assert not any(outcome("soundness", LOG, net) for net in refused)


@pytest.mark.filterwarnings("ignore")  # pm4py warns of its own deprecated calls
def test_soundness_is_woflans():
    verdicts = Counter()
    for log in drawn_logs(12, (5, 7), (10, 30)):
        for miner in ("ilp", "split", "alpha"):
            net = as_model(mined(miner, log)).net
            verdict = outcome("soundness", log, net)
            assert verdict == pm4py.check_soundness(*net_to_pm4py(net))[0]
            verdicts[verdict] += 1
    assert min(verdicts[0], verdicts[1]) > 3


def test_an_unbounded_workflow_net_is_unsound():
    steps = [((0,), (1,)), ((1,), (1, 2)), ((1, 2), (1,)), ((1,), (3,))]
    transitions = tuple(Transition("a", *(tuple((p, 1) for p in side) for side in step)) for step in steps)
    net = Net(4, transitions, ((0, 1),), ((3, 1),))
    assert is_workflow_net(net)
    assert outcome("soundness", LOG, net) == 0


def test_wide_concurrency_costs_the_sum_of_its_branches():
    n = 60
    firsts, lasts = (tuple((start + at, 1) for at in range(n)) for start in (2, 2 + n))
    branches = [Transition(f"a{at}", (firsts[at],), (lasts[at],)) for at in range(n)]
    fork, join = Transition("s", ((0, 1),), firsts), Transition("e", lasts, ((1, 1),))
    net = Net(2 * n + 2, (fork, *branches, join), ((0, 1),), ((1, 1),))
    log = Log.from_traces([["s", *(f"a{at}" for at in range(1, n)), "e"]])
    assert outcome("soundness", log, net, max_states=10_000) == 1
    assert outcome("fitness", log, net, max_states=100_000) == pytest.approx(1 - 1 / (2 * n + 3))
    shuffled = [
        ["s", *random.Random(seed).sample([t.label for t in branches], n), "e"] for seed in range(300)
    ]
    for metric in ("fitness", "precision"):
        assert isinstance(outcome(metric, Log.from_traces(shuffled), net, max_states=400_000), float)

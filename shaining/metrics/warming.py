"""Load, and on first use compile, the kernels of the built-in metrics."""

from shaining.logs import Log
from shaining.metrics import DEFAULT_METRICS, METRICS, Run
from shaining.metrics.aligned import Alignments
from shaining.metrics.components import component_bounds, find_components
from shaining.metrics.inclusive.estimation import align_roughly
from shaining.metrics.packing import pack
from shaining.metrics.replay import new_walk
from shaining.metrics.trees import align_tree, replay_tree
from shaining.models import Diagram, Model, Net, Node, Transition
from shaining.models.tree import Tree, TreeNode


def warm_up() -> None:
    log = Log.from_traces(["ab", "ba"])
    steps = (Transition("a", ((0, 1),), ((1, 1),)), Transition("b", ((1, 1),), ((2, 1),)))
    joined = Diagram((Node("start"), Node("or"), Node("end")), ((0, 1), (0, 1), (1, 2)))
    sequence = Net(3, steps, ((0, 1),), ((2, 1),))
    both = ((1, 1), (2, 1))
    forked = Net(
        4, (Transition("a", ((0, 1),), both), Transition("b", both, ((3, 1),))), ((0, 1),), ((3, 1),)
    )
    for source in (sequence, forked, joined):
        run = Run(log, Model(source), seconds=0)
        for name in DEFAULT_METRICS:
            run.value(METRICS[name])
    align_roughly(run, Alignments(log, run.model.labels))
    packed = pack(sequence, log)
    component_bounds(packed, find_components(packed), packed.events[:1])
    run = Run(log, Model.of_tree(Tree((TreeNode(None, label="a"),))))
    replay_tree(run, new_walk(log))
    align_tree(run, Alignments(log, run.model.labels))

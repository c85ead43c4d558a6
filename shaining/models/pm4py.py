"""Models from and to pm4py's objects."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pm4py.objects.bpmn.obj import BPMN
from pm4py.objects.conversion.process_tree.variants import to_petri_net
from pm4py.objects.petri_net.obj import Marking, PetriNet
from pm4py.objects.petri_net.utils.petri_utils import add_arc_from_to
from pm4py.objects.process_tree.obj import Operator as TheirOperator
from pm4py.objects.process_tree.obj import ProcessTree

from shaining.errors import InputError
from shaining.models.diagram import Diagram, Node
from shaining.models.model import Model
from shaining.models.net import Net, Tokens, Transition
from shaining.models.tree import Operator, Tree

_OPERATORS = {
    TheirOperator.SEQUENCE: Operator.SEQUENCE,
    TheirOperator.XOR: Operator.CHOICE,
    TheirOperator.PARALLEL: Operator.PARALLEL,
    TheirOperator.LOOP: Operator.LOOP,
}


def model_from_pm4py(output: Any) -> Model:
    match output:
        case ProcessTree() if _is_plain(output):
            return Model.of_tree(tree_from_pm4py(output))
        case ProcessTree():
            return Model(net_from_pm4py(*to_petri_net.apply(output)))
        case BPMN():
            return Model(diagram_from_pm4py(output))
        case (PetriNet(), _, _):
            return Model(net_from_pm4py(*output))
    raise InputError(
        f"A miner returned a {type(output).__name__}. These metrics need a process tree, a BPMN model "
        "or (net, initial marking, final marking)."
    )


def _is_plain(tree: ProcessTree) -> bool:
    """Whether it has only the four block operators, each with enough children."""
    nodes = [tree]
    for node in nodes:
        if node.operator is None:
            if node.children:
                return False
        elif node.operator not in _OPERATORS or len(node.children) <= (node.operator == TheirOperator.LOOP):
            return False
        nodes += node.children
    return True


def tree_from_pm4py(tree: ProcessTree) -> Tree:
    """Convert a pm4py tree that has only sequences, choices, parallel blocks and loops."""
    return Tree.from_nested(tree, lambda node: (_OPERATORS.get(node.operator), node.children, node.label))


def net_from_pm4py(net: PetriNet, initial: Marking, final: Marking) -> Net:
    """pm4py keeps nodes in sets. Ours are sorted, so that a search takes the same steps in every process."""
    transitions = sorted(net.transitions, key=lambda t: (t.label is None, t.label or "", str(t.name)))
    rank = {transition: at for at, transition in enumerate(transitions)}
    places = sorted(
        net.places,
        key=lambda p: (sorted(rank[a.source] for a in p.in_arcs), sorted(rank[a.target] for a in p.out_arcs)),
    )
    number = {place: at for at, place in enumerate(places)}

    def tokens(weights: Iterable[tuple[PetriNet.Place, int]]) -> Tokens:
        total: Counter[int] = Counter()
        for place, weight in weights:
            total[number[place]] += weight
        return tuple(sorted((+total).items()))

    ours = (
        Transition(
            t.label,
            tokens((arc.source, arc.weight) for arc in t.in_arcs),
            tokens((arc.target, arc.weight) for arc in t.out_arcs),
        )
        for t in transitions
    )
    return Net(len(places), tuple(ours), tokens(initial.items()), tokens(final.items()))


def net_to_pm4py(net: Net) -> tuple[PetriNet, Marking, Marking]:
    places = [PetriNet.Place(f"p{number}") for number in range(net.n_places)]
    theirs = PetriNet("net", places=set(places))
    for number, (label, consumes, produces) in enumerate(net.transitions):
        transition = PetriNet.Transition(f"t{number}", label)
        theirs.transitions.add(transition)
        for place, weight in consumes:
            add_arc_from_to(places[place], transition, theirs, weight)
        for place, weight in produces:
            add_arc_from_to(transition, places[place], theirs, weight)
    initial, final = (Marking({places[p]: n for p, n in tokens}) for tokens in (net.initial, net.final))
    return theirs, initial, final


def diagram_from_pm4py(bpmn: BPMN) -> Diagram:
    kinds = {node: _node(node) for node in sorted(bpmn.get_nodes(), key=lambda node: str(node.get_id()))}
    processes = {node.get_process() for node, kind in kinds.items() if kind and kind.kind == "task"}
    if len(processes) > 1 or any(isinstance(node, BPMN.BoundaryEvent) for node in kinds):
        raise InputError(
            "This BPMN object has pools, subprocesses or boundary events. Give its file instead."
        )
    number = {node: at for at, node in enumerate(node for node, kind in kinds.items() if kind)}
    flows = [flow for flow in bpmn.get_flows() if isinstance(flow, BPMN.SequenceFlow)]
    pairs = sorted((number[flow.get_source()], number[flow.get_target()]) for flow in flows)
    return Diagram(tuple(kind for kind in kinds.values() if kind), tuple(pairs))


def _node(node: BPMN.BPMNNode) -> Node | None:
    match node:
        case BPMN.StartEvent():
            return Node("start")
        case BPMN.EndEvent():
            return Node("end")
        case BPMN.ParallelGateway():
            return Node("and")
        case BPMN.InclusiveGateway():
            return Node("or")
        case BPMN.Gateway():
            return Node("xor")
        case BPMN.Activity():
            return Node("task", node.get_name() or None)
        case BPMN.Event():
            return Node("task")
    return None

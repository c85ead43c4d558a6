"""The Petri net of a BPMN diagram."""

from shaining.models.diagram import Diagram, Node
from shaining.models.inclusive import check_one_at_a_time, choose_some, matching_blocks, one_each
from shaining.models.net import Net, Transition


def diagram_to_net(diagram: Diagram) -> Net:
    """A net with the diagram's behaviour: each flow is a place, and each way through a node a transition.

    Raises `InputError` for an inclusive join that matches no split.
    """
    if diagram.as_pm4py_reads:
        nodes = tuple(Node("and") if node.kind == "or" else node for node in diagram.nodes)
        diagram = diagram._replace(nodes=nodes)
    source, sink = len(diagram.flows), len(diagram.flows) + 1
    incoming: list[list[int]] = [[source] if node.kind == "start" else [] for node in diagram.nodes]
    outgoing: list[list[int]] = [[sink] if node.kind == "end" else [] for node in diagram.nodes]
    for place, (start, end) in enumerate(diagram.flows):
        outgoing[start].append(place)
        incoming[end].append(place)
    n_places, transitions = sink + 1, []
    blocks = matching_blocks(diagram) if any(node.kind == "or" for node in diagram.nodes) else {}
    arrivals = dict(blocks.values())
    left_open = False
    for at, (node, before, after) in enumerate(zip(diagram.nodes, incoming, outgoing, strict=True)):
        if node.kind == "and":
            transitions.append(Transition(None, one_each(before), one_each(after)))
            continue
        # Every other node first merges its incoming flows. Only a gateway chooses among the outgoing.
        merged, n_places = n_places, n_places + 1
        waits = at in blocks and diagram.nodes[blocks[at].split].kind != "xor"
        ways_in = [list(blocks[at].arrivals.values())] if waits else [[place] for place in before]
        transitions += [Transition(None, one_each(places), one_each([merged])) for places in ways_in]
        if node.kind == "or" and len(after) > 1:
            choosing, n_places = choose_some(merged, after, arrivals.get(at, {}), n_places)
            transitions += choosing
            left_open |= at not in arrivals
            continue
        choices = (
            [[place] for place in after]
            if node.kind == "xor" or (diagram.as_pm4py_reads and after)
            else [after]
        )
        transitions += [Transition(node.label, one_each([merged]), one_each(places)) for places in choices]
    if left_open:
        # Branches that no join collects each run to an end event, and the case is over when all have.
        transitions.append(Transition(None, ((sink, 2),), one_each([sink])))
    net = Net(n_places, tuple(transitions), one_each([source]), one_each([sink]))
    if blocks:
        check_one_at_a_time(net, blocks)
    return net

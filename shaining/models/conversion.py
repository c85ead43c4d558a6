"""Between Petri nets and BPMN diagrams."""

from collections import Counter

from shaining.models.diagram import Diagram, Node
from shaining.models.inclusive import check_one_at_a_time, choose_some, matching_blocks, one_each
from shaining.models.net import Net, Transition


def net_to_diagram(net: Net) -> Diagram:
    """The diagram that pm4py makes of a net.

    A place is an exclusive gateway. A transition is a task between two gateways, or if silent one gateway,
    parallel where it has several arcs on a side. Exclusive gateways that only pass a token on are left out.
    """
    nodes = [Node("xor")] * net.n_places + [Node("start"), Node("end")]
    flows = [(net.n_places, place) for place, _ in net.initial]
    flows += [(place, net.n_places + 1) for place, _ in net.final]
    for label, consumes, produces in net.transitions:
        first = len(nodes)
        if label is None:
            nodes.append(Node("and" if max(len(consumes), len(produces)) > 1 else "xor"))
        else:
            join, split = (Node("and" if len(arcs) > 1 else "xor") for arcs in (consumes, produces))
            nodes += [join, Node("task", label), split]
            flows += [(first, first + 1), (first + 1, first + 2)]
        flows += [(place, first) for place, _ in consumes]
        flows += [(len(nodes) - 1, place) for place, _ in produces]
    return _without_idle_gateways(nodes, flows)


def _without_idle_gateways(nodes: list[Node], flows: list[tuple[int, int]]) -> Diagram:
    n_out, n_in = Counter(source for source, _ in flows), Counter(target for _, target in flows)
    onward = {
        source: target
        for source, target in flows
        if nodes[source].kind == "xor" and n_in[source] == n_out[source] == 1
    }
    numbers = {old: new for new, old in enumerate(n for n in range(len(nodes)) if n not in onward)}
    kept = []
    for source, target in flows:
        if source in numbers:
            while target in onward:
                target = onward[target]
            kept.append((numbers[source], numbers[target]))
    return Diagram(tuple(nodes[old] for old in numbers), tuple(kept))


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

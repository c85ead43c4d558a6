"""The BPMN diagram of a Petri net."""

from bisect import bisect
from collections import Counter

from shaining.models.diagram import Diagram, Node
from shaining.models.net import Net


def net_to_diagram(net: Net) -> Diagram:
    """The diagram that pm4py makes of a net.

    A place is an exclusive gateway. A transition is a task between two gateways, or if silent one gateway,
    parallel where it has several arcs on a side. Exclusive gateways that only pass a token on are left out.
    """
    nodes, flows, _ = _with_idle_gateways(net)
    return without_idle_gateways(nodes, flows)


def transitions_of_flows(net: Net) -> list[int | None]:
    """Tell for each flow of the net's diagram whose firing passes it. None is for the start and the end."""
    nodes, flows, firsts = _with_idle_gateways(net)
    idle = _onward(nodes, flows)
    kept = [at for at, (source, _) in enumerate(flows) if source not in idle]
    return [n - 1 if (n := bisect(firsts, at)) else None for at in kept]


def _with_idle_gateways(net: Net) -> tuple[list[Node], list[tuple[int, int]], list[int]]:
    """The nodes and the flows, and the number of each transition's first flow."""
    nodes = [Node("xor")] * net.n_places + [Node("start"), Node("end")]
    flows = [(net.n_places, place) for place, _ in net.initial]
    flows += [(place, net.n_places + 1) for place, _ in net.final]
    first_flows = []
    for label, consumes, produces in net.transitions:
        first_flows.append(len(flows))
        first = len(nodes)
        if label is None:
            nodes.append(Node("and" if max(len(consumes), len(produces)) > 1 else "xor"))
        else:
            join, split = (Node("and" if len(arcs) > 1 else "xor") for arcs in (consumes, produces))
            nodes += [join, Node("task", label), split]
            flows += [(first, first + 1), (first + 1, first + 2)]
        flows += [(place, first) for place, _ in consumes]
        flows += [(len(nodes) - 1, place) for place, _ in produces]
    return nodes, flows, first_flows


def _onward(nodes: list[Node], flows: list[tuple[int, int]]) -> dict[int, int]:
    """Map each exclusive gateway that only passes a token on to the node after it."""
    n_out, n_in = Counter(source for source, _ in flows), Counter(target for _, target in flows)
    return {
        source: target
        for source, target in flows
        if nodes[source].kind == "xor" and n_in[source] == n_out[source] == 1
    }


def without_idle_gateways(nodes: list[Node], flows: list[tuple[int, int]]) -> Diagram:
    onward = _onward(nodes, flows)
    numbers = {old: new for new, old in enumerate(n for n in range(len(nodes)) if n not in onward)}
    kept = []
    for source, target in flows:
        if source in numbers:
            while target in onward:
                target = onward[target]
            kept.append((numbers[source], numbers[target]))
    return Diagram(tuple(nodes[old] for old in numbers), tuple(kept))

"""Workflow nets."""

from shaining.models.net import Net


def is_workflow_net(net: Net) -> bool:
    """Whether a token goes from the net's only source to its only sink, and every node lies between them."""
    if [n for _, n in net.initial] != [1] or [n for _, n in net.final] != [1]:
        return False
    source, sink = net.initial[0][0], net.final[0][0]
    size = net.n_places + len(net.transitions)
    successors: list[list[int]] = [[] for _ in range(size)]
    predecessors: list[list[int]] = [[] for _ in range(size)]
    for node, step in enumerate(net.transitions, net.n_places):
        for place, _ in step.consumes:
            successors[place].append(node)
            predecessors[node].append(place)
        for place, _ in step.produces:
            successors[node].append(place)
            predecessors[place].append(node)
    if predecessors[source] or successors[sink]:
        return False
    return _n_reached(source, successors) == size == _n_reached(sink, predecessors)


def _n_reached(start: int, neighbours: list[list[int]]) -> int:
    reached, stack = {start}, [start]
    while stack:
        for node in neighbours[stack.pop()]:
            if node not in reached:
                reached.add(node)
                stack.append(node)
    return len(reached)

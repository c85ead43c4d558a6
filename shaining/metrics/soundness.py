"""Soundness: a workflow net in which every case can finish, leaves no token behind, and no step is dead."""

import numpy as np

from shaining.metrics.base import Run
from shaining.metrics.budget import Budget
from shaining.metrics.packing import searchable
from shaining.metrics.soundness_kernels import Exploration, can_always_finish
from shaining.models import Net

_EDGES_PER_MARKING = 32


def soundness(run: Run) -> float:
    if run.model.from_tree:
        return 1.0
    if not is_workflow_net(run.model.net):
        return 0.0
    (net, packed, _), budget = run.shared(searchable), Budget(run.max_states)
    while True:
        graph = budget.new_graph(net)
        found = _new_exploration(net, len(graph.markings.rows))
        finishes = can_always_finish(packed, graph, found, net.final[0][0])
        if not budget.stopped:
            return float(finishes and found.fired.all())
        budget.enlarge(net)


def _new_exploration(net: Net, size: int) -> Exploration:
    return Exploration(
        edges=np.empty((_EDGES_PER_MARKING * size, 2), np.int32),
        latest_into=np.zeros(size, np.int32),
        parents=np.zeros(size, np.int64),
        n_tokens=np.zeros(size, np.int64),
        most_tokens=np.zeros(size, np.int64),
        finishes=np.zeros(size, bool),
        stack=np.empty(size, np.int64),
        fired=np.zeros(len(net.transitions), bool),
        places=np.empty(net.n_places + 1, np.int64),
    )


def is_workflow_net(net: Net) -> bool:
    """It starts with a token in its only source, ends with one in its only sink, and all lies between."""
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

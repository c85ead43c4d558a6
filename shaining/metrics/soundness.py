"""Soundness: a workflow net in which every case can finish, leaves no token behind, and no step is dead."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from shaining.metrics.base import Run
from shaining.metrics.marking_kernels import FULL
from shaining.metrics.packing import growing_graphs, pack
from shaining.metrics.reduction import reduced_net
from shaining.metrics.soundness_kernels import is_sound
from shaining.models import Net


def soundness(run: Run) -> float:
    if run.model.from_tree:
        return 1.0
    if not is_workflow_net(run.model.net):
        return 0.0
    packed = pack(run.shared(reduced_net))
    for graph in growing_graphs(packed, run.max_states):
        sound = is_sound(packed, graph)
        if not graph.used[FULL]:
            break
    return float(sound)


def is_workflow_net(net: Net) -> bool:
    """It starts with a token in its only source, ends with one in its only sink, and all lies between."""
    steps = list(enumerate(net.transitions, net.n_places))
    arcs = [(place, t) for t, step in steps for place, _ in step.consumes]
    arcs += [(t, place) for t, step in steps for place, _ in step.produces]
    if [n for _, n in net.initial] != [1] or [n for _, n in net.final] != [1]:
        return False
    source, sink = net.initial[0][0], net.final[0][0]
    if any(end == source or start == sink for start, end in arcs):
        return False
    size = net.n_places + len(steps)
    closed = csr_array((np.ones(len(arcs) + 1), tuple(np.array([*arcs, (sink, source)]).T)), (size, size))
    return bool(connected_components(closed, connection="strong", return_labels=False) == 1)

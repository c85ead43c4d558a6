"""Soundness: a workflow net in which every case can finish, leaves no token behind, and no step is dead."""

import numpy as np

from shaining.metrics.base import Run
from shaining.metrics.budget import Budget
from shaining.metrics.inclusive.soundness import game_is_sound
from shaining.metrics.machines import machine_of
from shaining.metrics.packing import searchable
from shaining.metrics.soundness_kernels import Exploration, can_always_finish
from shaining.models import Net
from shaining.models.workflow import is_workflow_net

_EDGES_PER_MARKING = 32


def soundness(run: Run) -> float:
    if run.model.from_tree:
        return 1.0
    if machine := machine_of(run):
        return float(machine.is_sound)
    if run.model.inclusive is not None:
        return float(game_is_sound(run, run.model.inclusive))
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

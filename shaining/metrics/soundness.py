"""Soundness: a workflow net in which every case can finish, leaves no token behind, and no step is dead."""

import numpy as np

from shaining.metrics.base import Absent, Run
from shaining.metrics.budget import STATES_PER_MARKING, Budget
from shaining.metrics.packing import searchable
from shaining.metrics.soundness_kernels import Exploration, can_always_finish
from shaining.models import Diagram, Net
from shaining.models.counters import has_counters
from shaining.models.diagram_net import inclusive_net
from shaining.models.token_game import is_sound
from shaining.models.workflow import is_workflow_net
from shaining.specs.causes import Cause

_EDGES_PER_MARKING = 32


def soundness(run: Run) -> float:
    if run.model.from_tree:
        return 1.0
    if isinstance(run.model.source, Diagram) and has_counters(run.model.net):
        sound = is_sound(inclusive_net(run.model.source), run.max_states // STATES_PER_MARKING)
        if sound is None:
            raise Absent(Cause.BUDGET)
        return float(sound)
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

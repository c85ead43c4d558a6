"""Escaping-edges precision."""

from shaining.metrics.base import Run
from shaining.metrics.marking_kernels import FULL
from shaining.metrics.packing import coded_events, growing_graphs, pack
from shaining.metrics.reduction import reduced_net
from shaining.metrics.replay_kernels import escaping


def precision(run: Run) -> float:
    """Of the activities that the model allows after the log's prefixes, the share that the log shows."""
    net = run.shared(reduced_net)
    packed, log = pack(net), (coded_events(run.log, net), run.log.offsets, run.log.counts)
    for graph in growing_graphs(packed, run.max_states):
        allowed, unused = escaping(packed, graph, log, run.model.from_tree)
        if not graph.used[FULL]:
            break
    return 1 - unused / allowed if allowed else 1.0

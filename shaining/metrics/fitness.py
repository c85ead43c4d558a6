"""Alignment fitness."""

import numpy as np

from shaining.arrays import Ints
from shaining.logs import Log
from shaining.metrics.alignment_kernels import IMPOSSIBLE, UNALIGNED, align
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.marking_kernels import FULL, STATES, MARKINGS
from shaining.metrics.packing import coded_events, growing_graphs, pack
from shaining.metrics.reduction import reduced_net, toward_final
from shaining.metrics.replay_kernels import fitting
from shaining.models import Net

STATS = []


def fitness(run: Run) -> float:
    """1 - the optimal alignment costs / the costs of aligning with no synchronous move, over all traces."""
    log, net = run.log, run.shared(reduced_net)
    packed = pack(net)
    fits = fitting(
        packed,
        next(growing_graphs(packed, run.max_states)),
        coded_events(log, net),
        log.offsets,
        run.max_states,
    )
    if fits.all():
        return 1.0
    costs, cheapest_run = _align(log, net, np.where(fits, 0, UNALIGNED), run.max_states)
    worst = log.n_events + log.n_cases * cheapest_run
    return 1 - int(costs @ log.counts) / worst if worst else 1.0


def _align(log: Log, net: Net, costs: Ints, max_states: int) -> tuple[Ints, int]:
    useful = toward_final(net)
    if useful is None:
        raise Absent(Cause.NO_FINAL_MARKING)
    packed, events = pack(useful), coded_events(log, useful)
    offsets, costs = np.append(0, log.offsets), np.append(UNALIGNED, costs)
    for graph in growing_graphs(packed, max_states):
        align(packed, graph, events, offsets, costs, max_states)
        STATS.append((graph.used[MARKINGS], graph.used[STATES], (costs == UNALIGNED).sum(), costs.max()))
        if costs[0] == IMPOSSIBLE:
            raise Absent(Cause.NO_FINAL_MARKING)
        if not graph.used[FULL]:
            break
    return costs[1:], int(costs[0])

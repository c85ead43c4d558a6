"""Alignment fitness."""

from contextlib import suppress

import numpy as np

from shaining.metrics.alignment_kernels import HARD, IMPOSSIBLE, UNALIGNED, align
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.guidance import BLIND, STATES_PER_BOUND, cost_to_go
from shaining.metrics.marking_kernels import FULL, STATES_LEFT, PackedNet
from shaining.metrics.packing import coded_events, growing_graphs, pack
from shaining.metrics.reduction import reduced_net, toward_final
from shaining.metrics.replay_kernels import fitting
from shaining.numerics.arrays import Floats, Ints


def fitness(run: Run) -> float:
    """1 - the optimal alignment costs / the costs of aligning with no synchronous move, over all traces."""
    log, net = run.log, run.shared(reduced_net)
    packed, events = pack(net), coded_events(log, net)
    # Replay is only a shortcut, so it gets about one marking per event. What it leaves is aligned.
    with suppress(Absent):
        for graph in growing_graphs(packed, run.max_states):
            fits = fitting(packed, graph, events, log.offsets)
            if not graph.used[FULL] or len(graph.markings) > len(events):
                break
    if fits.all():
        return 1.0
    cheapest_run, costs = alignment_costs(run, np.where(fits, 0, UNALIGNED))
    worst = log.n_events + log.n_cases * cheapest_run
    return 1 - int(costs @ log.counts) / worst if worst else 1.0


def alignment_costs(run: Run, known: Ints) -> tuple[int, Ints]:
    """The cost of the model's cheapest run, and of each variant that is UNALIGNED in `known`."""
    net = toward_final(run.shared(reduced_net))
    if net is None:
        raise Absent(Cause.NO_FINAL_MARKING)
    packed, events = pack(net), coded_events(run.log, net)
    # The cheapest run is the alignment of an empty trace.
    offsets, costs = np.append(0, run.log.offsets), np.append(UNALIGNED, known)
    left = _fill(packed, events, offsets, costs, BLIND, run.max_states)
    hard = np.flatnonzero(costs == HARD)
    left -= STATES_PER_BOUND * net.n_places * int((np.diff(offsets)[hard] + 1).sum())
    for variant in hard:
        if left < 0:
            raise Absent(Cause.BUDGET)
        bounds = cost_to_go(net, packed.labels, events[offsets[variant] : offsets[variant + 1]])
        costs[variant] = UNALIGNED
        left = _fill(packed, events, offsets, costs, bounds, left)
    return int(costs[0]), costs[1:]


def _fill(net: PackedNet, events: Ints, offsets: Ints, costs: Ints, bounds: Floats, max_states: int) -> int:
    """Align what is UNALIGNED, and return the states that are left."""
    for graph in growing_graphs(net, max_states):
        align(net, graph, events, offsets, costs, bounds)
        if (costs == IMPOSSIBLE).any():
            raise Absent(Cause.NO_FINAL_MARKING)
        if not graph.used[FULL]:
            break
    return int(graph.used[STATES_LEFT])

"""The cost of an optimal alignment: a cheapest way through pairs of a marking and a position in the trace."""

from typing import NamedTuple

import numpy as np

from shaining.arrays import Ints
from shaining.jit import inner, kernel
from shaining.metrics.marking_kernels import (
    FULL,
    GOAL_MOVE,
    MODEL_MOVE,
    STATES,
    Graph,
    PackedNet,
    expand,
    same,
    slot_of,
)

UNALIGNED, IMPOSSIBLE = -1, -2


@kernel
def _cost(
    net: PackedNet,
    graph: Graph,
    trace: Ints,
    slots: Ints,
    stamp: int,
    max_states: int,
    now: Ints,
    later: Ints,
) -> int:
    finish = graph.first_move.shape[1] - 1
    now[0], n_now, n_later, cost, n = 0, 1, 0, 0, 0
    while n_now or n_later:
        if not n_now:
            now, later, n_now, n_later, cost = later, now, n_later, 0, cost + 1
        n_now -= 1
        state = now[n_now]
        slot = slot_of(np.uint64(state), slots)
        while slots[slot, 0] == stamp and slots[slot, 1] != state:
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot, 0] == stamp:
            continue
        slots[slot, 0], slots[slot, 1] = stamp, state
        n += 1
        graph.used[STATES] += 1
        if (
            2 * n > len(slots)
            or graph.used[STATES] > max_states
            or graph.used[FULL]
            or max(n_now, n_later) + len(net.labels) + 2 > len(now)
        ):
            graph.used[FULL] = 1
            return UNALIGNED
        position, marking = state >> 32, state & 0xFFFFFFFF
        goal = trace[position] if position < len(trace) else finish
        if position < len(trace):
            later[n_later] = state + (1 << 32)
            n_later += 1
        elif same(graph.markings[marking], net.final):
            return cost
        if goal < 0:
            continue
        first = graph.first_move[marking, goal] or expand(net, graph, marking, goal)
        for at in range(first + graph.moves[first], first, -1):
            move = graph.moves[at]
            target = (position + (move & 3 == GOAL_MOVE)) << 32 | move >> 2
            if move & 3 == MODEL_MOVE:
                later[n_later] = target
                n_later += 1
            else:
                now[n_now] = target
                n_now += 1
    return UNALIGNED if graph.used[FULL] else IMPOSSIBLE


@kernel
def align(net: PackedNet, graph: Graph, events: Ints, offsets: Ints, costs: Ints, max_states: int) -> None:
    slots = np.zeros((4 * len(graph.slots), 2), np.int64)
    now, later = np.empty(len(slots), np.int64), np.empty(len(slots), np.int64)
    for variant in range(len(costs)):
        if costs[variant] == UNALIGNED and not graph.used[FULL]:
            costs[variant] = _cost(
                net,
                graph,
                events[offsets[variant] : offsets[variant + 1]],
                slots,
                variant + 1,
                max_states,
                now,
                later,
            )

"""Align a trace with the state machines in a net, backwards, for each position and place at once."""

from typing import NamedTuple

from shaining.metrics.marking_kernels import SILENT, PackedNet
from shaining.metrics.table_kernels import widened
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.numerics.jit import inner

NO_PLACE = -1


class Component(NamedTuple):
    """Places that hold one token between them, always. Only moves with its own labels cost anything."""

    places: Ints
    final: int  # the one that is marked in the end
    sources: Ints  # per transition: where it takes the token, or NO_PLACE
    targets: Ints  # per transition: where it puts it
    owns: Bools  # per label


class Distances(NamedTuple):
    """Work space for a shortest-path search over the places of one state machine."""

    costs: Ints  # of the rest of the trace, if the token is there
    queue: Ints  # a ring of the places whose cost has dropped
    queued: Bools


@inner
def _lower(net: PackedNet, component: Component, distances: Distances, start: int, cost: int) -> None:
    """Lower the cost of a place, and of those from which model moves lead to it."""
    costs, queue, queued = distances
    if cost >= costs[start]:
        return
    costs[start], queue[0], head, tail = cost, start, 0, 1
    while head != tail:
        place, head = queue[head], head + 1 if head + 1 < len(queue) else 0
        queued[place] = False
        for at in range(net.givers.starts[place], net.givers.starts[place + 1]):
            transition = net.givers.items[at]
            source, label = component.sources[transition], net.labels[transition]
            total = costs[place] + (label != SILENT and component.owns[label])
            if source != NO_PLACE and total < costs[source]:
                costs[source] = total
                if not queued[source]:
                    queued[source], queue[tail] = True, source
                    tail = tail + 1 if tail + 1 < len(queue) else 0


@inner
def add_costs(
    net: PackedNet, component: Component, distances: Distances, trace: Ints, bounds: Floats
) -> None:
    """Add to `bounds[position, place]` what the component's alignment costs from there."""
    costs = distances.costs
    # No way to the end is longer than this, so it also serves for places that have none.
    costs[:] = len(net.labels)
    _lower(net, component, distances, component.final, widened(0))
    for position in range(len(trace), -1, -1):
        label = trace[position] if position < len(trace) else -1
        if label >= 0 and component.owns[label]:
            transition = net.labelled.items[net.labelled.starts[label]]
            matched = costs[component.targets[transition]]
            for place in component.places:
                costs[place] += 1
            _lower(net, component, distances, component.sources[transition], matched)
        for place in component.places:
            bounds[position, place] += costs[place]

"""Models without concurrency. One token moves through them, so a marking is just a place."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from shaining.models.diagram import Diagram
from shaining.models.net import Net
from shaining.numerics.arrays import Ints


class StateMachine(NamedTuple):
    """A net in which each transition takes one token and gives one. Each array has a number per step."""

    n_places: int
    initial: int
    final: int
    names: list[str]
    sources: Ints
    labels: Ints  # a position in `names`, or -1 for a silent step
    targets: Ints


def net_machine(net: Net) -> StateMachine | None:
    """Return the net as a state machine, or None if it is not one."""
    places = []
    for side in chain([net.initial, net.final], chain.from_iterable(step[1:] for step in net.transitions)):
        if len(side) != 1 or side[0][1] != 1:
            return None
        places.append(side[0][0])
    sources, targets = np.array(places[2:], np.int64).reshape(-1, 2).T
    names, labels = _coded([step.label for step in net.transitions])
    return StateMachine(net.n_places, places[0], places[1], names, sources, labels, targets)


def diagram_machine(diagram: Diagram) -> StateMachine | None:
    """Return a state machine that behaves as the diagram's net does, or None if that net is not one.

    Place `i` holds the token just after node `i`. This takes a small share of the time that the net would.
    """
    nodes, flows = diagram
    n, kinds = len(nodes), np.array([node.kind for node in nodes], str)
    sources, targets = np.fromiter(chain.from_iterable(flows), np.int64).reshape(-1, 2).T
    is_start, is_end = kinds == "start", kinds == "end"
    splits = (kinds != "xor") & (np.bincount(sources, minlength=n) + is_end != 1)
    joins = ((kinds == "and") | (kinds == "or")) & (np.bincount(targets, minlength=n) != 1)
    if (splits | joins).any():
        return None
    initial, final, starts, ends = n, n + 1, np.flatnonzero(is_start), np.flatnonzero(is_end)
    # A flow into a start event gives the token back to all of them.
    targets = np.concatenate(
        [np.where(is_start[targets], initial, targets), starts, np.full(len(ends), final)]
    )
    sources = np.concatenate([sources, np.full(len(starts), initial), ends])
    names, labels = _coded([*(node.label for node in nodes), None, None])
    return StateMachine(n + 2, initial, final, names, sources, labels[targets], targets)


def _coded(labels: Sequence[str | None]) -> tuple[list[str], Ints]:
    names = sorted(name for name in set(labels) if name is not None)
    codes = {name: code for code, name in enumerate([None, *names], -1)}
    return names, np.fromiter(map(codes.__getitem__, labels), np.int64, len(labels))

"""The ILP Miner: a place per causal pair, from an integer program, without those that are implicit."""

import numpy as np

from shaining.logs import Log
from shaining.miners.ilp.implicit import needed_places
from shaining.miners.ilp.places import best_places
from shaining.models import Net, Transition
from shaining.numerics.arrays import Bools

_START, _END = -2, -1


def discover(log: Log) -> Net:
    return _net([*log.activities, None, None], *needed_places(best_places(log)))


def _net(labels: list[str | None], produced: Bools, consumed: Bools) -> Net:
    """The workflow net of these places. The start and the end stay only where they split, join or choose."""
    kept = np.ones(len(labels), bool)
    # The first place is the source and the last the sink, unless a place between them can be that itself.
    produced, consumed = (np.pad(arcs, [(1, 1), (0, 0)]) for arcs in (produced, consumed))
    consumed[0, _START] = produced[-1, _END] = True
    sink = _passed_through(_END, consumed, produced)
    if sink is not None:
        kept[_END] = produced[-1, _END] = consumed[sink, _END] = False
    source = _passed_through(_START, produced, consumed)
    if source is not None:
        kept[_START] = consumed[0, _START] = produced[source, _START] = False
    used = (produced | consumed).any(axis=1)
    number = (np.cumsum(used) - 1).tolist()
    before, after = (
        [tuple((place, 1) for place in np.flatnonzero(column).tolist()) for column in arcs[used].T]
        for arcs in (consumed, produced)
    )
    transitions = tuple(Transition(labels[at], before[at], after[at]) for at in np.flatnonzero(kept))
    return Net(int(used.sum()), transitions, ((number[source or 0], 1),), ((number[sink or -1], 1),))


def _passed_through(transition: int, near: Bools, far: Bools) -> int | None:
    """The transition's place on the `near` side, if it has only one, which has only one arc on each side."""
    places = np.flatnonzero(near[:, transition])
    alone = len(places) == 1 and near[places[0]].sum() == far[places[0]].sum() == 1
    return int(places[0]) if alone else None

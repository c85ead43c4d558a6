"""The ILP Miner: for each causal pair, the place that holds the fewest tokens while every trace replays.

These are the integer programs of pm4py's miner. They differ in only two bounds, so one warm linear program
serves them all. It gets a prefix's row only once a solution violates it, and branches only on a fraction.
"""

import numpy as np
from pm4py.objects.petri_net.utils.reduction import apply_simple_reduction
from scipy.linalg import qr

from shaining.logs import Log
from shaining.miners.ilp_kernels import violated_rows
from shaining.models import Net, Transition
from shaining.models.pm4py import net_from_pm4py, net_to_pm4py
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.linear import INFINITY, Program


class Regions:
    """The places that a log allows. The log's activities are followed by an artificial start and end.

    A place is a 0/1 vector: whether each activity produces a token in it, then whether each consumes one.
    """

    def __init__(self, log: Log) -> None:
        self.n = n = len(log.activities) + 2
        self._offsets = log.offsets + 2 * np.arange(len(log.offsets))
        self._events = np.empty(self._offsets[-1], np.int32)
        variant_of = np.repeat(np.arange(log.n_variants), log.lengths)
        self._events[np.arange(len(log.events)) + 2 * variant_of + 1] = log.events
        self._events[self._offsets[:-1]], self._events[self._offsets[1:] - 1] = n - 2, n - 1

        variant_of = np.repeat(np.arange(log.n_variants), log.lengths + 2)
        prefixes_with = self._offsets[1:][variant_of] - np.arange(len(self._events))
        weights = np.bincount(self._events, prefixes_with, n)
        self.objective = np.concatenate([weights, -weights])
        # One token outweighs all arcs, so arcs only break ties.
        self._costs = self.objective * (2 * n + 1) + 1
        # Nothing precedes the start, and nothing follows the end.
        self._upper = np.ones(2 * n)
        self._upper[[n - 1, 2 * n - 2]] = 0
        self._program = Program(self._costs, self._upper)
        occurrences = np.bincount(variant_of * n + self._events, minlength=log.n_variants * n).reshape(-1, n)
        ends_empty = _independent(occurrences)
        self._program.add_rows(np.hstack([ends_empty, -ends_empty]), 0, 0)
        self._found: list[Floats] = []

    def causal_pairs(self) -> list[tuple[int, int]]:
        """Sorted: b directly follows a, and a never directly follows b."""
        follows = np.zeros((self.n, self.n), bool)
        follows[self._events[:-1], self._events[1:]] = True
        follows[-1] = False
        return [(a, b) for a, b in np.argwhere(follows & ~follows.T).tolist()]

    def best_place(self, a: int, b: int) -> Floats:
        """The optimal place from a to b, by depth-first branch and bound."""
        n, lower = self.n, np.zeros(2 * self.n)
        lower[[a, n + b]] = 1
        # One place always works: it holds a token from start to end, which a and b take and put back.
        always = np.zeros(2 * n)
        always[[n - 2, 2 * n - 1, a, n + a, b, n + b]] = 1
        known = [always * self._upper, *(place for place in self._found if place[a] and place[n + b])]
        best = min(known, key=self._costs.dot)
        open_bounds = [(lower, self._upper)]
        while open_bounds:
            lower, upper = open_bounds.pop()
            place = self._relaxed(lower, upper, self._costs @ best - 0.5)
            if place is None:
                continue
            fraction = np.abs(place - place.round())
            if fraction.max() < 1e-7:
                best = place.round() + 0.0
                continue
            column = int(np.argmax((fraction >= 1e-7) * np.abs(self._costs) * fraction))
            raised, lowered = lower.copy(), upper.copy()
            raised[column], lowered[column] = 1, 0
            branches = [(raised, upper), (lower, lowered)]
            open_bounds += branches if place[column] < 0.5 else branches[::-1]
        self._found.append(best)
        return best

    def _relaxed(self, lower: Floats, upper: Floats, cutoff: float) -> Floats | None:
        """The best fractional place within the bounds, unless it costs more than `cutoff`."""
        self._program.bound(lower, upper)
        while (place := self._program.solve()) is not None and self._costs @ place <= cutoff:
            rows = violated_rows(self._events, self._offsets, place)
            if not len(rows):
                self._program.drop_slack_rows(keep=4 * self.n + 30)
                return place
            self._program.add_rows(rows, 0, INFINITY)
        return None


def _independent(rows: Ints) -> Ints:
    """Rows that span all of them."""
    triangle, order = qr((rows / np.linalg.norm(rows, axis=1)[:, None]).T, mode="r", pivoting=True)
    return rows[order[: (np.abs(triangle.diagonal()) > 1e-10).sum()]]


def _without_implicit(places: Floats) -> Floats:
    """Drop in turn each place that is a weighted sum of the others and needs no token that they don't."""
    produced, consumed = np.hsplit(places, 2)
    program = Program(np.zeros(len(places)), np.zeros(len(places)))
    program.add_rows((produced - consumed).T, 0, 0)
    program.add_rows(consumed.T, 0, INFINITY)
    kept = np.ones(len(places), bool)
    for at in range(len(places)):
        lower, upper = np.zeros(len(places)), np.where(kept, INFINITY, 0)
        lower[at] = upper[at] = -1
        program.bound(lower, upper)
        kept[at] = program.solve() is None
    return places[kept]


def discover(log: Log) -> Net:
    regions = Regions(log)
    distinct = dict.fromkeys(tuple(regions.best_place(a, b)) for a, b in regions.causal_pairs())
    produced, consumed = np.hsplit(_without_implicit(np.array(list(distinct))), 2)
    source, sink = len(produced), len(produced) + 1
    after = [np.flatnonzero(column).tolist() for column in produced.T]
    before = [np.flatnonzero(column).tolist() for column in consumed.T]
    before[-2], after[-1] = [source], [sink]
    labels = [*log.activities, None, None]
    transitions = (
        Transition(label, tuple((p, 1) for p in taken), tuple((p, 1) for p in given))
        for label, taken, given in zip(labels, before, after, strict=True)
    )
    return _without_idle_ends(Net(sink + 1, tuple(transitions), ((source, 1),), ((sink, 1),)))


def _without_idle_ends(net: Net) -> Net:

    theirs, initial, final = net_to_pm4py(net)
    return net_from_pm4py(apply_simple_reduction(theirs), initial, final)

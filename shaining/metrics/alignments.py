"""Optimal alignments of a log's variants. The search is blind at first, and gets help as it needs it."""

import numpy as np

from shaining.metrics.alignment_kernels import IMPOSSIBLE, UNALIGNED, Pruning, Queue, align
from shaining.metrics.base import Absent, Run
from shaining.metrics.budget import Budget, unpack
from shaining.metrics.guidance import BLIND, STATES_PER_BOUND, cost_to_go
from shaining.metrics.marking_kernels import N_MARKINGS
from shaining.metrics.packing import Searchable, pack, pack_arcs, searchable
from shaining.metrics.pruning import separating_cut, sure_matches, toward_final
from shaining.metrics.table_kernels import new_slots
from shaining.metrics.tree_packing import prefers_tree
from shaining.metrics.trees import align_tree
from shaining.numerics.arrays import Floats, Ints
from shaining.specs.causes import Cause

_ENTRIES_PER_MARKING = 8
# The pairs that a blind search may open per event and place: about what bounds for the trace would cost.
_PATIENCE, _LEAST_PATIENCE, _UNLIMITED = 256, 4, 1 << 31
_MARKINGS_TO_TRY = 4


def alignment_costs(run: Run, known: Ints) -> tuple[int, Ints]:
    """The cost of the model's cheapest run, and of each variant that is UNALIGNED in `known`."""
    # The cheapest run is the alignment of an empty trace.
    offsets, costs = np.append(0, run.log.offsets), np.append(UNALIGNED, known)
    budget = Budget(run.max_states)
    # Most nets need nothing more than a blind search in the smallest graph.
    if prefers_tree(run) or not Aligner(run.shared(searchable), offsets, costs, budget).align_blindly():
        budget.spend(align_tree(run, offsets, costs))
    if (costs == UNALIGNED).any():
        net = toward_final(run.shared(searchable).net)
        if net is None:
            raise Absent(Cause.NO_FINAL_MARKING)
        Aligner(pack(net, run.log), offsets, costs, budget).align_all()
    return int(costs[0]), costs[1:]


class Aligner:
    """Fills in the `costs` that are UNALIGNED. Trace `i` is `model.events[offsets[i]:offsets[i + 1]]`."""

    def __init__(self, model: Searchable, offsets: Ints, costs: Ints, budget: Budget) -> None:
        self._model, self._offsets, self._costs, self._budget = model, offsets, costs, budget
        self._pruning = Pruning(sure_matches=sure_matches(model), cuts=pack_arcs([]), limits=offsets[:0])
        self._cuts = np.zeros((0, model.net.n_places), np.int64)
        # The first trace shows whether any run is complete. If one is past the budget, it is most likely the
        # longest, and then the others need no search.
        self._in_turn = np.append(0, 1 + np.argsort(-np.diff(offsets[1:]), kind="stable"))
        self._n_guided, self._failed = 0, -1
        self._start_afresh()

    def align_blindly(self) -> bool:
        """Whether all traces are aligned. If not, the first that is left stopped the search, or is hard."""
        patience = max(_PATIENCE // (1 + self._n_guided), _LEAST_PATIENCE) * max(self._model.net.n_places, 1)
        return self._align(self._in_turn, BLIND, patience)

    def align_all(self) -> None:
        while not self.align_blindly():
            if self._learn_cuts():
                self._start_afresh()
            elif self._budget.stopped:
                self._enlarge()
            else:
                self.align_guided(self._failed)

    def align_guided(self, trace: int) -> None:
        net, packed, events = self._model
        events = events[self._offsets[trace] : self._offsets[trace + 1]]
        self._budget.spend(STATES_PER_BOUND * net.n_places * (len(events) + 1))
        self._n_guided += 1
        bounds = cost_to_go(net, packed.labels, events)
        while not self._align(np.array([trace]), bounds, _UNLIMITED):
            if self._learn_cuts():
                self._start_afresh()
            else:
                self._enlarge()

    def _align(self, in_turn: Ints, bounds: Floats, patience: int) -> bool:
        net, traces = self._model.packed, (self._model.events, self._offsets)
        self._failed = align(
            net, self._graph, self._queue, self._pruning, traces, in_turn, self._costs, bounds, patience
        )
        if self._failed >= 0 and self._costs[self._failed] == IMPOSSIBLE:
            raise Absent(Cause.NO_FINAL_MARKING)
        return self._failed < 0

    def _enlarge(self) -> None:
        """The largest graph is emptied instead, as long as each one aligns some trace."""
        if not (self._budget.is_largest(self._model.net) and self._n_left > (self._costs == UNALIGNED).sum()):
            self._budget.enlarge(self._model.net)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._n_left = (self._costs == UNALIGNED).sum()
        self._graph = self._budget.new_graph(self._model.net)
        size = _ENTRIES_PER_MARKING * len(self._graph.markings.rows)
        self._queue = Queue(
            entries=np.empty((size, 4), np.int32),
            tops=np.zeros(size, np.int32),
            visited=np.zeros(new_slots(size), np.int64),
            places=np.empty(self._model.net.n_places + 1, np.int64),
            counters=np.zeros(3, np.int64),
        )

    def _learn_cuts(self) -> bool:
        """Look for cuts among the markings with the most tokens that the search met. Whether it found any."""
        net, markings = self._model.net, self._graph.markings
        n = int(markings.counters[N_MARKINGS])
        final = net.vector(net.final)
        excess = unpack(markings, np.arange(n - 1, -1, -(n // 512 + 1)), net.n_places) - final
        excess = excess[np.argsort(-excess.sum(axis=1), kind="stable")]
        consumed, produced = net.matrices()
        known, n_failures = len(self._cuts), 0
        while n_failures < _MARKINGS_TO_TRY and len(
            excess := excess[(excess @ self._cuts.T <= 0).all(axis=1)]
        ):
            self._budget.spend(STATES_PER_BOUND * net.n_places)
            cut = separating_cut(produced - consumed, excess[0])
            if cut is None:
                n_failures, excess = n_failures + 1, excess[len(excess) // 8 + 1 :]
            else:
                self._cuts = np.vstack([self._cuts, cut])
        sums = [tuple((place, cut[place]) for place in cut.nonzero()[0].tolist()) for cut in self._cuts]
        self._pruning = self._pruning._replace(cuts=pack_arcs(sums), limits=self._cuts @ final)
        return len(self._cuts) > known

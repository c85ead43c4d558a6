"""Optimal alignments of a log's variants. The search is blind at first, and gets help as it needs it."""

import numpy as np

from shaining.metrics.alignment_kernels import NetFrontier, Pruning, align
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.budget import Budget, unpack
from shaining.metrics.component_kernels import Component
from shaining.metrics.components import component_bounds, find_components
from shaining.metrics.guidance import BLIND, STATES_PER_BOUND, cost_to_go
from shaining.metrics.marking_kernels import N_MARKINGS
from shaining.metrics.packing import Searchable, pack, pack_arcs, searchable
from shaining.metrics.pruning import separating_cut, sure_matches, toward_final
from shaining.metrics.queue_kernels import IMPOSSIBLE, UNALIGNED, new_queue
from shaining.metrics.table_kernels import new_slots
from shaining.metrics.tree_packing import prefers_tree
from shaining.metrics.trees import align_tree
from shaining.numerics.arrays import Floats, Ints

_ENTRIES_PER_MARKING = 8
# The pairs that a search may open per event before it gets better bounds: about what those would cost.
_PATIENCE_BLIND = 200
_PATIENCE_PER_PLACE, _LEAST_PATIENCE_PER_PLACE, _UNLIMITED = 256, 4, 1 << 31
# Of a component's bounds, this many are charged as one state.
_BOUNDS_PER_STATE = 128
# An entry of a linear program takes as much memory as this many states.
_STATES_PER_ENTRY = 16
# Cuts are sought among this many markings, until this many have none.
_MARKINGS_TO_SAMPLE, _MARKINGS_WITHOUT_CUT = 512, 4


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
        self._n_guided, self._is_used = 0, False
        self._start_afresh()

    def align_blindly(self) -> bool:
        """Search without bounds, in one graph, with few states per trace. Return whether all are aligned."""
        return self._align(np.arange(len(self._costs)), BLIND, _PATIENCE_BLIND)

    def align_all(self) -> None:
        components = find_components(self._model)
        # The first trace shows whether any run is complete. If one is past the budget, it is most likely the
        # longest, and then the others need no search.
        in_turn = np.append(0, 1 + np.argsort(-np.diff(self._offsets[1:]), kind="stable"))
        for trace in in_turn[self._costs[in_turn] == UNALIGNED]:
            per_place = max(_PATIENCE_PER_PLACE // (1 + self._n_guided), _LEAST_PATIENCE_PER_PLACE)
            bounds = self._component_bounds(components, trace)
            patience = per_place * (self._model.net.n_places + 1) if self._can_guide(trace) else _UNLIMITED
            if not self._persist(trace, bounds, patience):
                self.align_guided(trace)

    def align_guided(self, trace: int) -> None:
        net, events = self._model.net, self._events(trace)
        self._budget.spend(STATES_PER_BOUND * net.n_places * (len(events) + 1))
        self._n_guided += 1
        self._persist(trace, cost_to_go(net, self._model.packed.labels, events), _UNLIMITED)

    def _can_guide(self, trace: int) -> bool:
        """Return whether the linear program that would guide this trace's search fits in the budget."""
        per_event = self._model.net.n_places + len(self._model.packed.effects.places)
        n_entries = (len(self._events(trace)) + 1) * per_event
        return n_entries * _STATES_PER_ENTRY <= self._budget.max_states

    def _events(self, trace: int) -> Ints:
        return self._model.events[self._offsets[trace] : self._offsets[trace + 1]]

    def _component_bounds(self, components: list[Component], trace: int) -> Floats:
        events = self._events(trace)
        n_bounds = (len(events) + 1) * self._model.net.n_places
        if not components or n_bounds > self._budget.max_states:
            return BLIND
        self._budget.spend(n_bounds * len(components) // _BOUNDS_PER_STATE)
        return component_bounds(self._model, components, events)

    def _persist(self, trace: int, bounds: Floats, patience: int) -> bool:
        """Search with more cuts or in larger graphs, until the trace is aligned or patience runs out."""
        while not self._align(np.array([trace]), bounds, patience):
            if self._learn_cuts():
                self._start_afresh()
            elif self._budget.stopped:
                # The largest graph is emptied instead, if other traces have had a part in filling it.
                if not (self._budget.is_largest(self._model.net) and self._is_used):
                    self._budget.enlarge(self._model.net)
                self._start_afresh()
            else:
                return False
        self._is_used = True
        return True

    def _align(self, in_turn: Ints, bounds: Floats, patience: int) -> bool:
        net, traces, costs = self._model.packed, (self._model.events, self._offsets), self._costs
        failed = align(
            net, self._graph, self._search, self._pruning, traces, in_turn, costs, bounds, patience
        )
        if failed >= 0 and costs[failed] == IMPOSSIBLE:
            raise Absent(Cause.NO_FINAL_MARKING)
        return failed < 0

    def _start_afresh(self) -> None:
        self._graph, self._is_used = self._budget.new_graph(self._model.net), False
        size = _ENTRIES_PER_MARKING * len(self._graph.markings.rows)
        self._search = NetFrontier(
            queue=new_queue(size),
            visited=np.zeros(new_slots(size), np.int64),
            offset=np.zeros(1, np.int64),
            places=np.empty(self._model.net.n_places + 1, np.int64),
        )

    def _learn_cuts(self) -> bool:
        """Look for cuts among the markings with the most tokens that the search met. Whether it found any."""
        net, markings = self._model.net, self._graph.markings
        n, final = int(markings.counters[N_MARKINGS]), net.vector(net.final)
        excess = unpack(markings, np.arange(n - 1, -1, -(n // _MARKINGS_TO_SAMPLE + 1)), net.n_places) - final
        excess = excess[np.argsort(-excess.sum(axis=1), kind="stable")]
        consumed, produced = net.matrices()
        known, n_failures = len(self._cuts), 0
        while n_failures < _MARKINGS_WITHOUT_CUT:
            if not len(excess := excess[(excess @ self._cuts.T <= 0).all(axis=1)]):
                break
            self._budget.spend(STATES_PER_BOUND * net.n_places)
            if (cut := separating_cut(produced - consumed, excess[0])) is None:
                n_failures, excess = n_failures + 1, excess[len(excess) // 8 + 1 :]
            else:
                self._cuts = np.vstack([self._cuts, cut])
        sums = [tuple((place, cut[place]) for place in cut.nonzero()[0].tolist()) for cut in self._cuts]
        self._pruning = self._pruning._replace(cuts=pack_arcs(sums), limits=self._cuts @ final)
        return len(self._cuts) > known

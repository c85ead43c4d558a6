"""Optimal alignments of a log's variants. The search is blind at first, and gets help as it needs it."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from shaining.metrics.aligned import Alignments
from shaining.metrics.alignment_kernels import NetFrontier, Pruning, align
from shaining.metrics.base import Absent, Cause, Run
from shaining.metrics.budget import Budget, unpack
from shaining.metrics.component_kernels import Component
from shaining.metrics.components import component_bounds, find_components
from shaining.metrics.guidance import BLIND, STATES_PER_BOUND, cost_to_go
from shaining.metrics.inclusive.alignments import align_game
from shaining.metrics.inclusive.estimation import align_roughly, allowance_of
from shaining.metrics.inclusive.free_choice import is_free_choice
from shaining.metrics.inclusive.game import has_game
from shaining.metrics.machines import align_machine
from shaining.metrics.marking_kernels import N_MARKINGS, SILENT
from shaining.metrics.packing import Searchable, pack, pack_arcs, searchable
from shaining.metrics.pruning import more_cuts, sure_matches, toward_final
from shaining.metrics.queue_kernels import IMPOSSIBLE, N_ENTRIES, UNALIGNED, new_queue
from shaining.metrics.replay import first_replay
from shaining.metrics.tie_kernels import Ties
from shaining.metrics.tree_packing import prefers_tree
from shaining.metrics.trees import align_tree
from shaining.models import Net
from shaining.numerics.arrays import Floats, Ints

_ENTRIES_PER_MARKING = 8
# The pairs that a search may open per event before it gets better bounds: about what those would cost.
_PATIENCE_BLIND = 200
_PATIENCE_PER_PLACE, _LEAST_PATIENCE_PER_PLACE, _UNLIMITED = 256, 4, 1 << 31
# Of a component's bounds, this many are charged as one state.
_BOUNDS_PER_STATE = 128
# An entry of a linear program takes as much memory as this many states.
_STATES_PER_ENTRY = 16
# Cuts are sought among this many markings.
_MARKINGS_TO_SAMPLE = 512
# Past the budget: the markings to make room for, and the pairs that a trace may open in each round.
_MARKINGS_PER_EVENT, _PAIRS_FOR_NEAR_CASES = 256, (1 << 14, 1 << 17, 1 << 19)


def alignments(run: Run, settles_ties: bool = True) -> Alignments:
    """Return an alignment of each variant. Raises `Absent`. Call it by `Run.shared`.

    They are optimal, unless the search for those passes the budget. If all variants fit, the model's cheapest
    run is not sought, and counts as empty.
    """
    found = Alignments(run.log, run.model.labels, settles_ties)
    with _until_the_budget_ends():
        align_optimally(run, found)
    if (found.costs == UNALIGNED).any() and isinstance(run.model.source, Net):
        _align_near_cases(run, found)
    if (found.costs == UNALIGNED).any():
        align_roughly(run, found)
    return found


@contextmanager
def _until_the_budget_ends() -> Iterator[None]:
    try:
        yield
    except Absent as absent:
        if absent.cause is not Cause.BUDGET:
            raise


def _align_near_cases(run: Run, found: Alignments) -> None:
    """Align the traces with few deviations, which one hard trace may have kept from their turn.

    Only a net that is not free-choice needs this, since the rough search loses its way in those.
    """
    net = run.shared(searchable).net
    if not is_free_choice(run.model.net) and (net_to_search := toward_final(net)) is not None:
        budget = Budget(allowance_of(run, found), _MARKINGS_PER_EVENT * len(run.log.events))
        with _until_the_budget_ends():
            Aligner(pack(net_to_search, run.log), found, budget).align_easiest()


def align_optimally(run: Run, found: Alignments) -> None:
    """Fill in optimal alignments. Past the budget it raises `Absent`, and keeps those that it has found."""
    if has_game(run):
        align_game(run, found)
        return
    walk, budget = run.shared(first_replay)
    if walk.fits.all():
        found.costs[:] = 0
        return
    found.costs[1:][walk.fits] = 0
    found.least[1:] = ~walk.fits & (not budget.stopped)
    align_net(run, found)


def align_net(run: Run, found: Alignments) -> None:
    """Fill in the alignments that are UNALIGNED, on the model's state machine, its net or its tree."""
    if align_machine(run, found):
        return
    budget = Budget(run.max_states)
    # Most nets need nothing more than a blind search in the smallest graph.
    if not prefers_tree(run) and Aligner(run.shared(searchable), found, budget).align_blindly():
        return
    spent = align_tree(run, found)
    if (found.costs == UNALIGNED).any():
        budget.spend(spent)
        net = toward_final(run.shared(searchable).net)
        if net is None:
            raise Absent(Cause.NO_FINAL_MARKING)
        Aligner(pack(net, run.log), found, budget).align_all()


class Aligner:
    """Fills in the alignments that are UNALIGNED, by searches of a net."""

    def __init__(self, model: Searchable, found: Alignments, budget: Budget) -> None:
        self._model, self._found, self._budget = model, found, budget
        self._offsets, self._costs, self._ties = found.offsets, found.costs, _ties(model, found, budget)
        self._pruning = Pruning(
            sure_matches=sure_matches(model), cuts=pack_arcs([]), limits=found.offsets[:0]
        )
        self._cuts: Ints = np.zeros((0, model.net.n_places), np.int64)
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

    def align_easiest(self) -> None:
        """Try every trace briefly, and then for longer, and pass over those that stay too hard."""
        components, lengths = find_components(self._model), np.diff(self._offsets)
        for n_pairs in _PAIRS_FOR_NEAR_CASES:
            in_turn = np.argsort(lengths, kind="stable")
            for trace in in_turn[self._costs[in_turn] == UNALIGNED]:
                bounds = self._component_bounds(components, trace)
                self._align(np.array([trace]), bounds, max(n_pairs // (lengths[trace] + 1), _PATIENCE_BLIND))
                self._budget.spend(self._search.queue.counters[N_ENTRIES])
                if self._budget.can_widen:
                    self._budget.enlarge(self._model.net)
                if self._budget.stopped:
                    self._start_afresh()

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
        failed, deviations = align(
            net,
            self._graph,
            self._search,
            self._pruning,
            self._ties,
            traces,
            in_turn,
            costs,
            bounds,
            patience,
        )
        self._found.record(deviations)
        if failed >= 0 and costs[failed] == IMPOSSIBLE:
            raise Absent(Cause.NO_FINAL_MARKING)
        return failed < 0

    def _start_afresh(self) -> None:
        self._graph, self._is_used = self._budget.new_graph(self._model.net), False
        size = _ENTRIES_PER_MARKING * len(self._graph.markings.rows)
        self._search = NetFrontier(
            queue=new_queue(size),
            places=np.empty(self._model.net.n_places + 1, np.int64),
            can_grow=self._budget.has_room_to_grow(self._model.net),
        )

    def _learn_cuts(self) -> bool:
        """Look for cuts among the markings with the most tokens that the search met. Whether it found any."""
        net, markings = self._model.net, self._graph.markings
        n, final = int(markings.counters[N_MARKINGS]), net.vector(net.final)
        excess = unpack(markings, np.arange(n - 1, -1, -(n // _MARKINGS_TO_SAMPLE + 1)), net.n_places) - final
        consumed, produced = net.matrices()
        known = len(self._cuts)
        self._cuts, n_programs = more_cuts(produced - consumed, excess, self._cuts)
        self._budget.spend(n_programs * STATES_PER_BOUND * net.n_places)
        sums = [tuple((place, cut[place]) for place in cut.nonzero()[0].tolist()) for cut in self._cuts]
        self._pruning = self._pruning._replace(cuts=pack_arcs(sums), limits=self._cuts @ final)
        return len(self._cuts) > known


def _ties(model: Searchable, found: Alignments, budget: Budget) -> Ties:
    codes = {name: code for code, name in enumerate(found.activities)}
    activities = [SILENT if step.label is None else codes[step.label] for step in model.net.transitions]
    sides = model.packed.needs, model.packed.effects
    steps = np.concatenate([np.arange(len(activities)).repeat(np.diff(arcs.starts)) for arcs in sides])
    places = np.concatenate([arcs.places for arcs in sides])
    return found.ties(np.array(activities, np.int64), steps, places, model.net.n_places, budget.max_states)

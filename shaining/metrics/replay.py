"""One replay of the log gives both the variants that fit and the counts behind precision."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from shaining.logs import Log
from shaining.metrics.base import Run
from shaining.metrics.budget import LISTS_PER_MARKING, Budget
from shaining.metrics.closure_kernels import Closure
from shaining.metrics.graph_kernels import N_USABLE
from shaining.metrics.machines import replay_machine
from shaining.metrics.packing import Searchable, searchable
from shaining.metrics.replay_kernels import States, replay_on_net
from shaining.metrics.table_kernels import new_memo, new_slots
from shaining.metrics.tree_packing import prefers_tree
from shaining.metrics.trees import replay_tree
from shaining.metrics.trie_kernels import Walk
from shaining.numerics.arrays import Bools

_MEMBERS_PER_MARKING = 16


class Replay(NamedTuple):
    """A replay's outcome. If the budget stopped it, only `walk.fits` holds, and more variants may fit."""

    walk: Walk
    budget: Budget


def first_replay(run: Run) -> Replay:
    """Replay the log on a state machine or tree, or on the net with room for a marking per event.

    Call it by `Run.shared`.
    """
    walk = new_walk(run.log)
    enough = len(walk.n_allowed) + 2  # the final marking and the one being written take a row each
    budget = Budget(run.max_states, enough)
    tree_first = prefers_tree(run)
    if replay_machine(run, walk) or (tree_first and replay_tree(run, walk)):
        return Replay(walk, budget)
    _replay_net(run, walk, budget)
    while budget.can_widen or budget.may_grow_to(enough, run.shared(searchable).net):
        budget.enlarge(run.shared(searchable).net)
        _replay_net(run, walk, budget)
    if budget.stopped and not tree_first and replay_tree(run, walk):
        return Replay(walk, Budget(run.max_states))
    return Replay(walk, budget)


def accepted(run: Run) -> Bools:
    """Return for each variant whether it is a complete run of the model. Raises `Absent` past the budget."""
    return complete_walk(run, finds_fits=True).fits


def complete_walk(run: Run, finds_fits: bool = False) -> Walk:
    """Replay every prefix of the log, or raise `Absent` past the budget. `fits` needs `finds_fits`."""
    walk, budget = run.shared(first_replay)
    if budget.stopped:
        # Copies, so that no metric depends on which were computed before it.
        walk, budget = new_walk(run.log), deepcopy(budget)
    while budget.stopped:
        budget.enlarge(run.shared(searchable).net)
        _replay_net(run, walk, budget, finds_fits)
    return walk


def new_walk(log: Log) -> Walk:
    return Walk(
        n_allowed=np.zeros(len(log.events) + log.n_variants, np.int32),
        n_replayed=np.zeros(log.n_variants, np.int64),
        fits=np.zeros(log.n_variants, bool),
    )


def _replay_net(run: Run, walk: Walk, budget: Budget, finds_fits: bool = True) -> None:
    model, log = run.shared(searchable), run.log
    graph = budget.new_graph(model.net)
    graph.agenda.counters[N_USABLE] = model.packed.n_silent
    closure, states = _new_closure(model), _new_states(model, len(graph.markings.rows), log)
    traces = log.events, model.events, log.offsets
    replay_on_net(model.packed, graph, closure, states, traces, walk, run.model.from_tree, finds_fits)


def _new_closure(model: Searchable) -> Closure:
    n_places, n_silent, starts = model.net.n_places, model.packed.n_silent, model.packed.needs.starts
    return Closure(
        marked=np.zeros(n_places, np.int64),
        counted=np.zeros(n_silent, np.int64),
        missing=np.empty(n_silent, np.int64),
        places=np.empty(n_places + 1, np.int64),
        sourceless=(starts[:n_silent] == starts[1 : n_silent + 1]).nonzero()[0],
        traced=np.zeros(n_places, np.int64),
        of_marking=np.array([-1]),
    )


def _new_states(model: Searchable, size: int, log: Log) -> States:
    return States(
        starts=np.zeros(size + 1, np.int64),
        members=np.empty(_MEMBERS_PER_MARKING * size, np.int64),
        slots=np.zeros(new_slots(size), np.int32),
        steps=new_memo(LISTS_PER_MARKING * size),
        n_allowed=np.empty(size, np.int64),
        seen=np.zeros((size, 2), np.int64),
        stack=np.empty(size, np.int64),
        answers=np.empty(len(model.packed.labelled.starts) - 1, np.int64),
        path=np.empty(log.lengths.max(initial=0) + 2, np.int64),
        counters=np.zeros(2, np.int64),
    )

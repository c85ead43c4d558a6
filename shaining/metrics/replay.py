"""One replay of the log gives both the variants that fit and the counts behind precision."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from shaining.metrics import replay_kernels
from shaining.metrics.base import Run
from shaining.metrics.budget import LISTS_PER_MARKING, Budget
from shaining.metrics.closure_kernels import Closure
from shaining.metrics.graph_kernels import N_USABLE
from shaining.metrics.packing import Searchable, searchable
from shaining.metrics.replay_kernels import States, Walk
from shaining.metrics.table_kernels import new_memo, new_slots
from shaining.numerics.arrays import Bools

_MEMBERS_PER_MARKING = 16


class Replay(NamedTuple):
    """If `budget.stopped`, the counts mean nothing, and more variants may fit than are known to."""

    fits: Bools
    allowed: int
    unused: int
    budget: Budget


def first_replay(run: Run) -> Replay:
    """A replay with room for about one marking per event, which is enough for most nets. For `Run.shared`."""
    budget = Budget(run.max_states, len(run.log.events) + run.log.n_variants + 3)
    replay = _replay(run, budget)
    while budget.can_widen:
        budget.enlarge(run.shared(searchable).net)
        replay = _replay(run, budget)
    return replay


def complete_replay(run: Run) -> Replay:
    """Raises `Absent` if that takes more than the budget."""
    replay = run.shared(first_replay)
    budget = deepcopy(replay.budget) if replay.budget.stopped else replay.budget
    while budget.stopped:
        budget.enlarge(run.shared(searchable).net)
        replay = _replay(run, budget)
    return replay


def _replay(run: Run, budget: Budget) -> Replay:
    model, log = run.shared(searchable), run.log
    graph = budget.new_graph(model.net)
    graph.agenda.counters[N_USABLE] = model.packed.n_silent
    walk = Walk(
        events=model.events,
        offsets=log.offsets,
        counts=log.counts,
        prefixes=np.zeros((log.lengths.max(initial=0) + 1, 3), np.int64),
        fits=np.zeros(log.n_variants, bool),
    )
    states = _new_states(model, len(graph.markings.rows))
    counts = replay_kernels.replay(
        model.packed, graph, _new_closure(model), states, walk, run.model.from_tree
    )
    return Replay(walk.fits, *counts, budget)


def _new_closure(model: Searchable) -> Closure:
    n_places, n_silent, starts = model.net.n_places, model.packed.n_silent, model.packed.needs.starts
    return Closure(
        marked=np.zeros(n_places, np.int64),
        counted=np.zeros(n_silent, np.int64),
        missing=np.empty(n_silent, np.int64),
        places=np.empty(n_places + 1, np.int64),
        sourceless=(starts[:n_silent] == starts[1 : n_silent + 1]).nonzero()[0],
        of_marking=np.array([-1]),
    )


def _new_states(model: Searchable, size: int) -> States:
    return States(
        starts=np.zeros(size + 1, np.int64),
        members=np.empty(_MEMBERS_PER_MARKING * size, np.int64),
        slots=np.zeros(new_slots(size), np.int32),
        steps=new_memo(LISTS_PER_MARKING * size),
        n_allowed=np.empty(size, np.int64),
        seen=np.zeros((size, 2), np.int64),
        stack=np.empty(size, np.int64),
        answers=np.empty(len(model.packed.labelled.starts) - 1, np.int64),
        counters=np.zeros(2, np.int64),
    )

"""For each causal pair, the place that holds the fewest tokens while every variant replays.

These are the integer programs of pm4py's miner, which counts tokens over all prefixes of all variants.
Of equal optima, one with the fewest arcs is taken.
"""

from typing import NamedTuple

import numpy as np

from shaining.logs import Log
from shaining.miners.ilp.branching_kernels import Incumbents, optimise
from shaining.miners.ilp.simplex_kernels import Relaxation, effect_subspace, reset
from shaining.miners.ilp.states import States, causal_pairs, framed, state_graph
from shaining.numerics.arrays import Bools, Floats, Ints

_ROUNDING = 1e-10


class Places(NamedTuple):
    """A row per causal pair. The log's activities are followed by an artificial start and end."""

    pairs: Ints
    produced: Bools  # [pair, activity]
    consumed: Bools
    tokens: Ints  # over all prefixes
    states: States


def best_places(log: Log) -> Places:
    n = len(log.activities) + 2
    events, offsets = framed(log)
    subspace, free = effect_subspace(events, offsets, n)
    subspace = np.ascontiguousarray(np.where(np.abs(subspace) < _ROUNDING, 0, subspace))
    states, pairs = state_graph(events, offsets, subspace), causal_pairs(events, n)
    best = Incumbents(
        pairs=pairs,
        effects=np.zeros((len(pairs), n), np.int8),
        costs=np.full(len(pairs), np.iinfo(np.int64).max),
        token_cost=n + 1,  # more than all further arcs
    )
    lp = _relaxation(states, subspace, free, best.token_cost)
    reset(lp)
    optimise(lp, best)
    produced, consumed, rows = best.effects > 0, best.effects < 0, np.arange(len(pairs))
    for activities in pairs.T:
        loops = best.effects[rows, activities] == 0
        produced[rows[loops], activities[loops]] = consumed[rows[loops], activities[loops]] = True
    return Places(pairs, produced, consumed, best.costs // best.token_cost, states)


def _relaxation(states: States, subspace: Floats, free: Ints, token_cost: int) -> Relaxation:
    (n, dimensions), n_states = subspace.shape, len(states.parents)
    return Relaxation(
        states=states,
        subspace=subspace,
        free=free,
        costs=(states.weights * token_cost).astype(np.float64),
        plain=np.zeros(n),
        floors=np.zeros(n_states + 2 * n),
        signs=np.ones(n),
        tight=np.zeros(dimensions, np.int64),
        normals=np.zeros((dimensions, n)),
        directions=np.zeros((n, dimensions)),
        multipliers=np.zeros(dimensions),
        effect=np.zeros(n),
        tokens=np.zeros(n_states),
        normal=np.zeros(n),
        rates=np.zeros(dimensions),
    )

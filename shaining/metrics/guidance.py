"""Lower bounds that steer the alignment of a trace for which a blind search meets too many markings."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from shaining.models import Net
from shaining.numerics.arrays import Floats, Ints

BLIND = np.zeros((0, 0))
# What one entry of the bounds is charged to the budget.
STATES_PER_BOUND = 16


def cost_to_go(net: Net, labels: Ints, trace: Ints) -> Floats:
    """[position, place]: each token's share of the remaining cost, and in a last column the rest of it.

    These are the dual prices of an alignment in fractional moves: a marking equation between any two events,
    whose markings may not be negative. No move lowers the bound by more than it costs. As in the search,
    an event whose activity the net lacks is free.
    """
    consumed, produced = net.matrices()
    n_places, n = net.n_places, len(trace)
    positions, transitions = np.nonzero((trace[:, None] == labels) & (labels >= 0))

    def at_positions(arcs: Ints, shift: int) -> sparse.coo_array:
        move, place = np.nonzero(arcs[transitions])
        rows = (positions[move] + shift) * n_places + place
        shape = (n + 1) * n_places, len(positions)
        return sparse.coo_array((arcs[transitions[move], place], (rows, move)), shape)

    model_moves = sparse.kron(sparse.eye_array(n + 1), (consumed - produced).T, format="coo")
    waiting = sparse.kron(
        sparse.eye_array(n + 1, n) - sparse.eye_array(n + 1, n, k=-1), sparse.eye_array(n_places)
    )
    matched = sparse.coo_array(
        (np.ones(len(positions)), (positions, range(len(positions)))), (n, len(positions))
    )
    rows = sparse.block_array(
        [
            [model_moves, at_positions(consumed, 0) - at_positions(produced, 1), waiting, None],
            [None, matched, None, sparse.eye_array(n)],
        ]
    )
    costs = np.concatenate([np.tile(labels >= 0, n + 1), np.zeros(len(positions) + n * n_places), trace >= 0])
    supply = np.zeros((n + 1, n_places))
    supply[0] += net.vector(net.initial)
    supply[-1] -= net.vector(net.final)
    solved = linprog(costs, A_eq=rows, b_eq=np.append(supply, np.ones(n)), method="highs-ds")
    if not solved.success:
        return np.zeros((n + 1, n_places + 1))
    tokens, events = np.split(solved.eqlin.marginals, [supply.size])
    tokens = tokens.reshape(supply.shape)
    rest = np.append(np.cumsum(events[::-1])[::-1], 0) - tokens[-1] @ net.vector(net.final)
    return np.column_stack([tokens, rest])

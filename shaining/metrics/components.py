"""Cheap lower bounds for alignments, from the state machines in a net.

A run of the net is also a run of each *S-component*: a set of places that always holds one token. Each label
counts in at most one component, so their alignment costs add up to a bound. Without concurrency it is exact.
"""

import numpy as np

from shaining.metrics.component_kernels import NO_PLACE, Component, Distances, add_costs
from shaining.metrics.packing import Searchable
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.numerics.linear import Program

_MOST_COMPONENTS = 12


def find_components(model: Searchable) -> list[Component]:
    """Find state machines in the net, each owning as many of the labels that are left as it can.

    A label that stands on two transitions is never owned.
    """
    net, labelled = model.net, model.packed.labelled
    consumed, produced = net.matrices()
    initial, final = net.vector(net.initial), net.vector(net.final)
    transition_of, unowned = labelled.items[labelled.starts[:-1]], np.diff(labelled.starts) == 1
    found: list[Component] = []
    while unowned.any() and len(found) < _MOST_COMPONENTS:
        worth = consumed[transition_of[unowned]].sum(axis=0)
        inside = _one_token_places(np.vstack([produced - consumed, final - initial]), initial, worth)
        if inside is None:
            break
        # A transition that needs two tokens from it never fires.
        moves = consumed @ inside == 1
        owns = unowned & moves[transition_of]
        if not owns.any():
            break
        unowned = unowned & ~owns
        component = Component(
            places=np.flatnonzero(inside),
            final=int((final * inside).argmax()),
            sources=np.where(moves, (consumed * inside).argmax(axis=1), NO_PLACE),
            targets=(produced * inside).argmax(axis=1),
            owns=owns,
        )
        found.append(component)
    return found


def _one_token_places(changes: Ints, initial: Ints, worth: Ints) -> Bools | None:
    """The places of most worth that start with one token, and whose total no row of `changes` alters."""
    program, totals = Program(-worth, np.ones(len(worth))), np.append(np.zeros(len(changes)), 1)
    rows = np.vstack([changes, initial])
    program.add_rows(rows, totals, totals)
    solution = program.solve()
    return None if solution is None or (rows @ (solution > 0.5) != totals).any() else solution > 0.5


def component_bounds(model: Searchable, components: list[Component], trace: Ints) -> Floats:
    """Lower bounds on the cost of aligning the rest of a trace, in the form of `guidance.cost_to_go`."""
    n = model.net.n_places
    bounds = np.zeros((len(trace) + 1, n + 1))
    distances = Distances(
        costs=np.empty(n, np.int64), queue=np.empty(n + 1, np.int64), queued=np.zeros(n, bool)
    )
    for component in components:
        add_costs(model.packed, component, distances, trace, bounds)
    return bounds

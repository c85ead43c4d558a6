"""Find the places that restrict a net."""

import numpy as np

from shaining.miners.ilp.branching_kernels import tokens_in_states
from shaining.miners.ilp.places import Places
from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.linear import INFINITY, Program


def needed_places(places: Places) -> tuple[Bools, Bools]:
    """What is produced and consumed in the places that remain once each implicit one is dropped in turn.

    A place is implicit if it is a weighted sum of others, and needs no token that these don't.
    """
    arcs = np.hstack([places.produced, places.consumed])
    arcs = arcs[list({place.tobytes(): at for at, place in enumerate(arcs)}.values())]
    produced, consumed = np.hsplit(arcs, 2)
    effects = produced.astype(np.int64) - consumed
    marked = np.array([_bits(tokens_in_states(effect, places.states) > 0) for effect in effects])
    kept = np.ones(len(arcs), bool)
    for at in range(len(arcs)):
        kept[at] = False
        # The parts of a sum are empty wherever the sum is, and have all its arcs between them.
        parts = np.flatnonzero(kept & ~(marked & ~marked[at]).any(axis=1))
        if not len(parts) or (arcs[at] & ~arcs[parts].any(axis=0)).any():
            kept[at] = True
        else:
            needs = consumed[parts][:, consumed[at]]
            kept[at] = not _is_sum(effects[at], effects[parts], needs)
    return produced[kept], consumed[kept]


def _bits(flags: Bools) -> Ints:
    return np.packbits(np.concatenate([flags, np.zeros(-len(flags) % 64, bool)])).view(np.uint64)


def _is_sum(effect: Ints, parts: Ints, needs: Bools) -> bool:
    """Whether weights of the parts can give the effect, and at least 1 in each column of `needs`."""
    if ((parts == effect).all(axis=1) & needs.all(axis=1)).any():
        return True
    program = Program(np.zeros(len(parts)), np.full(len(parts), INFINITY))
    program.add_rows(parts.T, effect, effect)
    program.add_rows(needs.T.astype(int), 1, INFINITY)
    return program.solve() is not None

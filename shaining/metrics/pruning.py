"""What an alignment search may leave out: transitions, markings and moves that no optimal alignment needs."""

from collections import Counter, defaultdict
from fractions import Fraction
from math import lcm

import numpy as np

from shaining.metrics.packing import Searchable
from shaining.models import Net
from shaining.models.net import Tokens
from shaining.numerics.arrays import Bools, Ints
from shaining.numerics.linear import INFINITY, Program

_LARGEST_WEIGHT = 1 << 12  # in a cut, so that its sum fits in 64 bits
_MARKINGS_WITHOUT_CUT = 4  # that end a search for cuts


def sure_matches(model: Searchable) -> Ints:
    """Return each label's only transition if matching an event with it is never worse than waiting, or -1.

    That holds if it changes no marking. It also holds if it takes a token that has to go, and all that could
    take its tokens do just what it does: one of those must fire some time, and at the worst was a match.
    """
    steps, final = model.net.transitions, dict(model.net.final)
    kinds: dict[tuple[Tokens, Tokens], int] = {}
    kinds_taking = defaultdict(set)
    for step in steps:
        kind = kinds.setdefault((step.consumes, step.produces), len(kinds))
        for place, _ in step.consumes:
            kinds_taking[place].add(kind)
    uses = Counter(step.label for step in steps)
    sure = np.full(len(model.packed.labelled.starts) - 1, -1)
    for at, (label, consumes, produces) in enumerate(steps):
        if label is not None and uses[label] == 1:
            unopposed = all(len(kinds_taking[place]) == 1 for place, _ in consumes)
            if consumes == produces or (unopposed and any(n > final.get(place, 0) for place, n in consumes)):
                sure[model.packed.labels[at]] = at
    return sure


def separating_cut(effects: Ints, excess: Ints) -> Ints | None:
    """Weights per place that prove that a marking cannot finish, if the marking equation has such a proof.

    `excess` is that marking less the final one. No transition lowers the weighted sum of tokens, and the
    marking's sum is above the final one's. The smallest such weights rule out the most other markings.
    """
    n = len(excess)
    # Per place, the positive part of its weight and then the negative part.
    program, rows = Program(np.ones(2 * n), np.full(2 * n, INFINITY)), np.vstack([effects, excess])
    program.add_rows(np.hstack([rows, -rows]), np.append(np.zeros(len(effects)), 1), INFINITY)
    solution = program.solve()
    if solution is None:
        return None
    weights = solution[:n] - solution[n:]
    weights /= np.abs(weights).max()
    scale = lcm(*(Fraction(weight).limit_denominator(64).denominator for weight in set(weights.tolist())))
    cut = np.rint(weights * min(scale, _LARGEST_WEIGHT)).astype(np.int64)
    # The check is in integers, so the solver's tolerance cannot cost an alignment.
    return cut if (effects @ cut >= 0).all() and excess @ cut > 0 else None


def more_cuts(effects: Ints, excesses: Ints, cuts: Ints, most_programs: int = 2**62) -> tuple[Ints, int]:
    """Add to some cuts those that rule out more of these markings. Also returns the programs it solved.

    Each row of `excesses` is a marking less the final one. Those with the most tokens are tried first.
    """
    excesses = excesses[np.argsort(-excesses.sum(axis=1), kind="stable")]
    n_programs = n_failures = 0
    while n_failures < _MARKINGS_WITHOUT_CUT and n_programs < most_programs:
        if not len(excesses := excesses[(excesses @ cuts.T <= 0).all(axis=1)]):
            break
        n_programs += 1
        if (cut := separating_cut(effects, excesses[0])) is None:
            n_failures, excesses = n_failures + 1, excesses[len(excesses) // 8 + 1 :]
        else:
            cuts = np.vstack([cuts, cut])
    return cuts, n_programs


def toward_final(net: Net) -> Net | None:
    """The net without transitions that are in no complete run, or None if there provably is no such run.

    A complete run solves the marking equation, and each of its transitions can be reached from both ends.
    Dropping the rest leaves most unbounded nets bounded.
    """
    consumed, produced = net.matrices()
    initial, final = net.vector(net.initial), net.vector(net.final)
    kept = np.ones(len(consumed), bool)
    while True:
        solved = _in_some_solution((produced - consumed)[kept], final - initial)
        if solved is None:
            return None
        kept[kept] = solved
        alive = _reachable(initial, consumed, produced, kept) & _reachable(final, produced, consumed, kept)
        if (alive == kept).all():
            return net._replace(
                transitions=tuple(t for t, keep in zip(net.transitions, kept, strict=True) if keep)
            )
        kept = alive


def _in_some_solution(effects: Ints, change: Ints) -> Bools | None:
    """Solutions can be scaled and added, so one of them has at least 1 of each transition that any has."""
    n = len(effects)
    # Per transition, its count up to 1 and its count beyond. Last, the scale beyond 1.
    program = Program(np.repeat([-1.0, 0.0], [n, n + 1]), np.repeat([1.0, INFINITY], [n, n + 1]))
    program.add_rows(np.vstack([effects, effects, -change]).T, change, change)
    solution = program.solve()
    return None if solution is None else solution[:n] > 0.5


def _reachable(marking: Ints, consumed: Ints, produced: Ints, kept: Bools) -> Bools:
    """The transitions that could fire if tokens were never used up."""
    marked, needs, gives = marking > 0, consumed > 0, produced > 0
    while True:
        firing = kept & ~(needs & ~marked).any(axis=1)
        grown = marked | gives[firing].any(axis=0)
        if (grown == marked).all():
            return firing
        marked = grown

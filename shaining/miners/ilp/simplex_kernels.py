"""The linear relaxation of a causal pair's program, by the dual simplex method on a dense basis.

It minimises `costs @ effect + sum(abs(effect - plain))` over the subspace of effects. `plain` is the effect
of a place with only the pair's two arcs, so the sum counts the further arcs. Each constraint has the form
`normal @ effect >= floor`, and they are numbered:

- per state, the least tokens in it;
- per activity, the lower bound of its effect; then, negated, the upper bound;
- per activity, the side of `plain` that `signs` takes the effect to be on, where the absolute value is
  linear. This constraint may be broken at a price, so its multiplier is at most `_SIDE_PRICE`.

Pairs and branches differ only in their floors, so each starts from the basis that the last one left.
"""

from typing import NamedTuple

import numpy as np

from shaining.miners.ilp.states import States
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import inner, kernel

_SIDE_PRICE = 2.0
_ZERO = 1e-11
_LEAST_PIVOT = 1e-7
_LEAST_VIOLATION = 1e-7
_TIE = 1e-7  # a multiplier may turn this negative for the sake of a larger pivot
_PIVOTS_PER_DIMENSION = 100  # after these, a solve is given up
_NONE = -1


class Relaxation(NamedTuple):
    states: States
    subspace: Floats  # [activity, dimension], in which each dimension is the effect of one activity
    free: Ints  # per dimension, that activity
    costs: Floats
    plain: Floats
    floors: Floats  # of the states and of the bounds
    signs: Floats
    # The basis: one tight constraint per dimension.
    tight: Ints
    normals: Floats  # [tight constraint, activity]
    directions: Floats  # [activity, tight constraint]: what raises that constraint by 1 and keeps the others
    multipliers: Floats
    effect: Floats  # where they are all tight
    # Work space.
    tokens: Floats  # per state
    normal: Floats  # of the entering constraint
    rates: Floats  # how that constraint rises along each direction


@inner
def _rates(normal: Floats, directions: Floats, width: int, rates: Floats) -> None:
    for column in range(width):
        rates[column] = 0.0
    for activity in range(len(normal)):
        factor = normal[activity]
        if factor:
            for column in range(width):
                rates[column] += factor * directions[activity, column]


@inner
def _eliminate(directions: Floats, width: int, rates: Floats, pivot: int) -> None:
    """Afterwards the direction `pivot` has the rate 1, and the others 0."""
    for activity in range(len(directions)):
        share = directions[activity, pivot] / rates[pivot]
        if abs(directions[activity, pivot]) < _ZERO:
            share = 0.0
        else:
            for column in range(width):
                directions[activity, column] -= share * rates[column]
        directions[activity, pivot] = share


@kernel
def effect_subspace(events: Ints, offsets: Ints, n: int) -> tuple[Floats, Ints]:
    """The effects that leave a place empty after each variant, and the activity of each dimension."""
    directions, free, width = np.zeros((n, n)), np.arange(n), n
    for activity in range(n):
        directions[activity, activity] = 1.0
    counts, rates = np.zeros(n), np.zeros(n)
    # Small pivots magnify rounding errors, so they wait for a second pass.
    for least in (0.1, 1e-6):
        for variant in range(len(offsets) - 1):
            counts[:] = 0.0
            for at in range(offsets[variant], offsets[variant + 1]):
                counts[events[at]] += 1
            _rates(counts, directions, width, rates)
            pivot = 0
            for column in range(width):
                pivot = column if abs(rates[column]) > abs(rates[pivot]) else pivot
            if abs(rates[pivot]) > least:
                _eliminate(directions, width, rates, pivot)
                width -= 1
                free[pivot] = free[width]
                for activity in range(n):
                    directions[activity, pivot] = directions[activity, width]
    return directions[:, :width], free[:width]


@inner
def reset(lp: Relaxation) -> None:
    """Take the basis of bounds alone, which has no rounding errors of earlier pivots."""
    n, n_states = len(lp.effect), len(lp.tokens)
    for activity in range(n):
        lp.normal[activity] = lp.costs[activity] + lp.signs[activity]
    _rates(lp.normal, lp.subspace, len(lp.tight), lp.rates)
    for column in range(len(lp.tight)):
        side = 1.0 if lp.rates[column] >= 0 else -1.0
        lp.tight[column] = n_states + lp.free[column] + (0 if side > 0 else n)
        lp.multipliers[column] = abs(lp.rates[column])
        for activity in range(n):
            lp.directions[activity, column] = side * lp.subspace[activity, column]
            lp.normals[column, activity] = side * (activity == lp.free[column])


@inner
def _floor(lp: Relaxation, constraint: int) -> float:
    activity = constraint - len(lp.floors)
    return float(lp.floors[constraint] if activity < 0 else lp.signs[activity] * lp.plain[activity])


@inner
def _most_violated(lp: Relaxation) -> tuple[int, float]:
    """A constraint and by how much it is missed, or `_NONE`. Sides come last, since they matter least."""
    effect, tokens, floors, n = lp.effect, lp.tokens, lp.floors, len(lp.effect)
    parents, activities = lp.states.parents, lp.states.activities
    worst, violation = _NONE, _LEAST_VIOLATION
    for state in range(1, len(tokens)):
        tokens[state] = held = tokens[parents[state]] + effect[activities[state]]
        if floors[state] - held > violation:
            worst, violation = state, floors[state] - held
    for bound in range(2 * n):
        missed = floors[len(tokens) + bound] - (effect[bound] if bound < n else -effect[bound - n])
        if missed > violation:
            worst, violation = len(tokens) + bound, missed
    for activity in range(n if worst == _NONE else 0):
        missed = lp.signs[activity] * (lp.plain[activity] - effect[activity])
        if missed > violation:
            worst, violation = len(floors) + activity, missed
    return worst, violation


@inner
def _load_normal(lp: Relaxation, constraint: int) -> None:
    n = len(lp.normal)
    for activity in range(n):
        lp.normal[activity] = 0.0
    if constraint >= len(lp.tokens):
        kind, activity = divmod(constraint - len(lp.tokens), n)
        lp.normal[activity] = 1.0 if kind == 0 else -1.0 if kind == 1 else lp.signs[activity]
    while 0 < constraint < len(lp.tokens):
        lp.normal[lp.states.activities[constraint]] += 1
        constraint = lp.states.parents[constraint]


@inner
def _room(lp: Relaxation, column: int) -> float:
    """How far a multiplier can move before it reaches 0 or its price."""
    if lp.rates[column] > _LEAST_PIVOT:
        return float(lp.multipliers[column])
    if lp.rates[column] < -_LEAST_PIVOT and lp.tight[column] >= len(lp.floors):
        return float(_SIDE_PRICE - lp.multipliers[column])
    return np.inf


@inner
def _ratio_test(lp: Relaxation) -> tuple[int, float]:
    """The constraint that leaves, or `_NONE`, and the multiplier of the one that enters. Harris's rule."""
    longest, leaving, step, largest = np.inf, _NONE, np.inf, 0.0
    for column in range(len(lp.tight)):
        longest = min(longest, (_room(lp, column) + _TIE) / abs(lp.rates[column]))
    for column in range(len(lp.tight) if longest < np.inf else 0):
        rate = abs(lp.rates[column])
        if rate > largest and _room(lp, column) <= longest * rate:
            leaving, step, largest = column, _room(lp, column) / rate, rate
    return leaving, step


@inner
def _moved(lp: Relaxation, column: int, step: float) -> float:
    """A multiplier once the entering constraint has the multiplier `step`."""
    price = _SIDE_PRICE if lp.tight[column] >= len(lp.floors) else np.inf
    return float(min(max(lp.multipliers[column] - step * lp.rates[column], 0.0), price))


@inner
def _pivot(lp: Relaxation, entering: int, violation: float, leaving: int, step: float) -> None:
    changes_side = entering >= len(lp.floors) and step >= _SIDE_PRICE
    for column in range(len(lp.tight)):
        lp.multipliers[column] = _moved(lp, column, _SIDE_PRICE if changes_side else step)
    if changes_side:
        lp.signs[entering - len(lp.floors)] *= -1
        return
    if lp.rates[leaving] < 0:
        lp.signs[lp.tight[leaving] - len(lp.floors)] *= -1
    lp.tight[leaving], lp.multipliers[leaving] = entering, step
    _eliminate(lp.directions, len(lp.tight), lp.rates, leaving)
    for activity in range(len(lp.effect)):
        lp.effect[activity] += violation * lp.directions[activity, leaving]
        lp.normals[leaving, activity] = lp.normal[activity]


@inner
def _proven_bound(lp: Relaxation, entering: int, step: float) -> float:
    """A lower bound by weak duality. It holds for any multipliers, whatever errors the basis has gathered."""
    residual, bound = lp.normal, step * _floor(lp, entering)
    for activity in range(len(residual)):
        residual[activity] = lp.costs[activity] + lp.signs[activity] - step * lp.normal[activity]
        bound -= lp.signs[activity] * lp.plain[activity]
    for column in range(len(lp.tight)):
        multiplier = _moved(lp, column, step)
        bound += multiplier * _floor(lp, lp.tight[column])
        for activity in range(len(residual)):
            residual[activity] -= multiplier * lp.normals[column, activity]
    # What the multipliers leave of the costs counts in full, since each dimension lies between -1 and 1.
    _rates(residual, lp.subspace, len(lp.tight), lp.rates)
    for column in range(len(lp.tight)):
        bound -= abs(lp.rates[column])
    return bound


@inner
def _start(lp: Relaxation) -> float:
    """Move the effect to where the basis is tight under the present floors, and return its cost."""
    cost = 0.0
    for activity in range(len(lp.effect)):
        lp.effect[activity] = 0.0
        cost -= lp.signs[activity] * lp.plain[activity]
    for column in range(len(lp.tight)):
        floor = _floor(lp, lp.tight[column])
        cost += floor * lp.multipliers[column]
        for activity in range(len(lp.effect) if floor else 0):
            lp.effect[activity] += floor * lp.directions[activity, column]
    return cost


@inner
def solve(lp: Relaxation, cutoff: float) -> tuple[float, bool]:
    """A proven lower bound, and whether `lp.effect` is optimal. It stops once the cost passes `cutoff`."""
    cost = _start(lp)
    for _ in range(_PIVOTS_PER_DIMENSION * len(lp.tight)):
        if cost > cutoff:
            break
        entering, violation = _most_violated(lp)
        if entering == _NONE:
            return _proven_bound(lp, 0, 0.0), True
        _load_normal(lp, entering)
        _rates(lp.normal, lp.directions, len(lp.tight), lp.rates)
        leaving, step = _ratio_test(lp)
        is_side = entering >= len(lp.floors)
        if leaving == _NONE and not is_side:
            # There is no solution, and any step is allowed: one that ends far past the cutoff shows it.
            return _proven_bound(lp, entering, (abs(cutoff) + cutoff - cost) / violation), False
        cost += violation * (min(step, _SIDE_PRICE) if is_side else step)
        _pivot(lp, entering, violation, leaving, step)
    return _proven_bound(lp, 0, 0.0), False

"""Branch and bound for the best place of each causal pair.

Rounding cannot change an optimum: a place is accepted only after a check in integers, and a branch is
dropped only on a proven bound. Where the relaxation gives neither, the branch is split further.
"""

from typing import NamedTuple

import numpy as np

from shaining.miners.ilp.simplex_kernels import Relaxation, reset, solve
from shaining.miners.ilp.states import States
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import inner, kernel

_INTEGRAL = 1e-6
_NONE = -1


class Incumbents(NamedTuple):
    """The best place so far of each causal pair."""

    pairs: Ints
    effects: Ints  # [pair, activity]
    costs: Ints  # its tokens over all prefixes times `token_cost`, plus its arcs beyond the pair's two
    token_cost: int


@kernel
def tokens_in_states(effect: Ints, states: States) -> Ints:
    tokens = np.zeros(len(states.parents), np.int64)
    for state in range(1, len(tokens)):
        tokens[state] = tokens[states.parents[state]] + effect[states.activities[state]]
    return tokens


@kernel
def offer(effect: Ints, states: States, best: Incumbents) -> None:
    """Give a place to each pair that it serves better, if every variant replays on it."""
    tokens, cost = tokens_in_states(effect, states), 0
    for state in range(len(tokens)):
        cost += best.token_cost * states.visits[state] * tokens[state]
    # An activity can produce if a token is always there after it, and consume if one always is before it.
    produces, consumes = np.empty(len(effect), np.bool_), np.empty(len(effect), np.bool_)
    for activity in range(len(effect)):
        produces[activity], consumes[activity] = effect[activity] >= 0, effect[activity] <= 0
        cost += abs(effect[activity])
    for edge in range(len(states.edges)):
        before, after = tokens[states.edges[edge, 0]], tokens[states.edges[edge, 2]]
        activity = states.edges[edge, 1]
        if after < 0 or after != before + effect[activity]:
            return
        produces[activity] &= after > 0
        consumes[activity] &= before > 0
    for pair in range(len(best.pairs)):
        a, b = best.pairs[pair, 0], best.pairs[pair, 1]
        # Without an effect, a or b has an arc each way.
        own_cost = cost + 2 * (effect[a] == 0) + 2 * (effect[b] == 0) - 2
        if produces[a] and consumes[b] and own_cost < best.costs[pair]:
            best.costs[pair] = own_cost
            for activity in range(len(effect)):
                best.effects[pair, activity] = effect[activity]


@inner
def _pose(lp: Relaxation, a: int, b: int) -> int:
    """Set the floors for a pair, and return the tokens that these alone demand."""
    states, n_states, n = lp.states, len(lp.tokens), len(lp.effect)
    for constraint in range(len(lp.floors)):
        lp.floors[constraint] = 0.0 if constraint < n_states else -1.0
    lp.floors[n_states + a] = lp.floors[n_states + n + b] = 0.0
    for activity in range(n):
        lp.plain[activity] = 1.0 if activity == a else -1.0 if activity == b else 0.0
    for edge in range(len(states.edges)):
        if states.edges[edge, 1] == a:
            lp.floors[states.edges[edge, 2]] = 1.0
        if states.edges[edge, 1] == b:
            lp.floors[states.edges[edge, 0]] = 1.0
    demanded = 0
    for state in range(n_states):
        demanded += states.visits[state] * int(lp.floors[state])
    return demanded


@inner
def _most_fractional(effect: Floats, costs: Floats) -> int:
    """The activity to branch on, or `_NONE` if all effects are whole."""
    chosen, most = _NONE, 0.0
    for activity in range(len(effect)):
        fraction = abs(effect[activity] - np.rint(effect[activity]))
        if fraction > _INTEGRAL and fraction * costs[activity] > most:
            chosen, most = activity, fraction * costs[activity]
    return chosen


@inner
def _undecided(bounds: Floats) -> int:
    """An activity whose bounds leave a choice, or `_NONE`."""
    n = len(bounds) // 2
    for activity in range(n):
        if bounds[activity] < -bounds[n + activity]:
            return activity
    return _NONE


@kernel
def _rounded(values: Floats) -> Ints:
    whole = np.empty(len(values), np.int64)
    for at in range(len(values)):
        whole[at] = np.rint(values[at])
    return whole


@kernel
def _branch_and_bound(lp: Relaxation, best: Incumbents, pair: int) -> None:
    n = len(lp.effect)
    bounds = lp.floors[len(lp.tokens) :]  # the lower ones, then the negated upper ones
    branches = [bounds.copy()]
    while branches:
        branch = branches.pop()
        for at in range(2 * n):
            bounds[at] = branch[at]
        bound, optimal = solve(lp, best.costs[pair] - 0.5)
        activity = _most_fractional(lp.effect, lp.costs) if optimal else _NONE
        if optimal and activity == _NONE:
            offer(_rounded(lp.effect), lp.states, best)
        # Costs are whole numbers, so a better place costs at least 1 less.
        if bound > best.costs[pair] - 0.9:
            continue
        if activity != _NONE:
            value = lp.effect[activity]
        else:
            reset(lp)
            activity = _undecided(bounds)
            if activity == _NONE:
                offer(_rounded(bounds[:n]), lp.states, best)
                continue
            value = bounds[activity] + 0.5
        raised, lowered = branch, branch.copy()
        raised[activity], lowered[n + activity] = np.ceil(value), -np.floor(value)
        rounds_up = np.rint(value) > value
        branches.append(lowered if rounds_up else raised)
        branches.append(raised if rounds_up else lowered)


@kernel
def optimise(lp: Relaxation, best: Incumbents) -> None:
    """Make each pair's place optimal. `lp` must have a basis."""
    # One place serves all pairs: it holds a token from the start to the end.
    always = np.zeros(len(lp.effect), np.int64)
    always[-2], always[-1] = 1, -1
    offer(always, lp.states, best)
    for pair in range(len(best.pairs)):
        demanded = _pose(lp, best.pairs[pair, 0], best.pairs[pair, 1])
        offer(_rounded(lp.plain), lp.states, best)
        if best.costs[pair] > best.token_cost * demanded:
            _branch_and_bound(lp, best, pair)

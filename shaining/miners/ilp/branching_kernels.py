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
_LEAST_IMPROVEMENT = 0.9  # costs are whole numbers: 1, less a margin for rounding
_NONE = -1


class Incumbents(NamedTuple):
    """The best place so far of each causal pair."""

    pairs: Ints
    effects: Ints  # [pair, activity]
    costs: Ints  # its tokens over all prefixes times `token_cost`, plus its arcs beyond the pair's two
    token_cost: int


class _Branch(NamedTuple):
    bounds: Floats  # per activity the least effect, and then per activity the greatest, negated
    changed: int  # the bound in which it differs from its parent
    shift: float  # how far the parent's optimum lies outside that bound
    parent_cost: float


class _History(NamedTuple):
    """Pseudocosts: per bound, what tightening it has added to the cost per unit of shift, over all pairs."""

    gains: Floats
    counts: Floats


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
def _most_telling(effect: Floats, history: _History) -> int:
    """The activity whose two branches are expected to raise the bound most, or `_NONE` if all are whole."""
    n, chosen, most = len(effect), _NONE, -1.0
    for activity in range(n):
        down = effect[activity] - np.floor(effect[activity])
        if _INTEGRAL < down < 1 - _INTEGRAL:
            up_gain = (1 - down) * history.gains[activity] / history.counts[activity]
            down_gain = down * history.gains[n + activity] / history.counts[n + activity]
            if up_gain * down_gain > most:
                chosen, most = activity, up_gain * down_gain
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
def _tightened(bounds: Floats, at: int, value: float, parent_cost: float) -> _Branch:
    """The branch in which one bound rises from below `value` to the next whole number."""
    tighter = bounds.copy()
    tighter[at] = np.ceil(value)
    return _Branch(bounds=tighter, changed=at, shift=tighter[at] - value, parent_cost=parent_cost)


@kernel
def _branch_and_bound(lp: Relaxation, best: Incumbents, pair: int, history: _History) -> None:
    """Depth first, and the nearer whole number first."""
    n, bounds = len(lp.effect), lp.floors[len(lp.tokens) :]
    branches = [_Branch(bounds=bounds.copy(), changed=_NONE, shift=0.0, parent_cost=0.0)]
    while branches:
        branch = branches.pop()
        for at in range(2 * n):
            bounds[at] = branch.bounds[at]
        cost, optimal = solve(lp, best.costs[pair] - 0.5)
        if branch.changed != _NONE:
            history.gains[branch.changed] += (
                max(min(cost, best.costs[pair]) - branch.parent_cost, 0) / branch.shift
            )
            history.counts[branch.changed] += 1
        activity = _most_telling(lp.effect, history) if optimal else _NONE
        if optimal and activity == _NONE:
            offer(_rounded(lp.effect), lp.states, best)
        if cost > best.costs[pair] - _LEAST_IMPROVEMENT:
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
        up, down = _tightened(bounds, activity, value, cost), _tightened(bounds, n + activity, -value, cost)
        branches.append(down if up.shift < down.shift else up)
        branches.append(up if up.shift < down.shift else down)


@kernel
def optimise(lp: Relaxation, best: Incumbents) -> None:
    """Make each pair's place optimal. `lp` must have a basis."""
    n = len(lp.effect)
    # One place serves all pairs: it holds a token from the start to the end.
    always = np.zeros(n, np.int64)
    always[-2], always[-1] = 1, -1
    offer(always, lp.states, best)
    history = _History(gains=np.empty(2 * n), counts=np.ones(2 * n))
    for at in range(2 * n):
        history.gains[at] = lp.costs[at % n]  # a first guess
    for pair in range(len(best.pairs)):
        demanded = _pose(lp, best.pairs[pair, 0], best.pairs[pair, 1])
        offer(_rounded(lp.plain), lp.states, best)
        if best.costs[pair] > best.token_cost * demanded:
            _branch_and_bound(lp, best, pair, history)

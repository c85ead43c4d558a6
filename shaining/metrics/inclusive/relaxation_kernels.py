"""Lower bounds on the cost of an alignment, from the linear program of `guidance.py` solved only roughly.

Its dual gives each token a *value* per position. If no move lowers a marking's value by more than it costs,
that value is a bound. A first-order method (primal-dual hybrid gradient) gets near the best values, in a
fraction of the simplex method's time. They are then lowered until they hold, so the bound is proven however
far the method got.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shaining.metrics.marking_kernels import Arcs, Lists
from shaining.metrics.table_kernels import widened
from shaining.numerics.arrays import Floats, Ints
from shaining.numerics.jit import inlined, inner, kernel

# These only decide how high the bounds get: how much larger the steps of values are than those of moves,
# how far each step overshoots, and over which last share of the iterations the values are averaged.
_WEIGHT, _OVERSHOOT, _AVERAGED = np.float32(12), np.float32(1.9), 0.25
_SWEEPS_OF_TASKS, _MOST_SWEEPS, _RAISING_SWEEPS = 4, 64, 8
_LEAST_RISE, _MOST_RISE = 0.02, 1e3
_TOUCHES_IN_TIME = 2.5  # of a place: by the waits before and after its position, and now and then a match
_NOISE = 1e-9
_ZERO, _ONE, _TWO = np.float32(0), np.float32(1), np.float32(2)


class Relaxed(NamedTuple):
    """A net that starts and ends with one token."""

    n_places: int
    source: int
    sink: int
    needs: Arcs
    effects: Arcs
    costs: Floats  # per transition: 1 for a task, and else 0
    tasks: Lists  # per label: its transitions
    labels: Ints  # per transition
    takers: Lists  # per place: the transitions that need it
    order: Ints  # the places, with those nearest to the end first


class _Solution(NamedTuple):
    """Positions come last, so that the loops over them are vectorised."""

    values: Floats  # [place, position]
    surplus: Floats  # [place, position]: the tokens that the moves put there, less those that they take
    waits: Floats  # [place, position]: the tokens that stay while the event is taken
    firings: Floats  # [transition, position]: the moves of the model alone
    matches: Floats  # [position, task of its event]
    work: Floats  # per position


@inlined
def _step(amounts: Floats, at: int, aim: np.float32) -> np.float32:
    """Move an amount toward its aim, and return where the same step would take it next."""
    before: np.float32 = amounts[at]
    amounts[at] = before + _OVERSHOOT * (aim - before)
    return aim + aim - before


@inlined
def _gain_of_match(net: Relaxed, task: int, values: Floats, position: int) -> float:
    """Return by how much a match raises the value of a marking. `values` are [place, position]."""
    gain = 0.0
    for arc in range(net.needs.starts[task], net.needs.starts[task + 1]):
        place = net.needs.places[arc]
        gain += net.needs.weights[arc] * (values[place, position + 1] - values[place, position])
    for arc in range(net.effects.starts[task], net.effects.starts[task + 1]):
        gain += net.effects.weights[arc] * values[net.effects.places[arc], position + 1]
    return gain


@inlined
def _step_waits(net: Relaxed, solution: _Solution) -> None:
    work, last = solution.work, len(solution.work) - 1
    for place in range(net.n_places):
        waits, values, surplus = solution.waits[place], solution.values[place], solution.surplus[place]
        for at in range(last):
            slope = values[at + 1] - values[at]
            work[at] = _step(waits, at, max(waits[at] - slope * (_ONE / (_TWO * _WEIGHT)), _ZERO))
        work[last] = place == net.sink
        surplus[0] = (place == net.source) - work[0]
        for at in range(last):
            surplus[at + 1] = work[at] - work[at + 1]


@inlined
def _step_firings(net: Relaxed, solution: _Solution) -> None:
    (starts, places, weights), work = net.effects, solution.work
    for transition in range(len(net.costs)):
        firings, cost, n_tokens = solution.firings[transition], net.costs[transition], 0
        for at in range(len(work)):
            work[at] = cost
        for arc in range(starts[transition], starts[transition + 1]):
            values, weight = solution.values[places[arc]], np.float32(weights[arc])
            n_tokens += abs(weights[arc])
            for at in range(len(work)):
                work[at] += weight * values[at]
        size = np.float32(1 / (_WEIGHT * max(n_tokens, 1)))
        for at in range(len(work)):
            work[at] = _step(firings, at, max(firings[at] - size * work[at], _ZERO))
        for arc in range(starts[transition], starts[transition + 1]):
            surplus, weight = solution.surplus[places[arc]], np.float32(weights[arc])
            for at in range(len(work)):
                surplus[at] += weight * work[at]


@inlined
def _step_matches(net: Relaxed, solution: _Solution, events: Ints) -> None:
    needs, effects, surplus = net.needs, net.effects, solution.surplus
    for position, label in enumerate(events):
        matches = solution.matches[position]
        for at, task in enumerate(net.tasks.items[net.tasks.starts[label] : net.tasks.starts[label + 1]]):
            size = 1 / (_WEIGHT * max(effects.starts[task + 1] - effects.starts[task], 2))
            aim = matches[at] - size * (_gain_of_match(net, task, solution.values, position) - 1)
            amount = _step(matches, at, np.float32(min(max(aim, 0), 1)))
            for arc in range(needs.starts[task], needs.starts[task + 1]):
                surplus[needs.places[arc], position] -= needs.weights[arc] * amount
                surplus[needs.places[arc], position + 1] += needs.weights[arc] * amount
            for arc in range(effects.starts[task], effects.starts[task + 1]):
                surplus[effects.places[arc], position + 1] += effects.weights[arc] * amount


@kernel
def _rough_values(net: Relaxed, events: Ints, n_iterations: int) -> NDArray[np.float32]:
    """Return [place, position]. A value's steps are the smaller, the more moves touch its place."""
    n, most_tasks = len(events) + 1, 0
    for label in events:
        most_tasks = max(most_tasks, net.tasks.starts[label + 1] - net.tasks.starts[label])
    solution = _Solution(
        values=np.zeros((net.n_places, n), np.float32),
        surplus=np.zeros((net.n_places, n), np.float32),
        waits=np.zeros((net.n_places, n), np.float32),
        firings=np.zeros((len(net.costs), n), np.float32),
        matches=np.zeros((n, most_tasks), np.float32),
        work=np.zeros(n, np.float32),
    )
    touches, means = np.full(net.n_places, _TOUCHES_IN_TIME), np.zeros((net.n_places, n), np.float32)
    for arc, place in enumerate(net.effects.places):
        touches[place] += abs(net.effects.weights[arc])
    n_averaged = int(_AVERAGED * n_iterations) + 1
    for n_left in range(n_iterations, 0, -1):
        _step_waits(net, solution)
        _step_firings(net, solution)
        _step_matches(net, solution, events)
        share = np.float32((n_left <= n_averaged) / n_averaged)
        for place in range(net.n_places):
            size = np.float32(_OVERSHOOT * _WEIGHT / touches[place])
            values, surplus, mean = solution.values[place], solution.surplus[place], means[place]
            for at in range(n):
                values[at] += size * surplus[at]
                mean[at] += share * values[at]
    return means


@inlined
def _gain_of_firing(net: Relaxed, transition: int, values: Floats) -> tuple[float, int]:
    """Return a model move's cost plus the value that it adds, and by how many tokens it drains places."""
    gain, n_taken = np.float64(net.costs[transition]), 0
    for arc in range(net.effects.starts[transition], net.effects.starts[transition + 1]):
        gain += net.effects.weights[arc] * values[net.effects.places[arc]]
        n_taken -= min(net.effects.weights[arc], 0)
    return gain, n_taken


@inner
def _settle(net: Relaxed, values: Floats) -> bool:
    """Lower one position's values until no silent move loses value. Return whether that came to an end.

    Round a cycle that makes tokens, values may fall for ever. So tasks take part only in the first sweeps.
    """
    for sweep in range(_MOST_SWEEPS):
        settled = True
        for transition in range(len(net.costs)):
            gain, n_taken = _gain_of_firing(net, transition, values)
            if gain < -_NOISE and (sweep < _SWEEPS_OF_TASKS or not net.costs[transition]):
                settled = False
                for arc in range(net.effects.starts[transition], net.effects.starts[transition + 1]):
                    if net.effects.weights[arc] < 0:
                        values[net.effects.places[arc]] += gain / n_taken
        if settled:
            return True
    return False


@inner
def _raise(net: Relaxed, values: Floats, position: int, label: int, price: float) -> None:
    """Raise one position's values as far as they still hold, so that they tell more states apart.

    `label` and `price` are those of the position's event. The last position has none, and the label -1.
    """
    now = values[position]
    for _ in range(_RAISING_SWEEPS):
        settled = True
        for place in net.order:
            room = (
                values[position + 1, place] - now[place] if label >= 0 else _MOST_RISE * (place != net.sink)
            )
            for at in range(net.takers.starts[place], net.takers.starts[place + 1]):
                if room > _NOISE:
                    taker = net.takers.items[at]
                    room = min(room, _gain_of_firing(net, taker, now)[0])
                    if net.labels[taker] == label >= 0:
                        room = min(room, _gain_of_match(net, taker, values.T, position) - price)
            if room > _NOISE:
                now[place] += room
                settled = settled and room < _LEAST_RISE
        if settled:
            return


@kernel
def find_values(net: Relaxed, events: Ints, n_iterations: int) -> tuple[Floats, Floats]:
    """Return [position, place] and a rest per position. With its tokens' values, the rest is a bound."""
    rough, last = _rough_values(net, events, n_iterations), len(events)
    values, rest, scale = np.zeros((last + 2, net.n_places)), np.empty(last + 1), 1.0
    for position in range(last, -1, -1):
        now, later = values[position], values[position + 1]
        for place in range(net.n_places):
            now[place] = min(rough[place, position], later[place] if position < last else np.inf)
        if not _settle(net, now):
            for place in range(net.n_places):
                now[place] = later[place]
        for transition in range(len(net.costs)):
            scale = max(scale, 1 - _gain_of_firing(net, transition, now)[0])
    # Scaled down, no skipped task loses more value than it costs.
    for position in range(last + 1):
        for place in range(net.n_places):
            values[position, place] /= scale
    rest[last] = -values[last, net.sink]
    for position in range(last - 1, -1, -1):
        label, price = events[position], 1.0
        for task in net.tasks.items[net.tasks.starts[label] : net.tasks.starts[label + 1]]:
            price = min(price, _gain_of_match(net, task, values.T, position))
        rest[position] = rest[position + 1] + price
    _raise(net, values, widened(last), widened(-1), 0.0)
    for position in range(last - 1, -1, -1):
        _raise(net, values, position, widened(events[position]), rest[position] - rest[position + 1])
    return values[: last + 1], rest

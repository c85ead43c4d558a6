"""Lower bounds on the cost of aligning the rest of a trace, by Lagrangian relaxation.

Each event gets a *price* of at most 1, the cost of skipping it. An alignment then costs at least all prices,
plus its model moves, less the prices of the events that it matches. Each input of a join gets a *fee*: a
token may vanish there for it, and one that passes the join is paid the fees of the other inputs. Now each
token can be valued alone. One of them, any, is the *main* one and runs to the end, and the *extra* ones may
vanish. All prices and fees give a bound, and subgradient steps look for a high one.
"""

from typing import NamedTuple

from shaining.metrics.inclusive.game_kernels import NONE, SILENT, Game
from shaining.metrics.table_kernels import widened
from shaining.numerics.arrays import Bools, Floats, Ints
from shaining.numerics.jit import inlined, inner

EXTRA, MAIN = 0, 1
HOPELESS = 1e8  # the value of a token that cannot finish
# A choice is a way out, or WAITS, or for a way that matches the event `_MATCHES - way`.
_WAITS, _MATCHES = -1, -2
_NOISE = 1e-9
_VISITS_PER_NODE, _STEPS_PER_EVENT = 3, 16
# These only decide how high the bounds get.
_FIRST_STEP, _MOMENTUM, _STEEPEST, _WEIGHT_OF_TOO_HIGH, _WEIGHT_OF_LATEST = 0.15, 0.5, 2, 0.5, 0.1


class Bounds(NamedTuple):
    """A trace takes the last positions. `multipliers` are a price per position, and then a fee per place."""

    multipliers: Floats
    best_multipliers: Floats
    gradient: Floats
    direction: Floats
    usual_prices: Floats  # per label: a moving average of its best prices
    rest: Floats  # per position: the prices from there on
    values: Floats  # [position, place, role]
    choices: Ints  # [position, place, role]: what gives the value
    too_high: Bools  # per position: whether its price had to fall
    queue: Ints  # nodes to value again
    queued: Bools
    stack: Ints  # rows of position, place and role
    n_valued: Ints  # one number: how often any node has been valued


@inlined
def _value_of_way(game: Game, values: Floats, way: int) -> tuple[float, float, int]:
    """The value of a node's way out for an extra token and for the main one, and the main one's output."""
    total, surplus, carrier = 0.0, -2 * HOPELESS, NONE
    for at in range(game.outputs.starts[way], game.outputs.starts[way + 1]):
        place = game.outputs.items[at]
        total += values[place, EXTRA]
        if values[place, MAIN] - values[place, EXTRA] > surplus:
            surplus, carrier = values[place, MAIN] - values[place, EXTRA], at
    return (total, total + surplus, carrier) if game.usable[way] else (HOPELESS, HOPELESS, carrier)


@inlined
def _lower(game: Game, bounds: Bounds, position: int, node: int, matches: bool, n_queued: int) -> int:
    """Lower the values of a node's inputs to those of its ways out, and queue the nodes before them."""
    values, after = bounds.values[position], bounds.values[position + matches]
    fees, first, end = (
        bounds.multipliers[len(bounds.rest) :],
        game.inputs.starts[node],
        game.inputs.starts[node + 1],
    )
    cost = -bounds.multipliers[position] if matches else 1.0 * (game.labels[node] != SILENT)
    for at in range(first, end):
        cost -= fees[game.inputs.items[at]]
    for way in range(game.first_way[node], game.first_way[node + 1]):
        extra, main, _ = _value_of_way(game, after, way)
        for at in range(first, end):
            place, lowered = game.inputs.items[at], False
            # A parallel join takes a token from each input, so the first can carry all extra ones.
            for role in range(MAIN if at > first and node >= game.n_inclusive else EXTRA, MAIN + 1):
                value = cost + fees[place] + (main if role == MAIN else extra)
                if value < min(values[place, role] - _NOISE, HOPELESS / 2):
                    values[place, role], lowered = value, True
                    bounds.choices[position, place, role] = _MATCHES - way if matches else way
            for giver in game.givers.items[
                game.givers.starts[place] : game.givers.starts[place + 1] * lowered
            ]:
                if not bounds.queued[giver]:
                    bounds.queued[giver], bounds.queue[n_queued & (len(bounds.queue) - 1)] = True, giver
                    n_queued += 1
    return n_queued


@inlined
def _spread(game: Game, bounds: Bounds, position: int, n_queued: int, patience: int) -> bool:
    """Whether the values settle. They fall for ever if a cycle earns more than it costs."""
    n_done = 0
    while n_done < n_queued:
        node = bounds.queue[n_done & (len(bounds.queue) - 1)]
        bounds.queued[node], n_done = False, n_done + 1
        if n_done <= patience:
            n_queued = _lower(game, bounds, position, node, n_done < 0, n_queued)
    bounds.n_valued[0] += n_done
    return n_done <= patience


@inner
def _value_the_end(game: Game, bounds: Bounds) -> None:
    """Fill in the last position. The fees fall until the values settle."""
    last, n_nodes, fees = len(bounds.rest) - 1, len(game.labels), bounds.multipliers[len(bounds.rest) :]
    for share in (1.0, 0.8, 0.6, 0.4, 0.0):
        for place in range(len(fees)):
            fees[place] *= share
            bounds.values[last, place, EXTRA] = fees[place] if game.vanishes[place] else HOPELESS
            bounds.values[last, place, MAIN] = 0 if place == game.sink else HOPELESS
            bounds.choices[last, place, EXTRA] = bounds.choices[last, place, MAIN] = _WAITS
        for node in range(n_nodes):
            bounds.queued[node], bounds.queue[node] = True, node
        if _spread(game, bounds, last, n_nodes, 4 * _VISITS_PER_NODE * n_nodes if share else 2**62):
            return


@inlined
def _free_price(game: Game, later: Floats, tasks: Ints) -> float:
    """The highest price at which no token gains from matching an event with one of these tasks."""
    price = 1.0
    for node in tasks:
        place = game.inputs.items[game.inputs.starts[node]]
        for way in range(game.first_way[node], game.first_way[node + 1]):
            extra, main, _ = _value_of_way(game, later, way)
            price = min(price, extra - later[place, EXTRA] if extra < HOPELESS / 2 else price)
            price = min(price, main - later[place, MAIN] if main < HOPELESS / 2 else price)
    return price


@inner
def _value_tokens(game: Game, bounds: Bounds, events: Ints) -> float:
    """The bound for a whole trace. Each price rises to the free one, or falls until the values settle."""
    first, prices = len(bounds.rest) - 1 - len(events), bounds.multipliers
    _value_the_end(game, bounds)
    for position in range(len(bounds.rest) - 2, first - 1, -1):
        now, later, label = bounds.values[position], bounds.values[position + 1], events[position - first]
        tasks = game.tasks.items[game.tasks.starts[label] : game.tasks.starts[label + 1]]
        free = _free_price(game, later, tasks)
        for share in (1.0, 0.5, 0.0):
            for place in range(len(now)):
                now[place, EXTRA], now[place, MAIN] = later[place, EXTRA], later[place, MAIN]
                bounds.choices[position, place, EXTRA] = bounds.choices[position, place, MAIN] = _WAITS
            prices[position], n_queued = free + share * max(prices[position] - free, 0), widened(0)
            for node in tasks:
                n_queued = _lower(game, bounds, position, node, node >= 0, n_queued)
            if _spread(game, bounds, position, n_queued, _VISITS_PER_NODE * len(game.labels)):
                bounds.too_high[position] = share < 1
                break
        bounds.rest[position] = bounds.rest[position + 1] + prices[position]
    return bounds.rest[first] + bounds.values[first, game.source, MAIN]


@inner
def _follow(game: Game, bounds: Bounds, first: int, place: int, role: int, weight: float) -> None:
    """Follow a token and its offspring as they get their values, and enter what they use in the gradient."""
    stack, gradient, last, n_open = bounds.stack, bounds.gradient, len(bounds.rest) - 1, 1
    stack[0, 0], stack[0, 1], stack[0, 2] = first, place, role
    for _ in range(_STEPS_PER_EVENT * (last - first) + len(game.labels)):
        if not n_open:
            return
        n_open -= 1
        position, place, role = stack[n_open, 0], stack[n_open, 1], stack[n_open, 2]
        while position < last and bounds.choices[position, place, role] == _WAITS:
            position += 1
        way, node = widened(bounds.choices[position, place, role]), game.taker[place]
        gradient[last + 1 + place] += weight * (node != NONE)
        if way == _WAITS:
            continue
        for at in range(game.inputs.starts[node], game.inputs.starts[node + 1]):
            gradient[last + 1 + game.inputs.items[at]] -= weight
        if way <= _MATCHES:
            gradient[position] -= weight
            way, position = _MATCHES - way, position + 1
        carrier = _value_of_way(game, bounds.values[position], way)[2]
        for at in range(game.outputs.starts[way], game.outputs.starts[way + 1]):
            if n_open < len(stack):
                stack[n_open, 0], stack[n_open, 1] = position, game.outputs.items[at]
                stack[n_open, 2], n_open = role if at == carrier else EXTRA, n_open + 1


@inner
def _find_gradient(game: Game, bounds: Bounds, events: Ints) -> None:
    """What the cheapest run under the bound leaves unused gets dearer, and what it overuses cheaper.

    Where a price had to fall, an extra token earned too much from there on, so its events count as used.
    """
    last = len(bounds.rest) - 1
    first = last - len(events)
    for at in range(first, len(bounds.gradient)):
        bounds.gradient[at] = at < last
    _follow(game, bounds, first, game.source, widened(MAIN), 1.0)
    for position in range(first, last):
        if bounds.too_high[position]:
            way = game.first_way[game.tasks.items[game.tasks.starts[events[position - first]]]]
            _follow(
                game,
                bounds,
                position + 1,
                game.outputs.items[game.outputs.starts[way]],
                widened(EXTRA),
                _WEIGHT_OF_TOO_HIGH,
            )


@inner
def find_bounds(game: Game, bounds: Bounds, events: Ints, n_rounds: int, goes_on: bool) -> None:
    """Fill in the values for a trace, with the best multipliers that some rounds find.

    They start from the last ones if it `goes_on` with a trace, and else from the last fees and usual prices.
    """
    last, usual, multipliers = len(bounds.rest) - 1, bounds.usual_prices, bounds.multipliers
    first, best, step = last - len(events), -HOPELESS, _FIRST_STEP
    for position in range(first, first if goes_on else last):
        multipliers[position] = usual[events[position - first]]
    for round in range(n_rounds):
        bound = _value_tokens(game, bounds, events)
        _find_gradient(game, bounds, events)
        for at in range(first, len(multipliers)):
            if bound > best or not round:
                bounds.best_multipliers[at] = multipliers[at]
            slope = min(max(bounds.gradient[at], -_STEEPEST), _STEEPEST)
            bounds.direction[at] = slope + (_MOMENTUM * bounds.direction[at] if round else 0)
            moved = multipliers[at] + step * bounds.direction[at]
            multipliers[at] = min(moved, 1) if at < last else max(moved, 0)
        best, step = max(best, bound), step * (1 - 2 / (n_rounds + 4))
    for at in range(first, len(multipliers) if n_rounds else first):
        multipliers[at] = bounds.best_multipliers[at]
        if at < last:
            usual[events[at - first]] += _WEIGHT_OF_LATEST * (multipliers[at] - usual[events[at - first]])
    _value_tokens(game, bounds, events)

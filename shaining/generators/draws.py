"""In a worker: draw logs from the prior, or climb toward a coalition, and report those that are wanted."""

import random
from collections.abc import Sequence
from functools import cache
from itertools import count, islice, product
from math import isfinite, log
from string import ascii_lowercase

import numpy as np

from shaining.errors import LimitError
from shaining.features.compute import Profiler
from shaining.generators.harvest import Candidate, Climb, Climbed, Find, Order, TreeRecipe
from shaining.generators.target_kernels import Grid, distances, wanting
from shaining.generators.tree_kernels import derive, draw_tree, mutate_tree, play_out
from shaining.limits import MAX_GENERATED_EVENTS
from shaining.logs import Log
from shaining.numerics.arrays import Floats, Ints
from shaining.specs.sample import Recipe

_REDRAWS = 10
_TEMPERATURE = 0.05
_DRIFT = 0.3


@cache
def _names(n: int) -> tuple[str, ...]:
    """a to z, then aa, ab and so on."""
    words = (word for length in count(1) for word in product(ascii_lowercase, repeat=length))
    return tuple(map("".join, islice(words, n)))


def _tree(recipe: TreeRecipe) -> Ints:
    return np.frombuffer(recipe.tree, "<i2").copy()


def play(stored: Recipe) -> Log:
    recipe = TreeRecipe.from_bytes(stored.data)
    tree = _tree(recipe)
    events, offsets = play_out(tree, recipe.n_traces, recipe.seed, MAX_GENERATED_EVENTS)
    return Log.from_codes(_names(int(tree.max()) + 1), events, offsets)


def draw(seed: int, number: int, activities: tuple[int, int], traces: tuple[int, int]) -> TreeRecipe:
    """The numbered draw of a seed's stream."""
    own = derive(seed, number)
    tree, n_traces = draw_tree(own, activities, traces)
    return TreeRecipe(tree.astype("<i2").tobytes(), n_traces, derive(own, 0))


class _Inspector:
    """Plays recipes out, and keeps those that a coalition wants."""

    def __init__(self, order: Order) -> None:
        self.order = order
        self.finds: list[Find] = []
        self.wanted = order.wanted.copy()
        self.grid = _grid(order)
        self._profiler = Profiler(order.features)
        self._ones = np.ones(order.space.traces[1], np.int64)

    def inspect(self, recipe: TreeRecipe, base: bool = False) -> tuple[Floats, int] | None:
        """The feature values and the number of events, or None for a log past the limit of events."""
        tree = _tree(recipe)
        events, offsets = play_out(tree, recipe.n_traces, recipe.seed, MAX_GENERATED_EVENTS)
        if not len(offsets):
            return None
        names = _names(int(tree.max()) + 1)
        values = self._profiler.fast(len(names), events, offsets, self._ones[: recipe.n_traces])
        if self._profiler.has_slow:
            self._profiler.fill_slow(values, Log.from_codes(names, events, offsets))
        met = wanting(values, self.grid, self.wanted)
        if len(met):
            # A base log counts for every coalition that it meets.
            self.wanted[met] -= not base
            self.finds.append(
                Find(recipe, values, Log.from_codes(names, events, offsets).id, len(events), met)
            )
        return values, len(events)


def _grid(order: Order) -> Grid:
    lattice = order.lattice
    targets = np.zeros((len(lattice.values), max(map(len, lattice.values))))
    for row, values in zip(targets, lattice.values, strict=True):
        row[: len(values)] = values
    blocks = [[*block, *[-1] * (lattice.max_players - len(block))] for block in lattice.blocks]
    starts = [rows.start for rows in lattice.blocks.values()]
    sizes = np.array([len(values) for values in lattice.values])
    return Grid(targets, sizes, order.tolerances, np.array(blocks), np.array(starts))


def stream(order: Order, numbers: range, base: bool) -> list[Find]:
    """The wanted logs among these draws of the stream."""
    inspector = _Inspector(order)
    for number in numbers:
        if not (base or inspector.wanted.any()):
            break
        seeds = (derive(order.seed, -2 - again) if again else order.seed for again in range(_REDRAWS))
        recipes = (draw(seed, number, order.space.activities, order.space.traces) for seed in seeds)
        if all(inspector.inspect(recipe, base) is None for recipe in recipes):
            raise LimitError(
                f"Logs from this generator space pass the limit of {MAX_GENERATED_EVENTS:,} events. "
                "Lower its traces or activities."
            )
    return inspector.finds


def nearest(order: Order, profiles: Floats, coalitions: Ints, ranks: Ints) -> list[int]:
    """For each coalition, the row of `profiles` that is the `rank`-th closest to it."""
    grid, rows = _grid(order), []
    for coalition, rank in zip(coalitions, np.minimum(ranks, len(profiles) - 1), strict=True):
        far = distances(profiles, order.lattice.players[coalition], grid)
        rows.append(int(np.flatnonzero(far == np.partition(far, rank)[rank])[0]))
    return rows


def climb(order: Order, climbs: Sequence[Climb]) -> tuple[list[Find], list[Climbed]]:
    """Walk toward each coalition. Every log on the way is offered to all coalitions."""
    inspector = _Inspector(order)
    ends = [_climb(inspector, plan) for plan in climbs]
    return inspector.finds, ends


def _climb(inspector: _Inspector, plan: Climb) -> Climbed:
    rng, grid = random.Random(plan.seed), inspector.grid
    players = inspector.order.lattice.players[plan.coalition]
    targets = [(f, grid.targets[f, at]) for f, at in enumerate(players.tolist()) if at >= 0]
    best = current = plan.start
    least = distance = float(distances(current.values[None], players, grid)[0])
    steps = 0
    while steps < plan.steps and inspector.wanted[plan.coalition] > 0:
        steps += 1
        recipe = _mutate(current, targets, inspector.order, rng)
        inspected = inspector.inspect(recipe)
        if inspected is None:
            continue
        values, n_events = inspected
        # Edits that change no distance would nest ever more loops. A walk leaves the sizes that the prior
        # gives only where that brings it closer. Whatever meets a coalition is taken, at any size.
        drift = max(log(max(n_events, 1) / max(plan.usual_events, 1)), 0)
        reached = float(distances(values[None], players, grid)[0]) + _DRIFT * drift
        # Now and then a small step back, to leave a log that is close only by luck.
        if reached <= distance + _TEMPERATURE * rng.expovariate(1):
            current, distance = Candidate(recipe, values), reached
            if reached <= least:
                best, least = current, reached
    return Climbed(plan.coalition, best, least, steps)


def _mutate(
    parent: Candidate, targets: list[tuple[int, float]], order: Order, rng: random.Random
) -> TreeRecipe:
    recipe, kind = parent.recipe, rng.random()
    if kind < 0.15:
        return recipe._replace(seed=rng.getrandbits(63))
    if kind < 0.4:
        # Many features are proportional to the number of traces, so try the ratio that would hit one.
        feature, target = rng.choice(targets)
        ratio = float(target / parent.values[feature]) if parent.values[feature] else 0.0
        factor = ratio if rng.random() < 0.3 and isfinite(ratio) and ratio > 0 else rng.lognormvariate(0, 0.2)
        low, high = order.space.traces
        n_traces = round(min(max(recipe.n_traces * factor + rng.uniform(-2, 2), low), high))
        if kind < 0.3 and n_traces != recipe.n_traces:
            return recipe._replace(n_traces=n_traces)
        recipe = recipe._replace(n_traces=n_traces)
    tree = mutate_tree(_tree(recipe), rng.getrandbits(63), order.space.activities)
    return recipe._replace(tree=tree.astype("<i2").tobytes())


def warm_up() -> None:
    from shaining.studies.request import resolve

    order = Order.of(resolve("quick"))
    (find,) = stream(order, range(1), base=True)
    mutate_tree(_tree(find.recipe), 0, order.space.activities)
    nearest(order, find.values[None], np.ones(1, int), np.zeros(1, int))

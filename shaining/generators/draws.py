"""In a worker: draw logs from the prior, or search toward a coalition, and report those that are wanted."""

import random
from collections.abc import Sequence
from functools import cache
from itertools import count, islice, product
from math import isfinite, log
from string import ascii_lowercase

import numpy as np

from shaining.errors import InputError, LimitError
from shaining.features.compute import Profiler
from shaining.generators import play_v1_kernels
from shaining.generators.play_kernels import play_out
from shaining.generators.random_kernels import derive
from shaining.generators.recipes import TreeRecipe
from shaining.generators.state import Candidate, Match, Problem, Search, SearchResult
from shaining.generators.target_kernels import Grid, distances, wanting
from shaining.generators.tree_kernels import draw_tree, mutate_tree
from shaining.limits import MAX_GENERATED_EVENTS
from shaining.logs import Log
from shaining.numerics.arrays import Floats, Ints
from shaining.specs.sample import Recipe

_PLAY_OUTS = {1: play_v1_kernels.play_out, 2: play_out}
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
    if stored.version not in _PLAY_OUTS:
        raise InputError(f"This log's recipe has version {stored.version}. Upgrade SHAining to build it.")
    recipe = TreeRecipe.from_bytes(stored.data)
    tree = _tree(recipe)
    events, offsets = _PLAY_OUTS[stored.version](tree, recipe.n_traces, recipe.seed, MAX_GENERATED_EVENTS)
    return Log.from_codes(_names(int(tree.max()) + 1), events, offsets)


def draw(seed: int, number: int, activities: tuple[int, int], traces: tuple[int, int]) -> TreeRecipe:
    """The numbered draw of a seed's stream."""
    own = derive(seed, number)
    tree, n_traces = draw_tree(own, activities, traces)
    return TreeRecipe(tree.astype("<i2").tobytes(), n_traces, derive(own, 0))


class _Inspector:
    """Plays recipes out, and keeps those that a coalition wants."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.matches: list[Match] = []
        self.wanted = problem.wanted.copy()
        self.grid = _grid(problem)
        self._profiler = Profiler(problem.features)
        self._ones = np.ones(problem.space.traces[1], np.int64)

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
            self.matches.append(
                Match(recipe, values, Log.from_codes(names, events, offsets).id, len(events), met)
            )
        return values, len(events)


def _grid(problem: Problem) -> Grid:
    lattice = problem.lattice
    targets = np.zeros((len(lattice.values), max(map(len, lattice.values))))
    for row, values in zip(targets, lattice.values, strict=True):
        row[: len(values)] = values
    blocks = [[*block, *[-1] * (lattice.max_players - len(block))] for block in lattice.blocks]
    starts = [rows.start for rows in lattice.blocks.values()]
    sizes = np.array([len(values) for values in lattice.values])
    return Grid(targets, sizes, problem.tolerances, np.array(blocks), np.array(starts))


def stream(problem: Problem, numbers: range, base: bool) -> list[Match]:
    """The wanted logs among these draws of the stream."""
    inspector = _Inspector(problem)
    for number in numbers:
        if not (base or inspector.wanted.any()):
            break
        seeds = (derive(problem.seed, -2 - again) if again else problem.seed for again in range(_REDRAWS))
        recipes = (draw(seed, number, problem.space.activities, problem.space.traces) for seed in seeds)
        if all(inspector.inspect(recipe, base) is None for recipe in recipes):
            raise LimitError(
                f"Logs from this generator space pass the limit of {MAX_GENERATED_EVENTS:,} events. "
                "Lower its traces or activities."
            )
    return inspector.matches


def nearest(problem: Problem, profiles: Floats, coalitions: Ints, ranks: Ints) -> list[int]:
    """For each coalition, the row of `profiles` that is the `rank`-th closest to it."""
    grid, rows = _grid(problem), []
    for coalition, rank in zip(coalitions, np.minimum(ranks, len(profiles) - 1), strict=True):
        far = distances(profiles, problem.lattice.players[coalition], grid)
        rows.append(int(np.flatnonzero(far == np.partition(far, rank)[rank])[0]))
    return rows


def search(problem: Problem, searches: Sequence[Search]) -> tuple[list[Match], list[SearchResult]]:
    """Walk toward each coalition. Every log on the way is offered to all coalitions."""
    inspector = _Inspector(problem)
    ends = [_search(inspector, plan) for plan in searches]
    return inspector.matches, ends


def _search(inspector: _Inspector, plan: Search) -> SearchResult:
    rng, grid = random.Random(plan.seed), inspector.grid
    players = inspector.problem.lattice.players[plan.coalition]
    targets = [(f, grid.targets[f, at]) for f, at in enumerate(players.tolist()) if at >= 0]
    best = current = plan.start
    least = distance = float(distances(current.values[None], players, grid)[0])
    steps = 0
    while steps < plan.steps and inspector.wanted[plan.coalition] > 0:
        steps += 1
        recipe = _mutate(current, targets, inspector.problem, rng)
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
    return SearchResult(plan.coalition, best, least, steps)


def _mutate(
    parent: Candidate, targets: list[tuple[int, float]], problem: Problem, rng: random.Random
) -> TreeRecipe:
    recipe, kind = parent.recipe, rng.random()
    if kind < 0.15:
        return recipe._replace(seed=rng.getrandbits(63))
    if kind < 0.4:
        # Many features are proportional to the number of traces, so try the ratio that would hit one.
        feature, target = rng.choice(targets)
        ratio = float(target / parent.values[feature]) if parent.values[feature] else 0.0
        factor = ratio if rng.random() < 0.3 and isfinite(ratio) and ratio > 0 else rng.lognormvariate(0, 0.2)
        low, high = problem.space.traces
        n_traces = round(min(max(recipe.n_traces * factor + rng.uniform(-2, 2), low), high))
        if kind < 0.3 and n_traces != recipe.n_traces:
            return recipe._replace(n_traces=n_traces)
        recipe = recipe._replace(n_traces=n_traces)
    tree = mutate_tree(_tree(recipe), rng.getrandbits(63), problem.space.activities)
    return recipe._replace(tree=tree.astype("<i2").tobytes())


def warm_up() -> None:
    from shaining.studies.request import resolve

    problem = Problem.of(resolve("quick"))
    (match,) = stream(problem, range(1), base=True)
    mutate_tree(_tree(match.recipe), 0, problem.space.activities)
    nearest(problem, match.values[None], np.ones(1, int), np.zeros(1, int))

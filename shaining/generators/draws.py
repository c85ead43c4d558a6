"""In a worker: draw logs from the prior, play them out, and report those that a coalition wants."""

from functools import cache
from itertools import count, islice, product
from string import ascii_lowercase

import numpy as np

from shaining.errors import InputError, LimitError
from shaining.features import find_feature
from shaining.features.compute import Profiler
from shaining.games.lattice import Lattice
from shaining.generators import play_kernels, play_v1_kernels
from shaining.generators.random_kernels import derive
from shaining.generators.recipes import VERSION, TreeRecipe
from shaining.generators.supervision import Steps
from shaining.generators.target_kernels import distance, nearest, targets_of, wanting
from shaining.generators.tasks import Candidate, Grid, Match, Problem
from shaining.generators.tree_kernels import draw_tree, mutate_tree
from shaining.limits import MAX_GENERATED_EVENTS
from shaining.logs import Log
from shaining.numerics.arrays import Ints
from shaining.specs.sample import Recipe

_PLAY_OUTS = {1: play_v1_kernels.play_out, 2: play_kernels.play_out}
_REDRAWS = 10  # of a log that passes the limit of events


@cache
def _names(n: int) -> tuple[str, ...]:
    """a to z, then aa, ab and so on."""
    words = (word for length in count(1) for word in product(ascii_lowercase, repeat=length))
    return tuple(map("".join, islice(words, n)))


def play(stored: Recipe) -> Log:
    """The log of a recipe of any version."""
    if stored.version not in _PLAY_OUTS:
        raise InputError(f"This log's recipe has version {stored.version}. Upgrade SHAining to build it.")
    recipe = TreeRecipe.from_bytes(stored.data)
    nodes = recipe.nodes()
    events, offsets = _PLAY_OUTS[stored.version](nodes, recipe.n_traces, recipe.seed, MAX_GENERATED_EVENTS)
    return Log.from_codes(_names(int(nodes.max()) + 1), events, offsets)


def draw(seed: int, number: int, activities: tuple[int, int], traces: tuple[int, int]) -> TreeRecipe:
    """The numbered draw of a seed's stream."""
    own = derive(seed, number)
    return TreeRecipe.of(*draw_tree(own, activities, traces), derive(own, 0))


class Matcher:
    """Plays recipes out, and collects those that meet a coalition that wants a log."""

    def __init__(self, problem: Problem, wanted: Ints | None) -> None:
        """`wanted` is per coalition. Without it, each log counts for every coalition that it meets."""
        self.matches: list[Match] = []
        self.wanted = np.ones(problem.grid.block_starts[-1], np.int16) if wanted is None else wanted.copy()
        self._counts_down = wanted is not None
        self._grid = problem.grid
        self._profiler = Profiler(problem.features)
        self._ones = np.ones(problem.traces[1], np.int64)

    def offer(self, recipe: TreeRecipe) -> Steps[Candidate | None]:
        """The log's values, or None if it passes the limit of events."""
        nodes = recipe.nodes()
        events, offsets = _PLAY_OUTS[VERSION](nodes, recipe.n_traces, recipe.seed, MAX_GENERATED_EVENTS)
        if not len(offsets):
            return None
        names, log = _names(int(nodes[nodes.argmax()]) + 1), None
        values = self._profiler.fast(len(names), events, offsets, self._ones[: recipe.n_traces])
        if self._profiler.has_slow:
            log = Log.from_codes(names, events, offsets)
            yield from self._profiler.fill_slow(values, log)
            yield None
        candidate, met = Candidate(recipe, values, len(events)), wanting(values, self._grid, self.wanted)
        if len(met):
            self.wanted[met] -= self._counts_down
            self.matches.append(Match(candidate, (log or Log.from_codes(names, events, offsets)).id, met))
        return candidate


def stream(problem: Problem, numbers: range, wanted: Ints | None) -> Steps[list[Match]]:
    """The wanted logs among these draws of the stream. All logs of the base sample are wanted."""
    matcher = Matcher(problem, wanted)
    seeds = [problem.seed, *(derive(problem.seed, -2 - again) for again in range(1, _REDRAWS))]
    for number in numbers:
        n_matches = len(matcher.matches)
        for seed in seeds:
            if (yield from matcher.offer(draw(seed, number, problem.activities, problem.traces))):
                break
        else:
            raise LimitError(
                f"Logs from this generator space pass the limit of {MAX_GENERATED_EVENTS:,} events. "
                "Lower its traces or activities."
            )
        if len(matcher.matches) > n_matches and not matcher.wanted.any():
            break
    return matcher.matches


def warm_up() -> None:
    """Load, and on first use compile, the kernels that a generation calls."""
    feature = find_feature("n_traces")
    grid = Grid.of(Lattice({feature.name: [1]}, 1), [0.5])
    matcher = Matcher(Problem([feature], grid, traces=(1, 1), activities=(2, 3), seed=0), None)
    list(matcher.offer(draw(0, 0, (2, 3), (1, 1))))
    recipe, values, _ = matcher.matches[0].candidate
    mutate_tree(recipe.nodes(), 0, (2, 3))
    distance(values, targets_of(1, grid), grid.tolerances)
    nearest(values[None], np.ones(1, np.int64), np.zeros(1, np.int64), grid)

"""In a worker: draw logs from the prior, play them out, and report those that a coalition wants."""

from functools import cache
from itertools import count, islice, product
from string import ascii_lowercase

import numpy as np

from shaining.errors import InputError, LimitError
from shaining.features import find_feature
from shaining.features.compute import Profiler
from shaining.games.lattice import Lattice
from shaining.generators.options import Space
from shaining.generators.priors import prior_of
from shaining.generators.random_kernels import derive
from shaining.generators.recipes import FRESH_TRACES, VERSIONS, Played, ProcessRecipe
from shaining.generators.supervision import Steps
from shaining.generators.target_kernels import distance, nearest, targets_of, wanting
from shaining.generators.tasks import Grid, Match, Problem, ProfiledLog
from shaining.limits import MAX_GENERATED_EVENTS
from shaining.logs import Log
from shaining.models import Model
from shaining.numerics.arrays import Ints
from shaining.specs.sample import Recipe

# Miners that join a study later must meet the same fresh traces, so this must never change.
_FRESH_PART = -1  # of a recipe's seed. The log itself takes the parts from 0 up.


@cache
def _names(n: int) -> tuple[str, ...]:
    """Return `n` names for activities: a to z, then aa, ab and so on."""
    words = (word for length in count(1) for word in product(ascii_lowercase, repeat=length))
    return tuple(map("".join, islice(words, n)))


def log_of(played: Played) -> Log:
    return Log.from_codes(_names(played.n_activities), played.events, played.offsets, played.counts)


def play(stored: Recipe) -> Log:
    """The log of a recipe of any version."""
    if not 1 <= stored.version <= VERSIONS[stored.generator]:
        raise InputError(f"This log's recipe has version {stored.version}. Upgrade SHAining to build it.")
    recipe = ProcessRecipe.from_bytes(stored.data)
    return log_of(prior_of(stored.generator).play(recipe, stored.version, MAX_GENERATED_EVENTS))


def play_fresh(stored: Recipe) -> Log | None:
    """Play a fixed number of new, noise-free traces of a recipe's process."""
    prior, recipe = prior_of(stored.generator), ProcessRecipe.from_bytes(stored.data)
    fresh = ProcessRecipe(prior.without_noise(recipe.process), FRESH_TRACES, derive(recipe.seed, _FRESH_PART))
    played = prior.play(fresh, stored.version, MAX_GENERATED_EVENTS)
    return log_of(played) if len(played.offsets) else None


def true_model(stored: Recipe) -> Model:
    return prior_of(stored.generator).model(ProcessRecipe.from_bytes(stored.data).process, _names)


def draw(generator: str, space: Space, seed: int, number: int) -> ProcessRecipe:
    """The numbered draw of a seed's stream."""
    return prior_of(generator).draw(derive(seed, number), space)


class Matcher:
    """Plays recipes out, and collects those that meet a coalition that wants a log."""

    def __init__(self, problem: Problem, wanted: Ints | None) -> None:
        """`wanted` has how many logs each coalition lacks. Without it, a log counts for all that it meets."""
        self.matches: list[Match] = []
        self.wanted = np.ones(problem.grid.block_starts[-1], np.int16) if wanted is None else wanted.copy()
        self.prior = prior_of(problem.generator)
        self._counts_down = wanted is not None
        self._problem = problem
        self._profiler, self._predictors = Profiler(problem.features), Profiler(problem.predictors)

    def offer(self, recipe: ProcessRecipe) -> Steps[ProfiledLog | None]:
        """Play a recipe, and keep its log if a coalition wants it. Return None past the limit of events."""
        problem, log = self._problem, None
        played = self.prior.play(recipe, VERSIONS[problem.generator], problem.space.most_events)
        if not len(played.offsets):
            return None
        values = self._profiler.fast(*played)
        if self._profiler.has_slow:
            log = log_of(played)
            yield from self._profiler.fill_slow(values, log)
            yield None
        met = wanting(values, problem.grid, self.wanted)
        candidate = ProfiledLog(recipe, values, len(played.events))
        if len(met):
            self.wanted[met] -= self._counts_down
            log = log or log_of(played)
            further = self._predictors(log) if problem.predictors else values[:0]
            self.matches.append(Match(candidate, further, log.id, met))
        return candidate


def stream(problem: Problem, numbers: range, wanted: Ints | None) -> Steps[list[Match]]:
    """The wanted logs among these draws of the stream. All logs of the base sample are wanted."""
    matcher = Matcher(problem, wanted)
    for number in numbers:
        n_matches = len(matcher.matches)
        for again in range(matcher.prior.REDRAWS):
            seed = derive(problem.seed, -2 - again) if again else problem.seed
            if (yield from matcher.offer(draw(problem.generator, problem.space, seed, number))):
                break
        else:
            raise LimitError(
                f"Logs from this generator space pass the limit of {problem.space.most_events:,} events. "
                "Lower its traces or activities."
            )
        if len(matcher.matches) > n_matches and not matcher.wanted.any():
            break
    return matcher.matches


def warm_up(generator: str) -> None:
    """Load, and on first use compile, the kernels that a generation calls."""
    feature, space = find_feature("n_traces"), Space(traces=(1, 1), activities=(2, 3))
    grid = Grid.of(Lattice({feature.name: [1]}, 1), [0.5], [(np.zeros(1), np.ones(1))])
    matcher = Matcher(Problem(generator, space, [feature], [], grid, seed=0), None)
    list(matcher.offer(draw(generator, space, 0, 0)))
    recipe, values, _ = matcher.matches[0].candidate
    matcher.prior.mutate(recipe.process, 0, space)
    distance(values, targets_of(1, grid), grid.tolerances)
    nearest(values[None], np.ones(1, np.int64), np.zeros(1, np.int64), grid)

"""How `native` and `realistic` sample: a base sample, one stream of draws for all coalitions, then a search.

Work is cut into tasks by the spec alone, and results are taken in order, so the number of workers and any
interruption leave the sample as it is.
"""

import time
from collections.abc import Iterator
from functools import partial
from itertools import chain, takewhile
from typing import Any

import numpy as np

from shaining.execution import Task, calling
from shaining.features import find_feature
from shaining.generators.base import GeneratorContext
from shaining.generators.sampling_state import SamplingState
from shaining.generators.supervision import supervise
from shaining.generators.tasks import Grid, LocalSearch, Problem
from shaining.numerics.arrays import Ints
from shaining.progress import Progress
from shaining.registry import call
from shaining.specs.sample import Origin, Sample

_CHECKPOINT_SECONDS = 10
# A task is about a third of a second of work: this many draws from the default space.
_FAST_DRAWS, _SLOW_DRAWS = 2000, 10
_PAIRS_PER_TASK = 500_000  # of a log and a coalition, in one task's result

_SEARCH_STEPS = 100
# The searches of one round all start from the same state.
_ROUND_SEARCHES, _ROUND_TASKS = 256, 32
_RESTART_EVERY = 3  # searches for one coalition: then it starts from a near log that is not the nearest
_USUAL_SHARE = 0.99  # of the base sample, whose number of events counts as usual
_SMALL_COALITION_WORTH = 8  # times the searches of a game's coalition, since the larger ones wait for it
_BASE_DISTANCE = 0.3  # added to each distance, so that a near miss does not get all the searches
_HASH_FACTOR = 2654435761  # breaks ties, so that one round spreads over the whole grid


def generate(context: GeneratorContext) -> Iterator[Progress | Sample]:
    generation, saved = _Generation(context), time.monotonic()
    for progress in chain(generation.draw("base"), generation.draw("drawn"), generation.search()):
        if time.monotonic() - saved > _CHECKPOINT_SECONDS:
            progress, saved = progress._replace(checkpoint=generation.state.to_bytes()), time.monotonic()
        yield progress
    yield generation.state.sample(context.spec.generator.name)


class _Generation:
    def __init__(self, context: GeneratorContext) -> None:
        self.spec = spec = context.spec
        self.batch, lattice = context.batch, spec.lattice
        self.problem = problem = Problem(
            generator=spec.generator.name,
            space=context.options,
            features=[find_feature(name) for name in lattice.features],
            predictors=[find_feature(name) for name in (*spec.predictors, *spec.controls)],
            grid=Grid.of(
                lattice, list(map(spec.reach, lattice.features)), list(map(spec.intervals, lattice.features))
            ),
            seed=spec.seed,
        )
        saved = SamplingState.from_bytes(context.checkpoint) if context.checkpoint else None
        # A checkpoint of an earlier release lacks the controls. Drawing again gives the same logs.
        if not saved or len(saved.values) != len(saved.log_ids) * len(spec.kept_features):
            saved = SamplingState.empty(len(lattice), spec.replicates)
        self.state = saved
        draws = _FAST_DRAWS if all(feature.fast for feature in problem.features) else _SLOW_DRAWS
        self.draws_per_task = int(np.clip(draws / context.options.relative_draw, 1, _FAST_DRAWS))

    def _task(self, function: str, *arguments: Any) -> Task[Any]:
        return partial(
            supervise, f"shaining.generators.{function}", self.problem, arguments, self.spec.limits
        )

    def draw(self, origin: Origin) -> Iterator[Progress]:
        """Go on with the stream: to the end of the base sample, or else while a coalition wants a log."""
        spec, state, base = self.spec, self.state, origin == "base"
        stop, step = spec.base_sample if base else spec.max_draws, self.draws_per_task
        if base:
            step = min(step, max(_PAIRS_PER_TASK // len(spec.lattice.blocks), 1))
        # The tasks that run are left to end: aborting them would kill warm workers.
        starts = takewhile(lambda _: base or state.wanted.any(), range(state.drawn, stop, step))
        # A task may report logs for coalitions that those before it have since filled. `add` drops them.
        tasks = (
            self._task("draws:stream", range(at, stop)[:step], None if base else state.wanted.copy())
            for at in starts
        )
        for matches in self.batch.map(tasks, ordered=True):
            for match in matches:
                state.add(match, origin)
            state.drawn = min(state.drawn + step, stop)
            yield Progress("drawing", state.drawn, spec.max_draws)

    def search(self) -> Iterator[Progress]:
        spec, state = self.spec, self.state
        if not (spec.search_draws and state.wanted.any()):
            return
        per_task = max(self.draws_per_task // (2 * _SEARCH_STEPS), 1)
        usual_events = float(np.quantile(state.n_events[: spec.base_sample], _USUAL_SHARE))
        known, parts = set(state.log_ids), [self._parts(size) for size in range(1, spec.max_players + 1)]
        while (left := spec.search_draws - state.searched) > 0:
            n_searches = min(_ROUND_SEARCHES, _ROUND_TASKS * per_task, -(-left // _SEARCH_STEPS))
            coalitions = self._most_promising(parts)[:n_searches]
            if not len(coalitions):
                return
            searches, wanted = self._plan(coalitions, left), state.wanted.copy()
            tasks = (
                self._task("search:run_searches", searches[at : at + per_task], wanted, usual_events)
                for at in range(0, len(searches), per_task)
            )
            for matches, results in self.batch.map(tasks, ordered=True):
                for match in matches:
                    # An edit can leave the log as it was, and that is no further replicate.
                    if match.log_id not in known and state.add(match, "searched"):
                        known.add(match.log_id)
                for result in results:
                    state.record(result)
            state.closest = {number: log for number, log in state.closest.items() if state.wanted[number]}
            yield Progress("searching", min(state.searched, spec.search_draws), spec.search_draws)

    def _parts(self, size: int) -> Ints:
        """Return a row per coalition of that size: its sub-coalitions that lack one player, then itself."""
        everyone = (1 << size) - 1
        subsets = [*(everyone ^ 1 << player for player in range(size)), everyone]
        return self.spec.lattice.subcoalitions(size)[:, subsets].astype(np.int32)

    def _most_promising(self, parts: list[Ints]) -> Ints:
        """The coalitions that want a log and whose sub-coalitions all have one, in the order of trying."""
        state = self.state
        reached = state.wanted < self.spec.replicates
        ready = np.concatenate([table[reached[table[:, :-1]].all(axis=1), -1] for table in parts])
        ready = ready[state.wanted[ready] > 0].astype(np.int64)
        distances = np.array([state.closest[c].distance if c in state.closest else 0 for c in ready.tolist()])
        worth = np.where(ready < parts[-1][0, -1], _SMALL_COALITION_WORTH, 1)
        effort = state.attempts[ready] * (_BASE_DISTANCE + distances) / worth
        return ready[np.lexsort((ready * _HASH_FACTOR % 2**32, effort))]

    def _plan(self, coalitions: Ints, left: int) -> list[LocalSearch]:
        """Plan a search per coalition, from the closest log so far or now and then from another near one."""
        rng = np.random.default_rng([self.problem.seed, self.state.searched])
        recipes, values = self.state.starts(len(self.problem.features))
        attempts = self.state.attempts[coalitions]
        ranks = np.where((attempts + 1) % _RESTART_EVERY, 0, rng.integers(0, _RESTART_EVERY * attempts + 1))
        nearest, grid = partial(call, "shaining.generators.target_kernels:nearest"), self.problem.grid
        rows = self.batch.run(calling(partial(nearest, values.T.copy(), coalitions, ranks, grid)))
        seeds = rng.integers(2**63, size=len(rows)).tolist()
        return [
            LocalSearch(
                coalition, recipes[row], values[row], min(_SEARCH_STEPS, left - at * _SEARCH_STEPS), seed
            )
            for at, (coalition, row, seed) in enumerate(zip(coalitions.tolist(), rows, seeds, strict=True))
        ]

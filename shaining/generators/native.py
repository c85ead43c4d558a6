"""The native generator: a base sample, one stream of draws for all coalitions, then a search for the rest.

Work is cut into tasks by the spec alone, and results are taken in order, so the number of workers and any
interruption leave the sample as it is.
"""

import time
from collections.abc import Iterator
from functools import partial
from itertools import chain, takewhile
from typing import Any

import numpy as np

from shaining.execution import Batch, Worker
from shaining.generators.base import GeneratorContext
from shaining.generators.state import Candidate, Problem, SamplingState, Search
from shaining.numerics.arrays import Ints
from shaining.progress import Progress
from shaining.registry import load
from shaining.specs.sample import Sample
from shaining.studies.spec import StudySpec

_CHECKPOINT_SECONDS = 10
_SEARCH_STEPS = 100
_WAVE = 256  # searches that start from one state of the state


def generate(context: GeneratorContext) -> Iterator[Progress | Sample]:
    spec, batch = context.spec, context.batch
    state = SamplingState.from_bytes(context.checkpoint) if context.checkpoint else SamplingState.empty(spec)
    saved = time.monotonic()
    for progress in chain(_stream(spec, state, batch), _search(spec, state, batch)):
        if time.monotonic() - saved > _CHECKPOINT_SECONDS:
            progress, saved = progress._replace(checkpoint=state.to_bytes()), time.monotonic()
        yield progress
    yield state.sample()


def _in_worker(name: str, arguments: tuple[Any, ...], worker: Worker) -> Any:
    return worker.call(partial(_call, name, arguments))


def _call(name: str, arguments: tuple[Any, ...]) -> Any:
    """By name, so that only workers load the kernels."""
    return load(f"shaining.generators.draws:{name}")(*arguments)


def _draws_per_task(spec: StudySpec, problem: Problem) -> int:
    """About a third of a second of work."""
    size = sum(spec.generator.traces) * sum(spec.generator.activities) / (310 * 35)
    fast = all(feature.fast for feature in problem.features)
    return int(np.clip((2000 if fast else 10) / size, 1, 2000))


def _stream(spec: StudySpec, state: SamplingState, batch: Batch) -> Iterator[Progress]:
    problem = Problem.of(spec)
    step = _draws_per_task(spec, problem)
    for base, stop in ((True, spec.base_sample), (False, spec.max_draws)):
        # The tasks in flight are left to end: aborting them would kill warm workers.
        starts = takewhile(lambda _: base or state.wanted.any(), range(state.drawn, stop, step))  # noqa: B023
        # A task may still look for coalitions that those before it have since filled: `offer` decides.
        tasks = (
            partial(
                _in_worker,
                "stream",
                (
                    problem if base else problem._replace(wanted=state.wanted.copy()),
                    range(at, stop)[:step],
                    base,
                ),
            )
            for at in starts
        )
        for matches in batch.map(tasks, ordered=True):
            for match in matches:
                state.offer(match, "base" if base else "drawn")
            state.drawn = min(state.drawn + step, stop)
            yield Progress("drawing", state.drawn, spec.max_draws)


def _search(spec: StudySpec, state: SamplingState, batch: Batch) -> Iterator[Progress]:
    problem = Problem.of(spec)
    per_task = max(_draws_per_task(spec, problem) // (2 * _SEARCH_STEPS), 1)
    known = {match.log_id for match in state.matches}
    parts = [spec.lattice.subcoalitions(size) for size in range(1, spec.max_players + 1)]
    while (left := spec.search_draws - state.searched) > 0:
        problem = problem._replace(wanted=state.wanted.copy())
        coalitions = _most_promising(spec, state, parts)[
            : min(_WAVE, 32 * per_task, -(-left // _SEARCH_STEPS))
        ]
        if not len(coalitions):
            return
        searches = _plan(coalitions, left, problem, state, batch)
        groups = (searches[at : at + per_task] for at in range(0, len(searches), per_task))
        for matches, ends in batch.map(
            (partial(_in_worker, "search", (problem, group)) for group in groups), True
        ):
            for match in matches:
                # An edit can leave the log as it was, and that is no further replicate.
                if match.log_id not in known and state.offer(match, "searched"):
                    known.add(match.log_id)
            for end in ends:
                state.searched += max(end.steps, 1)
                state.attempts[end.coalition] += 1
                if end.distance <= state.closest.get(end.coalition, end).distance:
                    state.closest[end.coalition] = end
        state.closest = {number: end for number, end in state.closest.items() if state.wanted[number]}
        yield Progress("searching", min(state.searched, spec.search_draws), spec.search_draws)


def _most_promising(spec: StudySpec, state: SamplingState, parts: list[Ints]) -> Ints:
    """The coalitions that want a log and whose sub-coalitions all have one, in the order of trying."""
    reached = state.wanted < spec.replicates
    ready = np.concatenate([table[reached[table[:, :-1]].all(axis=1), -1] for table in parts])
    ready = ready[state.wanted[ready] > 0]
    distance = np.array([state.closest[c].distance if c in state.closest else 0 for c in ready.tolist()])
    # A small coalition is worth more tries, since all those above it wait for it.
    worth = np.where(ready < parts[-1][0, -1], 8, 1)
    effort = state.attempts[ready] * (0.3 + distance) / worth
    scattered = ready * 2654435761 % 2**32
    return ready[np.lexsort((scattered, effort))]


def _plan(coalitions: Ints, left: int, problem: Problem, state: SamplingState, batch: Batch) -> list[Search]:
    """A search goes on from the closest log so far, or every third time starts from another near one."""
    rng = np.random.default_rng([problem.seed, state.searched])
    pool = [Candidate(match.recipe, match.values) for match in state.matches]
    pool += [end.best for end in state.closest.values()]
    attempts = state.attempts[coalitions]
    ranks = np.where(attempts % 3 == 2, rng.integers(0, 3 * attempts + 1), 0)
    profiles = np.array([candidate.values for candidate in pool])
    rows = batch.run(partial(_in_worker, "nearest", (problem, profiles, coalitions, ranks)))
    usual = float(
        np.quantile([match.n_events for match in state.matches[: state.origins.count("base")]], 0.99)
    )
    seeds = rng.integers(2**63, size=len(rows)).tolist()
    return [
        Search(coalition, pool[row], min(_SEARCH_STEPS, left - at * _SEARCH_STEPS), seed, usual)
        for at, (coalition, row, seed) in enumerate(zip(coalitions.tolist(), rows, seeds, strict=True))
    ]

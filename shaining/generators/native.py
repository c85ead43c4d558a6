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
from shaining.generators.harvest import Candidate, Climb, Harvest, Order
from shaining.numerics.arrays import Ints
from shaining.progress import Progress
from shaining.registry import load
from shaining.specs.sample import Sample
from shaining.studies.spec import StudySpec

_CHECKPOINT_SECONDS = 10
_CLIMB_STEPS = 100
_WAVE = 256  # climbs that start from one state of the harvest


def generate(context: GeneratorContext) -> Iterator[Progress | Sample]:
    spec, batch = context.spec, context.batch
    harvest = Harvest.from_bytes(context.checkpoint) if context.checkpoint else Harvest.empty(spec)
    saved = time.monotonic()
    for progress in chain(_stream(spec, harvest, batch), _search(spec, harvest, batch)):
        if time.monotonic() - saved > _CHECKPOINT_SECONDS:
            progress, saved = progress._replace(checkpoint=harvest.to_bytes()), time.monotonic()
        yield progress
    yield harvest.sample()


def _in_worker(name: str, arguments: tuple[Any, ...], worker: Worker) -> Any:
    return worker.call(partial(_call, name, arguments))


def _call(name: str, arguments: tuple[Any, ...]) -> Any:
    """By name, so that only workers load the kernels."""
    return load(f"shaining.generators.draws:{name}")(*arguments)


def _draws_per_task(spec: StudySpec, order: Order) -> int:
    """About a third of a second of work."""
    size = sum(spec.generator.traces) * sum(spec.generator.activities) / (310 * 35)
    fast = all(feature.fast for feature in order.features)
    return int(np.clip((2000 if fast else 10) / size, 1, 2000))


def _stream(spec: StudySpec, harvest: Harvest, batch: Batch) -> Iterator[Progress]:
    order = Order.of(spec)
    step = _draws_per_task(spec, order)
    for base, stop in ((True, spec.base_sample), (False, spec.max_draws)):
        # The tasks in flight are left to end: aborting them would kill warm workers.
        starts = takewhile(lambda _: base or harvest.wanted.any(), range(harvest.drawn, stop, step))  # noqa: B023
        # A task may still look for coalitions that those before it have since filled: `offer` decides.
        tasks = (
            partial(
                _in_worker,
                "stream",
                (
                    order if base else order._replace(wanted=harvest.wanted.copy()),
                    range(at, stop)[:step],
                    base,
                ),
            )
            for at in starts
        )
        for finds in batch.map(tasks, ordered=True):
            for find in finds:
                harvest.offer(find, "base" if base else "drawn")
            harvest.drawn = min(harvest.drawn + step, stop)
            yield Progress("drawing", harvest.drawn, spec.max_draws)


def _search(spec: StudySpec, harvest: Harvest, batch: Batch) -> Iterator[Progress]:
    order = Order.of(spec)
    per_task = max(_draws_per_task(spec, order) // (2 * _CLIMB_STEPS), 1)
    known = {find.log_id for find in harvest.finds}
    parts = [spec.lattice.subcoalitions(size) for size in range(1, spec.max_players + 1)]
    while (left := spec.search_draws - harvest.searched) > 0:
        order = order._replace(wanted=harvest.wanted.copy())
        coalitions = _most_promising(spec, harvest, parts)[
            : min(_WAVE, 32 * per_task, -(-left // _CLIMB_STEPS))
        ]
        if not len(coalitions):
            return
        climbs = _plan(coalitions, left, order, harvest, batch)
        groups = (climbs[at : at + per_task] for at in range(0, len(climbs), per_task))
        for finds, ends in batch.map(
            (partial(_in_worker, "climb", (order, group)) for group in groups), True
        ):
            for find in finds:
                # An edit can leave the log as it was, and that is no further replicate.
                if find.log_id not in known and harvest.offer(find, "searched"):
                    known.add(find.log_id)
            for end in ends:
                harvest.searched += max(end.steps, 1)
                harvest.attempts[end.coalition] += 1
                if end.distance <= harvest.closest.get(end.coalition, end).distance:
                    harvest.closest[end.coalition] = end
        harvest.closest = {number: end for number, end in harvest.closest.items() if harvest.wanted[number]}
        yield Progress("searching", min(harvest.searched, spec.search_draws), spec.search_draws)


def _most_promising(spec: StudySpec, harvest: Harvest, parts: list[Ints]) -> Ints:
    """The coalitions that want a log and whose sub-coalitions all have one, in the order of trying."""
    reached = harvest.wanted < spec.replicates
    ready = np.concatenate([table[reached[table[:, :-1]].all(axis=1), -1] for table in parts])
    ready = ready[harvest.wanted[ready] > 0]
    distance = np.array([harvest.closest[c].distance if c in harvest.closest else 0 for c in ready.tolist()])
    # A small coalition is worth more tries, since all those above it wait for it.
    worth = np.where(ready < parts[-1][0, -1], 8, 1)
    effort = harvest.attempts[ready] * (0.3 + distance) / worth
    scattered = ready * 2654435761 % 2**32
    return ready[np.lexsort((scattered, effort))]


def _plan(coalitions: Ints, left: int, order: Order, harvest: Harvest, batch: Batch) -> list[Climb]:
    """A climb goes on from the closest log so far, or every third time starts from another near one."""
    rng = np.random.default_rng([order.seed, harvest.searched])
    pool = [Candidate(find.recipe, find.values) for find in harvest.finds]
    pool += [end.best for end in harvest.closest.values()]
    attempts = harvest.attempts[coalitions]
    ranks = np.where(attempts % 3 == 2, rng.integers(0, 3 * attempts + 1), 0)
    profiles = np.array([candidate.values for candidate in pool])
    rows = batch.run(partial(_in_worker, "nearest", (order, profiles, coalitions, ranks)))
    usual = float(
        np.quantile([find.n_events for find in harvest.finds[: harvest.origins.count("base")]], 0.99)
    )
    seeds = rng.integers(2**63, size=len(rows)).tolist()
    return [
        Climb(coalition, pool[row], min(_CLIMB_STEPS, left - at * _CLIMB_STEPS), seed, usual)
        for at, (coalition, row, seed) in enumerate(zip(coalitions.tolist(), rows, seeds, strict=True))
    ]

"""How a batch hands out bundles, on executors that only pretend to run them."""

import os
import pickle
import random
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from itertools import count, pairwise
from math import inf
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shaining.execution import Batch, Limits, Worker, WorkerFailure, calling
from shaining.execution.bundle import Bundle, Finished, _run_inside
from shaining.execution.trail import Trail


class Pretending:
    """An executor whose tasks are their own results. `answers` gives all that a bundle answers."""

    def __init__(self, workers, answers):
        self.workers, self._answers = workers, answers
        self.sizes = []

    def submit(self, bundle, urgent, hand_in):
        self.sizes.append(len(bundle.tasks))
        *early, last = self._answers(bundle.tasks)
        for answer in early:
            hand_in(answer)
        future = Future()
        future.set_result(last)
        return future

    def abort(self, futures):
        pass


@given(st.integers(0, 400), st.integers(1, 4), st.booleans(), st.integers(0, 1000))
def test_each_result_comes_once_however_bundles_are_cut_short_or_run_again(n, workers, ordered, seed):
    rng = random.Random(seed)

    def answers(tasks):
        ends = [rng.randint(0, len(tasks)) for _ in range(rng.randrange(3))] + [rng.randint(1, len(tasks))]
        return [Finished(tasks[:end], 0.001 * end) for end in ends]

    results = list(Batch(Pretending(workers, answers)).map(range(n), ordered, bundled=True))
    assert (results if ordered else sorted(results)) == list(range(n))


@pytest.mark.parametrize(
    ("workers", "seconds", "size"), [(2, 0.016, 6), (250, 0.016, 62), (500, 0.016, 62), (2, 0.06, 1)]
)
def test_a_bundle_lasts_from_a_tenth_of_a_second_to_one_second(workers, seconds, size):
    executor = Pretending(workers, lambda tasks: [Finished(tasks, seconds * len(tasks))])
    list(Batch(executor).map(range(200 * workers), bundled=True))
    assert max(executor.sizes) == size
    assert set(executor.sizes[: 3 * workers]) == {1}, "Nothing is known of the first tasks."


def test_each_step_in_a_bundle_has_its_own_clock_and_limits_and_a_preparation_has_none(monkeypatch):
    ticks = count()
    monkeypatch.setattr("shaining.execution.trail.time", SimpleNamespace(monotonic=ticks.__next__))
    with closing(Trail.new()) as trail:
        look, seen = Trail(trail.descriptor).step, []

        def task(limits, worker):
            prepare = {limits: lambda: seen.append(look())}
            seen.extend(worker.stream(lambda: (look() for _ in range(2)), limits, prepare))

        limits = [Limits(seconds=1, memory_mb=300), Limits(seconds=2, memory_mb=400)]
        _run_inside([partial(task, one) for one in limits], set(), inf, trail.descriptor)
    assert [step[1:] for step in seen] == [(inf, inf), (1, 300), (1, 300), (inf, inf), (2, 400), (2, 400)]
    assert all(earlier.started < later.started for earlier, later in pairwise(seen))


def test_the_next_task_is_not_blamed_if_a_late_step_ends_just_before_the_kill():
    class Overtaken(Worker):
        def call_sharing(self, function, descriptor, step):
            trail = Trail(descriptor)
            trail.add_message(pickle.dumps(("opened", None)), Limits(seconds=1))
            step()
            trail.add_outcome(pickle.dumps("late"))
            trail.add_message(pickle.dumps(("opened", None)), Limits(seconds=1))
            raise WorkerFailure("timeout", "It took too long.")

    assert Bundle([calling(os.getpid)] * 3, 600)(Overtaken()).outcomes == ["late"]

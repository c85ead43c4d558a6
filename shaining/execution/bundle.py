"""Quick tasks that travel to a worker process together, and run there each under its own limits.

Supervising a task from outside costs a millisecond of messages. So the tasks of a bundle run wholly inside
the process, and note each step in a `Trail`, by which the parent holds that step to its limits. If the
process has to be killed, or crashes, the parent takes over the one task that was running: it replays that
task's messages from the trail, and the task meets the failure as if it had run alone.
"""

import pickle
import time
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import cloudpickle

from shaining.execution.messages import messages_of, portable
from shaining.execution.trail import Trail
from shaining.execution.worker import (
    Aborted,
    KilledFromOutside,
    Limits,
    Preparations,
    Result,
    Step,
    Task,
    Worker,
    WorkerFailure,
)


class Raised(NamedTuple):
    """The outcome of a task that has raised an error. That of any other task is its result."""

    error: BaseException


class Finished(NamedTuple):
    """The outcomes of a bundle's first tasks, and the time that they took. The other tasks have not run."""

    outcomes: list[Any]
    seconds: float


class Bundle(NamedTuple):
    """A task that runs several: at least the first, and then those that can start within `seconds`.

    If one of them is still running a while later, the outcomes before it are handed in early, as a
    `Finished`. So neither those nor the tasks behind it have to wait for it.
    """

    tasks: Sequence[Task[Any]]
    seconds: float

    def __call__(self, worker: Worker) -> Finished:
        started = time.monotonic()
        outcomes = self._run(worker, started) if len(self.tasks) > 1 else [_outcome(self.tasks[0], worker)]
        return Finished(outcomes, time.monotonic() - started)

    def _run(self, worker: Worker, started: float) -> list[Any]:
        with closing(Trail.new()) as trail:
            watch = _Watch(trail, worker, started, overdue=1.25 * self.seconds)
            inside = partial(_run_inside, self.tasks, worker.prepared, started + self.seconds)
            outcomes: list[Any]
            try:
                outcomes, worker.prepared = worker.call_sharing(inside, trail.descriptor, watch.step)
                return outcomes
            except KilledFromOutside:
                failure = None
            except WorkerFailure as error:
                # The step that passed a limit may have ended just before the kill. The next is not at fault.
                failure = error if error.cause == "crash" or trail.step() == watch.last_step else None
            outcomes, messages = trail.outcomes(), trail.messages() if failure else []
            if outcomes and not messages:
                return outcomes
            watch.hand_in()
        return [*outcomes, _outcome(self.tasks[len(outcomes)], _Replaying(worker, messages, failure))]


class _Watch:
    """The parent's view of a running bundle."""

    def __init__(self, trail: Trail, worker: Worker, started: float, overdue: float) -> None:
        self._trail, self._worker, self._started, self._overdue = trail, worker, started, overdue
        self._handed_in = False
        self.last_step: Step | None = None

    def step(self) -> Step:
        if time.monotonic() - self._started > self._overdue:
            self.hand_in()
        self.last_step = self._trail.step()
        return self.last_step

    def hand_in(self) -> None:
        if self._worker.hand_in and not self._handed_in:
            self._handed_in = True
            self._worker.hand_in(Finished(self._trail.outcomes(), time.monotonic() - self._started))


def _outcome(task: Task[Any], worker: Worker) -> Any:
    try:
        return task(worker)
    except Aborted:
        raise
    except Exception as error:
        return Raised(error)


def _run_inside(
    tasks: Sequence[Task[Any]], prepared: set[Hashable], deadline: float, descriptor: int
) -> tuple[list[Any], set[Hashable]]:
    outcomes, trail = [], Trail(descriptor)
    worker = _Inside(trail, prepared)
    for task in tasks:
        outcome = _outcome(task, worker)
        outcomes.append(Raised(portable(outcome.error)) if isinstance(outcome, Raised) else outcome)
        trail.add_outcome(cloudpickle.dumps(outcomes[-1]))
        if time.monotonic() > deadline:
            break
    return outcomes, prepared


def _items(messages: Iterator[tuple[str, Any]]) -> Generator[Any, None, bool]:
    """Yield the items of one stream's messages, and return whether the stream came to its end."""
    for kind, payload in messages:
        if kind == "item":
            yield payload
        elif kind == "error":
            raise payload
        elif kind == "done":
            return True
    return False


class _Inside(Worker):
    """The worker that a task gets inside the process. It does the work itself, and notes it in the trail."""

    def __init__(self, trail: Trail, prepared: set[Hashable]) -> None:
        super().__init__()
        self._trail, self.prepared = trail, prepared

    def stream(
        self,
        steps: Callable[[], Iterator[Result]],
        limits: Limits | None = None,
        prepare: Preparations | None = None,
    ) -> Generator[Result, None, None]:
        self._trail.add_message(pickle.dumps(("opened", None)), None)
        try:
            self._prepare(prepare)
        except Exception as error:
            self._trail.add_message(cloudpickle.dumps(("error", portable(error))), None)
            raise
        # The work gets a copy of its arguments, as it does alone, so no task sees what another has changed.
        yield from _items(self._noted(messages_of(cloudpickle.dumps(steps)), limits))

    def _noted(self, messages: Iterator[bytes], limits: Limits | None) -> Iterator[tuple[str, Any]]:
        for message in messages:
            kind, payload = pickle.loads(message)
            self._trail.add_message(message, None if kind in ("done", "error") else limits)
            yield kind, payload

    def _set_up(self, setup: Callable[[], object]) -> None:
        setup()


class _Replaying(Worker):
    """The worker that a task gets when its process has failed. After the noted messages it is a real one."""

    def __init__(self, worker: Worker, messages: list[tuple[str, Any]], failure: Exception | None) -> None:
        super().__init__()
        self._worker, self._failure = worker, failure
        self._streams: deque[list[tuple[str, Any]]] = deque()
        for message in messages:
            if message[0] == "opened":
                self._streams.append([])
            self._streams[-1].append(message)

    def stream(
        self,
        steps: Callable[[], Iterator[Result]],
        limits: Limits | None = None,
        prepare: Preparations | None = None,
    ) -> Generator[Result, None, None]:
        if not self._streams:
            yield from self._worker.stream(steps, limits, prepare)
        elif not (yield from _items(iter(self._streams.popleft()))):
            assert self._failure
            raise self._failure

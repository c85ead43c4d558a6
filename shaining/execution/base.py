"""The contract of an executor, and the batch through which a job uses one."""

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future
from copy import copy
from functools import partial
from operator import methodcaller
from threading import Event
from typing import Any, Protocol

from shaining.execution.bundle import Raised
from shaining.execution.dispatch import Dispatch
from shaining.execution.worker import HandIn, Limits, Result, Task


def calling(function: Callable[[], Result], limits: Limits | None = None) -> Task[Result]:
    """The task that only calls this function in its worker."""
    return methodcaller("call", function, limits)


class Cancelled(Exception):
    """The batch was cancelled."""


class Executor(Protocol):
    @property
    def workers(self) -> int:
        """How many tasks run at once."""

    def submit(
        self, task: Task[Result], urgent: bool = False, hand_in: HandIn | None = None
    ) -> Future[Result]:
        """Queue a task. An urgent one does not wait for the others.

        `hand_in` gets what the task passes to its worker's `hand_in`, unless the task's end overtakes that.
        """

    def abort(self, futures: Collection[Future[Any]]) -> None:
        """Drop these tasks, and kill the processes of those that run."""

    def close(self) -> None:
        """Abort everything and end the worker processes."""


class Batch:
    """The tasks of one job, which any thread can cancel together."""

    def __init__(self, executor: Executor, urgent: bool = False) -> None:
        self.executor = executor
        self._urgent = urgent
        self._cancelled = Event()
        self._dispatches: set[Dispatch] = set()

    def on(self, executor: Executor) -> "Batch":
        """Return a batch for this job's urgent tasks on another executor. Cancelling one cancels both."""
        other = copy(self)
        other.executor, other._urgent = executor, True
        return other

    def cancel(self) -> None:
        self._cancelled.set()
        for dispatch in self._dispatches.copy():
            dispatch.wake()

    def map(
        self, tasks: Iterable[Task[Result]], ordered: bool = False, bundled: bool = False
    ) -> Iterator[Result]:
        """Run the tasks, and yield their results as they come, or else `ordered` as the tasks are.

        Tasks are taken from `tasks` only a little ahead of need. Leaving the loop aborts those in flight.
        If they are `bundled`, those that prove quick travel together, and more of them are taken ahead.
        """
        dispatch = Dispatch(partial(self.executor.submit, urgent=self._urgent), tasks, ordered, bundled)
        self._dispatches.add(dispatch)
        try:
            while not self._cancelled.is_set():
                if not dispatch.send(max(self.executor.workers, 1)):
                    return
                for outcome in dispatch.receive():
                    if isinstance(outcome, Raised):
                        raise outcome.error
                    yield outcome
            raise Cancelled
        finally:
            self._dispatches.remove(dispatch)
            self.executor.abort(dispatch.futures)

    def run(self, task: Task[Result]) -> Result:
        (result,) = self.map([task])
        return result

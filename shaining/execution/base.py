"""The contract of an executor, and the batch through which a job uses one."""

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from copy import copy
from itertools import islice
from operator import methodcaller
from typing import Any, Protocol, TypeVar

from shaining.execution.worker import Limits, Worker

Result = TypeVar("Result")

# A task supervises: it does its heavy work through the worker that it is given, which enforces the limits.
# It must be picklable and pure, since it may run on another machine, and may run twice.
Task = Callable[[Worker], Result]


def calling(function: Callable[[], Result], limits: Limits | None = None) -> Task[Result]:
    """The task that only calls this function in its worker."""
    return methodcaller("call", function, limits)


class Cancelled(Exception):
    """The batch was cancelled."""


class Executor(Protocol):
    @property
    def workers(self) -> int:
        """How many tasks run at once."""

    def submit(self, task: Task[Result], urgent: bool = False) -> Future[Result]:
        """Queue a task. An urgent one does not wait for the others."""

    def abort(self, futures: Collection[Future[Any]]) -> None:
        """Drop these tasks, and kill the processes of those that run."""

    def close(self) -> None:
        """Abort everything and end the worker processes."""


class Batch:
    """The tasks of one job, which any thread can cancel together."""

    def __init__(self, executor: Executor, urgent: bool = False) -> None:
        self.executor = executor
        self._urgent = urgent
        self._cancelled: Future[Any] = Future()

    def on(self, executor: Executor) -> "Batch":
        """Return a batch for this job's urgent tasks on another executor. Cancelling one cancels both."""
        other = copy(self)
        other.executor, other._urgent = executor, True
        return other

    def cancel(self) -> None:
        if not self._cancelled.done():
            self._cancelled.set_result(None)

    def map(self, tasks: Iterable[Task[Result]], ordered: bool = False) -> Iterator[Result]:
        """Run the tasks, and yield their results as they come, or else `ordered` as the tasks are.

        Tasks are taken from `tasks` only a little ahead of need. Leaving the loop aborts those in flight.
        """
        waiting = iter(tasks)
        submitted: list[Future[Result]] = []
        try:
            while not self._cancelled.done():
                room = max(3 * max(self.executor.workers, 1) - len(submitted), 0)
                submitted += [self.executor.submit(task, self._urgent) for task in islice(waiting, room)]
                if not submitted:
                    return
                awaited = submitted[:1] if ordered else submitted.copy()
                wait([*awaited, self._cancelled], return_when=FIRST_COMPLETED)
                for future in filter(Future.done, awaited):
                    submitted.remove(future)
                    yield future.result()
            raise Cancelled
        finally:
            self.executor.abort(submitted)

    def run(self, task: Task[Result]) -> Result:
        (result,) = self.map([task])
        return result

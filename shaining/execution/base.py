"""The contract of an executor, and the batch through which a job uses one."""

from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from typing import Any, Protocol, TypeVar

from shaining.execution.worker import Worker

Result = TypeVar("Result")

# A task supervises: it does its heavy work through the worker that it is given, which enforces the limits.
# It must be picklable and pure, since it may run on another machine, and may run twice.
Task = Callable[[Worker], Result]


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

    def cancel(self) -> None:
        if not self._cancelled.done():
            self._cancelled.set_result(None)

    def map(self, tasks: Iterable[Task[Result]], ordered: bool = False) -> Iterator[Result]:
        """Results as they come, or in the order of the tasks.

        Tasks are taken from `tasks` only a little ahead of need. Leaving the loop aborts those in flight.
        """
        waiting = iter(tasks)
        flying: list[Future[Result]] = []
        try:
            while not self._cancelled.done():
                room = max(3 * max(self.executor.workers, 1) - len(flying), 0)
                flying += [self.executor.submit(task, self._urgent) for task in islice(waiting, room)]
                if not flying:
                    return
                awaited = flying[:1] if ordered else flying.copy()
                wait([*awaited, self._cancelled], return_when=FIRST_COMPLETED)
                for future in filter(Future.done, awaited):
                    flying.remove(future)
                    yield future.result()
            raise Cancelled
        finally:
            self.executor.abort(flying)

    def run(self, task: Task[Result]) -> Result:
        (result,) = self.map([task])
        return result

"""The workers that requests wait for. Equal requests share a task, which stops when their clients leave."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Hashable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from threading import Semaphore, Timer
from typing import Any, TypeVar, cast

from anyio import from_thread

from app.errors import Abandoned, QueueFull
from app.workers.bundles import Bundle
from shaining.errors import InputError, LimitError
from shaining.execution import Batch, Cancelled, Limits, LocalExecutor, Task, Worker, WorkerFailure, calling

Result = TypeVar("Result")
# Returns once the client of the present request has gone.
client_gone: ContextVar[Callable[[], Awaitable[object]]] = ContextVar("client_gone")
# So many requests may hold a thread while they wait. The other threads serve those that need no worker.
MAX_BLOCKED_REQUESTS = 100
# Most work is done sooner than this, and is spared the watch on its client.
_WATCH_AFTER_SECONDS = 0.25
# Stopping a task kills its process with all that it has loaded, so one that nobody wants may still end.
_GRACE_SECONDS = 0.5
# A client that reads nothing for this long has given its worker up.
_STALL_SECONDS = 60


@dataclass
class _Work:
    key: Hashable
    future: Future[Any]
    done: asyncio.Future[Any]
    waiters: int = 0


class RequestPool:
    """A worker process for requests, with `spares` more while it is busy. The event loop uses it."""

    def __init__(self, limits: Limits, niceness: int, spares: int) -> None:
        self.executor = LocalExecutor(1, niceness, spares)
        self.limits = limits
        self._shared: dict[Hashable, _Work] = {}
        self._bundle = Bundle(limits)
        self._threads = Semaphore(MAX_BLOCKED_REQUESTS)

    async def result(self, task: Task[Result], key: Hashable = None) -> Result:
        """Run a task in a worker. Requests with the same key share one run."""
        with self._waiting(task, key) as work:
            await _unless_abandoned(work.done)
            result: Result = _result_of(work.future)
            return result

    async def bundled(self, function: Callable[[], Result]) -> Result:
        """Make a call of about a millisecond in a worker, together with others that are waiting."""
        if not self._bundle.add(function):
            self._bundle = Bundle(self.limits)
            self._bundle.add(function)
        bundle, at = self._bundle, len(self._bundle.calls) - 1
        try:
            outcome = (await self.result(bundle, key=bundle))[at]
        except InputError:
            if len(bundle.calls) == 1:
                raise
            # The bundle passed a limit, which may be another call's fault.
            return await self.result(calling(function, self.limits))
        if isinstance(outcome, Exception):
            raise outcome
        return cast(Result, outcome)

    def run(self, task: Task[Result]) -> Result:
        """Run a task in a worker, from the thread of a route."""
        return self.wait(self.result, task)

    def wait(self, function: Callable[..., Coroutine[Any, Any, Result]], *arguments: object) -> Result:
        """Await a function that needs this pool, from the thread of a route."""
        with self._blocked():
            return from_thread.run(function, *arguments)

    @contextmanager
    def batch(self) -> Iterator[Batch]:
        """Give a route's thread a batch for many tasks, which together get the time of one request."""
        batch = Batch(self.executor, urgent=True)
        deadline = Timer(self.limits.seconds, batch.cancel)
        deadline.start()
        try:
            with self._blocked():
                yield batch
        except Cancelled:
            raise LimitError(
                f"This took over {self.limits.seconds:g} s. Ask for less, or raise SHAINING_REQUEST_SECONDS."
            ) from None
        finally:
            deadline.cancel()

    @contextmanager
    def _blocked(self) -> Iterator[None]:
        if not self._threads.acquire(blocking=False):
            raise QueueFull(
                f"{MAX_BLOCKED_REQUESTS} requests are waiting for a worker already. Try again soon."
            )
        try:
            yield
        finally:
            self._threads.release()

    def call(self, function: Callable[[], Result]) -> Result:
        return self.run(calling(function, self.limits))

    async def stream(self, steps: Callable[[], Iterator[Result]]) -> AsyncIterator[Result]:
        """Pass on what `steps()` yields in a worker, which goes only as fast as the client reads."""
        items, loop = asyncio.Queue[Result](1), asyncio.get_running_loop()

        def put(item: Result) -> Future[None]:
            return asyncio.run_coroutine_threadsafe(items.put(item), loop)

        with self._waiting(partial(_relay, steps, self.limits, put), None) as work:
            # Once the response has begun, it watches its client itself.
            waiting: Callable[..., Awaitable[object]] = _unless_abandoned
            while not (work.done.done() and items.empty()):
                getting = asyncio.ensure_future(items.get())
                try:
                    await waiting(getting, work.done)
                finally:
                    getting.cancel()
                if getting.done():
                    waiting = _first_of
                    yield getting.result()
            _result_of(work.future)

    @contextmanager
    def _waiting(self, task: Task[Any], key: Hashable) -> Iterator[_Work]:
        key = object() if key is None else key
        if key not in self._shared:
            future = self.executor.submit(task, urgent=True)
            self._shared[key] = started = _Work(key, future, asyncio.wrap_future(future))
            started.done.add_done_callback(lambda _: self._forget(started))
        work = self._shared[key]
        work.waiters += 1
        try:
            yield work
        finally:
            work.waiters -= 1
            if not work.waiters:
                if work.future.cancel() or work.future.done():
                    self._forget(work)
                else:
                    asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._stop_unwanted, work)

    def _stop_unwanted(self, work: _Work) -> None:
        if not work.waiters:
            self._forget(work)
            self.executor.abort([work.future])

    def _forget(self, work: _Work) -> None:
        if self._shared.get(work.key) is work:
            del self._shared[work.key]
        if work.done.done() and not work.done.cancelled():
            work.done.exception()  # asyncio would log an error that nobody has looked at


async def _first_of(*ends: asyncio.Future[Any], timeout: float | None = None) -> None:
    await asyncio.wait(ends, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)


async def _unless_abandoned(*ends: asyncio.Future[Any]) -> None:
    """Wait for the first of the futures, and raise `Abandoned` if the client leaves before that."""
    await _first_of(*ends, timeout=_WATCH_AFTER_SECONDS)
    if not any(end.done() for end in ends):
        gone = asyncio.ensure_future(client_gone.get()())
        try:
            await _first_of(*ends, gone)
        finally:
            gone.cancel()
        if not any(end.done() for end in ends):
            raise Abandoned("The client closed the connection, so its work was stopped.")


def _result_of(future: Future[Result]) -> Result:
    try:
        return future.result()
    except WorkerFailure as failure:
        if failure.cause == "crash":
            raise InputError(f"This input cannot be processed, and may be damaged. {failure}") from None
        setting = "SECONDS" if failure.cause == "timeout" else "MEMORY_MB"
        raise LimitError(f"{failure} Ask for less, or raise SHAINING_REQUEST_{setting}.") from None


def _relay(
    steps: Callable[[], Iterator[Result]],
    limits: Limits,
    put: Callable[[Result], Future[None]],
    worker: Worker,
) -> None:
    with closing(worker.stream(steps, limits)) as items:
        for item in items:
            taken, deadline = put(item), time.monotonic() + _STALL_SECONDS
            while wait([taken], _WATCH_AFTER_SECONDS).not_done:
                if worker.aborted or time.monotonic() > deadline:
                    taken.cancel()
                    raise Abandoned("The client stopped reading, so its download was ended.")

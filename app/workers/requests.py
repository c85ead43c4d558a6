"""Work that a request waits for: under limits, shared by all who want it, and ended with the last."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from threading import Semaphore
from typing import Any, BinaryIO, TypeVar, cast

from anyio import from_thread

from app.errors import Abandoned, QueueFull
from app.workers.bundles import Bundle
from shaining.errors import InputError, LimitError
from shaining.execution import Limits, LocalExecutor, Task, Worker, WorkerFailure, calling

Result = TypeVar("Result")
# Returns once the client of the present request has gone.
client_gone: ContextVar[Callable[[], Awaitable[None]]] = ContextVar("client_gone")
# Those that hold a thread while they wait. The other threads stay free for requests that need no worker.
MAX_BLOCKED_REQUESTS = 100
# Most work is done sooner than this, and is spared the watch on its client.
_WATCH_AFTER_SECONDS = 0.25
# Stopping a task kills its process with all that it has loaded, so one that nobody wants may still end.
_GRACE_SECONDS = 0.5
_PIECE_BYTES, _POLL_SECONDS = 1 << 20, 0.02


@dataclass
class _Work:
    key: Hashable
    future: Future[Any]
    done: asyncio.Future[Any]
    waiters: int = 0


class RequestPool:
    """One process, and with `spare` a second for while that is busy. It is used from the event loop."""

    def __init__(self, limits: Limits, niceness: int, spare: bool) -> None:
        self.executor = LocalExecutor(1, niceness)
        self.limits = limits
        self._spare = spare
        self._shared: dict[Hashable, _Work] = {}
        self._bundle = Bundle(limits)
        self._threads = Semaphore(MAX_BLOCKED_REQUESTS)

    async def result(self, task: Task[Result], key: Hashable = None) -> Result:
        """Requests with the same key share one run."""
        with self._waiting(task, key) as work:
            await _unless_abandoned(work.done)
            result: Result = _result_of(work.future)
            return result

    async def bundled(self, function: Callable[[], Result]) -> Result:
        """For a call that mostly takes a millisecond."""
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
        """`result`, from the thread of a route."""
        if not self._threads.acquire(blocking=False):
            raise QueueFull(
                f"{MAX_BLOCKED_REQUESTS} requests are waiting for a worker already. Try again soon."
            )
        try:
            return from_thread.run(self.result, task)
        finally:
            self._threads.release()

    def call(self, function: Callable[[], Result]) -> Result:
        return self.run(calling(function, self.limits))

    async def stream(self, steps: Callable[[], Iterator[Any]], folder: Path) -> AsyncIterator[Any]:
        """The first item of `steps()`, and then the bytes that follow it, each step under the limits.

        They pass through a file, so that a slow client keeps neither a worker nor memory.
        """
        first: Future[Any] = Future()
        with (
            TemporaryFile(dir=folder) as file,
            self._waiting(partial(_spool, steps, self.limits, first, file), None) as work,
        ):
            await _unless_abandoned(work.done, asyncio.wrap_future(first))
            yield first.result() if first.done() else _result_of(work.future)
            sent = 0
            while True:
                ended = work.future.done()
                if piece := os.pread(file.fileno(), _PIECE_BYTES, sent):
                    sent += len(piece)
                    yield piece
                elif ended:
                    _result_of(work.future)
                    return
                # Even a quick client leaves a turn to other requests.
                await asyncio.sleep(0 if piece else _POLL_SECONDS)

    @contextmanager
    def _waiting(self, task: Task[Any], key: Hashable) -> Iterator[_Work]:
        key = object() if key is None else key
        if key not in self._shared:
            future = self.executor.submit(task, urgent=self._spare)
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


async def _unless_abandoned(*ends: asyncio.Future[Any]) -> None:
    """Wait for the first of them. Raises `Abandoned` if the client goes before that."""
    await asyncio.wait(ends, timeout=_WATCH_AFTER_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    if not any(end.done() for end in ends):
        gone = asyncio.ensure_future(client_gone.get()())
        try:
            await asyncio.wait([*ends, gone], return_when=asyncio.FIRST_COMPLETED)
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


def _spool(
    steps: Callable[[], Iterator[Any]], limits: Limits, first: Future[Any], file: BinaryIO, worker: Worker
) -> None:
    items = worker.stream(steps, limits)
    with closing(items):
        first.set_result(next(items))
        for piece in items:
            file.write(piece)
            file.flush()
